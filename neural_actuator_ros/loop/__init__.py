"""The arm loop, and what runs it and listens to it. None of it needs ROS."""
