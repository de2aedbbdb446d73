"""Everything that the hardware node says about its arm."""

from rclpy.node import Node

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.hardware.backend import ArmDescription
from neural_actuator_ros.loop import messages
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.recordings.bags.message_types import typestore


class ArmPublisher:
    """Publishes `arm_info`, and each cycle as telemetry, joint state and force label."""

    def __init__(self, node: Node, arm: ArmType, frame_prefix: str, *, labels: bool) -> None:
        self._node, self._arm, self._frame_prefix = node, arm, frame_prefix
        published = [topics.ARM_INFO, topics.TELEMETRY, topics.JOINT_STATES, topics.PROBED_FORCE]
        published += [topics.FORCE_LABEL] * labels
        self._publishers = {topic.name: topic.publisher(node) for topic in published}
        typestore()  # Slow the first time, so not with torque on.

    def describe(self, description: ArmDescription, period: float, origin: int) -> None:
        """Begin a stream whose own clock reads zero at the stamp `origin` [ns]."""
        now = self._node.get_clock().now().nanoseconds
        self._publishers[topics.ARM_INFO.name].publish(
            messages.arm_info_message(
                self._arm, description, self._frame_prefix, period, origin, now
            )
        )

    def publish(self, cycle: Cycle, stamp: int) -> None:
        for topic, data in messages.frame_messages(self._arm, self._frame_prefix, cycle, stamp):
            self._publishers[topic].publish(data)

    def publish_probed(self, cycle: Cycle, stamp: int) -> None:
        said = dict(messages.estimate_messages(self._arm, self._frame_prefix, cycle, stamp))
        self._publishers[topics.PROBED_FORCE.name].publish(said[topics.FORCE_ESTIMATE.name])

    def flush(self) -> None:
        """Wait until the subscribers have what was published, which else dies with the process."""
        for name in self._publishers.keys() - {topics.JOINT_STATES.name}:
            self._publishers[name].wait_for_all_acked(topics.FLUSH_TIME)

    def missing_listeners(self, names: tuple[str, ...]) -> list[str]:
        """Return those of the named nodes that would miss a frame now; unnamed, any must listen."""
        node = self._node
        telemetry = node.get_subscriptions_info_by_topic(
            node.resolve_topic_name(topics.TELEMETRY.name)
        )
        estimates = node.resolve_topic_name(topics.FORCE_ESTIMATE.name)
        # An estimator publishes the estimates, and a recorder must have found them.
        ends = node.get_publishers_info_by_topic(estimates)
        ends += node.get_subscriptions_info_by_topic(estimates)
        ready = {end.node_name for end in telemetry} & {end.node_name for end in ends}
        return [name for name in names if name not in ready] if telemetry or names else ["anyone"]
