"""Records labelled takes from a running arm, steered by keys or services."""

import math
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.serialization import serialize_message
from std_srvs.srv import SetBool

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.msg import ArmInfo
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.client import Client, Sink
from neural_actuator_ros.nodes.keyboard import read_key
from neural_actuator_ros.nodes.messages import wrench_message
from neural_actuator_ros.nodes.recorder import recording
from neural_actuator_ros.nodes.topics import Topic
from neural_actuator_ros.recordings.bags.folders import set_aside
from neural_actuator_ros.recordings.bags.writer import BagWriter
from neural_actuator_ros.recordings.takes import BadTake, labelled_frames, save_take

_SILENCE = 2.0  # s


def sensor_topic(name: str) -> Topic:
    return Topic(name, WrenchStamped, best_effort=True)


class Takes:
    """Labels frames with a sensor's force, or else with `weight` [N] while it is marked as held."""

    def __init__(
        self,
        client: Client,
        arm: ArmType,
        weight: float,
        sensor: Topic | None,
        say: Callable[[str], None],
    ) -> None:
        self._client, self._arm, self._say = client, arm, say
        self._weight, self._sensor = weight, sensor
        self._recording = self._held = self._discard = self._quit = False
        client.node.create_service(
            SetBool, "~/set_recording", partial(self._serve, self._set_recording)
        )
        client.node.create_service(SetBool, "~/set_held", partial(self._serve, self._set_held))

    def check_sensor(self, info: ArmInfo) -> None:
        """Refuse a sensor that is silent or in a frame that cannot become labels."""
        client, sensor, arm = self._client, self._sensor, self._arm
        if sensor is None:
            return
        if not client.wait(lambda: client.counts[sensor], 15.0):
            raise InputError(f"No WrenchStamped comes on {sensor.name}. Start the sensor's driver.")
        frame = client.latest(sensor).header.frame_id
        if frame.lstrip("/") not in (
            info.base_frame,
            info.tool_frame,
            arm.base_frame,
            arm.tool_frame,
        ):
            raise InputError(
                f"{sensor.name} is in the frame '{frame}'. "
                f"Publish it in {info.base_frame} or {info.tool_frame}."
            )

    def wait_for_start(self) -> bool:
        """Return whether to record, as opposed to quit."""
        while not self._recording and self._go_on():
            pass
        return self._recording and self._go_on()

    def record(self, path: Path, duration: float, *, overwrite: bool) -> str:
        """Record until told to stop, and describe the saved take; or raise `BadTake`."""
        client = self._client
        self._discard = False
        client.catch_up(topics.TELEMETRY)  # Frames from before the start are not the take's.
        bag = BagWriter(path)
        try:
            with bag, recording(client, bag) as write:
                client.sink = partial(self._label, write)
                trouble = self._run(monotonic() + duration)
        except InputError as error:
            if bag.draft.exists():
                kept = f"The take so far is in {bag.draft}, where the next `record` finds it."
                raise InputError(f"{error} {kept}") from error
            raise
        finally:
            self._recording = False
        if self._discard or self._quit:
            shutil.rmtree(bag.draft, ignore_errors=True)
            raise BadTake("Discarded.")
        if not bag.draft.exists():
            raise BadTake(trouble or "That was too short to keep.")
        if trouble:
            raise BadTake(f"{trouble} What was recorded is in {set_aside(bag.draft, path)}.")
        labelled = bool(self._weight or self._sensor)
        take = save_take(bag.draft, path, self._arm, labelled=labelled, overwrite=overwrite)
        held = f", with the weight held in {labelled_frames(take)}" if self._weight else ""
        return f"{len(take)} frames{held}"

    def _run(self, end: float) -> str:
        """Spin until the take ends, and return what cut it short, if anything."""
        client = self._client
        while self._recording and monotonic() < end:
            if not self._go_on() or self._discard:
                return "Interrupted."
            if client.age(topics.TELEMETRY) > _SILENCE:
                client.catch_up(topics.TELEMETRY)
            if client.age(topics.TELEMETRY) > _SILENCE:
                return "The arm's telemetry stopped. See the bus diagnostics."
        client.catch_up(topics.TELEMETRY)
        return ""

    def _label(self, write: Sink, topic: Topic, data: bytes) -> None:
        if topic is self._sensor:
            write(topics.FORCE_LABEL, data)
            return
        if topic is topics.TELEMETRY and self._weight:
            # As in NAD: the weight along z while it is held, and nothing else.
            force = np.array([math.nan, math.nan, -self._weight if self._held else math.nan])
            label = wrench_message(force, self._client.latest(topic).header)
            write(topics.FORCE_LABEL, serialize_message(label))
        write(topic, data)

    def _go_on(self) -> bool:
        self._client.spin()
        if key := read_key():
            self._client.catch_up(topics.TELEMETRY)  # Frames from before the key come first.
        if key == "\n":
            self._set_recording(not self._recording)
        elif key == " " and self._weight:
            self._set_held(not self._held)
        self._discard |= key == "d"
        self._quit |= key == "q"
        return not (self._quit or self._client.interrupted)

    def _set_recording(self, recording: bool) -> None:
        self._recording = recording

    def _set_held(self, held: bool) -> None:
        if not self._weight:
            raise InputError("There is no weight to mark. Start `record` with --payload.")
        self._held = held
        self._say("  The weight is held." if held else "  The weight is down.")

    @staticmethod
    def _serve(
        action: Callable[[bool], None], request: SetBool.Request, response: SetBool.Response
    ) -> SetBool.Response:
        try:
            action(request.data)
        except InputError as error:
            return SetBool.Response(success=False, message=str(error))
        return SetBool.Response(success=True)
