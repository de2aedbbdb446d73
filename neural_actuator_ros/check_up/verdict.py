"""Judges each check-up of an arm against its joints' baselines."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.history import CheckUp, Entry, Measures, Replacement

KINDS = ("friction", "strength", "play", "bump")


class _Warmth(NamedTuple):
    """A logarithm's change for each °C: as expected, and its spreads among arms and servos."""

    usual: float
    arms: float
    servos: float


# Copper's resistance rises by 0.39% a degree. Little is known of the grease.
_STRENGTH_WARMTH, _FRICTION_WARMTH = _Warmth(-0.004, 0.001, 0.0008), _Warmth(-0.002, 0.002, 0.0006)
_COMMON = 0.01  # the share by which all joints' measures are off together
_SIGMAS = 4.0
_GEARS_SHARE = 0.25  # of a rise in friction can pass for a loss of strength
_LEAST_STRENGTH, _LEAST_FRICTION = 0.05, 0.1  # logarithms; less is never flagged
_LEAST_PLAY, _LEAST_BUMP = 0.0033, 0.05  # rad, N·m
_ROUGHNESS = 2.5  # times the baseline's `bump_sigma`; a worn tooth raises the present one
# Sound friction differs between days by this share, which counts for so many of an arm's own steps.
_WANDER, _WANDER_WEIGHT = 0.05, 8
_FALSE_ALARMS = 0.001  # for each joint's friction
_APART = timedelta(hours=1)  # Check-ups in a row agree better than those of different days.


class Change(NamedTuple):
    """A change since the baseline, and the `limit` beyond which it is flagged.

    Friction and strength change by a share, after allowing for temperature; play by rad; a bump by
    N·m. The limit of strength is negative.
    """

    value: float
    limit: float

    @property
    def flagged(self) -> bool:
        return self.value / self.limit > 1


@dataclass(frozen=True)
class JointVerdict:
    """Without a `baseline`, which is the time of that check-up, the joint is not assessed."""

    baseline: datetime | None = None
    changes: dict[str, Change] = field(default_factory=dict)

    @property
    def flagged(self) -> list[str]:
        return [kind for kind, change in self.changes.items() if change.flagged]


@dataclass(frozen=True)
class Verdict:
    check_up: CheckUp
    joints: dict[str, JointVerdict]


@dataclass(frozen=True)
class Trend:
    """One arm's history, judged.

    Attributes:
        present: The last verdict on each joint, but none on one that has been replaced since.
    """

    verdicts: list[Verdict]
    replacements: list[Replacement]
    present: dict[str, JointVerdict]


def judge(entries: Iterable[Entry]) -> Trend:
    """A joint's baseline is its first check-up since it was last replaced."""
    trend = Trend([], [], {})
    baselines: dict[str, CheckUp] = {}
    steps: list[float] = []
    for entry in entries:
        if isinstance(entry, Replacement):
            trend.replacements.append(entry)
            for name in baselines.keys() & entry.joints:
                del baselines[name]
                trend.present[name] = JointVerdict()
            continue
        baselines = {
            n: b for n, b in baselines.items() if n in entry.joints and b.method == entry.method
        }
        joints = dict.fromkeys(entry.joints, JointVerdict())
        if baselines:
            last = trend.verdicts[-1].check_up
            latest = _steps(last, entry, list(baselines))
            joints |= _compare(baselines, entry, steps, latest)
            steps += latest
        trend.verdicts.append(Verdict(entry, joints))
        trend.present.update(joints)
        baselines = dict.fromkeys(entry.joints, entry) | baselines
    return trend


def _steps(last: CheckUp, now: CheckUp, names: list[str]) -> list[float]:
    """Return how each joint's friction has changed from one day to the next; NaN within one."""
    pairs = [(last.joints[name], now.joints[name]) for name in names]
    change = _beyond_warmth(pairs, "friction", _FRICTION_WARMTH, np.full(len(names), _WANDER))[0]
    # Cut off, so that one fault does not hide the next.
    change = np.minimum(abs(change), 3 * _WANDER)
    return np.where(abs(now.time - last.time) > _APART, change, np.nan).tolist()


def _compare(
    baselines: dict[str, CheckUp], now: CheckUp, steps: list[float], latest: list[float]
) -> dict[str, JointVerdict]:
    pairs = [(baseline.joints[name], now.joints[name]) for name, baseline in baselines.items()]
    sigma = np.array([np.hypot(a.strength_sigma, b.strength_sigma) for a, b in pairs])
    strength, strength_sigma = _beyond_warmth(pairs, "strength", _STRENGTH_WARMTH, sigma)
    verdicts = {}
    for index, (name, (then, this)) in enumerate(zip(baselines, pairs, strict=True)):
        seen = np.array(steps + latest[:index] + latest[index + 1 :])
        count = _WANDER_WEIGHT + np.isfinite(seen).sum()
        wander = np.sqrt((_WANDER_WEIGHT * _WANDER**2 + np.nansum(seen**2)) / count)
        friction, scatter = _beyond_warmth(
            pairs, "friction", _FRICTION_WARMTH, np.full(len(pairs), wander)
        )
        most = max(stdtrit(count, 1 - _FALSE_ALARMS) * scatter[index], _LEAST_FRICTION)
        least = -max(_SIGMAS * strength_sigma[index], _LEAST_STRENGTH)
        least -= _GEARS_SHARE * max(friction[index] - wander, 0.0)
        slack = max(_SIGMAS * float(np.hypot(then.play_sigma, this.play_sigma)), _LEAST_PLAY)
        changes = {
            "friction": Change(*np.expm1([friction[index], most]).tolist()),
            "strength": Change(*np.expm1([strength[index], least]).tolist()),
            "play": Change(this.play - then.play, slack),
            "bump": Change(this.bump - then.bump, max(_ROUGHNESS * then.bump_sigma, _LEAST_BUMP)),
        }
        verdicts[name] = JointVerdict(baselines[name].time, changes)
    return verdicts


def _beyond_warmth(
    pairs: list[tuple[Measures, Measures]], kind: str, warmth: _Warmth, sigma: Array
) -> tuple[Array, Array]:
    """Return each logarithm's change that temperature leaves unexplained, and its spread.

    The other joints show how this arm takes warmth: each is conditioned on them, as a Gaussian.
    """
    change = np.log([getattr(now, kind) / getattr(then, kind) for then, now in pairs])
    warmer = np.array([now.temperature - then.temperature for then, now in pairs])
    change -= warmth.usual * warmer
    common = warmth.arms**2 * np.outer(warmer, warmer) + _COMMON**2
    own = np.diag(sigma**2 + (warmth.servos * warmer) ** 2)
    precision = np.linalg.inv(own + common)
    variance = 1 / precision.diagonal()
    # Bounded, or joints that all wear alike would excuse each other.
    most = 2 * np.sqrt(common.diagonal())
    explained = np.clip(change - variance * (precision @ change), -most, most)
    return change - explained, np.sqrt(variance)
