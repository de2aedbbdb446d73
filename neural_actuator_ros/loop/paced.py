"""An arm whose cycles LeRobot's loop sets off, in LeRobot's names and units."""

import logging
import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from time import perf_counter, sleep
from typing import Any

import numpy as np

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.errors import InputError, MotionRefused, TelemetryLost
from neural_actuator_ros.hardware.backend import Reading
from neural_actuator_ros.hardware.bus import TIMEOUT
from neural_actuator_ros.hardware.calibration import file_findings, file_identity
from neural_actuator_ros.hardware.calibration_files import read_calibration_file
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.serial_arm import SerialArm
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.lerobot.live import live_profile, live_record
from neural_actuator_ros.lerobot.state import NAMES, ForceState
from neural_actuator_ros.lerobot.training import Training
from neural_actuator_ros.loop.arm_loop import ArmLoop
from neural_actuator_ros.loop.estimation import Estimation
from neural_actuator_ros.loop.news import News
from neural_actuator_ros.loop.session import SILENT
from neural_actuator_ros.loop.settings import EstimatorSettings, parse_offsets, settings_from
from neural_actuator_ros.recordings.lerobot.arms import calibrated_arm_type
from neural_actuator_ros.recordings.lerobot.units import calibrated_units

_log = logging.getLogger(__name__)

_LEAST_RATE = 25.0  # Hz; the driver's steps may then be as long as a late frame of LeRobot's
_LATE = 0.05  # s after its last cycle at which the caller counts as busy elsewhere
_PATIENCE = 1.0  # s for which the arm may be silent, or refuse actions
_BLIND = 2.0  # s for which the last force may stand in for an estimate
_ATTEMPTS = 3  # reads for one observation
_REVIEW_PERIOD = 0.5  # s between diagnostics


class PacedArm:
    """`observe` reads the bus and `act` writes it, so neither waits for a loop of ours.

    While the caller is busy, as when it saves an episode, `watch` keeps the guards running.

    Args:
        calibration: The arm's LeRobot calibration file.
        options: Fields of `DriverSettings` and `EstimatorSettings`. With `release_on_exit` as
            `None`, the arm goes limp at the end only if it is folded up.
        robot: The arm type; by default, the one that the calibration is known to be of.
        offsets: Added to the joints' angles, as in `elbow_flex=0.3` [rad]. LeRobot sees none.
        degrees: Whether the arm's joints are in degrees, and not in -100...100.
        positions_only: Whether to estimate from positions and goals alone, as `label` does.
        training: Of the policy that will get the force. A labelled copy decides how to estimate.
        timeout: How long to wait for a reply [s].
        clock: Gives the time [s].
    """

    def __init__(
        self,
        port: str,
        calibration: Path,
        options: Mapping[str, Any],
        *,
        robot: str = "",
        offsets: str = "",
        degrees: bool = True,
        positions_only: bool = False,
        training: Training | None = None,
        timeout: float = TIMEOUT,
        clock: Callable[[], float] = perf_counter,
    ) -> None:
        training = training or Training()
        record = live_record(training.copy) if training.copy else None
        added = parse_offsets(offsets)
        usual = record.arms[0].arm if record else calibrated_arm_type(calibration, added)
        arm = load_arm_type(robot or usual)
        self._arm, self._port, self._clock = arm, port, clock
        file = read_calibration_file(calibration, arm)
        units = calibrated_units(arm, "degrees" if degrees else "range", file).shifted(arm, added)
        self._units = units
        for name, finding in file_findings(arm, file, added).items():
            if finding.level is Level.ERROR:
                raise InputError(
                    f"{calibration}, {name}: {finding.text} "
                    f"docs/plugin.md describes --robot.offsets={name}=RADIANS."
                )
        self._least, self._most = units.least.copy(), units.most.copy()
        if degrees:  # LeRobot clips only what it reports as a share of a range.
            self._least[arm.arm_joints], self._most[arm.arm_joints] = -math.inf, math.inf
        self._keys = [f"{name}.pos" for name in arm.joint_names]
        self._positions_only, self._bounds = positions_only or bool(record), training.bounds
        if record and training.copy:
            _log.info("Estimating force as `label` did for %s.", training.copy)
            profile = options.get("profile") or live_profile(
                training.copy, record, training.side, units, file_identity(arm, file, added)
            )
            options = {**options, "profile": str(profile), "model": record.model}
        # Powered by `connect` itself, so that a failure is an error and not a line in the log.
        own = {"rate": _LEAST_RATE, "torque_on_start": False}
        self._limp_if_folded = options.get("release_on_exit", False) is None
        own["release_on_exit"] = bool(options.get("release_on_exit"))
        self._estimation = Estimation(arm, settings_from(EstimatorSettings, options))
        self._loop = ArmLoop(
            SerialArm(arm, port, str(calibration), added, timeout=timeout),
            settings_from(DriverSettings, {**options, **own}),
            estimation=self._estimation,
        )
        self._driver, self._state, self._news = self._loop.driver, ForceState(arm), News()
        self._unanswered: Reading | None = None
        self._sent: Array | None = None
        self._goal = arm.home
        self._called = self._heard = self._reviewed = -math.inf
        self._refused = self._blind_since = math.inf
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._watcher = threading.Thread(target=self._keep_watching, daemon=True)

    def connect(self, *, watched: bool = True) -> None:
        """Power the arm where it stands. Unless `watched`, it is the caller who calls `watch`."""
        self._loop.connect()
        try:
            self._driver.set_torque(True)
            self.observe()
        except BaseException:
            self.close()
            raise
        if watched:
            self._watcher.start()

    def close(self, sleep: Callable[[float], None] = sleep) -> None:
        if self._closing.is_set():
            return
        self._closing.set()
        if self._watcher.ident:
            self._watcher.join()
        if self._limp_if_folded and self._heard > -math.inf:
            folded = bool(self._arm.is_folded(self._driver.position))
            self._driver.configure(replace(self._driver.settings, release_on_exit=folded))
            if not folded:
                _log.warning(
                    "%s: the arm would fall, so it holds. Support it, and switch it off.",
                    self._port,
                )
        self._loop.shutdown(sleep)

    @property
    def positions(self) -> dict[str, float]:
        """The joints' last measured values."""
        return self._named(self._driver.position)

    def observe(self) -> dict[str, float]:
        """Return the positions and the forces, or raise `InputError`. None is ever NaN."""
        with self._lock:
            self._called = self._clock()
            self._read()
            if self._called - self._heard > _PATIENCE:
                raise TelemetryLost(f"{self._port}: {SILENT}")
            if self._heard - self._blind_since > _BLIND:
                # The command ends with this, which must not drop a sound arm.
                self._driver.configure(replace(self._driver.settings, release_on_exit=False))
                cause = self._estimation.statuses()[0].message
                raise InputError(f"{self._port}: there is no force, so the arm holds. {cause}")
            forces = np.clip(self._state.values, *self._bounds).tolist()
            return self.positions | dict(zip(NAMES, forces, strict=True))

    def act(self, action: Mapping[str, Any]) -> dict[str, float]:
        """Aim the joints that are named, and return the goals that the guards let through.

        The arm holds if it cannot obey, and `MotionRefused` is raised once that has lasted.
        """
        values = np.array([float(action[key]) if key in action else 0.0 for key in self._keys])
        wanted = np.where([key in action for key in self._keys], self._units.goal(values), np.nan)
        with self._lock:
            if self._unanswered is None:
                self._called = self._clock()
                self._read()
            try:
                if not np.isfinite(values).all():
                    self._driver.release(Source.LEADER, hold=True)
                    raise MotionRefused("The action is not finite.")
                # Like a leader, a policy may start far from the arm, and is approached slowly.
                self._driver.aim(Source.LEADER, wanted)
                self._refused = math.inf
            except MotionRefused as refusal:
                self._refused = min(self._refused, self._clock())
                if self._clock() - self._refused > _PATIENCE:
                    cause = str(refusal).partition(". ")[0].rstrip(".")
                    text = f"{self._port}: {cause}. Mend that, and start the command again."
                    raise MotionRefused(text) from None
            finally:
                self._answer()
            return self._named(self._goal)

    def watch(self) -> float:
        """Run a cycle if the caller is late, and log new problems. Return when to again [s]."""
        with self._lock:
            now = self._clock()
            if (wait := self._called + _LATE - now) <= 0:
                self._read()
                self._answer()
            if now - self._reviewed > _REVIEW_PERIOD:
                self._reviewed = now
                statuses = self._loop.statuses(now) + self._estimation.statuses()
                for status in self._news.among(statuses):
                    _log.warning("%s, %s: %s", self._port, status.name, status.message)
        return wait if wait > 0 else 1 / DriverSettings.rate

    def _keep_watching(self) -> None:
        wait = _LATE
        while not self._closing.wait(wait):
            try:
                wait = self.watch()
            except Exception:  # The guards must outlive one bad cycle.
                _log.exception("%s: a cycle failed.", self._port)
                wait = _PATIENCE

    def _read(self) -> None:
        self._answer()  # The guards count time from frame to frame, so each must reach them.
        for _ in range(_ATTEMPTS):
            if reading := self._driver.read(self._clock()):
                break
        else:
            return
        self._unanswered, frame = reading, reading.frame
        self._heard = frame.time
        if self._sent is not None:
            self._estimation.estimator.set_goal(self._sent)
        seen = Frame(frame.time, frame.position, frame.goal) if self._positions_only else frame
        if estimate := self._estimation.step(lambda: seen):
            self._loop.report(estimate)
            self._state.step(estimate, frame.position)
        self._blind_since = math.inf if estimate else min(self._blind_since, frame.time)

    def _answer(self) -> None:
        reading, self._unanswered = self._unanswered, None
        if reading:
            sent = self._driver.write(reading)
            assert sent.frame.goal is not None
            self._goal = sent.frame.goal
            self._sent = None if sent is reading else self._goal

    def _named(self, angles: Array) -> dict[str, float]:
        values = np.clip((angles - self._units.offset) / self._units.scale, self._least, self._most)
        return dict(zip(self._keys, values.tolist(), strict=True))
