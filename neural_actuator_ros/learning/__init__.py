"""Identification, networks and their trainers."""
