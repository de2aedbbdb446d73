"""The real driver and an emulated arm on a pseudo-terminal, stepped together by the test."""

import numpy as np
import pytest
from arm_rig import PATIENT, Bench

from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.serial_arm import SerialArm
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.loop.arm_loop import ArmLoop


class Rig:
    """A driver on a bench, perhaps with a leader on another."""

    def __init__(
        self, bench, leader=None, calibration="", offsets=None, timeout=PATIENT, **settings
    ):
        self.bench, self.leader, self.type = bench, leader, bench.type
        self.simulator = bench.simulator
        arm = SerialArm(self.type, bench.port, calibration, offsets, timeout=timeout)
        hand = leader and SerialArm(self.type, leader.port, leader=True, timeout=timeout)
        self.loop = ArmLoop(arm, DriverSettings(**settings), hand)
        self.driver, self.description = self.loop.driver, self.loop.connect()
        self.time, self.period = 0.0, 1 / self.driver.settings.rate
        self.frames = []

    @property
    def frame(self):
        return self.frames[-1]

    def step(self):
        self.wait(self.period)
        reading = self.loop.cycle(self.time)
        if reading:
            self.frames.append(reading.frame)
        return reading and reading.frame

    def wait(self, duration):
        self.time += duration
        for bench in filter(None, (self.bench, self.leader)):
            bench.advance(duration)

    def run(self, duration):
        return [self.step() for _ in range(round(duration / self.period))]

    def until(self, condition, limit=10.0):
        for _ in range(round(limit / self.period)):
            self.step()
            if condition():
                return
        pytest.fail(f"not within {limit} simulated seconds: {self.loop.statuses(self.time)}")

    def command(self, source=Source.TOPIC, **positions):
        return self.driver.command(source, list(positions), positions.values(), self.time)

    def status(self, name):
        return next(s for s in self.loop.statuses(self.time) if s.name == name)

    def channel(self, name):
        return np.array([getattr(frame, name) for frame in self.frames])

    def block(self, joint, lower=None, upper=None):
        """Put a rigid obstacle in a joint's way, or with neither bound take it away."""
        bounds = self.simulator.model.jnt_range[joint]
        bounds[:] = -3 if lower is None else lower, 3 if upper is None else upper


@pytest.fixture(autouse=True)
def no_real_calibrations(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path / "calibration"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make_bench(tmp_path):
    benches = []

    def make(robot="so101", **options):
        benches.append(Bench(tmp_path / f"tty{len(benches)}", robot, **options))
        return benches[-1]

    yield make
    for bench in benches:
        bench.close()


@pytest.fixture
def make_rig(make_bench):
    rigs = []

    def make(bench="so101", **options):
        rigs.append(Rig(make_bench(bench) if isinstance(bench, str) else bench, **options))
        rigs[-1].step()
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.driver.arm.close()


@pytest.fixture(params=["so101", "omx"])
def robot(request):
    return request.param
