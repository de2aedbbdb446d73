"""Backlash, from the motion that is lost when a joint turns round.

The encoder sits on the output shaft. While the gears cross their play, the shaft stands still and
the motor spends torque on a speed that the encoder does not see: a pulse of excess torque whose
area is the play times the viscous coefficient.
"""

import statistics
from collections import deque

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.health.block import Block

_BEFORE = 0.8  # s of the standstill that count
_CATCH_UP, _AFTER = 0.2, 0.5  # s from the restart between which the joint's usual excess is taken
_TURNS, _LEAST_TURNS = 5, 2  # each way


class Backlash:
    """Follows every joint's latest turns.

    Attributes:
        play: The motion lost in most of them [rad]; NaN until a joint has turned a few times.
        pulse: How high their pulses were [N·m].
    """

    def __init__(self, viscous: Array) -> None:
        self._viscous = np.maximum(viscous, 1e-3)
        self._turns: list[list[deque[tuple[float, float]]]] = [
            [deque(maxlen=_TURNS), deque(maxlen=_TURNS)] for _ in viscous
        ]
        self.play, self.pulse = np.full(len(viscous), np.nan), np.zeros(len(viscous))
        self.reset()

    def reset(self) -> None:
        """Mark that the next block does not follow on from the last."""
        self._recent: deque[Block] = deque(maxlen=3)
        self._heading = np.zeros(len(self._viscous))

    def update(self, block: Block) -> list[tuple[int, float]]:
        """Return the joint and lost motion [rad] of each turn in the block before this one."""
        self._recent.append(block)
        if len(self._recent) < 3:
            return []
        middle, restarts = self._recent[1].heading, {}
        for joint, headings in enumerate(middle.T.tolist()):
            last = self._heading[joint]
            for row, heading in enumerate(headings):
                if heading * last < 0:
                    restarts[joint] = row + len(self._recent[0].time)
                last = heading or last
            self._heading[joint] = last
        if not restarts:
            return []
        time, heading, moving, excess, leeway = (
            np.concatenate([getattr(block, name) for block in self._recent])
            for name in ("time", "heading", "moving", "excess", "leeway")
        )
        found = []
        for joint, row in restarts.items():
            start, settled, end = time.searchsorted(time[row] + (-_BEFORE, _CATCH_UP, _AFTER))
            # How far the torque goes beyond what it takes to move in the new direction.
            beyond = heading[row, joint] * excess[:end, joint] - leeway[:end, joint]
            headings = (heading[:end, joint] * heading[row, joint]).tolist()
            if (
                end - settled < 3
                or min(headings[settled:]) < 1
                or not moving[settled:end, joint].all()
            ):
                continue
            while -1 in headings[start:row]:
                start += 1
            # Friction and loads outlast the pulse, so the level after it takes them out.
            pulse = np.maximum(beyond[start:settled] - max(beyond[settled:].mean(), 0.0), 0.0)
            lost = pulse @ (time[start + 1 : settled + 1] - time[start:settled])
            found.append((joint, float(lost / self._viscous[joint])))
            self._add(joint, bool(heading[row, joint] > 0), found[-1][1], pulse.max())
        return found

    def _add(self, joint: int, up: bool, lost: float, pulse: float) -> None:
        self._turns[joint][up].append((lost, pulse))
        if min(map(len, self._turns[joint])) >= _LEAST_TURNS:
            # Play is lost in every turn, while an obstacle holds up only some, and on one side.
            lost, pulse = min(statistics.median_low(turns) for turns in self._turns[joint])
            self.play[joint], self.pulse[joint] = lost, pulse
