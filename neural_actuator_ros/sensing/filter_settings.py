"""What the force filter expects of forces, and of the profile."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FilterSettings:
    """What the filter expects of forces. Rates are events a second, and drifts N per √s.

    Attributes:
        onset_rate: A force starts, or turns from vertical to any direction and back.
        gripped_onset_rate: A vertical one starts while the jaw squeezes. It still takes evidence
            from the joints: a squeeze alone makes no force.
        change_rate: A steady force starts to change.
        settle_rate: A changing force becomes steady.
        end_rate: A changing force ends.
        gripped_end_rate: A vertical one does while the jaw squeezes. It is low, or a weight that
            friction hides would fade while the arm stands still.
        release_rate: A vertical force ends while the jaw lets go.
        bias_time: How long a joint's slow error persists [s].
        slack: How weakly a stuck joint's interval confines the force.
        tail: Degrees of freedom of the errors' Student distribution.
    """

    onset_rate: float = 0.02
    gripped_onset_rate: float = 0.2
    change_rate: float = 0.15
    settle_rate: float = 1.5
    end_rate: float = 2.5
    gripped_end_rate: float = 0.05
    release_rate: float = 5.0
    steady_drift: float = 0.25
    changing_drift: float = 4.5
    bias_time: float = 3.5
    slack: float = 4.0
    tail: float = 4.0


@dataclass(frozen=True)
class ErrorSettings:
    """How wrong the profile's laws are taken to be.

    Attributes:
        noise: A joint's quick error, in units of its `torque_noise`.
        noise_per_torque: More quick error, as a share of the motor's torque.
        bias: A joint's slow error, in units of its `torque_noise`.
        hidden_share: How much of the force that could go unfelt enters the standard deviation.
        scale_share: The share of the force that does: the filter cannot see a wrong scale.
    """

    noise: float = 1.8
    noise_per_torque: float = 0.02
    bias: float = 0.9
    hidden_share: float = 0.15
    scale_share: float = 0.03
