"""What an arm is: its telemetry, type, profile and physics."""
