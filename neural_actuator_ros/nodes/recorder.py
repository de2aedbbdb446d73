"""Writes what a client hears to a bag or a NAD file, without rosbag2."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.client import Client, Sink
from neural_actuator_ros.nodes.topics import Topic
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.recordings.bag_writer import BagWriter
from neural_actuator_ros.recordings.load import iter_recording
from neural_actuator_ros.recordings.message_types import typestore
from neural_actuator_ros.recordings.nad import write_nad


class _Recorder:
    """Opens the bag at the first frame, so that a run that never starts replaces no older bag."""

    def __init__(self, client: Client, path: Path, force: bool) -> None:
        self._client, self._path, self._force = client, path, force
        self._early: deque[tuple[Topic, int, bytes]] = deque(maxlen=200)
        self._names: dict[Topic, str] = {}
        self.bag: BagWriter | None = None

    def write(self, topic: Topic, data: bytes) -> None:
        client = self._client
        now = client.node.get_clock().now().nanoseconds
        if self.bag:
            self._store(self.bag, topic, now, data)
        elif not topic.latched:
            self._early.append((topic, now, data))
        if not self.bag and topic is topics.TELEMETRY:
            self.bag = BagWriter(self._path, force=self._force)
            first = self._early[0][1]
            latched = [
                (t, first, client.raw(t)) for t, n in client.counts.items() if t.latched and n
            ]
            for entry in (*latched, *self._early):
                self._store(self.bag, *entry)

    def _store(self, bag: BagWriter, topic: Topic, received: int, data: bytes) -> None:
        if topic not in self._names:
            self._names[topic] = self._client.node.resolve_topic_name(topic.name)
            bag.add_topic(self._names[topic], topic.type_name, latched=topic.latched)
        bag.write(self._names[topic], received, data)


@contextmanager
def recording(client: Client, path: Path, *, force: bool = False) -> Iterator[Sink]:
    """Record the client's topics to a bag during the block; yield the way to write a message."""
    typestore()  # Slow the first time, so not in the middle of the stream.
    recorder = _Recorder(client, path, force)
    client.sink = recorder.write
    try:
        yield recorder.write
    finally:
        client.sink = None
        if recorder.bag:
            recorder.bag.close()


@contextmanager
def nad_recording(client: Client, arm: ArmType, path: Path, *, force: bool) -> Iterator[Sink]:
    """Like `recording`, but write a NAD file, and only if the block ends without an error."""
    # Entered first, so that a place that cannot be written is refused before the arm moves.
    with atomic_output(path, force=force) as draft:
        bag = draft.with_name("bag")
        with recording(client, bag) as write:
            yield write
        write_nad(iter_recording(bag, arm, every_row=True), draft)
