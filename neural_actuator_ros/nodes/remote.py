"""The arm of a running hardware node, as a session."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
from geometry_msgs.msg import WrenchStamped
from std_srvs.srv import SetBool

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.hold import Hold
from neural_actuator_ros.errors import InputError, MotionRefused, TelemetryLost
from neural_actuator_ros.loop import messages
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.session import FRESH, SILENCE, SILENT, Session, Snapshot
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.client import Client
from neural_actuator_ros.nodes.topics import ARM_INFO, TELEMETRY, Topic
from neural_actuator_ros.recordings.bags.writer import BagWriter

_DISCOVERY_TIME = 15.0  # s


def sensor_topic(name: str) -> Topic:
    return Topic(name, WrenchStamped, best_effort=True)


class RemoteSession(Session):
    """Hears the arm through a client. With `sensor`, that topic's force labels the recordings."""

    def __init__(self, client: Client, sensor: Topic | None = None) -> None:
        self._client, self._sensor = client, sensor
        self._label: Array | None = None

    def attach(self, robot: str = "") -> None:
        """Wait for the running arm, and learn its type (`robot`, if given) and its limits."""
        client = self._client
        heard = client.wait(
            lambda: client.counts[ARM_INFO] and client.counts[TELEMETRY], _DISCOVERY_TIME
        )
        if not heard:
            raise InputError(
                f"No arm is running in the namespace {client.node.get_namespace()}. Name its "
                "--port, or start it with `neural-actuator up` or the launch file, with the same "
                "ROS_DOMAIN_ID; for one on another machine, pass --network."
            )
        info = client.latest(ARM_INFO)
        self.arm = arm = load_arm_type(robot or info.arm_type)
        messages.check_arm_info(arm, info)
        lower, upper = (
            messages.joint_values(arm.joint_names, info, end) for end in ("lower", "upper")
        )
        self.limits = np.fmax(arm.lower, lower), np.fmin(arm.upper, upper)
        if not client.wait(
            lambda: set(arm.joint_names) <= set(self.statuses("hardware")), _DISCOVERY_TIME
        ):
            raise InputError("The hardware node sends no diagnostics. See whether it is running.")
        if sensor := self._sensor:
            if not client.wait(lambda: client.counts[sensor], _DISCOVERY_TIME):
                raise InputError(f"No WrenchStamped comes on {sensor.name}. Start its driver.")
            frame = client.latest(sensor).header.frame_id
            usable = (info.base_frame, info.tool_frame, arm.base_frame, arm.tool_frame)
            if frame.lstrip("/") not in usable:
                raise InputError(
                    f"{sensor.name} is in the frame '{frame}'. "
                    f"Publish it in {info.base_frame} or {info.tool_frame}."
                )

    def offer(self, name: str, action: Callable[[bool], None]) -> None:
        def serve(request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
            try:
                action(request.data)
            except InputError as error:
                return SetBool.Response(success=False, message=str(error))
            return SetBool.Response(success=True)

        self._client.node.create_service(SetBool, name, serve)

    def spin(self) -> None:
        self._client.spin()

    def catch_up(self) -> None:
        self._client.catch_up(TELEMETRY)

    def silence(self) -> float:
        if self._client.age(TELEMETRY) > FRESH:
            self.catch_up()
        return self._client.age(TELEMETRY)

    def snapshot(self) -> Snapshot | None:
        client = self._client
        info, telemetry = client.latest(ARM_INFO), client.latest(TELEMETRY)
        if not (info and telemetry):
            return None
        names, stamp = telemetry.name, messages.to_nanoseconds(telemetry.header.stamp)
        time = (stamp - messages.to_nanoseconds(info.time_origin)) / messages.NANOSECONDS
        viewed = (topics.FORCE_ESTIMATE, topics.CONTACT, topics.FORCE_LABEL)
        estimate, contact, label = (client.latest(topic, FRESH) for topic in viewed)
        labelled = label and label.header.frame_id == info.base_frame
        cycle = Cycle(
            telemetry.sequence,
            messages.telemetry_frame(names, telemetry, time),
            estimate and messages.read_estimate(names, estimate, time, contact),
            messages.read_vector(label.wrench.force) if labelled else None,
        )
        return Snapshot(f"{info.arm_type} {info.hardware}", names, cycle)

    def frame(self) -> Frame:
        """Wait for the next frame, skipping any that are queued. Its time is its stamp [s]."""
        client, seen = self._client, self._client.counts[TELEMETRY]
        if not client.wait(lambda: client.counts[TELEMETRY] > seen, SILENCE) or client.interrupted:
            raise KeyboardInterrupt if client.interrupted else TelemetryLost(SILENT)
        self.catch_up()
        message = client.latest(TELEMETRY)
        time = messages.to_nanoseconds(message.header.stamp) / messages.NANOSECONDS
        return messages.telemetry_frame(self.arm.joint_names, message, time)

    def statuses(self, part: str) -> Mapping[str, Status]:
        return self._client.statuses(part)

    def enable(self) -> None:
        client = self._client
        service = client.node.create_client(SetBool, "hardware/set_torque")
        try:
            client.wait(service.service_is_ready, SILENCE)
            answer = service.call_async(SetBool.Request(data=True))
            if not client.wait(answer.done, _DISCOVERY_TIME):
                raise InputError("The hardware node does not answer. See whether it is running.")
        finally:
            client.node.destroy_client(service)
        if not answer.result().success:
            raise InputError(answer.result().message)

    def take_over(self) -> None:
        """Hold the arm as its source of commands, or say what has it."""
        client, hold = self._client, Hold(10.0)
        self._commands = topics.SWEEP_COMMANDS.publisher(client.node)
        client.wait(self._commands.get_subscription_count, 10.0)
        start = frame = self.frame()
        # Diagnostics come once a second, and do not tell two sweeps apart.
        client.wait(partial(self.statuses, "hardware"), SILENCE)
        status = self.statuses("hardware").get("commands")
        if status and status.values.get("source") == "sweep":
            raise MotionRefused("Another sweep has the arm. Wait for it to end.")
        while not isinstance(goal := hold.step(frame, None), Outcome):
            self._send(goal)
            frame, status = self.frame(), self.statuses("hardware").get("commands")
            if status and status.values.get("source") == "sweep":
                return
            if status and status.level and frame.time - start.time > 1.5:
                break
        cause = status.message if status else "The hardware node does not answer."
        raise MotionRefused(f"The sweep cannot take the arm. {cause}")

    def perform(self, behaviour: Behaviour, progress: Callable[[], None]) -> Outcome:
        while not isinstance(result := behaviour.step(self.frame(), None), Outcome):
            self._send(result)
            progress()
        if result.goal is not None:
            self._send(result.goal)
            self._commands.wait_for_all_acked(topics.FLUSH_TIME)
        return result

    @contextmanager
    def recording(self, bag: BagWriter) -> Iterator[None]:
        client = self._client
        resolve = cache(client.node.resolve_topic_name)

        def write(topic: Topic, data: bytes) -> None:
            if topic is TELEMETRY and self._label is not None:
                header = client.latest(topic).header
                write(topics.FORCE_LABEL, messages.wrench_message(self._label, header))
            topic = topics.FORCE_LABEL if topic is self._sensor else topic
            now = client.node.get_clock().now().nanoseconds
            bag.write(resolve(topic.name), topic.type_name, now, data)

        self.catch_up()  # Frames from before the start are not the recording's.
        if client.counts[ARM_INFO]:
            write(ARM_INFO, client.raw(ARM_INFO))
        client.sink = write
        try:
            yield
            self.catch_up()
        finally:
            client.sink = None

    def set_label(self, force: Array) -> None:
        self._label = force

    def _send(self, goal: Array) -> None:
        stamp = self._client.node.get_clock().now().nanoseconds
        self._commands.publish(messages.command_message(self.arm, goal, stamp))
