"""The arm loop in a thread of this process."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import perf_counter, sleep, time_ns
from typing import Any

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.errors import InputError, TelemetryLost
from neural_actuator_ros.hardware.replay import ReplayArm
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.loop import backends
from neural_actuator_ros.loop.arm_loop import ArmLoop
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.estimation import Estimation
from neural_actuator_ros.loop.recorder import Recorder
from neural_actuator_ros.loop.session import FRESH, SILENCE, SILENT, Session, Snapshot
from neural_actuator_ros.loop.settings import EstimatorSettings, HardwareSettings, settings_from
from neural_actuator_ros.loop.sink import Sink
from neural_actuator_ros.loop.worker import Jobs, T
from neural_actuator_ros.recordings.bags.writer import BagWriter

_MOMENT = 0.05  # s
_REVIEW_PERIOD = 0.5  # s between diagnostics


class LocalSession(Session):
    """Opens the arm; `start` then runs the loop until `close`, or until a replay ends.

    Args:
        options: Fields of `HardwareSettings`, `DriverSettings` and `EstimatorSettings`.
        estimates: Whether to run an estimator.
    """

    def __init__(self, options: Mapping[str, Any], *, estimates: bool = True) -> None:
        self._settings = settings = settings_from(HardwareSettings, options)
        driving = settings_from(DriverSettings, options)
        self.arm = arm = backends.arm_type_of(settings)
        estimating = settings_from(EstimatorSettings, options)
        estimation = Estimation(arm, estimating) if estimates else None
        backend = backends.make_arm(arm, settings, {})
        self.loop = ArmLoop(backend, driving, backends.make_leader(arm, settings, {}), estimation)
        self._replay = backend if isinstance(backend, ReplayArm) else None
        self.frames = 0
        self._jobs, self._closing = Jobs(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._failure: Exception | None = None
        self._latest: Cycle | None = None
        self._heard = self._reviewed = -math.inf
        self._statuses: dict[str, dict[str, Status]] = {"hardware": {}, "estimator": {}}
        self._description = self.loop.connect()
        self.limits, self.hardware = self._description.limits(arm), self._description.hardware
        self.identity = self._description.identity
        self._set_clock()

    def __enter__(self) -> "LocalSession":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        """Start the loop, and wait for its first frame."""
        self._set_clock()
        self._thread.start()
        if not self.wait(lambda: self._latest, SILENCE):
            raise TelemetryLost(SILENT)

    def close(self) -> None:
        """End the loop, with the arm holding or, if so set, limp."""
        closed, self._closing = self._closing, True
        if self._thread.ident:
            self._thread.join()
        elif not closed:
            self.loop.shutdown()
        if self._failure and not closed:
            raise self._failure

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run a function in the loop's thread, between two cycles."""
        if not self._thread.ident:
            return function(*arguments)
        return self.result(self._jobs.submit(function, *arguments))

    def result(self, future: "Future[T]", progress: Callable[[], None] = lambda: None) -> T:
        """Wait for a result for as long as the loop runs."""
        while not wait([future], _MOMENT).done:
            if not (self.running or future.done()):
                raise self._failure or InputError("The arm is closed. Open it again.")
            progress()
        return future.result()

    def wait(self, condition: Callable[[], Any], timeout: float) -> bool:
        deadline = perf_counter() + timeout
        while not condition() and self.running and perf_counter() < deadline:
            sleep(0.005)
        return bool(condition())

    def spin(self) -> None:
        sleep(_MOMENT)
        for sink in self.loop.sinks:
            sink.check()

    def silence(self) -> float:
        return math.inf if self._closing else perf_counter() - self._heard

    def snapshot(self) -> Snapshot | None:
        cycle, estimate = self._latest, self.loop.estimate
        if cycle is None:
            return None
        fresh = estimate and self.silence() + cycle.frame.time - estimate.time < FRESH
        title = f"{self.arm.name} {self._description.hardware}"
        return Snapshot(
            title, self.arm.joint_names, replace(cycle, estimate=estimate if fresh else None)
        )

    def statuses(self, part: str) -> Mapping[str, Status]:
        return self._statuses[part]

    def enable(self) -> None:
        self.call(self.loop.set_torque, True)
        self.wait(lambda: not self.loop.driver.hindrance, FRESH)

    def perform(self, behaviour: Behaviour, progress: Callable[[], None] = lambda: None) -> Outcome:
        def go_on() -> None:
            for sink in self.loop.sinks:
                sink.check()
            progress()

        try:
            outcome = self.result(self.call(self.loop.start, behaviour), go_on)
            if outcome.goal is not None:  # Closing now would hold the arm short of it.
                sleep(FRESH)
            return outcome
        except BaseException:
            with suppress(InputError):
                self.call(self.loop.cancel, behaviour)
            raise

    @contextmanager
    def recording(self, bag: BagWriter) -> Iterator[None]:
        replay, rate = self._replay, self.loop.driver.settings.rate
        period = replay.trajectory.period if replay else 1 / rate
        recorder = Recorder(bag, self.arm, self._settings.frame_prefix, self._description, period)
        with self.listening(lambda cycle: recorder.write(cycle, self._origin, self._statuses)):
            yield

    @contextmanager
    def listening(self, take: Callable[[Cycle], None]) -> Iterator[None]:
        """Give `take` every cycle during the block, in a thread of its own."""
        sink = Sink(take)
        self.loop.sinks = [*self.loop.sinks, sink]
        try:
            yield
        finally:
            self.loop.sinks = [other for other in self.loop.sinks if other is not sink]
            sink.close()

    def set_label(self, force: Array) -> None:
        self.loop.label = force

    def _set_clock(self) -> None:
        """The loop's time starts at zero, or at a replayed file's first row."""
        first = float(self._replay.trajectory.time[0]) if self._replay else 0.0
        self._zero, self._origin = perf_counter() - first, time_ns() - round(first * 1e9)

    def _run(self) -> None:
        loop, due = self.loop, perf_counter()
        try:
            try:
                while not (self._closing or (self._replay and self._replay.finished)):
                    for _ in range(len(self._jobs)):
                        self._jobs.run_next()
                    self._cycle(perf_counter() - self._zero)
                    # A late cycle is not made up for.
                    due = max(due + 1 / loop.driver.settings.rate, now := perf_counter())
                    sleep(due - now)
            finally:
                loop.shutdown()
        except Exception as error:
            self._failure = error

    def _cycle(self, time: float) -> None:
        loop = self.loop
        while cycle := loop.cycle(time):
            if self._latest is None:
                self._review(time)
            self._latest, self._heard = cycle, perf_counter()
            self.frames += 1
            if not self._replay:  # Several of a file's rows can be due at once.
                break
        if time - self._reviewed > _REVIEW_PERIOD:
            self._review(time)

    def _review(self, time: float) -> None:
        def keep(part: str, statuses: Callable[[], list[Status]]) -> None:
            self._statuses[part] = {status.name: status for status in statuses()}

        self._reviewed = time
        keep("hardware", lambda: self.loop.statuses(time))
        if self.loop.estimation:
            self.loop.estimating.submit(keep, "estimator", self.loop.estimation.statuses)
