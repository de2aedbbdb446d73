"""A recording: many frames of one arm, with its force labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import CHANNELS, Array, Frame, Mask

_MAX_GAP = 0.25  # s


def spans(selected: Mask) -> list[list[int]]:
    """Return the start and stop of each unbroken run of selected frames."""
    return np.flatnonzero(np.diff(selected, prepend=False, append=False)).reshape(-1, 2).tolist()


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The channels of `Frame`, each with one row a frame and one column a joint.

    Attributes:
        force: Labelled force on the arm at the tool, in base axes [N], of shape (frames, 3).
            NaN is unlabelled.
        p_gain: The servos' P gain registers, one a joint, where the recording states them.
        identity: Which physical arm it is of, where that is known.
        columns: The source table's own columns by name, in its units, kept so that writing it
            again loses nothing and for the columns that have no channel.
        source: Where the recording came from, for messages.
    """

    arm: ArmType
    time: Array
    position: Array
    goal: Array | None = None
    velocity: Array | None = None
    duty: Array | None = None
    current: Array | None = None
    voltage: Array | None = None
    temperature: Array | None = None
    effort: Array | None = None
    torque_enabled: Mask | None = None
    faults: NDArray[np.uint16] | None = None
    force: Array | None = None
    p_gain: Array | None = None
    columns: Mapping[str, Array] = field(default_factory=dict)
    source: str = "the recording"
    identity: str = ""

    @classmethod
    def from_frames(
        cls, arm: ArmType, frames: Sequence[Frame], force: Array | None = None
    ) -> "Trajectory":
        """Stack frames that all have the same channels."""
        channels = {
            name: np.array([getattr(frame, name) for frame in frames])
            for name in CHANNELS
            if getattr(frames[0], name) is not None
        }
        time = np.array([frame.time for frame in frames])
        return cls(arm, time, force=force, **channels)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[np.intp] | Mask) -> "Trajectory":
        cut = {
            name: value[rows]
            for name in ("time", "force", *CHANNELS)
            if (value := getattr(self, name)) is not None
        }
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, **cut)

    @property
    def period(self) -> float:
        """The usual time between frames [s]."""
        return float(np.median(np.diff(self.time))) if len(self) > 1 else self.arm.period

    def frames(self) -> Iterator[Frame]:
        """Yield the telemetry frame by frame. Frames carry no labels."""
        channels = {name: value for name in CHANNELS if (value := getattr(self, name)) is not None}
        for row, time in enumerate(self.time):
            yield Frame(time, **{name: value[row] for name, value in channels.items()})

    def stretches(self, selected: Mask | bool = True, shortest: float = 2.0) -> list["Trajectory"]:
        """Return the unbroken runs of complete rows under power, of over `shortest` [s] each.

        A few incomplete rows are skipped, whereas a row that is not `selected` ends a run.
        """
        usable = np.diff(self.time, prepend=-np.inf) > 0
        for channel in (self.position, self.goal, self.duty, self.voltage):
            usable &= channel is None or np.isfinite(channel).all(axis=1)
        usable &= self.torque_enabled is None or self.torque_enabled.all(axis=1)
        rows = np.flatnonzero(usable & selected)
        skipped = np.cumsum(~np.broadcast_to(selected, len(self)))[rows]
        steps = np.diff(self.time[rows])
        breaks = np.flatnonzero((steps > _MAX_GAP) | (steps <= 0) | (np.diff(skipped) > 0)) + 1
        runs = [run for run in np.split(rows, breaks) if len(run) > 1]
        return [self[run] for run in runs if np.ptp(self.time[run]) > shortest]

    def force_or_zero(self) -> Array:
        """Return the labels with unlabelled values as 0 N, which is how NAD marks free motion."""
        return np.zeros((len(self), 3)) if self.force is None else np.nan_to_num(self.force)

    def positions_only(self) -> "Trajectory":
        """Keep what a position log would hold: time, position and goal, and the labels."""
        return Trajectory(
            self.arm,
            self.time,
            self.position,
            self.goal,
            torque_enabled=self.torque_enabled,
            force=self.force,
            p_gain=self.p_gain,
            source=self.source,
            identity=self.identity,
        )
