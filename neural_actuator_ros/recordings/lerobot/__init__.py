"""LeRobot datasets of format v2.1 and v3.0, read and copied without LeRobot."""
