"""Batched rigid-body simulation with gradients."""
