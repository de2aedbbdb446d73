"""An estimator on a live arm: its estimates, and the account of why there are none."""

import math
from collections.abc import Callable
from time import monotonic

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.arm.store import choose_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.settings import EstimatorSettings
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.sensing.estimate import Estimate
from neural_actuator_ros.sensing.estimator import Estimator

_STALE_AFTER = 0.5  # s
_PROBLEM_MEMORY = 3.0  # s for which one bad frame stays in the diagnostics
_LEARNING = "Still learning this arm, so small forces do not show. Let it move freely for a while."


class Estimation:
    """What the arm loop and the estimator node share. Use it from one thread at a time."""

    def __init__(self, arm: ArmType, settings: EstimatorSettings) -> None:
        self._arm, self._settings = arm, settings
        self.choice = choose_profile(arm, "", settings.profile)
        self.estimator = Estimator(arm, self.choice.profile, settings.model)
        self.body = RigidBody(arm, self.choice.profile)
        self.body.at(arm.home)  # It may have to compile, which must not hold up a powered arm.
        self._learning = False
        self._identity, self._p_gain = "", np.full(len(arm.joints), np.nan)
        self._payload: tuple[float, ArrayLike] = (0.0, np.zeros(3))
        self._heard = self._estimated = -math.inf
        self._problem = (-math.inf, "")
        self.frames = self.lost = self.unusable = 0

    def set_arm(self, identity: str, p_gain: Array) -> None:
        """Take the arm's identity, and its P gains or NaN. A change starts a new estimator."""
        choice = choose_profile(self._arm, identity, self._settings.profile)
        profile, before = choice.announce(), self.choice
        same = (choice.path, profile.trained_on) == (before.path, before.profile.trained_on)
        same &= identity == self._identity or not self.frames
        if not (same and np.array_equal(p_gain, self._p_gain, equal_nan=True)):
            known = p_gain if np.isfinite(p_gain).all() else None
            self.estimator = Estimator(self._arm, profile, self._settings.model, p_gain=known)
            self.estimator.set_payload(*self._payload)
            self.body = RigidBody(self._arm, profile)
        self.choice, self._identity, self._p_gain = choice, identity, p_gain

    def restart(self) -> None:
        """Forget all that the frames so far have shown. The payload stays."""
        self.estimator.restart()
        self.estimator.set_payload(*self._payload)

    def step(self, frame: Callable[[], Frame]) -> Estimate | None:
        """Return a valid estimate of what `frame` gives, or note why there is none."""
        self._heard, self.frames = monotonic(), self.frames + 1
        try:
            estimate = self.estimator.step(frame())
            if not estimate.valid:
                raise InputError(estimate.problem)
        except Exception as error:  # Whatever it is, the next frame may do, and the arm runs on.
            problem = str(error) if isinstance(error, InputError) else f"It failed: {error!r}."
            self._problem, self.unusable = (self._heard, problem), self.unusable + 1
            return None
        self._estimated, self._learning = self._heard, estimate.learning
        return estimate

    def zero(self) -> None:
        if monotonic() - self._estimated > _STALE_AFTER:
            raise InputError("There is no estimate to take as zero. See the diagnostics.")
        self.estimator.zero()

    def set_payload(self, mass: float, center_of_mass: ArrayLike) -> None:
        self.estimator.set_payload(mass, center_of_mass)
        self._payload = (mass, center_of_mass)

    def statuses(self) -> list[Status]:
        """Return the diagnostics: "force", "profile", and one for each motor."""
        now, source, (when, problem) = monotonic(), self._settings.source, self._problem
        findings: list[Finding] = []
        motors = self.estimator.motor_statuses()
        if now - self._heard > _STALE_AFTER:
            text = f"No {source}, so no wrench. See the arm's driver."
            findings.append(Finding(Level.STALE, Code.NO_TELEMETRY, text))
            motors = [Status(name, Level.STALE, f"No {source}.") for name in self._arm.joint_names]
        elif now - self._estimated > _STALE_AFTER:
            findings.append(Finding(Level.ERROR, Code.NO_ESTIMATE, f"No wrench. {problem}"))
        elif now - when < _PROBLEM_MEMORY:
            findings.append(Finding(Level.WARN, Code.SKIPPED_FRAME, f"Skipped a frame. {problem}"))
        values = {
            "model": self._settings.model,
            "payload [kg]": f"{self._payload[0]:g}",
            "frames": str(self.frames),
            "unusable frames": str(self.unusable),
            "lost frames": str(self.lost),
        }
        return [Status.of("force", findings, values), self._profile_status(), *motors]

    def _profile_status(self) -> Status:
        status, choice = self.estimator.profile_status(), self.choice
        learning = [Finding(Level.WARN, Code.LEARNING, _LEARNING)] * self._learning
        values = {"file": str(choice.path or "default"), "arm": self._identity or "unknown"}
        findings = [*choice.findings, *status.findings, *learning]
        return Status.of(status.name, findings, {**status.values, **values}, status.message)
