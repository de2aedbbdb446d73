"""Whatever happens in whatever order, no joint races and none moves unasked."""

import numpy as np
import pytest

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.commands import Source

MAX_SPEED = 2.0  # rad/s
OVERSHOOT = 0.15  # rad/s that a servo's own loop can add for a moment
SETTLING = 0.05  # rad by which a joint may sag, or finish its last step, under power
MISHAPS = (
    "blackout 0.02",
    "blackout 0.3",
    "unplug 0.05",
    "unplug 0.4",
    "reset {}",
    "overheat {}",
    "overload {}",
    "overcurrent {}",
    "glitch {}",
)


class Referee:
    """Knows only what was asked and what happened, and judges the simulator's true motion."""

    def __init__(self, rig):
        self.rig, self.lowest, self.highest = rig, None, None
        self.must_hold = False
        self.forget()

    def forget(self):
        """Nothing that was asked so far counts, but for the goals that the servos already have."""
        now = self.rig.simulator.position
        sent = self.rig.frame.goal
        self.lowest, self.highest = np.minimum(now, sent), np.maximum(now, sent)

    def allow(self, joint, angle):
        self.lowest[joint] = min(self.lowest[joint], angle)
        self.highest[joint] = max(self.highest[joint], angle)

    def step(self, cycle=True):
        rig, simulator = self.rig, self.rig.simulator
        before = simulator.position
        rig.step() if cycle else rig.wait(rig.period)
        position = simulator.position
        tripped = [servo["status"] & 0x20 for servo in rig.bench.servos]
        powered = simulator.torque_enabled & ~np.array(tripped, dtype=bool)
        for joint in np.flatnonzero(~powered):
            self.lowest[joint] = self.highest[joint] = position[joint]
        speed = abs(position - before) / rig.period
        assert speed[powered].max(initial=0) <= MAX_SPEED + OVERSHOOT
        assert (position > self.lowest - SETTLING).all()
        assert (position < self.highest + SETTLING).all()


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_makes_a_joint_race_or_move_unasked(make_rig, robot, seed):
    rig = make_rig(robot, max_speed=MAX_SPEED, timeout=0.3)
    random, arm, referee = np.random.default_rng(seed), rig.type, Referee(rig)
    stopped, moves = False, 0
    for _ in range(60):
        joint = int(random.integers(4))
        name, choice = arm.joint_names[joint], random.random()
        if choice < 0.5:
            angle = arm.home[joint] + random.uniform(-0.5, 0.5)
            sender = random.choice(["script", "script", "script", "intruder"])
            refusal = rig.driver.command(Source.TOPIC, [name], [angle], rig.time, sender)
            assert refusal or not (stopped or referee.must_hold)
            if not refusal:
                referee.allow(joint, angle)
                moves += 1
        elif choice < 0.6:
            stopped = not stopped and random.random() < 0.6
            rig.driver.set_stopped(stopped)
            if stopped:
                referee.forget()
        elif choice < 0.85:
            rig.simulator.temperature[:] = 35
            if random.random() < 0.3 and switch_torque(rig, False):
                rig.bench.happen(f"turn {name}" if robot == "so101" else "glitch")
                referee.step()
            referee.must_hold &= not switch_torque(rig, True)
        else:
            mishap = random.choice(MISHAPS).format(name)
            rig.bench.happen(mishap)
            if mishap.startswith(("blackout", "reset")):
                referee.must_hold = True
                referee.forget()
        while any(servo.silent_for for servo in rig.bench.servos):
            referee.step(cycle=False)  # Each unanswered cycle would cost a timeout.
        for _ in range(random.integers(1, 20)):
            referee.step()
    assert moves > 0


def switch_torque(rig, enabled):
    try:
        rig.driver.set_torque(enabled)
    except InputError:
        return False  # Unplugged.
    return True
