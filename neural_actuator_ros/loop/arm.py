"""An arm in a Python program, with no ROS."""

import atexit
import math
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.behaviours.behaviour import Outcome
from neural_actuator_ros.behaviours.clearance import CLOSE, Clearance
from neural_actuator_ros.behaviours.feel import Feel, Felt, Probe
from neural_actuator_ros.behaviours.grip import Grip, Gripped, opened
from neural_actuator_ros.behaviours.guide import Guide
from neural_actuator_ros.behaviours.line import finite_numbers
from neural_actuator_ros.behaviours.move import Move
from neural_actuator_ros.behaviours.press import Press
from neural_actuator_ros.behaviours.touch import Touch, Touched
from neural_actuator_ros.behaviours.weigh import Weight
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.loop.cycle import blank_estimate
from neural_actuator_ros.loop.local import LocalSession
from neural_actuator_ros.loop.scales import Scales
from neural_actuator_ros.loop.session import FRESH, SILENCE, SILENT
from neural_actuator_ros.sensing.estimate import Estimate

if TYPE_CHECKING:
    from neural_actuator_ros.simulation.surroundings import Surroundings


class Arm:
    """Opens an arm, holds it where it stands, and estimates its force in the background.

    Args:
        robot: `so101`, `so100`, `omx`, or the path of an arm type's YAML file.
        port: The serial device. Without one, the arm is simulated.
        profile: A file from `neural-actuator identify`; otherwise the one stored for this arm.
        model: A shipped name such as `physics`, or a model folder.
        calibration: A LeRobot calibration file or ID; otherwise it is looked for.
        offsets: What to add to a real arm's calibrated angles, by joint name [rad].
        table_height: The table's z in the base frame [m], which moves keep to; `None` for none.
        settings: The driver's, such as `max_speed` and `force_limit`; see `configure`.
    """

    # Or else `arm.force_limit = 3` would be accepted, and limit nothing.
    __slots__ = (
        "_body",
        "_estimation",
        "_loop",
        "_probing",
        "_scales",
        "_session",
        "_table_height",
    )

    def __init__(
        self,
        robot: str | Path = "so101",
        port: str | Path | None = None,
        *,
        profile: str | Path | None = None,
        model: str | Path = "default",
        calibration: str | Path | None = None,
        offsets: Mapping[str, float] | None = None,
        table_height: float | None = 0.0,
        **settings: Any,
    ) -> None:
        if not (table_height is None or math.isfinite(table_height)):
            raise InputError(f"table_height is {table_height}. Give it in metres, or None.")
        self._table_height = table_height
        self._probing: tuple[Probe, Future[Outcome]] | None = None
        if port == "":
            raise InputError("The port is empty. Name one, or leave it out for a simulated arm.")
        added = ",".join(f"{joint}={angle}" for joint, angle in (offsets or {}).items())
        named = {"robot": robot, "port": port, "profile": profile, "model": model, "offsets": added}
        named |= {"calibration": calibration, "scenario": None if port else "still"}
        options = {name: str(value) for name, value in named.items() if value}
        self._session = session = LocalSession(options | _known(settings))
        try:
            assert session.loop.estimation is not None
            self._loop, self._estimation = session.loop, session.loop.estimation
            self._body = self._estimation.body
            self._scales = Scales(self._loop.model, self._estimation.choice)
            if not port:
                self.scene.table(table_height)
            session.start()
            session.wait(lambda: self._loop.driver.fresh_report, SILENCE)
        except BaseException:
            session.close()
            raise
        atexit.register(session.close)

    def __enter__(self) -> "Arm":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leave the arm holding, or limp with `release_on_exit`, and free its port."""
        atexit.unregister(self._session.close)
        self._session.close()

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self._session.arm.joint_names

    @property
    def profile_path(self) -> Path | None:
        """The profile in use, or `None` for the arm type's default."""
        return self._estimation.choice.path

    @property
    def estimate(self) -> Estimate:
        """The latest. Without a fresh one its numbers are NaN, and `problem` says why."""
        session = self._session
        snapshot = session.snapshot()
        assert snapshot is not None
        if estimate := snapshot.cycle.estimate:
            probing = self._probing
            return (probing and not probing[1].done() and probing[0].estimate) or estimate
        force = session.statuses("estimator").get("force")
        problem = force.message if force and force.level else "The estimator lags. Wait a moment."
        problem = SILENT if session.silence() > FRESH else problem
        return blank_estimate(snapshot.cycle.frame.time, len(self.joint_names), problem)

    @property
    def position(self) -> Array:
        """The joints' angles [rad]. Raises `TelemetryLost` while the arm is silent."""
        return self._session.frame().position.copy()

    @property
    def tool_position(self) -> Array:
        """The tool frame's origin in the base frame [m]."""
        return self._body.at(self.position).tool_position

    @property
    def scene(self) -> "Surroundings":
        """Puts a table, a wall, an object, a payload, a push or a hand around a simulated arm."""
        if (surroundings := getattr(self._loop.driver.arm, "surroundings", None)) is None:
            raise InputError("Only a simulated arm has a scene. Leave out the port.")
        return surroundings

    @property
    def problems(self) -> list[Status]:
        """The diagnostics that are not OK, as of the last half second."""
        return self._session.problems()

    @property
    def settings(self) -> DriverSettings:
        return self._loop.driver.settings

    def configure(self, **settings: Any) -> None:
        """Change some of the driver's settings, also during a motion."""
        driver, changes = self._loop.driver, _known(settings)
        self._session.call(lambda: driver.configure(replace(driver.settings, **changes)))

    def move(self, angles: ArrayLike | Mapping[str, float], speed: float = 1.0) -> Outcome:
        """Move to these angles [rad] and return on arrival, or raise `MotionRefused`.

        Args:
            angles: One for each joint, with or without the gripper's; or some, by joint name.
            speed: The most that a joint reaches [rad/s]. `max_speed` bounds it.
        """
        names, arm = self.joint_names, self._session.arm
        target = np.full(len(names), np.nan)
        if isinstance(angles, Mapping):
            if unknown := [name for name in angles if name not in names]:
                raise InputError(f"There is no joint '{unknown[0]}'. Use {', '.join(names)}.")
            given = finite_numbers("angles", list(angles.values()), len(angles))
            target[[names.index(name) for name in angles]] = given
        else:
            given = finite_numbers("angles", angles, len(names), len(names[arm.arm_joints]))
            target[: len(given)] = given
        return self._move(target, speed)

    def move_tool(self, position: ArrayLike, speed: float = 1.0) -> Outcome:
        """`move` to the nearby pose that has the tool at this place in the base frame [m]."""
        from neural_actuator_ros.behaviours.reach import reach

        session, place = self._session, finite_numbers("position", position, 3)
        target = reach(session.arm, self._body, place, self.position, session.limits)
        return self._move(target, speed)

    def touch(self, direction: ArrayLike, distance: float = 0.1, speed: float = 0.02) -> Touched:
        """Move the tool along `direction` until it meets something, for at most `distance` [m]."""
        touch = Touch(self._loop.model, direction, distance, speed)
        touch.check(self.position)
        return self._meet(touch)

    def press(
        self, direction: ArrayLike, force: float, duration: float, slide: ArrayLike = (0, 0, 0)
    ) -> Touched:
        """Press on a surface within 5 cm with `force` [N], sliding along it at `slide` [m/s]."""
        press = Press(self._loop.model, direction, force, duration, slide)
        frame = self._session.frame()
        press.check(frame.position, frame.voltage)
        return self._meet(press)

    def grip(self, force: float = 2.0) -> Gripped:
        """Close the jaw on an object, and keep squeezing with `force` [N] until it is commanded."""
        outcome = self._session.perform(Grip(self._loop.model, force))
        return outcome if isinstance(outcome, Gripped) else Gripped(False, outcome.reason)

    @property
    def holding(self) -> bool:
        """Whether what `grip` took is still held: false once it is lost or released."""
        return self._loop.driver.jaw.holding

    def release(self, width: float = 0.01) -> Outcome:
        """Let go, by opening the jaw `width` [m] further, or as far as it opens."""
        return self._move(opened(self._loop.model, self.position, width), 1.0)

    def guide(self, duration: float = math.inf) -> Outcome:
        """Let a hand move the arm, until `duration` [s] is over, or Ctrl-C or `stop`."""
        return self._session.perform(Guide(self._loop.model, duration))

    def weigh(self, *, tare: bool = False, known_mass: float | None = None) -> Weight:
        """Weigh what the gripper holds, by moving it up to 10 cm upwards and back a few times.

        Args:
            tare: Take this load off later weighings.
            known_mass: What the load truly weighs [kg]. It fixes the stored profile's scale.
        """
        weigh = self._scales.prepare(tare, known_mass)
        weigh.lift.plan(self.position)
        return self._scales.finish(self._session.perform(weigh), tare, known_mass)

    def feel(self) -> Estimate:
        """Probe for two seconds. If that is cut short, `problem` says why."""
        outcome = self._session.perform(Feel(self._loop.model))
        if isinstance(outcome, Felt) and outcome.estimate:
            return outcome.estimate
        return blank_estimate(self.estimate.time, len(self.joint_names), outcome.reason)

    def probe(self, on: bool) -> None:
        """Start or end probing, during which `estimate` is the probed one and nothing else moves.

        It returns with the first such estimate. A stop or a stale estimate ends it too.
        """
        if on not in (True, False):
            raise InputError(f"probe got {on!r}. Give True or False.")
        session, loop = self._session, self._loop
        if self._probing:
            session.call(loop.cancel, self._probing[0])
        if on:
            probe = Probe(loop.model)
            self._probing = probe, (ending := session.call(loop.start, probe))
            session.wait(lambda: probe.estimate or ending.done(), math.inf)
            if ending.done():
                raise MotionRefused(ending.result().reason)

    def stop(self) -> None:
        """End any motion, hold the arm, and refuse to move until `enable`. Any thread may."""
        self._session.call(self._loop.set_stopped, True)

    def enable(self) -> None:
        """Let the arm move again after `stop` or a power cut, from where it now stands."""
        self._session.call(self._loop.set_stopped, False)
        self._session.enable()

    def tare(self) -> None:
        """Leave the present force out of later estimates."""
        self._adjust(self._estimation.zero)

    def set_payload(self, mass: float, center_of_mass: ArrayLike = (0.0, 0.0, 0.0)) -> None:
        """Leave out a known load [kg], centred at a place in the tool frame [m]; and any tare."""
        self._adjust(self._estimation.set_payload, mass, center_of_mass)

    def _adjust(self, *job: Any) -> None:
        session, loop = self._session, self._loop
        session.result(loop.estimating.submit(*job))
        seen = session.frames
        session.wait(lambda: session.frames > seen + 1, SILENCE)  # So that `estimate` shows it.

    def _meet(self, behaviour: Touch | Press) -> Touched:
        outcome = self._session.perform(behaviour)
        if isinstance(outcome, Touched):
            return outcome
        return Touched(False, outcome.reason, *np.full((2, 3), np.nan))

    def _move(self, target: Array, speed: float) -> Outcome:
        if not speed > 0:
            raise InputError(f"speed is {speed}. Give one above 0, in rad/s.")
        session, speed = self._session, min(speed, self.settings.max_speed)
        move = Move(session.arm, target, speed, session.limits)
        start = session.call(lambda: self._loop.driver.position)
        end = np.where(np.isnan(target), start, target)
        clearance = Clearance(session.arm, CLOSE, self._table_height)
        if collision := clearance.first_collision(start, end, resting=start)[1]:
            raise MotionRefused(
                f"That move would run {collision}. Go by way of another pose, or choose another "
                "target. If the table is not level with the base, open the arm with `table_height`."
            )
        return session.perform(move)


def _known(settings: dict[str, Any]) -> dict[str, Any]:
    names = [setting.name for setting in fields(DriverSettings)]
    if unknown := [name for name in settings if name not in names]:
        raise InputError(f"There is no setting '{unknown[0]}'. Use {', '.join(names)}.")
    return settings
