"""Force, contact and motor health: frames in, estimates out."""
