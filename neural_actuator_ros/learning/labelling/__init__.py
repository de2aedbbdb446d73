"""Labelling LeRobot datasets with force and contact phases, without torch."""
