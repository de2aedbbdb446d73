"""When a force counts as contact."""

from neural_actuator_ros.physics.compiling import Record, jitable

_THRESHOLD = 0.7  # N at which contact is as likely as not
_ON, _OFF = 0.7, 0.3


@jitable
def contact_probability(size: Record, doubt: float = 0.0) -> Record:
    """Return a soft threshold on a force's size [N], which `doubt` about the arm raises."""
    ratio = (size * size / (_THRESHOLD**2 + 4 * doubt * doubt)) ** 2
    return ratio / (1 + ratio)


@jitable
def contact_state(probability: Record, was_in_contact: Record) -> Record:
    """Return whether there is contact now, with hysteresis."""
    return probability > _ON - (_ON - _OFF) * was_in_contact
