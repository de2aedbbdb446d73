import json
import sys

import numpy as np
import pytest
from std_msgs.msg import Header
from std_srvs.srv import SetBool

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.behaviours.motion import Motion
from neural_actuator_ros.behaviours.sweep import Sweep
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop import messages
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.remote import RemoteSession, sensor_topic
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.takes import new_take

ARM = load_arm_type("so101")


def attached(graph):
    session = RemoteSession(graph.client)
    session.attach()
    return session


def says(graph, command, text, times=1):
    graph.until(lambda: command.output.count(text) >= times)


def test_takes_by_keys_and_services_make_a_nad_tree(graph, tmp_path):
    graph.start_node("hardware", scenario="still")
    options = ["--out", tmp_path / "nad", "--task", "lift", "--payload", "0.3", "--train", "1"]
    record = graph.cli("record", *options)

    def take(number, start, mark, end):
        says(graph, record, "press Enter", number)
        start()
        says(graph, record, "Recording.", number)
        graph.next(topics.TELEMETRY, skip=30)
        for held in (True, False) if mark else ():
            marks = record.output.count("The weight is")
            mark(held)
            says(graph, record, "The weight is", marks + 1)
            graph.next(topics.TELEMETRY, skip=30)
        end()

    def enter():
        record.type("\n")

    def service(name, value):
        assert graph.call(SetBool, f"record/{name}", data=value).success

    take(1, enter, None, enter)
    says(graph, record, "never marked as held")
    take(2, enter, lambda held: record.type(" "), enter)
    take(
        3,
        lambda: service("set_recording", True),
        lambda held: service("set_held", held),
        lambda: service("set_recording", False),
    )
    take(4, enter, None, lambda: record.type("q"))
    assert graph.finished(record) == 0
    assert "the 1 left" in record.output

    folder = tmp_path / "nad/lift/300g"
    files = sorted(path for path in folder.glob("*/*") if path.suffix != ".aside")
    assert files == [folder / "train/001.csv", folder / "validation/001.csv"]
    for file in files:
        force = load_recording(file).force
        held = np.isfinite(force[:, 2])
        assert np.isnan(force[:, :2]).all()
        np.testing.assert_allclose(force[held, 2], -2.943)
        assert np.diff(held.astype(int))[np.diff(held)].tolist() == [1, -1]


def test_a_real_sensor_labels_a_take_and_finished_takes_are_kept(graph, tmp_path):
    graph.start_node("hardware", scenario="still")
    old = tmp_path / "push/sensor/train/001.csv"
    old.parent.mkdir(parents=True)
    old.write_text("an earlier take")
    options = [
        "--task",
        "push",
        "--wrench",
        "ft",
        "--train",
        "2",
        "--validation",
        "0",
        "--test",
        "0",
    ]
    record = graph.cli("record", "--out", tmp_path, *options, "--duration", "2")
    sensor = graph.publisher(sensor_topic("ft"))
    record.type("\n")

    def measure():
        stamp = graph.next(topics.TELEMETRY).header.stamp
        header = Header(stamp=stamp, frame_id="base_link")
        sensor.publish(messages.wrench_message(np.array([1.0, -2.0, 3.0]), header))
        return record.ended

    graph.until(measure)
    assert record.process.returncode == 0, record.output
    assert old.read_text() == "an earlier take"
    force = load_recording(old.with_name("002.csv")).force
    np.testing.assert_array_equal(np.nanmedian(force, axis=0), [1.0, -2.0, 3.0])


def one_take(folder):
    return ["--out", str(folder), "--task", "lift", "--train=1", "--validation=0", "--test=0"]


@pytest.mark.parametrize("trouble", ["was limp", "restarted"])
def test_a_take_with_a_servo_in_trouble_is_not_saved(graph, tmp_path, trouble):
    port, emulator = graph.emulate("arm")
    graph.start_node("hardware", port=port)
    record = graph.cli("record", *one_take(tmp_path), "--payload", "0.3")
    record.type(" \n")
    says(graph, record, "Recording.")
    graph.next(topics.TELEMETRY, skip=30)
    if trouble == "restarted":
        emulator.type("reset elbow_flex\n")
        graph.until(lambda: any(any(m.faults) for m in graph.heard(topics.TELEMETRY)))
    else:
        assert graph.call(SetBool, "hardware/set_torque", data=False).success
    graph.next(topics.TELEMETRY, skip=30)
    record.type("\n")
    graph.until(lambda: "aved" in record.output)
    assert "Not saved" in record.output and trouble in record.output
    assert not list(tmp_path.rglob("*.csv"))


@pytest.mark.parametrize("end", ["kill", "full disk"])
def test_the_next_record_saves_a_take_that_was_cut_short(graph, tmp_path, capsys, end):
    graph.start_node("hardware", scenario="still")
    options = ["record", *one_take(tmp_path / "nad"), "--payload", "0.3"]
    limit = ["prlimit", "--fsize=90000"] if end == "full disk" else []
    command = [*limit, sys.executable, "-B", "-m", "neural_actuator_ros", *options]
    record = graph.run(*command, "--namespace", graph.namespace)
    record.type(" \n")
    folder = tmp_path / "nad/lift/300g/train"
    if end == "kill":
        graph.until(lambda: sum(f.stat().st_size for f in folder.rglob("*_0.mcap")) > 50_000)
        assert main(options) == 1
        assert "Another `record`" in capsys.readouterr().err
        record.process.kill()
    assert graph.finished(record)
    assert [path.name for path in folder.iterdir()] == ["001.csv.unfinished"]
    assert end == "kill" or str(folder / "001.csv.unfinished") in record.output

    assert main(options) == 0
    assert "Recovered" in capsys.readouterr().out
    assert [path.name for path in folder.iterdir()] == ["001.csv"]
    force = load_recording(folder / "001.csv").force
    assert len(force) > 30
    np.testing.assert_allclose(force[:, 2], -2.943)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["record", "--out", "x", "--task", "lift", "--payload", "300"], "in kilograms"),
        (["record", "--out", "x", "--task", "../lift"], "letters, digits"),
        (["record", "--out", "x", "--task", "lift", "--wrench", "my topic"], "no topic name"),
        (["sweep"], "needs --out"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(arguments, cause, capsys):
    assert main(arguments) == 1
    assert cause in capsys.readouterr().err


def test_a_sweep_moves_only_when_confirmed_and_gives_way_when_the_arm_lags(graph, tmp_path):
    port, emulator = graph.emulate("arm")
    graph.start_node("hardware", port=port)
    graph.next(topics.TELEMETRY)
    out = tmp_path / "sweep.csv"
    dry, declined = graph.cli("sweep", "--dry-run"), graph.cli("sweep", "--out", out)
    declined.type("no\n")
    assert (graph.finished(dry), graph.finished(declined)) == (0, 1)
    assert "shoulder_pan" in dry.output
    assert "not confirmed" in declined.output
    assert np.ptp([message.goal for message in graph.heard(topics.TELEMETRY)], axis=0).max() < 0.05

    confirmed = graph.cli("sweep", "--out", out)
    confirmed.type("yes\n")
    graph.until(lambda: graph.next(topics.TELEMETRY).goal[0] > 0.1)
    emulator.type("payload 3\n")
    assert graph.finished(confirmed) == 1
    assert "The sweep stopped" in confirmed.output
    assert not out.exists()
    graph.next(topics.TELEMETRY, skip=30)
    first, later = graph.next(topics.TELEMETRY), graph.next(topics.TELEMETRY, skip=30)
    assert later.goal[0] == pytest.approx(first.goal[0], abs=0.005)


def test_a_sweep_refuses_an_arm_whose_calibration_does_not_match(graph, tmp_path):
    entry = {"drive_mode": 0, "homing_offset": 321, "range_min": 900, "range_max": 3000}
    calibration = tmp_path / "other_arm.json"
    calibration.write_text(json.dumps({j.name: {"id": j.servo_id, **entry} for j in ARM.joints}))
    port, _ = graph.emulate("arm")
    graph.start_node("hardware", port=port, calibration=str(calibration))
    graph.next(topics.TELEMETRY)
    sweep = graph.cli("sweep", "--out", tmp_path / "sweep", "--yes")
    assert graph.finished(sweep) == 1
    assert "not safe to move" in sweep.output
    assert "Calibration mismatch" in sweep.output


def test_a_sweep_waits_for_a_slow_driver_is_recorded_and_obeys_a_stop(graph, tmp_path):
    graph.start_node("hardware", scenario="still", max_speed=0.2, approach_speed=0.2)
    graph.next(topics.TELEMETRY)
    graph.client.sink = None
    session = attached(graph)
    session.take_over()
    start = session.frame().position
    there = start + np.array([0.3, 0, -0.2, 0, 0, 0])
    sweep = Motion((0.0, 0.5, 2.0), np.array([start, there, there]), ("out", "out", "rest"))
    with (
        new_take(tmp_path / "sweep.csv", ARM, overwrite=False) as bag,
        session.recording(bag),
    ):
        assert session.perform(Sweep(ARM, sweep), lambda: None).ok
    assert [path.name for path in tmp_path.glob("*sweep*")] == ["sweep.csv"]
    recorded = load_recording(tmp_path / "sweep.csv")
    np.testing.assert_allclose(recorded.position[[0, -1]], [start, there], atol=0.1)

    assert graph.call(SetBool, "hardware/stop", data=True).success
    back = Motion((0.0, 2.0), np.array([there, start]), ("back", "back"))
    assert "holds the arm back" in session.perform(Sweep(ARM, back), lambda: None).reason
    assert "Stopped" in session.problems()[0].message


def test_a_second_sweep_leaves_the_first_alone(graph):
    graph.start_node("hardware", scenario="still")
    graph.next(topics.TELEMETRY)
    first, second = attached(graph), attached(graph)
    first.take_over()
    with pytest.raises(InputError, match="Another sweep"):
        second.take_over()


def test_a_place_that_cannot_be_written_is_refused_before_the_motion(tmp_path):
    (tmp_path / "file").touch()
    recorder = new_take(tmp_path / "file/sweep.csv", ARM, overwrite=False)
    with pytest.raises(InputError, match="Cannot write"), recorder:
        pytest.fail("the recording began")
