"""The force as an RViz marker. RViz's own wrench display can start only at a frame's origin."""

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from rclpy.node import Node
from visualization_msgs.msg import Marker

from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.nodes.topics import Topic
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.sensing.estimate import Estimate

FORCE_ARROW = Topic("force_arrow", Marker, depth=5)

_LENGTH, _WIDTH = 0.04, 0.002  # m a newton
_LEAST, _BOLDEST = 0.5, 4.0  # N
_LIFETIME = Duration(nanosec=500_000_000)  # A force that is no longer estimated fades away.


class ForceArrow:
    """Draws from the contact point, or else from the tool, while anyone looks."""

    def __init__(self, node: Node, base_frame: str) -> None:
        self._publisher, self._base_frame = FORCE_ARROW.publisher(node), base_frame

    def show(self, estimate: Estimate, body: RigidBody, frame: Frame) -> None:
        if not self._publisher.get_subscription_count():
            return
        marker = Marker(ns="force", type=Marker.ARROW, action=Marker.DELETE, lifetime=_LIFETIME)
        marker.header.frame_id = self._base_frame
        if (size := float(np.linalg.norm(estimate.force))) >= _LEAST:
            start = estimate.contact_point
            if not estimate.link:
                start = body.at(np.nan_to_num(frame.position)).tool_position
            ends = np.array([start, start + _LENGTH * estimate.force]).tolist()
            marker.action, marker.points = Marker.ADD, [Point(x=x, y=y, z=z) for x, y, z in ends]
            marker.scale.x = _WIDTH * min(1 + size, _BOLDEST)
            marker.scale.y = 2 * marker.scale.x
            marker.color.r, marker.color.g, marker.color.b, marker.color.a = 0.86, 0.16, 0.16, 1.0
        self._publisher.publish(marker)
