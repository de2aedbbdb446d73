"""NAD files, bags and LeRobot datasets, to and from `Trajectory`."""
