"""The arm loop and the serial driver on an emulated arm, in simulated time. Tests use it too."""

import contextlib
import select
import tempfile
import threading
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import save_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.behaviours.move import Move
from neural_actuator_ros.behaviours.sweep import Sweep, plan_sweep
from neural_actuator_ros.hardware.serial_arm import SerialArm
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.loop.arm_loop import ArmLoop
from neural_actuator_ros.loop.estimation import Estimation
from neural_actuator_ros.loop.settings import EstimatorSettings
from neural_actuator_ros.loop.worker import Jobs
from neural_actuator_ros.simulation.emulator.arm import EmulatedArm
from neural_actuator_ros.simulation.emulator.events import Event
from neural_actuator_ros.simulation.emulator.terminal import Terminal
from neural_actuator_ros.simulation.harder import harder_arm

PATIENT = 2.0  # s for a reply on a loaded machine
PROFILES = Path(tempfile.gettempdir()) / "neural-actuator-harder-profiles"
"""Delete it after a change to the simulator or to `identify`."""
TUNED = [("so101", seed) for seed in range(5)] + [("omx", seed) for seed in range(2)]
SCORED = [("so101", 1000 + n) for n in range(14)] + [("omx", 1000 + n) for n in range(6)]


class Bench:
    """An emulated arm that answers at any time, and moves only in `advance`."""

    def __init__(self, link, robot="so101", **options):
        self.type = load_arm_type(robot)
        self.arm = EmulatedArm(self.type, **options)
        self.simulator, self.servos = self.arm.simulator, self.arm.servos
        self.port = str(link)
        self.requests = bytearray()
        respond = self.arm.bus.respond
        self.arm.bus.respond = lambda data: self.requests.extend(data) or respond(data)
        self._terminal = Terminal(self.arm, link, wire_timing=False)
        self._lock, self._done = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def advance(self, duration):
        with self._lock:
            self._terminal.serve()
            self.arm.advance(duration)
            self._terminal.serve()

    def happen(self, text):
        with self._lock:
            self._terminal.serve()
            Event.parse(text, self.type).apply(self._terminal)

    def registers(self, name):
        with self._lock:
            self._terminal.serve()
            return [servo[name] for servo in self.servos]

    def place(self, pose):
        """Move the limp arm by hand."""
        self.simulator.data.qpos[: len(pose)] = pose
        self.simulator.data.qvel[:] = 0
        self.advance(1e-4)

    def close(self):
        self._done.set()
        self._thread.join()
        self._terminal.close()

    def _serve(self):
        while not self._done.is_set():
            with contextlib.suppress(OSError):
                select.select(self._terminal.descriptors, [], [], 0.005)
            with self._lock:
                self._terminal.serve()


class _AtOnce(Jobs):
    """Simulated time cannot wait for another thread."""

    def submit(self, function, *arguments) -> Future:
        future = super().submit(function, *arguments)
        self.run_next()
        return future

    def close(self):
        pass


class Trial:
    """A harder arm with the profile that its sweep gave, or with `profile`. Use it in a `with`."""

    def __init__(self, robot, seed, profile=None, position=None, **settings):
        profile, drawn = profile or swept_profile(robot, seed), harder_arm(robot, seed)
        self._folder = tempfile.TemporaryDirectory()
        link = Path(self._folder.name) / "tty"
        self.bench = Bench(link, robot, position=position, **drawn.options)
        self.arm, self.simulator = drawn.arm, self.bench.simulator
        self.estimation = Estimation(self.arm, EstimatorSettings(profile=str(profile)))
        backend = SerialArm(self.arm, self.bench.port, timeout=PATIENT)
        self.loop = ArmLoop(backend, DriverSettings(**settings), None, self.estimation)
        self.loop.connect()
        self.loop.estimating.close()
        self.loop.estimating, self.model, self.scene = (
            _AtOnce(),
            self.loop.model,
            self.simulator.scene,
        )
        self.time, self.period, self.cycles = 0.0, 1 / self.loop.driver.settings.rate, []
        self.run(0.3)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.loop.driver.arm.close()
        self.bench.close()
        self._folder.cleanup()

    def step(self):
        self.time += self.period
        self.bench.advance(self.period)
        if cycle := self.loop.cycle(self.time):
            self.cycles.append(cycle)

    def run(self, duration, each=lambda: None):
        """Let time pass, and return what `each` gave after every cycle."""
        return [self.step() or each() for _ in range(round(duration / self.period))]

    def perform(self, behaviour, each=lambda: None, limit=600.0):
        """Run a behaviour to its outcome, calling `each` after every cycle."""
        future, end = self.loop.start(behaviour), self.time + limit
        while not future.done():
            self.step()
            each()
            if self.time > end:
                self.loop.cancel(reason="It took too long.")
        return future.result()

    def move(self, pose, speed=1.0):
        return self.perform(Move(self.arm, np.asarray(pose, float), speed, self.model.limits))


def swept_profile(robot, seed):
    """Return the file that `identify --port` would write: the same sweep, and the same fit."""
    if not (path := PROFILES / f"{robot}-{seed}.yaml").exists():
        with Trial(robot, seed, "default") as trial:
            motion = plan_sweep(trial.arm, trial.cycles[-1].frame.position, *trial.model.limits)
            outcome = trial.perform(Sweep(trial.arm, motion))
            assert outcome, outcome.reason
            take = Trajectory.from_frames(trial.arm, [cycle.frame for cycle in trial.cycles])
            take = replace(take, p_gain=trial.model.servos.p_gain)
        PROFILES.mkdir(exist_ok=True)
        save_profile(identify([take]).profile, path, overwrite=True)
    return path


def report(title, values, bar):
    """Print the median and the worst of one figure an arm, where larger is worse."""
    print(f"{title}: median {np.median(values):.3g}, worst {np.max(values):.3g}; bar {bar}")
