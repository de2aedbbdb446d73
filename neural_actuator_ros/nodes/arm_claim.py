"""One arm to a namespace: a second would obey the first one's commands."""

import socket

from rclpy.node import Node

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.claim import claim


def claim_arm(node: Node) -> socket.socket:
    """Reserve the node's telemetry topic on this machine, until the result is closed."""
    topic = node.resolve_topic_name(topics.TELEMETRY.name)
    if not (held := claim(node.context.get_domain_id(), topic)):
        raise another_arm(topic)
    return held


def another_arm(topic: str) -> InputError:
    return InputError(
        f"Another arm is publishing {topic}. End it, or give this one a namespace of its own."
    )
