"""Fitting a profile to recordings, without torch."""
