"""Backlash, from the motion that is lost when a joint turns round.

The encoder sits on the output shaft. While the gears cross their play, the shaft stands still and
the motor spends torque on a speed that the encoder does not see: a pulse of excess torque whose
area is the play times the viscous coefficient.
"""

import math

from neural_actuator_ros.physics.compiling import Record, jitable, record
from neural_actuator_ros.sensing.health.block import MAX_SAMPLES, SAMPLE, moves

_BEFORE = 0.8  # s of the standstill that count
_CATCH_UP, _AFTER = 0.2, 0.5  # s from the restart between which the joint's usual excess is taken
_TURNS, _LEAST_TURNS = 5, 2  # each way

_TURNS_ONE_WAY = record(count=int, lost=(float, _TURNS), pulse=(float, _TURNS))
BACKLASH = record(
    recent=(SAMPLE, 3 * MAX_SAMPLES),  # three blocks, end to end
    sizes=(int, 3),
    heading=float,
    turns=(_TURNS_ONE_WAY, 2),
    latest=float,  # the motion lost in a turn in the block before the last [rad], or NaN
    play=float,  # the motion lost in most turns [rad]; NaN until there have been a few
    pulse=float,  # how high their pulses were [N·m]
)
"""Of one joint."""


@jitable
def forget_motion(backlash: Record) -> None:
    """Mark that the next block does not follow on from the last."""
    backlash.sizes[0] = backlash.sizes[1] = backlash.sizes[2] = 0
    backlash.heading, backlash.latest = 0.0, math.nan


@jitable
def update_backlash(backlash: Record, block: Record, joint: int, viscous: float) -> None:
    recent, sizes = backlash.recent, backlash.sizes
    kept = sizes[1] + sizes[2]
    for row in range(kept + block.count):
        recent[row] = recent[row + sizes[0]] if row < kept else block.samples[row - kept, joint]
    sizes[0], sizes[1], sizes[2], backlash.latest = sizes[1], sizes[2], block.count, math.nan
    if not sizes[0]:
        return
    restart = 0
    for row in range(sizes[0], kept):
        if recent[row].heading * backlash.heading < 0:
            restart = row
        backlash.heading = recent[row].heading or backlash.heading
    if restart:
        area, pulse = _pulse(recent, kept + block.count, restart)
        if not math.isnan(area):
            backlash.latest = area / max(viscous, 1e-3)
            _add_turn(backlash, int(recent[restart].heading > 0), pulse)


@jitable
def _pulse(recent: Record, count: int, restart: int) -> tuple[float, float]:
    """Return the area [N·m·s] and height of the excess around a restart; NaN if it is unclear."""
    heading, start, settled, end = recent[restart].heading, 0, 0, 0
    for row in range(count):
        since = recent[row].time - recent[restart].time
        if since < -_BEFORE or (row < restart and recent[row].heading * heading < 0):
            start = row + 1
        settled, end = settled + (since < _CATCH_UP), end + (since < _AFTER)
    # Friction and loads outlast the pulse, so the level after it takes them out.
    level = 0.0 if end - settled >= 3 else math.nan
    for row in range(settled, end):
        steady = recent[row].heading == heading and moves(recent[row])
        level += heading * recent[row].excess / (end - settled) if steady else math.nan
    if math.isnan(level):
        return level, level
    area = height = 0.0
    for row in range(start, settled):
        pulse = max(heading * recent[row].excess - recent[row].leeway - max(level, 0.0), 0.0)
        area, height = area + pulse * (recent[row + 1].time - recent[row].time), max(height, pulse)
    return area, height


@jitable
def _add_turn(backlash: Record, way: int, pulse: float) -> None:
    turns = backlash.turns[way]
    turns.lost[turns.count % _TURNS], turns.pulse[turns.count % _TURNS] = backlash.latest, pulse
    turns.count += 1
    if min(backlash.turns[0].count, backlash.turns[1].count) < _LEAST_TURNS:
        return
    # Play is lost in every turn, while an obstacle holds up only some, and on one side.
    backlash.play = math.inf
    for side in range(2):
        turns = backlash.turns[side]
        count = min(turns.count, _TURNS)
        for turn in range(count):
            not_greater = 0
            for other in range(count):
                not_greater += turns.lost[other] <= turns.lost[turn]
            if 2 * not_greater >= count and turns.lost[turn] < backlash.play:  # The low median.
                backlash.play, backlash.pulse = turns.lost[turn], turns.pulse[turn]
