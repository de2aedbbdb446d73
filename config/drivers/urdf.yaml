# Any driver whose joints are those of the arm type's URDF.
format_version: 1
doubt: >-
  Its zeros and directions are taken to be those of our URDF, and its servos to have no I gain.
  Its messages show neither.
