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
        slack: The standard deviation of a torque that is only known to lie in an interval, in
            units of its half width, to the power of -2.
        tail: Degrees of freedom of the errors' Student distribution.
    """

    onset_rate: float = 0.02
    link_onset_rate: float = 0.005
    gripped_onset_rate: float = 0.2
    change_rate: float = 0.15
    settle_rate: float = 1.5
    end_rate: float = 2.5
    gripped_end_rate: float = 0.05
    release_rate: float = 5.0
    steady_drift: float = 0.25
    changing_drift: float = 4.5
    jump: float = 1.0
    bias_time: float = 3.5
    stuck_share: float = 0.05
    slack: float = 3.0
    tail: float = 4.0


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
        hidden_share: How much of the force that could go unfelt enters the standard deviation.
        scale_share: The share of the force that does: the filter cannot see a wrong scale.
        spring_share: The same for a force that only the gears' wind-up shows.
    """

    noise: float = 1.8
    noise_per_torque: float = 0.02
    bias: float = 0.9
    bias_per_speed: float = 0.05
    unknown_share: float = 0.05
    leftover: float = 1.0
    leftover_share: float = 0.2
    leftover_speed: float = 0.1
    slide: float = 4.0
    undriven_share: float = 0.1
    shaken: float = 15.0
    play_error: float = 2.0
    strain_error: float = 0.6
    spring_error: float = 0.3
    hidden_share: float = 0.15
    scale_share: float = 0.03
    spring_share: float = 0.1
