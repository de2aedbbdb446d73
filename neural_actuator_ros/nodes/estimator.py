"""The `estimator` node: frames in; wrench, force estimate and motor health out."""

import sys
from collections.abc import Callable
from functools import cache, partial

from builtin_interfaces.msg import Time
from rclpy.executors import Executor
from rclpy.node import Node
from std_srvs.srv import Trigger

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.arm.identity import identity_in
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop import messages
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.estimation import Estimation
from neural_actuator_ros.loop.settings import DEFAULT_ROBOT, EstimatorSettings
from neural_actuator_ros.msg import ArmInfo
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.diagnostics import Diagnostics
from neural_actuator_ros.nodes.force_arrow import ForceArrow
from neural_actuator_ros.nodes.joint_state_source import JointStateSource
from neural_actuator_ros.nodes.parameters import declare_settings, fix_clock, given_parameters
from neural_actuator_ros.nodes.process import catch_up, run_node
from neural_actuator_ros.recordings.bags.message_types import typestore
from neural_actuator_ros.srv import SetPayload


class EstimatorNode(Node):
    """Publishes one estimate for each usable frame, and nothing for any other."""

    finished = False

    def __init__(self) -> None:
        super().__init__("estimator", parameter_overrides=given_parameters())
        fix_clock(self)
        self._settings = settings = declare_settings(self, EstimatorSettings)
        self._arm = arm = load_arm_type(settings.robot or DEFAULT_ROBOT)
        self._estimation = Estimation(arm, settings)
        self._origin: int | None = None
        self._wrong_arm = ""
        self._sequence = -1
        published = (topics.WRENCH, topics.FORCE_ESTIMATE, topics.CONTACT)
        self._outlets = {topic.name: topic.publisher(self) for topic in published}
        self._arrow = ForceArrow(self, settings.frame_prefix + arm.base_frame)
        typestore()  # Slow the first time, so not in the middle of the stream.
        self.create_service(Trigger, "~/zero", self._zero)
        self.create_service(SetPayload, "~/set_payload", self._set_payload)
        Diagnostics(self, arm.name, self._estimation.statuses)

    def start(self) -> None:
        if self._settings.source == "joint_states":
            self._estimation.choice.announce()
            JointStateSource(self, self._arm, self._settings, self._on_frame, self._estimation)
        else:
            topics.ARM_INFO.subscribe(self, self._on_arm_info)
            topics.TELEMETRY.subscribe(self, self._on_telemetry, raw=True)

    def close(self, executor: Executor) -> None:
        """Answer the frames still queued, so that a replay's last rows have their estimates."""
        catch_up(executor, lambda: self._estimation.frames)
        for publisher in self._outlets.values():
            publisher.wait_for_all_acked(topics.FLUSH_TIME)

    def _on_arm_info(self, info: ArmInfo) -> None:
        try:
            messages.check_arm_info(self._arm, info)
            self._estimation.set_arm(
                identity_in(self._arm, info.calibration),
                messages.joint_values(self._arm.joint_names, info, "p_gain"),
            )
        except InputError as error:
            self._wrong_arm = str(error)
            return
        self._wrong_arm = ""
        if (origin := messages.to_nanoseconds(info.time_origin)) != self._origin:
            self._origin = origin
            self._estimation.estimator.reset()

    def _on_telemetry(self, data: bytes) -> None:
        message = messages.decode(topics.TELEMETRY.name, data)
        if self._sequence >= 0:
            self._estimation.lost += max(message.sequence - self._sequence - 1, 0)
        self._sequence = message.sequence
        frame_at = partial(messages.telemetry_frame, self._arm.joint_names, message)
        self._on_frame(message.header.stamp, message.sequence, frame_at)

    def _on_frame(self, stamp: Time, sequence: int, frame_at: Callable[[float], Frame]) -> None:
        nanoseconds = messages.to_nanoseconds(stamp)
        self._origin = origin = nanoseconds if self._origin is None else self._origin

        @cache
        def frame() -> Frame:
            if self._wrong_arm:
                raise InputError(self._wrong_arm)
            # Dividing integers gives back a replayed file's timestamp to the last bit.
            return frame_at((nanoseconds - origin) / messages.NANOSECONDS)

        if estimate := self._estimation.step(frame):
            arm, prefix, body = self._arm, self._settings.frame_prefix, self._estimation.body
            cycle = Cycle(sequence, frame(), estimate)
            for topic, data in messages.estimate_messages(arm, prefix, cycle, nanoseconds):
                self._outlets[topic].publish(data)
            self._arrow.show(estimate, body, cycle.frame)
            self._estimation.estimator.prepare()

    def _zero(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            self._estimation.zero()
        except InputError as error:
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True, message="The present force now reads zero.")

    def _set_payload(
        self, request: SetPayload.Request, response: SetPayload.Response
    ) -> SetPayload.Response:
        try:
            self._estimation.set_payload(request.mass, messages.read_vector(request.center_of_mass))
        except InputError as error:
            return SetPayload.Response(success=False, message=str(error))
        return SetPayload.Response(success=True, message=f"Leaving out {request.mass:g} kg.")


def main() -> int:
    return run_node(EstimatorNode)


if __name__ == "__main__":
    sys.exit(main())
