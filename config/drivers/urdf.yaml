# Any driver whose joints are those of the arm type's URDF.
format_version: 1
doubt: Its zeros and directions are taken to be those of our URDF, which nothing in its messages shows.
