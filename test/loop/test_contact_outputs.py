"""Where the arm is touched, in a bag's topics, in `estimate`'s table and in the terminal."""

from types import SimpleNamespace

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Code
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.loop import messages
from neural_actuator_ros.loop.cycle import Cycle, blank_estimate
from neural_actuator_ros.loop.estimation import Estimation
from neural_actuator_ros.loop.session import Snapshot
from neural_actuator_ros.loop.settings import EstimatorSettings
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.views.terminal import LiveView

ARM = load_arm_type("so101")


@pytest.fixture(scope="module")
def touched(forearm_touch):
    """The estimation after the recording, and its last cycle."""
    recording, profile = forearm_touch
    estimation = Estimation(ARM, EstimatorSettings(profile=str(profile)))
    for frame in recording.frames():
        estimate = estimation.step(lambda frame=frame: frame)
    return estimation, Cycle(7, frame, estimate)


def published(cycle):
    sent = messages.estimate_messages(ARM, "left/", cycle, 0)
    return {topic: messages.decode(topic, data) for topic, data in sent}


def test_the_wrench_has_the_touchs_torque_in_the_tool_frame(touched):
    estimation, cycle = touched
    sent, tool = published(cycle), estimation.body.at(cycle.frame.position)
    wrench, contact = sent["wrench"].wrench, sent["contact"]
    assert (contact.link, contact.header.frame_id) == ("left/lower_arm_link", "left/base_link")
    lever = tool.rotation_tool_to_base.T @ (
        messages.read_vector(contact.point) - tool.tool_position
    )
    expected = np.cross(lever, messages.read_vector(wrench.force))
    assert np.linalg.norm(expected) > 0.3
    assert np.linalg.norm(messages.read_vector(wrench.torque) - expected) < 0.1


def test_without_a_contact_no_place_is_published(touched):
    _, cycle = touched
    sent = published(Cycle(0, cycle.frame, blank_estimate(0.0, 6)))
    assert sent["contact"].link == "" and np.isnan(sent["contact"].point.x)


def test_estimate_writes_the_link_as_its_joints_number(forearm_touch, touched, tmp_path):
    recording, profile = forearm_touch
    write_nad(recording, tmp_path / "in.csv")
    files = [tmp_path / "in.csv", "--out", tmp_path / "out.csv", "--profile", profile]
    assert main(["estimate", *map(str, files)]) == 0
    table = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    free, last, estimate = table[50], table[-1], touched[1].estimate
    assert table.dtype.names[19:21] == ("condition6", "torque_x")
    assert np.isnan([free["link"], free["point_x"], free["link_probability"]]).all()
    assert (last["link"], last["learning"]) == (3, 0)
    for kind, values in (("torque", estimate.torque), ("point", estimate.contact_point)):
        assert [last[f"{kind}_{axis}"] for axis in "xyz"] == pytest.approx(values, abs=0.02)


def shown(cycle, capsys):
    snapshot = Snapshot("so101", ARM.joint_names, cycle)
    LiveView(SimpleNamespace(snapshot=lambda: snapshot, statuses=lambda part: {})).update()
    return capsys.readouterr().out


def test_the_terminal_and_the_diagnostics_tell_of_the_link_and_of_learning(touched, capsys):
    known, cycle = touched
    assert "contact on lower_arm_link  " in shown(cycle, capsys)
    unknown = Estimation(ARM, EstimatorSettings())
    first = Cycle(0, cycle.frame, unknown.step(lambda: cycle.frame))
    assert "learning the arm" in shown(first, capsys)
    assert Code.LEARNING in unknown.statuses()[1].codes - known.statuses()[1].codes
