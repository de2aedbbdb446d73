"""Training GeAN, an actuator network that needs only positions and commands."""
