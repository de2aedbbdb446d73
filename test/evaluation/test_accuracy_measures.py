import math

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.evaluation import phases
from neural_actuator_ros.evaluation.metrics import force_scores, mean_scores, pose_scores
from neural_actuator_ros.recordings.load import load_recording


def recording(rows=401, robot="so101", weight=(), lifted=()):
    """At 50 Hz, with 3 N labelled as NAD does and the tool raised by a decimetre in `lifted`."""
    arm = load_arm_type(robot)
    position, force = np.tile(arm.home, (rows, 1)), np.full((rows, 3), np.nan)
    if weight:
        force[slice(*weight), 2] = -3.0
    if lifted:
        position[slice(*lifted), 1] -= 0.4
    return Trajectory(arm, np.arange(rows) * 0.02, position, position, force=force)


def test_the_published_error_averages_three_axes_and_unlabelled_rows():
    scores = force_scores(recording(weight=(200, 401)), np.zeros((401, 3)))
    assert scores["force_mae"] == pytest.approx(0.5)
    assert scores["vertical_mae"] == pytest.approx(1.5)
    assert scores["force_mae@100"] == 0
    assert scores["force_mae@300"] == pytest.approx(1 / 3)
    assert math.isnan(scores["force_mae@500"])


def test_force_skips_the_last_row_and_pose_the_first():
    still = recording()
    force, position = np.zeros((401, 3)), still.position.copy()
    force[-1], position[0] = 9.0, 9.0
    assert force_scores(still, force)["force_mae"] == 0
    assert pose_scores(still, position)["worst_joint_mae"] == 0


def test_silence_scores_as_zero_force():
    scores = force_scores(recording(weight=(0, 401)), np.full((401, 3), np.nan))
    assert (scores["force_mae"], scores["answered"], scores["contact_f1"]) == (1.0, 0.0, 0.0)


@pytest.mark.parametrize(
    ("weight", "lifted", "airborne"),
    [
        ((100, 300), (150, 250), (150, 250)),
        ((0, 401), (150, 250), (150, 250)),
        ((0, 401), (150, 401), (150, 401)),
        ((100, 401), (150, 401), (150, 401)),
        ((100, 300), (150, 401), (0, 0)),  # left on a shelf
        ((), (150, 250), (0, 0)),
    ],
)
def test_airborne_follows_from_labels_and_height(weight, lifted, airborne):
    frames = phases.airborne_frames(recording(weight=weight, lifted=lifted))
    assert np.flatnonzero(frames).tolist() == list(range(*airborne))


def test_stricter_figures_look_at_their_own_frames():
    lift = recording(weight=(100, 300), lifted=(150, 250))
    force = np.zeros((401, 3))
    force[150:250, 2], force[:50, 0], force[80:100, 2] = -2.4, 0.35, -3.0
    sigma = np.tile([0.1, 0.1, 0.3], (401, 1))
    scores = force_scores(lift, force, sigma)
    assert scores["airborne_vertical_mae"] == pytest.approx(0.6)
    assert scores["airborne_coverage"] == pytest.approx(2 / 3)
    assert force_scores(lift, force, 1.3 * sigma)["airborne_coverage"] == 1
    # The early 3 N is within half a second of the label, so it is not false force.
    assert scores["false_force"] == pytest.approx(50 * 0.35 / 150)
    assert scores["contact_f1"] == pytest.approx(200 / (200 + 20 + 100))
    assert math.isnan(force_scores(lift, force)["airborne_coverage"])


def test_sensor_noise_is_not_contact():
    noisy = recording()
    noisy.force[:] = np.random.default_rng(0).normal(0, 0.45, (401, 3))
    noisy.force[200:, 1] += 3.0
    contact = phases.contact_frames(noisy)
    assert contact[:195].mean() < 0.05
    assert contact[205:].all()


def test_pose_is_in_the_published_units():
    so101, omx = recording(), recording(robot="omx")
    scores = pose_scores(so101, so101.position + np.radians(1.0))
    assert scores["joint_mae/elbow_flex"] == pytest.approx(1.0)
    assert scores["joint_mae/gripper"] == pytest.approx(100 / (1463 * 360 / 4096))
    opened = omx.arm.from_urdf(omx.arm.to_urdf(omx.position) + np.array([0, 0, 0, 0, 0.002]))
    scores = pose_scores(omx, opened)
    assert scores["finger_mae/gripper_left_joint@10"] == pytest.approx(2.0)
    assert scores["worst_joint_mae"] == 0


def test_tasks_weigh_equally_and_the_worst_joint_comes_after_the_mean():
    first, second = {"joint_mae/a": 4.0, "joint_mae/b": 0.0}, {"joint_mae/a": 0, "joint_mae/b": 2}
    assert mean_scores([first, first, first, second], tasks="xxxy")["worst_joint_mae"] == 2.0
    assert mean_scores([{"a": math.nan}, {"a": 1.0}]) == {"a": 1.0}


def test_zero_force_on_the_real_loaded_files(shared):
    files = [load_recording(path) for path in (shared / "data/nad/so101").glob("*/*g/*/*.csv")]
    scores = mean_scores([force_scores(file, np.zeros((len(file), 3))) for file in files])
    assert scores["force_mae"] == pytest.approx(0.75, abs=0.005)
    assert scores["airborne_vertical_mae"] == pytest.approx(9.81 * 0.35, abs=0.01)
