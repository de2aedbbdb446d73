from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from neural_actuator_ros.recordings.load import find_recordings, load_recording
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scenarios import make_scenario, record


@cache
def take(seed=4, scenario="squeeze"):
    drawn = harder_arm("so101", seed)
    return record(make_scenario(scenario, drawn.arm, seed), drawn.simulator(), duration=15)


def reordered(recording, order):
    return replace(recording, position=recording.position[:, order], goal=recording.goal[:, order])


MISTAKES = {
    "LeRobot's sign": (lambda r: replace(r, duty=-r.duty), "Present_Load"),
    "percent": (lambda r: replace(r, duty=100 * r.duty), "share of full"),
    "swapped": (lambda r: replace(r, position=r.goal, goal=r.position), "swapped"),
    "swapped, no load": (
        lambda r: replace(r.positions_only(), position=r.goal, goal=r.position),
        "swapped",
    ),
    "reversed": (lambda r: reordered(r.positions_only(), [5, 4, 3, 2, 1, 0]), "order"),
    "alphabetical": (lambda r: reordered(r.positions_only(), [2, 5, 1, 0, 3, 4]), "order"),
    "two exchanged": (lambda r: reordered(r.positions_only(), [1, 0, 2, 3, 4, 5]), "order"),
    "milliseconds": (lambda r: replace(r, time=1000 * r.time), "milliseconds"),
    "5 Hz": (lambda r: r[::12], "too slow"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gives_no_force_and_is_named(mistake):
    spoil, words = MISTAKES[mistake]
    estimates = estimate_trajectory(spoil(take()))
    later = slice(len(estimates.time) // 2, None)
    assert np.isnan(estimates.force[later]).all()
    assert np.mean([words in problem for problem in estimates.problem[later]]) > 0.9
    # Another order takes 2 s of motion to show.
    assert estimates.in_contact.mean() < (2 / 15 if words == "order" else 0.05)


def test_the_first_stir_of_a_sound_arm_is_no_mistake():
    start = take()[:20]
    position = np.tile(start.position[0], (len(start), 1))
    goal, duty = position.copy(), np.zeros_like(position)
    servo = start.arm.servo
    # At the dead zone's edge the goals call for next to nothing, so any duty is many times that.
    goal[:, 1] += servo.dead_zone + 0.02 * servo.position_step
    duty[10:, 1] = 0.03
    estimates = estimate_trajectory(replace(start, position=position, goal=goal, duty=duty))
    assert set(estimates.problem) == {""}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("scenario", ["pushes", "payloads"])
def test_loads_on_sound_telemetry_are_no_mistake(seed, scenario):
    for recording in (take(seed, scenario), take(seed, scenario)[::2].positions_only()):
        assert set(estimate_trajectory(recording).problem) == {""}


@pytest.mark.parametrize("mistake", ["reversed", "two exchanged", "swapped, no load"])
@pytest.mark.parametrize("file", ["nad/so101/go_up_and_stay_still/400g", "sage/multisine.parquet"])
def test_a_mistake_is_named_on_a_real_arm_too(shared, file, mistake):
    spoil, words = MISTAKES[mistake]
    recording = load_recording(find_recordings([shared / "data" / file])[0])[:1000]
    estimates = estimate_trajectory(spoil(recording))
    assert all(words in problem for problem in estimates.problem[-200:])
    assert np.nanmax(np.linalg.norm(estimates.force, axis=1)) < 25


def test_real_recordings_hold_no_contradiction(shared):
    for path in find_recordings([shared / "data/nad", shared / "data/sage"]):
        problems = estimate_trajectory(load_recording(path)).problem
        assert np.mean(problems != "") < 0.01, (path, set(problems))


def test_an_implausible_first_frame_does_not_spoil_the_rest():
    position = take().position.copy()
    position[0, 1] = 2.6
    estimates = estimate_trajectory(replace(take(), position=position))
    assert estimates.problem[0] and np.isfinite(estimates.force[100:]).all()
