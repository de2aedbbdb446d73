"""What an arm can be asked to do, each as steps from a frame to a goal."""
