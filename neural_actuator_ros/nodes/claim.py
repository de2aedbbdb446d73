"""Reserving a ROS name on this machine. The launch files import this too."""

import errno
import hashlib
import socket


def claim(domain: int, name: str) -> socket.socket | None:
    """Reserve a name in a ROS domain until the result is closed; `None` if it is taken.

    DDS can take seconds to discover a running arm. The name of an abstract socket is taken at
    once, and the kernel frees it however the process ends. Nothing listens on it.
    """
    digest = hashlib.sha256(f"{domain}{name}".encode()).hexdigest()
    held = socket.socket(socket.AF_UNIX)
    try:
        held.bind(f"\0neural_actuator_ros/{digest}")
    except OSError as error:
        held.close()
        if error.errno == errno.EADDRINUSE:
            return None
        raise
    return held
