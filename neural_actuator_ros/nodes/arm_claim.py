"""One arm to a namespace: a second would obey the first one's commands."""

import errno
import hashlib
import socket

from rclpy.node import Node

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes import topics


def claim_arm(node: Node) -> socket.socket:
    """Reserve the node's telemetry topic on this machine, until the result is closed.

    DDS can take seconds to discover a running arm. The name of an abstract socket is taken at
    once, and the kernel frees it however the process ends. Nothing listens on it.
    """
    topic = node.resolve_topic_name(topics.TELEMETRY.name)
    digest = hashlib.sha256(f"{node.context.get_domain_id()}{topic}".encode()).hexdigest()
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0neural_actuator_ros/{digest}")
    except OSError as error:
        claim.close()
        if error.errno == errno.EADDRINUSE:
            raise another_arm(topic) from None
        raise
    return claim


def another_arm(topic: str) -> InputError:
    return InputError(
        f"Another arm is publishing {topic}. End it, or give this one a namespace of its own."
    )
