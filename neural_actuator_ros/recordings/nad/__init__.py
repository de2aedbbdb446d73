"""Files in the format of the Neural Actuation Dataset."""
