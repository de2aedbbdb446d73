"""Everything that the hardware node says about its arm."""

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Header

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.hardware.backend import ArmDescription, Reading
from neural_actuator_ros.nodes import messages, topics


class ArmPublisher:
    """Publishes `arm_info`, and each reading as telemetry, joint state and force label."""

    def __init__(self, node: Node, arm: ArmType, frame_prefix: str, *, labels: bool) -> None:
        self._node, self._arm, self._frame_prefix = node, arm, frame_prefix
        self._info = topics.ARM_INFO.publisher(node)
        self._telemetry = topics.TELEMETRY.publisher(node)
        self._joint_states = topics.JOINT_STATES.publisher(node)
        self._label = topics.FORCE_LABEL.publisher(node) if labels else None
        self._sequence = 0

    def describe(self, description: ArmDescription, period: float, origin: int) -> None:
        """Begin a stream whose own clock reads zero at the stamp `origin` [ns]."""
        message = messages.arm_info_message(
            self._arm, description, self._frame_prefix, period, origin
        )
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.header.frame_id = message.base_frame
        self._info.publish(message)
        self._sequence = 0

    def publish(self, reading: Reading, stamp: int) -> None:
        arm, frame = self._arm, reading.frame
        header = Header(
            stamp=messages.to_stamp(stamp), frame_id=self._frame_prefix + arm.base_frame
        )
        if self._label and reading.force_label is not None:
            self._label.publish(messages.wrench_message(reading.force_label, header))
        if np.isfinite(frame.position).all():
            self._joint_states.publish(messages.joint_state_message(arm, frame, header))
        # Last, so that nothing here competes with the estimator that it wakes.
        self._telemetry.publish(messages.telemetry_message(arm, frame, header, self._sequence))
        self._sequence += 1

    def flush(self) -> None:
        """Wait until the subscribers have what was published, which else dies with the process."""
        for publisher in filter(None, (self._info, self._telemetry, self._label)):
            publisher.wait_for_all_acked(topics.FLUSH_TIME)

    def missing_listeners(self, names: tuple[str, ...]) -> list[str]:
        """Return those of the named nodes that would miss a frame now; unnamed, any must listen."""
        node = self._node
        telemetry = node.get_subscriptions_info_by_topic(self._telemetry.topic_name)
        estimates = node.resolve_topic_name(topics.FORCE_ESTIMATE.name)
        # An estimator publishes the estimates, and a recorder must have found them.
        ends = node.get_publishers_info_by_topic(estimates)
        ends += node.get_subscriptions_info_by_topic(estimates)
        ready = {end.node_name for end in telemetry} & {end.node_name for end in ends}
        return [name for name in names if name not in ready] if telemetry or names else ["anyone"]
