"""Motor condition and early warnings."""
