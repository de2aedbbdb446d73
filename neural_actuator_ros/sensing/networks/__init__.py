"""Trained networks as force models, and the folders that hold them."""
