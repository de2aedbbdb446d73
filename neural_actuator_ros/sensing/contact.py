"""When a force counts as contact."""

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask

_THRESHOLD = 0.7  # N at which contact is as likely as not
_ON, _OFF = 0.7, 0.3


def contact_probability(force: Array) -> Array:
    """Return a soft threshold on the size of a force [N], which has its axes last."""
    ratio = (np.add.reduce(force * force, -1) / _THRESHOLD**2) ** 2
    return ratio / (1 + ratio)


def contact_state(probability: Array | float, was_in_contact: Mask | bool) -> Mask | bool:
    """Return whether there is contact now, with hysteresis."""
    return probability > _ON - (_ON - _OFF) * was_in_contact
