"""The accounts of the force that the filter weighs, and how one turns into another."""

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.filter_settings import FilterSettings
from neural_actuator_ros.sensing.sites import MAX_SITES

# No force; a vertical one at the tool; and any at each site in turn. Odd modes are steady, and the
# ones after them changing.
FREE, WEIGHT, LIFTING, PUSH, PUSHING = range(5)
MODES = PUSH + 2 * MAX_SITES
SITE = np.maximum(np.arange(MODES) - PUSH, 0) // 2
AXES = np.array([[0, 0, 0], [0, 0, 1], [0, 0, 1], *[[1, 1, 1]] * (MODES - PUSH)], dtype=np.float64)
START_WEIGHTS = np.zeros((2, MODES))
"""With an idle jaw, and with one that squeezes."""
START_WEIGHTS[:, [FREE, WEIGHT, PUSH]] = (0.9, 0.05, 0.05), (0.35, 0.6, 0.05)

IDLE, SQUEEZING, LETTING_GO, PARKED = range(4)
"""What the arm is doing, which changes the rates."""
_PARKING_RATE = 8.0  # 1/s
FASTEST = 20.0
"""The greatest rate at which a mode is left [1/s]."""


def mode_rates(settings: FilterSettings, doing: int, sites: int) -> Array:
    """Return the rate of going to each row's mode from each column's."""
    rates = np.zeros((MODES, MODES))
    steady = np.arange(WEIGHT, PUSH + 2 * sites, 2)
    changing = steady + 1
    rates[np.ix_(changing[2:], np.r_[FREE, steady[1:]])] = settings.link_onset_rate
    rates[PUSHING, steady[2:]] = settings.link_onset_rate
    rates[[LIFTING, PUSHING], FREE] = settings.onset_rate
    rates[PUSHING, WEIGHT] = rates[WEIGHT, PUSH] = settings.onset_rate
    rates[changing, steady] = settings.change_rate
    rates[steady, changing] = settings.settle_rate
    rates[FREE, changing] = settings.end_rate
    if doing == SQUEEZING:
        rates[LIFTING, FREE] = settings.gripped_onset_rate
        rates[FREE, LIFTING] = settings.gripped_end_rate
    if doing == LETTING_GO:
        rates[FREE, [WEIGHT, LIFTING]] = settings.release_rate
    if doing == PARKED:
        rates[:] = 0.0
        rates[FREE, 1:] = _PARKING_RATE
    rates /= np.maximum(rates.sum(axis=0) / FASTEST, 1.0)
    return rates - np.diag(rates.sum(axis=0))
