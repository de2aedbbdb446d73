"""Force for LeRobot: labelling datasets, FIRST, and the estimator for a control loop."""
