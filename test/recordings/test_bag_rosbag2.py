"""Exchanges bags with the real rosbag2, where a ROS 2 installation is sourced."""

import shutil

import made_up
import pytest
from bag_builder import record, replay, serialize

from neural_actuator_ros.recordings.bags import writer as bag_writer
from neural_actuator_ros.recordings.bags.folders import storage_files
from neural_actuator_ros.recordings.bags.writer import new_bag
from neural_actuator_ros.recordings.load import load_recording

rosbag2 = pytest.importorskip("rosbag2_py", reason="rosbag2_py comes only with a sourced ROS 2")

TAKE = made_up.trajectory(rows=150)
CDR = rosbag2.ConverterOptions("cdr", "cdr")


def need(storage):
    if storage not in rosbag2.get_registered_writers():
        pytest.skip(f"this rosbag2 has no {storage} plugin")


def topic_metadata(number, topic, type_name):
    fields = {"name": topic, "type": type_name, "serialization_format": "cdr"}
    has_id = hasattr(rosbag2.TopicMetadata, "id")
    return rosbag2.TopicMetadata(**fields, **({"id": number} if has_id else {}))


def make_writer(compression):
    if compression is None:
        return rosbag2.SequentialWriter()
    if not hasattr(rosbag2, "CompressionOptions"):
        pytest.skip("this rosbag2_py cannot compress")
    options = rosbag2.CompressionOptions(
        compression_format="zstd",
        compression_mode=getattr(rosbag2.CompressionMode, compression),
        compression_queue_size=0,
        compression_threads=1,
    )
    return rosbag2.SequentialCompressionWriter(options)


@pytest.mark.parametrize(
    ("storage", "preset", "compression"),
    [
        ("mcap", "", None),
        ("mcap", "fastwrite", None),
        ("mcap", "zstd_small", None),
        ("mcap", "", "FILE"),
        ("sqlite3", "", None),
        ("sqlite3", "resilient", None),
        ("sqlite3", "", "FILE"),
        ("sqlite3", "", "MESSAGE"),
    ],
)
def test_split_bags_from_rosbag2_are_read(tmp_path, storage, preset, compression, caplog):
    need(storage)
    bag, entries, writer = tmp_path / "bag", replay(TAKE), make_writer(compression)
    options = rosbag2.StorageOptions(
        str(bag), storage, max_bagfile_duration=1, storage_preset_profile=preset
    )
    writer.open(options, CDR)
    for number, (topic, kind) in enumerate({(t, item.__msgtype__) for t, _, item in entries}):
        writer.create_topic(topic_metadata(number, topic, kind))
    for topic, received, item in entries:
        writer.write(topic, serialize(item), received)
    del writer
    assert len(storage_files(bag)) > 1
    made_up.assert_same(load_recording(bag), TAKE)
    assert not caplog.text


def test_rosbag2_reads_our_bags(tmp_path):
    need("mcap")
    entries = replay(TAKE)
    with new_bag(tmp_path / "bag") as writer:
        record(writer, entries)
    reader = rosbag2.SequentialReader()
    reader.open(rosbag2.StorageOptions(str(tmp_path / "bag"), "mcap"), CDR)
    types = {topic.name: topic.type for topic in reader.get_all_topics_and_types()}
    assert types == {topic: item.__msgtype__ for topic, _, item in entries}
    found = []
    while reader.has_next():
        found.append(tuple(reader.read_next()))
    assert sorted(found) == sorted((topic, serialize(item), ns) for topic, ns, item in entries)


def test_rosbag2_reindexes_what_a_killed_writer_left(tmp_path, monkeypatch):
    need("mcap")
    monkeypatch.setattr(bag_writer, "_FLUSH_PERIOD", -1)
    entries = replay(TAKE)
    with new_bag(tmp_path / "live/bag") as writer:
        record(writer, entries)
        shutil.copytree(tmp_path / "live", tmp_path / "killed")
    bag = str(tmp_path / "killed/bag.unfinished")
    rosbag2.Reindexer().reindex(rosbag2.StorageOptions(bag, "mcap"))
    assert rosbag2.Info().read_metadata(bag, "mcap").message_count == len(entries)
    made_up.assert_same(load_recording(bag), TAKE)
