"""Thin rclpy nodes and message conversion."""

import os

# Before NumPy loads. Its idle worker threads spin, on a core that the other node needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
