"""Writes what a client hears to a bag, without rosbag2."""

from collections.abc import Iterator
from contextlib import contextmanager

from neural_actuator_ros.nodes.client import Client, Sink
from neural_actuator_ros.nodes.topics import Topic
from neural_actuator_ros.recordings.bags.writer import BagWriter


@contextmanager
def recording(client: Client, bag: BagWriter) -> Iterator[Sink]:
    """Record the client's topics during the block, and yield the way to write a message."""
    names: dict[Topic, str] = {}

    def write(topic: Topic, data: bytes) -> None:
        if topic not in names:
            names[topic] = client.node.resolve_topic_name(topic.name)
            bag.add_topic(names[topic], topic.type_name, latched=topic.latched)
        bag.write(names[topic], client.node.get_clock().now().nanoseconds, data)

    for topic, count in client.counts.items():
        if topic.latched and count:
            write(topic, client.raw(topic))
    client.sink = write
    try:
        yield write
    finally:
        client.sink = None
