"""The `Arm` interface, servo buses, calibration and command safety."""
