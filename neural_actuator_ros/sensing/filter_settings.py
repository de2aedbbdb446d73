"""What the force filter expects of forces, and of the profile."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FilterSettings:
    """What the filter expects of forces. Rates are events a second, and drifts N per √s.

    Attributes:
        onset_rate: A force starts at the tool, or turns from vertical to any direction and back.
        link_onset_rate: A force starts on one of the links, or is found to be elsewhere.
        gripped_onset_rate: A vertical one starts while the jaw squeezes. It still takes evidence
            from the joints: a squeeze alone makes no force.
        change_rate: A steady force starts to change.
        settle_rate: A changing force becomes steady.
        end_rate: A changing force ends.
        gripped_end_rate: A vertical one does while the jaw squeezes.
        release_rate: A vertical force ends while the jaw lets go.
        jump: The size with which a force starts, or starts to change [N].
        bias_time: How long a moving joint's slow error persists [s].
        stuck_share: How fast a still joint's is renewed, as a share of that.
        slack: By how much the variance of a load that friction hides at the start is less than the
            square of that range's half width.
        tail: How few large errors are expected, like a Student distribution's degrees of freedom.
    """

    onset_rate: float = 0.35
    link_onset_rate: float = 0.0028
    gripped_onset_rate: float = 0.14
    change_rate: float = 6.1
    settle_rate: float = 1.4
    end_rate: float = 6.0
    gripped_end_rate: float = 0.05
    release_rate: float = 4.0
    steady_drift: float = 0.21
    changing_drift: float = 1.6
    jump: float = 1.1
    bias_time: float = 5.1
    stuck_share: float = 0.1
    slack: float = 1.0
    tail: float = 0.87


@dataclass(frozen=True)
class ErrorSettings:
    """How wrong the profile's laws are taken to be; see `torque_errors.py`.

    Attributes:
        noise: A joint's quick error, in units of its `torque_noise`.
        noise_per_torque: More of it, as a share of the motor's torque.
        bias: A joint's bias, in units of its `torque_noise`.
        bias_per_speed: More of it, as a share of the viscous torque.
        unknown_share: More on an arm without a profile, as a share of the motor's torque.
        leftover: What a slide leaves at standstill, in units of `torque_noise`.
        leftover_share: More of it, as a share of the friction.
        leftover_speed: The speed that halves it [rad/s].
        slide: The travel after which it is forgotten [ticks].
        undriven_share: How much of the travel counts while the goal rests.
        shaken: The shaking at which all of it does anyway [rad/s²].
        play_error: Of the play [ticks].
        strain_error: The share of a change of pose's load that the wind-up may fail to show.
        spring_error: The share of a force that a still joint may show after it has ended.
        most_error: The most that a slow error can be, in its standard deviations.
        hidden_share: How much of the force that could go unfelt enters the standard deviation.
        scale_share: The share of the force that does: the filter cannot see a wrong scale.
        spring_share: The same for a force that only the gears' wind-up shows.
    """

    noise: float = 2.4
    noise_per_torque: float = 0.0085
    bias: float = 0.65
    bias_per_speed: float = 0.02
    unknown_share: float = 0.035
    leftover: float = 1.7
    leftover_share: float = 0.13
    leftover_speed: float = 0.096
    slide: float = 8.4
    undriven_share: float = 0.2
    shaken: float = 12.0
    play_error: float = 1.4
    strain_error: float = 0.45
    spring_error: float = 0.16
    most_error: float = 3.5
    hidden_share: float = 0.15
    scale_share: float = 0.03
    spring_share: float = 0.1
