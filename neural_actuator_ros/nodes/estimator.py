"""The `estimator` node: frames in; wrench, force estimate and motor health out."""

import math
import sys
from collections.abc import Callable
from time import monotonic

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.executors import Executor
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.msg import ArmInfo, ServoTelemetry
from neural_actuator_ros.nodes import messages, topics
from neural_actuator_ros.nodes.diagnostics import Diagnostics
from neural_actuator_ros.nodes.joint_state_source import JointStateSource
from neural_actuator_ros.nodes.parameters import declare_settings, fix_clock, given_parameters
from neural_actuator_ros.nodes.process import catch_up, run_node
from neural_actuator_ros.nodes.settings import DEFAULT_ROBOT, EstimatorSettings
from neural_actuator_ros.sensing.estimator import Estimator
from neural_actuator_ros.srv import SetPayload

_STALE_AFTER = 0.5  # s
_PROBLEM_MEMORY = 3.0  # s for which one bad frame stays in the diagnostics


class EstimatorNode(Node):
    """Publishes one estimate for each usable frame, and nothing for any other."""

    finished = False

    def __init__(self) -> None:
        super().__init__("estimator", parameter_overrides=given_parameters())
        fix_clock(self)
        self._settings = settings = declare_settings(self, EstimatorSettings)
        self._arm = arm = load_arm_type(settings.robot or DEFAULT_ROBOT)
        self._profile = load_profile(arm, settings.profile)
        self._estimator = Estimator(arm, self._profile, settings.model)
        self._p_gain = np.full(len(arm.joints), np.nan)
        self._payload: tuple[float, Array] = (0.0, np.zeros(3))
        self._origin: int | None = None
        self._wrong_arm = ""
        self._heard = self._estimated = -math.inf
        self._problem = (-math.inf, "")
        self._sequence = -1
        self._frames = self._unusable = self._lost = 0

        self._wrench = topics.WRENCH.publisher(self)
        self._estimates = topics.FORCE_ESTIMATE.publisher(self)
        self.create_service(Trigger, "~/zero", self._zero)
        self.create_service(SetPayload, "~/set_payload", self._set_payload)
        Diagnostics(self, arm.name, self._statuses)

    def start(self) -> None:
        if self._settings.source == "joint_states":
            JointStateSource(self, self._arm, self._settings.command_topics, self._on_frame)
        else:
            topics.ARM_INFO.subscribe(self, self._on_arm_info)
            topics.TELEMETRY.subscribe(self, self._on_telemetry)

    def close(self, executor: Executor) -> None:
        """Answer the frames still queued, so that a replay's last rows have their estimates."""
        catch_up(executor, lambda: self._frames)
        for publisher in (self._estimates, self._wrench):
            publisher.wait_for_all_acked(topics.FLUSH_TIME)

    def _on_arm_info(self, info: ArmInfo) -> None:
        try:
            messages.check_arm_info(self._arm, info)
            p_gain = messages.arm_info_values(self._arm, info, "p_gain")
            if not np.array_equal(p_gain, self._p_gain, equal_nan=True):
                known = p_gain if np.isfinite(p_gain).all() else None
                self._estimator = Estimator(
                    self._arm, self._profile, self._settings.model, p_gain=known
                )
                self._estimator.set_payload(*self._payload)
                self._p_gain = p_gain
        except InputError as error:
            self._wrong_arm = str(error)
            return
        self._wrong_arm = ""
        if (origin := messages.to_nanoseconds(info.time_origin)) != self._origin:
            self._origin = origin
            self._estimator.reset()

    def _on_telemetry(self, message: ServoTelemetry) -> None:
        if self._sequence >= 0:
            self._lost += max(message.sequence - self._sequence - 1, 0)
        self._sequence = message.sequence
        self._on_frame(
            message.header.stamp,
            message.sequence,
            lambda time: messages.telemetry_frame(self._arm, message, time),
        )

    def _on_frame(self, stamp: Time, sequence: int, frame_at: Callable[[float], Frame]) -> None:
        self._heard, self._frames = monotonic(), self._frames + 1
        nanoseconds = messages.to_nanoseconds(stamp)
        if self._origin is None:
            self._origin = nanoseconds
        try:
            if self._wrong_arm:
                raise InputError(self._wrong_arm)
            # Dividing integers gives back a replayed file's timestamp to the last bit.
            time = (nanoseconds - self._origin) / messages.NANOSECONDS
            estimate = self._estimator.step(frame_at(time))
            if not estimate.valid:
                raise InputError(estimate.problem)
        except InputError as error:
            self._problem, self._unusable = (self._heard, str(error)), self._unusable + 1
            return
        self._estimated = self._heard
        arm, prefix = self._arm, self._settings.frame_prefix
        if np.isfinite(estimate.force_in_tool).all():
            header = Header(stamp=stamp, frame_id=prefix + arm.tool_frame)
            self._wrench.publish(messages.wrench_message(estimate.force_in_tool, header))
        header = Header(stamp=stamp, frame_id=prefix + arm.base_frame)
        self._estimates.publish(messages.estimate_message(arm, estimate, header, sequence))
        self._estimator.prepare()

    def _statuses(self) -> list[Status]:
        now, source = monotonic(), self._settings.source
        findings: list[Finding] = []
        motors = self._estimator.motor_statuses()
        if now - self._heard > _STALE_AFTER:
            findings.append(
                Finding(
                    Level.STALE,
                    Code.NO_TELEMETRY,
                    f"No {source}, so no wrench. See the arm's driver.",
                )
            )
            motors = [Status(name, Level.STALE, f"No {source}.") for name in self._arm.joint_names]
        elif now - self._estimated > _STALE_AFTER:
            findings.append(
                Finding(Level.ERROR, Code.NO_ESTIMATE, f"No wrench. {self._problem[1]}")
            )
        elif now - self._problem[0] < _PROBLEM_MEMORY:
            findings.append(
                Finding(Level.WARN, Code.SKIPPED_FRAME, f"Skipped a frame. {self._problem[1]}")
            )
        values = {
            "model": self._settings.model,
            "payload [kg]": f"{self._payload[0]:g}",
            "frames": str(self._frames),
            "unusable frames": str(self._unusable),
            "lost frames": str(self._lost),
        }
        return [Status.of("force", findings, values), self._estimator.profile_status(), *motors]

    def _zero(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            if monotonic() - self._estimated > _STALE_AFTER:
                raise InputError("There is no estimate to take as zero. See the diagnostics.")
            self._estimator.zero()
        except InputError as error:
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True, message="The present force now reads zero.")

    def _set_payload(
        self, request: SetPayload.Request, response: SetPayload.Response
    ) -> SetPayload.Response:
        center = request.center_of_mass
        payload = (request.mass, np.array([center.x, center.y, center.z]))
        try:
            self._estimator.set_payload(*payload)
        except InputError as error:
            return SetPayload.Response(success=False, message=str(error))
        self._payload = payload
        return SetPayload.Response(success=True, message=f"Leaving out {request.mass:g} kg.")


def main() -> int:
    return run_node(EstimatorNode)


if __name__ == "__main__":
    sys.exit(main())
