"""Many arms stepped at once, on a learned or an identified actuator model."""
