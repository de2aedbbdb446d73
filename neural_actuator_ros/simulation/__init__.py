"""The simulated arm, its scenarios and the servo bus emulator."""
