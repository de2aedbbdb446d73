import os
import re
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.evaluation.phases import airborne_frames
from neural_actuator_ros.loop import messages
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.confinement import loopback_environment
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.estimator import estimate_trajectory


def children(command):
    """Return the process ids of the nodes that `up` has started, by name."""
    pid = command.process.pid
    found = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    names = [Path(f"/proc/{child}/cmdline").read_text().split("\0")[2] for child in found]
    return {name.rpartition(".")[2]: int(child) for name, child in zip(names, found, strict=True)}


def udp_addresses(pid):
    sockets = {str(path.readlink()) for path in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    return {row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets}


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def test_a_replay_gives_the_offline_numbers_and_its_bag_every_row(graph, shared, tmp_path):
    file = shared / "data/nad/so101/pick_and_place/500g/train/001.csv"
    up = graph.cli("up", "--hardware", "replay", "--file", file, "--record", tmp_path / "bag")
    assert graph.finished(up) == 0, up.output
    graph.client.drain()

    offline = estimate_trajectory(load_recording(file, labels=False, every_row=True))
    valid = offline.problem == ""
    estimates = graph.heard(topics.FORCE_ESTIMATE)
    origin = messages.to_nanoseconds(graph.client.latest(topics.ARM_INFO).time_origin)
    time = np.array([messages.to_nanoseconds(m.header.stamp) - origin for m in estimates]) / 1e9
    force = np.array([[m.force.x, m.force.y, m.force.z] for m in estimates])
    np.testing.assert_array_equal(time, offline.time[valid])
    np.testing.assert_allclose(force, offline.force[valid], rtol=0, atol=1e-9)
    airborne = airborne_frames(load_recording(file))
    assert np.median(force[airborne, 2]) == pytest.approx(-0.5 * 9.81, rel=0.1)
    assert np.median(abs(force[time < 3, 2])) < 0.2
    assert "765 frames, 765 estimates" in up.output

    assert main(["bag-to-csv", str(tmp_path / "bag"), "--out", str(tmp_path / "back.csv")]) == 0
    before, after = table(file), table(tmp_path / "back.csv")
    assert before.dtype.names == after.dtype.names
    for name in before.dtype.names:
        tolerance = 1e-12 if "pos" in name else 0
        np.testing.assert_allclose(after[name], before[name], rtol=0, atol=tolerance, err_msg=name)


def test_the_demo_acts_records_converts_and_plots(graph, tmp_path):
    demo = graph.cli("demo", "--out", tmp_path)
    assert graph.finished(demo) == 0, demo.output
    assert "so101 sim" in demo.output
    assert abs(int(re.search(r"finds the table: at (-?\d+) mm", demo.output)[1])) < 6
    assert abs(int(re.search(r"reads (\d+)", demo.output)[1]) - 200) < 40
    assert float(re.search(r"([\d.]+) N MAE", demo.output)[1]) < 0.6
    assert len(table(tmp_path / "demo.csv")) > 1000
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_a_bag_begins_with_the_first_frame_however_late_the_recorder_is(graph, tmp_path):
    up = graph.cli("up", "--scenario", "still", "--duration", "1", "--record", tmp_path / "bag")
    started = Path(f"/proc/{up.process.pid}/task/{up.process.pid}/children")
    graph.until(lambda: len(started.read_text().split()) == 2)
    graph.client.wait(lambda: False, 0.05)
    up.process.send_signal(signal.SIGSTOP)  # As slow discovery does, this hides the recorder.
    try:
        graph.until(lambda: graph.node.count_publishers(f"/{graph.namespace}/servo_telemetry"))
        graph.client.wait(lambda: graph.client.counts[topics.TELEMETRY] > 30, 4.0)
    finally:
        up.process.send_signal(signal.SIGCONT)
    assert graph.finished(up) == 0, up.output
    with AnyReader([tmp_path / "bag"]) as reader:
        telemetry = [c for c in reader.connections if c.topic.endswith("servo_telemetry")]
        frames = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(telemetry)]
    assert [frame.sequence for frame in frames] == list(range(max(len(frames), 10)))


def test_neither_a_full_disk_nor_a_kill_loses_the_old_bag_or_the_new(
    graph, shared, tmp_path, caplog
):
    bag = shutil.copytree(shared / "released/v1/bag", tmp_path / "bag", copy_function=shutil.copy)
    options = ["up", "--record", bag, "--force", "--namespace", graph.namespace]
    command = [sys.executable, "-B", "-m", "neural_actuator_ros", *options]
    full = graph.run("prlimit", "--fsize=100000", *command)
    assert graph.finished(full) == 1
    assert f"{bag}.aside" in full.output
    assert len(load_recording(bag)) == 253
    assert 0 < len(load_recording(f"{bag}.aside")) < 253

    up = graph.run(*command)
    draft = tmp_path / "bag.unfinished/bag_0.mcap"
    graph.until(lambda: draft.exists() and draft.stat().st_size > 100_000)
    up.process.kill()
    graph.finished(up)
    assert load_recording(bag).source == str(draft.parent)
    assert "never finished" in caplog.text
    assert len(load_recording(bag / "bag_0.mcap")) == 253


def test_up_binds_loopback_outlives_its_estimator_and_takes_its_driver_along(graph):
    plain = {
        name: value for name, value in os.environ.items() if name not in loopback_environment()
    }
    up = graph.cli("up", "--scenario", "still", "--release-on-exit", env=plain)
    before = graph.next(topics.TELEMETRY)
    graph.next(topics.FORCE_ESTIMATE)
    nodes = children(up)
    for pid in (up.process.pid, *nodes.values()):
        assert udp_addresses(pid) == {"0100007F"}
    libraries = Path(f"/proc/{nodes['estimator']}/maps").read_text()
    assert not [name for name in ("torch", "matplotlib", "pyarrow") if f"/{name}/" in libraries]

    second = graph.cli("up")
    assert graph.finished(second) == 1
    assert "Another arm is publishing" in second.output

    os.kill(nodes["estimator"], signal.SIGKILL)
    graph.until(lambda: "no estimate" in up.output.partition("estimator: Ended by signal 9")[2])
    after = graph.next(topics.TELEMETRY, skip=60)
    assert after.goal == before.goal
    assert all(after.torque_enabled)

    up.process.kill()
    graph.until(lambda: not graph.node.count_publishers(f"/{graph.namespace}/servo_telemetry"))


def test_when_telemetry_stops_the_wrench_stops_and_diagnostics_say_stale(graph):
    graph.start_node("estimator")
    hardware = graph.start_node("hardware")
    graph.next(topics.TELEMETRY)  # The estimator may discover the hardware before this test does.
    graph.next(topics.WRENCH)
    graph.status("estimator", "elbow_flex", Level.OK)
    hardware.finish()
    graph.status("estimator", "force", Level.STALE)
    graph.client.drain()
    last = graph.client.latest(topics.TELEMETRY).header.stamp
    graph.next(topics.DIAGNOSTICS)
    assert graph.client.latest(topics.WRENCH).header.stamp == last


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--file", "missing.csv"], "missing.csv does not exist"),
        (["--file", "wrong.csv"], "timestamp"),
        (["--model", "no_such_model"], "no_such_model"),
        (["--port", "no_such_port"], "no_such_port"),
    ],
)
def test_a_run_that_cannot_start_names_the_cause_and_keeps_the_old_bag(
    graph, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    Path("wrong.csv").write_text("a,b\n1,2\n")
    Path("bag").mkdir()
    Path("bag/old.mcap").write_text("old")
    up = graph.cli("up", *arguments, "--record", "bag", "--force")
    assert graph.finished(up) == 1
    assert cause in up.output
    assert "Traceback" not in up.output
    assert [path.name for path in Path("bag").iterdir()] == ["old.mcap"]
    assert [path.name for path in tmp_path.glob("*bag*")] == ["bag"]


def test_a_flag_that_switches_something_off_says_so(capsys):
    with pytest.raises(SystemExit):
        main(["up", "--help"])
    words = " ".join(re.findall(r"[\w-]+", capsys.readouterr().out))
    assert "--no-stall-protection Do not back off" in words


def test_a_place_that_is_no_bag_is_refused_before_the_arm_is_opened(graph, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    up = graph.cli("up", "--port", "no_such_port", "--record", notes, "--force")
    assert graph.finished(up) == 1
    assert "is no bag" in up.output
    assert notes.read_text() == "mine"
