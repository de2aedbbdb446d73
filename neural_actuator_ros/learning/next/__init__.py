"""Training NEXT on contact-free motion."""
