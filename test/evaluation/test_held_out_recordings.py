import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.evaluation.cases import load_cases
from neural_actuator_ros.evaluation.folds import default_hold_out, make_folds
from neural_actuator_ros.evaluation.force_baselines import InverseDynamics, Signals
from neural_actuator_ros.recordings.nad.file import write_nad


def write(root, names, robot="so101", rows=20):
    arm = load_arm_type(robot)
    for seed, (name, grams) in enumerate(names.items()):
        steps = np.random.default_rng(seed).normal(0, 0.005, (rows, len(arm.joints)))
        position = arm.home + steps.cumsum(axis=0)
        force = np.tile([np.nan, np.nan, -9.81e-3 * grams or np.nan], (rows, 1))
        recording = Trajectory(arm, np.arange(rows) / 60, position, position, force=force)
        write_nad(recording, root / name)
    return root


@pytest.fixture
def tree(tmp_path):
    names = {
        f"{task}/{grams}g/{split}/001.csv": grams
        for task in ("lift", "place")
        for grams in (200, 300)
        for split in ("train", "test")
    }
    return write(tmp_path, names)


def test_paths_and_labels_give_task_payload_and_condition(tmp_path):
    names = {
        "weight/pick_place_object_200g/train/001.csv": 200,
        "weight/pick_place_no_force/test/001.csv": 0,
        "weight/go_up_with_object_300g/train/001.csv": 300,
        "condition/pick_place_empty_degrade/train/001.csv": 0,
        "sensor/force_x_plus_ref/train/001.csv": 0,
        "lift_hold/train/400_001.csv": 400,
    }
    # A folder above all the recordings says nothing about any of them.
    cases = {case.name: case for case in load_cases([write(tmp_path / "degraded", names, "omx")])}
    assert [(cases[n].task, cases[n].payload, cases[n].degraded) for n in names] == [
        ("pick_place", 200, False),
        ("pick_place", 0, False),
        ("go_up", 300, False),
        ("pick_place", 0, True),
        ("force_x_plus", 0, False),
        ("lift_hold", 400, False),
    ]


@pytest.mark.parametrize(
    ("hold_out", "key", "scored"),
    [("split", "split", 4), ("file", "name", 8), ("task", "task", 4), ("payload", "payload", 4)],
)
def test_nothing_held_out_is_fitted_on(tree, hold_out, key, scored):
    folds = make_folds(load_cases([tree]), hold_out)
    names = [case.name for fold in folds for case in fold.scored]
    assert len(names) == len(set(names)) == scored
    for fold in folds:
        assert fold.fitted
        assert not {getattr(c, key) for c in fold.fitted} & {getattr(c, key) for c in fold.scored}


def test_the_split_is_the_default_only_where_there_is_one(tree):
    cases = load_cases([tree])
    tests = [case for case in cases if case.split == "test"]
    assert (default_hold_out(cases), default_hold_out(tests)) == ("split", "file")
    with pytest.raises(InputError, match="--hold-out file"):
        make_folds(tests, "split")
    with pytest.raises(InputError, match="one task"):
        make_folds(load_cases([tree / "lift"]), "task")


def test_a_split_may_stand_above_the_tasks(tmp_path):
    names = {
        f"{split}/so101/{task}/200g/001.csv": 200
        for split in ("Test", "train")
        for task in ("lift", "place")
    }
    # The `test` above all the recordings says nothing about any of them.
    cases = load_cases([write(tmp_path / "test", names)])
    (fold,) = make_folds(cases, default_hold_out(cases))
    assert [case.name for case in (*fold.scored, *fold.fitted)] == list(names)
    for part in (fold.scored, fold.fitted):
        assert [case.group for case in part] == ["so101/lift/200g", "so101/place/200g"]


def test_many_files_share_eight_folds(tmp_path):
    folds = make_folds(load_cases([write(tmp_path, {f"{n}.csv": 0 for n in range(11)})]), "file")
    assert [len(fold.scored) for fold in folds] == [2, 2, 2, 1, 1, 1, 1, 1]


def test_a_copy_in_another_format_counts_once(tmp_path, caplog):
    write(tmp_path, {"a.csv": 200})
    write(tmp_path, {"b.parquet": 200})
    assert len(load_cases([tmp_path])) == 1
    assert "copy of" in caplog.text


def test_mixed_arms_are_refused(tmp_path):
    write(tmp_path, {"a.csv": 0})
    write(tmp_path, {"b.csv": 0}, "omx")
    with pytest.raises(InputError, match="one arm type at a time"):
        load_cases([tmp_path])


def test_franka_files_lose_their_ends(tmp_path):
    (case,) = load_cases([write(tmp_path, {"a.csv": 200}, "franka", rows=100)])
    assert case.recording.time[[0, -1]] * 60 == pytest.approx([30, 74])


def test_inverse_dynamics_recovers_an_arm_that_obeys_it():
    def signals(seed):
        random = np.random.default_rng(seed)
        velocity, links = random.normal(size=(2, 400, 5))
        jacobian, label = 0.3 * random.normal(size=(400, 3, 5)), random.normal(0, 3, (400, 3))
        torque = links - np.einsum("ra,raj->rj", label, jacobian)
        effort = (torque + 0.3 * np.sign(velocity) + 0.2 * velocity - 0.1) / 1.7
        effort[7] = np.nan
        return Signals(effort, velocity, links, jacobian, np.zeros(400, bool), label)

    unseen = signals(1)
    linear, friction = (
        np.nanmean(np.abs(InverseDynamics([signals(0)], friction=friction)(unseen) - unseen.label))
        for friction in (False, True)
    )
    assert friction < 0.05
    assert linear > 0.5
