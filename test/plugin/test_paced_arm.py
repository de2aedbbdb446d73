"""What the LeRobot plugin does to an emulated arm, in simulated time and without LeRobot."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from arm_rig import PATIENT, Bench
from packing import pack_dataset
from safetensors.numpy import save_file

from neural_actuator_ros.arm import store
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, rescaled, save_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError, MotionRefused, TelemetryLost
from neural_actuator_ros.hardware.calibration import file_identity
from neural_actuator_ros.hardware.calibration_files import read_calibration_file
from neural_actuator_ros.lerobot.label import Options, label_dataset
from neural_actuator_ros.lerobot.live import live_profile, live_record
from neural_actuator_ros.lerobot.state import ForceState
from neural_actuator_ros.lerobot.training import find_training
from neural_actuator_ros.loop.cycle import blank_estimate
from neural_actuator_ros.loop.paced import PacedArm
from neural_actuator_ros.loop.settings import parse_offsets
from neural_actuator_ros.recordings.lerobot.units import calibrated_units
from neural_actuator_ros.sensing.estimator import estimate_trajectory

ARM, PERIOD = load_arm_type("so101"), 1 / 30


class Loop:
    """LeRobot's loop: observe, then act, thirty times a second."""

    def __init__(
        self,
        calibration,
        identified=True,
        degrees=True,
        positions_only=False,
        training=None,
        offsets="",
        shorten=None,
        **options,
    ):
        file = read_calibration_file(calibration, ARM)
        self.bench = Bench(calibration.with_name("tty"), calibration=file)
        self.simulator, self.time = self.bench.simulator, 0.0
        if shorten:  # The emulated joints keep the zeros of their whole ranges.
            file = read_calibration_file(shorten(calibration), ARM)
            for servo, entry in zip(self.bench.servos, file.joints.values(), strict=True):
                servo["min_position"] = entry.min_position
                servo["max_position"] = entry.max_position
        if identified:
            profile = replace(load_profile(ARM, None), identified=True)
            identity = file_identity(ARM, file, parse_offsets(offsets))
            save_profile(profile, store.profile_path(identity))
        self.arm = PacedArm(
            self.bench.port, calibration, options, degrees=degrees, positions_only=positions_only,
            training=training, offsets=offsets, timeout=PATIENT, clock=lambda: self.time,
        )  # fmt: skip
        self.arm.connect(watched=False)
        self.start = self.arm.positions

    def wait(self, duration):
        self.time += duration
        self.bench.advance(duration)

    def run(self, duration, **changes):
        action = self.start | {f"{name}.pos": value for name, value in changes.items()}
        for _ in range(round(duration / PERIOD)):
            self.wait(PERIOD)
            observation = self.arm.observe()
            assert np.isfinite(list(observation.values())).all()
            self.sent = self.arm.act(action)
            self.arm.watch()
        return observation

    def pause(self, duration):
        for _ in range(round(duration / 0.016)):
            self.wait(0.016)
            self.arm.watch()

    def duty(self, joint):
        return abs(self.simulator.frame().duty[joint])


@pytest.fixture
def make_loop(calibration):
    loops = []
    yield lambda **options: loops.append(Loop(calibration, **options)) or loops[-1]
    for loop in loops:
        loop.arm.close(loop.wait)
        loop.bench.close()


@pytest.mark.parametrize("positions_only", [False, True])
def test_a_payload_shows_with_the_stored_profile(make_loop, positions_only):
    loop = make_loop(positions_only=positions_only)
    assert abs(loop.run(1.0)["force_z.vel"]) < 0.3
    loop.bench.happen("payload 0.3")
    lift = loop.start["shoulder_lift.pos"]
    weights = [loop.run(0.1, shoulder_lift=lift + 10 * math.sin(n / 5)) for n in range(60)]
    assert np.mean([w["force_z.vel"] for w in weights[20:]]) == pytest.approx(-2.94, abs=0.5)


def policy(folder, dataset, std=1.0):
    """The files of a policy that LeRobot trained on one arm with force."""
    folder.mkdir()
    named = {"repo_id": f"me/{dataset.name}", "root": f"/elsewhere/{dataset.name}"}
    (folder / "train_config.json").write_text(json.dumps({"dataset": named}))
    rows = {"std": np.r_[np.ones(9), std], "min": np.full(10, -0.01), "max": np.full(10, 0.02)}
    save_file(
        {f"observation.state.{name}": row for name, row in rows.items()},
        folder / "policy_preprocessor_step_3_normalizer_processor.safetensors",
    )
    return folder


@pytest.mark.parametrize("asked_by", ["option", "policy"])
def test_positions_alone_give_the_force_that_label_would(
    make_loop, calibration, tmp_path, asked_by
):
    file, rows, actions = read_calibration_file(calibration, ARM), [], []
    profile = store.profile_path(file_identity(ARM, file))
    if asked_by == "option":
        loop = make_loop(positions_only=True)
    else:
        heavier = rescaled(replace(load_profile(ARM), identified=True), 1.2)
        save_profile(heavier, profile := tmp_path / "heavier.yaml")
        still = np.tile([0.0, -20, 10, 45, 0, 30], (20, 1))
        pack_dataset(tmp_path / "old", [(still, still)], ARM.joint_names)
        options = Options("degrees", [str(calibration)], [profile], into_state=True)
        label_dataset(tmp_path / "old", copy := tmp_path / "me/copy", options)
        loop = make_loop(training=find_training(policy(tmp_path / "act", copy), None, tmp_path))
    for step in range(150):
        loop.simulator.payload_mass = 0.3 * (step > 60)
        lift = loop.start["shoulder_lift.pos"] + 10 * math.sin(step / 25)
        rows.append(list(loop.run(PERIOD, shoulder_lift=lift).values()))
        actions.append(list(loop.sent.values()))
    rows = np.array(rows)
    units, time = calibrated_units(ARM, "degrees", file), PERIOD * np.arange(len(rows))
    episode = Trajectory(ARM, time, units.position(rows[:, :6]), units.goal(np.array(actions)))
    estimates = estimate_trajectory(episode, profile)
    labels = ForceState(ARM).run(estimates, episode.position)
    assert labels[-1, 2] < -2
    assert rows[30:, 6:] == pytest.approx(labels[30:], abs=0.05)


@pytest.mark.parametrize("degrees", [True, False])
def test_values_are_in_lerobots_units(make_loop, calibration, degrees):
    loop = make_loop(degrees=degrees)
    observation = loop.run(3.0, shoulder_pan=20.0, gripper=30.0)
    assert (loop.sent["shoulder_pan.pos"], loop.sent["gripper.pos"]) == pytest.approx((20, 30))
    ticks, file = loop.bench.registers("position"), json.loads(calibration.read_text())
    low, high = file["gripper"]["range_min"], file["gripper"]["range_max"]
    assert observation["gripper.pos"] == pytest.approx(100 * (ticks[5] - low) / (high - low))
    low, high = file["shoulder_pan"]["range_min"], file["shoulder_pan"]["range_max"]
    step = 360 / 4095 if degrees else 200 / (high - low)
    assert observation["shoulder_pan.pos"] == pytest.approx(step * (ticks[0] - (low + high) / 2))


def shortened(calibration):
    """Halve the shoulder's range, so that its middle moves up by 250 ticks."""
    entries = json.loads(calibration.read_text())
    entries["shoulder_lift"]["range_min"] = 1650
    entries["shoulder_lift"]["range_max"] = 2940
    calibration.write_text(json.dumps(entries))
    return calibration


OFFSET = 250 * math.tau / 4096


def test_a_shortened_range_is_refused_with_the_option_that_mends_it(calibration):
    with pytest.raises(InputError, match=r"far shorter.*--robot\.offsets=shoulder_lift="):
        PacedArm("no port", shortened(calibration), {})


def test_an_offset_mends_the_force_and_leaves_lerobots_values(make_loop, caplog):
    loop = make_loop(shorten=shortened, offsets=f"shoulder_lift={OFFSET}")
    for step in range(30):
        observation = loop.run(0.1, shoulder_lift=-15 + 10 * math.sin(step / 5))
    assert np.abs([observation[f"force_{axis}.vel"] for axis in "xyz"]).max() < 0.3
    assert "Uncalibrated" not in caplog.text
    ticks = loop.bench.registers("position")[1]
    assert observation["shoulder_lift.pos"] == pytest.approx((ticks - 2295) * 360 / 4095)
    assert loop.run(2.0, shoulder_lift=-10.0)["shoulder_lift.pos"] == pytest.approx(-10, abs=3)


def test_label_takes_the_same_offsets_and_keeps_them(calibration, tmp_path, caplog):
    still, offsets = np.tile([0.0, -20, 10, 45, 0, 30], (20, 1)), {"shoulder_lift": 0.38}
    pack_dataset(tmp_path / "old", [(still, still)], ARM.joint_names)
    options = Options("degrees", [str(shortened(calibration))], ["default"])
    label_dataset(tmp_path / "old", tmp_path / "mended", replace(options, offsets=[offsets]))
    label_dataset(tmp_path / "mended", copy := tmp_path / "again", options)
    assert "far shorter" not in caplog.text
    record = live_record(copy)
    units = calibrated_units(ARM, "degrees", read_calibration_file(calibration, ARM))
    assert record.arms[0].units.offset - units.offset == pytest.approx([0, 0.38, 0, 0, 0, 0])
    live_profile(copy, record, 0, units.shifted(ARM, offsets), "")
    assert "wrong forces" not in caplog.text
    live_profile(copy, record, 0, units, "")
    assert "wrong forces" in caplog.text
    label_dataset(tmp_path / "old", tmp_path / "plain", options)
    assert "far shorter" in caplog.text


def test_a_closed_trigger_grips_within_the_cap(make_loop):
    loop = make_loop()
    loop.run(3.0, gripper=50.0)
    loop.bench.happen("object 0.03")
    grip = loop.run(3.0, gripper=0.0)["grip_force.vel"]
    assert 0.15 < loop.duty(5) < 0.26
    assert grip == pytest.approx(loop.simulator.scene.item.squeeze, rel=0.25)


def test_a_policy_that_never_felt_a_grip_is_given_none(make_loop, tmp_path, caplog):
    trained = policy(tmp_path / "act", tmp_path / "gone", std=0.0)
    loop = make_loop(training=find_training(trained, None, tmp_path))
    assert "--robot.training_dataset" in caplog.text
    loop.run(3.0, gripper=50.0)
    loop.bench.happen("object 0.03")
    loop.bench.happen("payload 0.3")
    observation = loop.run(3.0, gripper=0.0, shoulder_lift=-30.0)
    assert observation["grip_force.vel"] == 0.02
    assert observation["force_z.vel"] < -1


@pytest.mark.parametrize("folded", [False, True])
def test_only_a_folded_arm_goes_limp_unasked(make_loop, folded):
    loop = make_loop(release_on_exit=None)
    loop.run(5.0, **({"shoulder_lift": -90.0, "elbow_flex": 80.0} if folded else {}))
    loop.arm.close(loop.wait)
    assert loop.bench.registers("torque") == [not folded] * 6


def test_a_stall_is_backed_off_while_lerobot_is_busy(make_loop, caplog):
    loop = make_loop()
    loop.simulator.model.jnt_range[0] = -3, 0.1
    loop.run(0.1)
    loop.run(0.6, shoulder_pan=60.0)
    assert loop.duty(0) > 0.5
    loop.pause(3.0)
    assert loop.duty(0) < 0.4
    assert "shoulder_pan" in caplog.text


def test_the_force_limit_stops_at_an_obstacle(make_loop):
    loop = make_loop(force_limit=3.0)
    loop.simulator.model.jnt_range[0] = -3, 0.2
    assert loop.run(4.0, shoulder_pan=60.0)["shoulder_pan.pos"] > 9
    assert loop.sent["shoulder_pan.pos"] < 30


def test_heat_is_warned_of(make_loop, caplog):
    loop = make_loop()
    loop.bench.happen("overheat gripper")
    loop.run(2.0)
    assert "°C" in caplog.text


def test_lost_replies_hold_the_state_and_a_pulled_cable_ends_the_run(make_loop):
    loop = make_loop()
    loop.run(0.5)
    loop.bench.happen("corrupt 0.2")
    loop.run(1.0)
    loop.bench.happen("unplug 100")
    loop.run(0.5)
    with pytest.raises(TelemetryLost, match="cable"):
        loop.run(1.0)


def test_the_arm_holds_after_a_power_cut_and_the_run_ends(make_loop):
    loop = make_loop()
    loop.run(0.5)
    loop.bench.happen("reset")
    with pytest.raises(MotionRefused, match=r"lost power.*start the command again"):
        loop.run(2.0, shoulder_pan=40.0)
    assert abs(loop.arm.positions["shoulder_pan.pos"]) < 2


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_an_action_that_is_no_number_moves_nothing(make_loop, value):
    loop = make_loop()
    with pytest.raises(MotionRefused, match="not finite"):
        loop.run(2.0, shoulder_pan=value, wrist_roll=30.0)
    assert loop.arm.positions == pytest.approx(loop.start, abs=3)


def test_a_force_that_stays_unknown_ends_the_command_with_the_arm_holding(make_loop):
    loop = make_loop(release_on_exit=True)
    loop.run(0.5)
    loop.arm._estimation.estimator.step = lambda frame: blank_estimate(frame.time, 6, "No good.")
    loop.run(1.5)
    with pytest.raises(InputError, match="No good"):
        loop.run(1.0)
    loop.arm.close(loop.wait)
    assert loop.simulator.torque_enabled.all()
