"""Thin rclpy nodes and message conversion."""
