"""Measuring each joint in a check-up, and judging it against its history."""
