from dataclasses import replace

import numpy as np
import pytest
from arm_rig import Trial

from neural_actuator_ros import Arm
from neural_actuator_ros.arm.profile import load_profile, rescaled, save_profile
from neural_actuator_ros.arm.store import ProfileChoice, choose_profile, profile_path, store_profile
from neural_actuator_ros.behaviours.feel import Feel, Probe
from neural_actuator_ros.behaviours.weigh import Weigh
from neural_actuator_ros.behaviours.weighing import net_mass, read_load
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.evaluation.phases import airborne_frames
from neural_actuator_ros.loop.scales import Scales
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scene import table, wall

ROBOTS = pytest.mark.parametrize("robot", ["so101", "omx"])


@pytest.fixture
def robot():
    return "so101"


@pytest.fixture
def scale():
    return 1.0


@pytest.fixture
def trial(robot, scale, tmp_path):
    true = replace(harder_arm(robot, 0).profile, identified=True)
    save_profile(rescaled(true, scale), tmp_path / "true.yaml")
    with Trial(robot, 0, tmp_path / "true.yaml") as trial:
        yield trial


def weigh(trial, scales, mass, **options):
    trial.simulator.payload_mass = mass
    trial.run(0.6)
    return scales.finish(trial.perform(scales.prepare(**options)), **options)


def follow(trial, behaviour):
    """Return the outcome, and the tool's path from where it began [m]."""
    path = [trial.simulator.tool_position]
    outcome = trial.perform(behaviour, lambda: path.append(trial.simulator.tool_position), 15.0)
    return outcome, path - path[0]


@ROBOTS
def test_a_load_is_weighed_above_where_it_was_and_put_back(trial):
    trial.simulator.payload_mass = 0.25
    trial.run(1.0)
    weight, path = follow(trial, Weigh(trial.model))
    assert abs(weight.mass - 0.25) < min(0.008, weight.sigma) and weight.sigma < 0.02
    assert len(path) * trial.period < 10
    assert path[:, 2].min() > -0.001 and path[:, 2].max() < 0.11
    assert np.linalg.norm(path[-1]) < 0.005


@pytest.mark.parametrize("scale", [1.1])
def test_a_tare_and_a_known_mass_mend_the_scale_and_keep_the_old_profile(trial):
    store_profile(before := replace(trial.model.profile, identity="so101-mine"))
    old = profile_path("so101-mine").read_bytes()
    scales = Scales(trial.model, choose_profile(trial.arm, "so101-mine"))
    assert weigh(trial, scales, 0.05, tare=True).mass == pytest.approx(0.055, abs=0.005)
    assert "too far" in weigh(trial, scales, 0.05, known_mass=0.2).reason
    assert profile_path("so101-mine").read_bytes() == old
    assert "stored" in weigh(trial, scales, 0.25, known_mass=0.2).reason
    weight = weigh(trial, scales, 0.4)
    assert abs(weight.mass - 0.35) < 0.005 and weight.sigma < 0.012

    after = choose_profile(trial.arm, "so101-mine").profile
    assert after.servos.stall_torque == pytest.approx(before.servos.stall_torque / 1.1, rel=0.02)
    assert after.scale_error < 0.03
    assert old in [file.read_bytes() for file in profile_path("so101-mine").parent.glob("*")]


def test_a_named_profile_is_neither_changed_nor_stored(trial, config_folder):
    path = trial.estimation.choice.path
    old, choice = path.read_bytes(), ProfileChoice(trial.model.profile, path, "so101-mine")
    weight = weigh(trial, Scales(trial.model, choice), 0.2, known_mass=0.2)
    assert weight.ok and "until the arm is closed" in weight.reason
    assert path.read_bytes() == old and not list(config_folder.rglob("*.yaml"))


@pytest.mark.parametrize(("gap", "mass"), [(0.0, 0.0), (0.04, 0.0), (1.0, 1.2)])
def test_a_shelf_or_too_much_load_gives_no_mass(trial, gap, mass):
    trial.simulator.payload_mass = mass
    trial.run(0.5)
    trial.scene.things["shelf"] = wall(trial.simulator.tool_position + gap, [0, 0, 1])
    weight = trial.perform(Weigh(trial.model))
    assert "does not lift" in weight.reason and np.isnan(weight.mass)
    trial.run(0.5)
    assert trial.scene.peak < 12 and np.linalg.norm(trial.scene.force) < 6


def test_a_load_that_rests_on_the_table_is_weighed_whole(trial):
    trial.scene.things["table"] = table(trial.simulator.tool_position[2])
    trial.simulator.payload_mass = 0.3
    trial.run(0.5)
    assert trial.perform(Weigh(trial.model)).mass == pytest.approx(0.3, abs=0.01)


def test_poses_and_masses_that_will_not_do_are_refused(trial):
    model, home = trial.model, trial.arm.home
    with pytest.raises(MotionRefused, match="Reach further out"):
        Weigh(model).lift.plan(np.array([0, 0, -1.4, 0, 0, 0.5]))
    cramped = ArmModel(trial.arm, model.profile, (home - 0.1, home + 0.1), model.servos.p_gain)
    weight, path = follow(trial, Weigh(cramped))
    assert "no room" in weight.reason and abs(path).max() < 0.001
    scales = Scales(model, trial.estimation.choice)
    for arguments in (False, 200), (False, np.nan), (False, "0.2"), (True, 0.2), (0.2, None):
        with pytest.raises(InputError):
            scales.prepare(*arguments)


def test_a_real_lift_reads_its_mass(shared):
    lift = load_recording(shared / "data/nad/so101/go_up_and_stay_still/400g/train/001.csv")
    arm = lift.arm
    model = ArmModel(arm, load_profile(arm), (arm.lower, arm.upper), np.full(6, np.nan))
    mass, sigma = net_mass(model, read_load(model, lift, airborne_frames(lift)))
    assert abs(mass - 0.4) < sigma < 0.06


@ROBOTS
@pytest.mark.parametrize("force", [(2.0, 0, 0), (0, -1.4, 1.4), (0, 0, 0)])
def test_feeling_finds_a_force_with_small_motions(trial, force):
    trial.simulator.force_in_base = np.array(force, dtype=float)
    trial.run(0.8)
    felt, path = follow(trial, Feel(trial.model))
    assert np.linalg.norm(felt.estimate.force - force) < 0.5
    assert felt.estimate.in_contact == any(force)
    assert np.linalg.norm(path, axis=1).max() < 0.004


def test_probing_follows_the_force_leaves_out_the_payload_and_stays_put(trial):
    trial.simulator.payload_mass = 0.15
    trial.estimation.set_payload(0.15, (0, 0, 0))
    trial.run(0.8)
    start, probe = trial.simulator.tool_position, Probe(trial.model)
    trial.loop.start(probe)
    for force in np.array([[-2.0, 0, 0], [0, 2, 0], [0, 0, -3], [0, 0, 0]]):
        trial.simulator.force_in_base = force
        trial.run(4.0)
        assert np.linalg.norm(probe.estimate.force - force) < 0.6
    assert np.linalg.norm(trial.simulator.tool_position - start) < 0.005


def test_probing_does_not_walk_down_under_a_load_that_it_cannot_lift(trial):
    trial.simulator.payload_mass = 1.2
    trial.run(1.0)
    assert follow(trial, Probe(trial.model))[1][:, 2].min() > -0.015


@pytest.mark.parametrize("behaviour", [Weigh, Probe])
@pytest.mark.parametrize("end", ["stop", "cancel", "stale"])
def test_an_interruption_leaves_the_arm_holding(trial, behaviour, end):
    ending = trial.loop.start(behaviour(trial.model))
    trial.run(0.6)
    if end == "stale":
        trial.loop.estimation = None
    else:
        trial.loop.set_stopped(True) if end == "stop" else trial.loop.cancel()
    trial.run(0.6)
    assert not ending.result(0).ok and end in ending.result().reason.lower()
    before = trial.simulator.position
    trial.run(1.0)
    assert abs(trial.simulator.position - before).max() < 0.005


def test_an_arm_gives_the_probed_force_while_it_probes():
    with Arm(estimate_timeout=5.0) as arm:
        arm._loop.driver.arm.simulator.force_in_base = np.array([2.0, 0.0, 0.0])
        arm.probe(True)
        assert arm.estimate.force[0] > 1.0
        with pytest.raises(MotionRefused):
            arm.weigh()
        arm.probe(False)
        assert arm.feel().force[0] > 1.0


def test_a_kit_gives_up_before_its_overload_protection_is_armed(tmp_path):
    save_profile(harder_arm("so101", 2).profile, tmp_path / "kit.yaml")
    with Trial("so101", 2, tmp_path / "kit.yaml") as trial:
        trial.simulator.payload_mass = 0.4
        trial.run(0.5)
        assert not trial.perform(Weigh(trial.model))
        trial.run(0.3)
        assert max(abs(cycle.frame.duty).max() for cycle in trial.cycles) < 0.78
