"""Simulated arms that differ from the default profile as other people's arms do."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.emulator.arm import KIT_VOLTAGE, LOW_VOLTAGE, EmulatedArm
from neural_actuator_ros.simulation.simulator import STOP_MARGIN, Quirks, Simulator

Range = tuple[float, float]


@dataclass(frozen=True)
class _Ranges:
    """Each `share` is of all arms. Play is in ticks, compliance in ticks per N·m."""

    kit_share: float
    double_gain_share: float
    ramp_share: float
    delay: Range
    play: Range
    compliance: Range
    friction: Range


_RANGES = {
    "sts3215": _Ranges(0.3, 0.2, 0.5, (0.0, 0.04), (7, 15), (7, 18), (0.7, 1.3)),
    # Nothing but the maker's 15 arcminutes of play is known of these, so the rest is a guess.
    "xm430": _Ranges(0.0, 0.0, 0.0, (0.0, 0.02), (2, 4), (4, 8), (0.8, 1.2)),
}
_RAMP = 1 / 39  # s for each rad/s
_CAMERA_MASS = 0.06  # kg at most
_CAMERA_DISTANCE, _CAMERA_HEIGHT = (0.03, 0.06), (-0.09, -0.04)  # m from and along the tool's axis
_ZERO_ERROR = 0.01  # rad
# Shares lost for each °C. The magnet's spans NdFeB to ferrite; those of the grease are guesses.
_MAGNET, _DRY_GREASE, _VISCOUS_GREASE = (0.001, 0.002), (-0.001, 0.006), (0.01, 0.03)
_GREASE_SHARE = (0.05, 0.2)  # of `viscous`; the rest is back-EMF
_SERVO_SCATTER = 0.2  # by which share one servo's rates differ from its arm's


@dataclass(frozen=True, eq=False)
class HarderArm:
    """One drawn arm: its true `profile`, and the `quirks` that no profile describes."""

    arm: ArmType
    profile: Profile
    quirks: Quirks
    seed: int

    def simulator(self, **options: Any) -> Simulator:
        """Return the arm at rest. The options are those of `Simulator`."""
        return Simulator(self.arm, **self.options | options)

    def emulated(self, **options: Any) -> EmulatedArm:
        """Return the arm behind its servos' registers. The options are those of `EmulatedArm`."""
        return EmulatedArm(self.arm, **self.options | options)

    def later(self, day: int, temperature: float) -> "HarderArm":
        """Return the same arm on another day, with its idle servos at a temperature [°C].

        The winding and the magnet cost torque, as `heat_loss` says. They also lessen the back-EMF's
        braking, and the grease thins, at rates that differ by arm and by servo.
        """
        random, servos = np.random.default_rng([self.seed, 2]), self.profile.servos
        warmer = temperature - self.quirks.temperature

        def kept(rate: Any) -> Any:
            return np.exp(-rate * random.lognormal(0, _SERVO_SCATTER, len(servos.play)) * warmer)

        dry, share = kept(random.uniform(*_DRY_GREASE)), random.uniform(*_GREASE_SHARE)
        braking = kept(servos.heat_loss + random.uniform(*_MAGNET))
        thinned = (1 - share) * braking + share * kept(random.uniform(*_VISCOUS_GREASE))
        # Each servo's own part in the loss of torque; `heat_loss` holds the arm's.
        own = kept(servos.heat_loss) * np.exp(servos.heat_loss * warmer)
        servos = replace(
            servos,
            stall_torque=servos.stall_torque * own,
            viscous=servos.viscous * thinned,
            coulomb=servos.coulomb * dry,
            motor_friction=servos.motor_friction * dry,
            load_friction=servos.load_friction * dry,
        )
        quirks = replace(self.quirks, temperature=temperature, day=day)
        return replace(self, profile=replace(self.profile, servos=servos), quirks=quirks)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that make a `Simulator` or an `EmulatedArm` this arm."""
        return {"profile": self.profile, "quirks": self.quirks, "seed": self.seed}


def harder_arm(robot: str | Path | ArmType, seed: int) -> HarderArm:
    """Draw an arm from the ranges that were measured on real ones. A seed always gives the same."""
    arm, random = load_arm_type(robot), np.random.default_rng(seed)
    profile = draw_profile(arm, load_profile(arm), random)
    quirks = Quirks(
        temperature=random.uniform(25.0, 50.0),
        flex=random.uniform(0.1, 0.5) * float(profile.servos.compliance.mean()),
        ripple=random.uniform(0.03, 0.1),
        drift=random.uniform(0.02, 0.05),
        jitter=random.uniform(0.0, 0.004),
    )
    return HarderArm(arm, profile, quirks, seed)


def has_ranges(arm: ArmType) -> bool:
    """Whether it is known how arms with these servos differ."""
    return arm.servo.name in _RANGES


def draw_profile(arm: ArmType, usual: Profile, random: np.random.Generator) -> Profile:
    """Return the profile of another arm of the same type as the `usual` one."""
    if not has_ranges(arm):
        raise InputError(f"There are no harder arms of the type {arm.name}. Use so101 or omx.")
    ranges, servos, ones = _RANGES[arm.servo.name], usual.servos, np.ones(len(arm.joints))

    def shared(bounds: Range, scatter: float) -> Any:
        each = random.uniform(*bounds) * random.lognormal(0.0, scatter, len(ones))
        return np.clip(each, *bounds)

    kit = random.random() < ranges.kit_share and servos.supply_voltage.min() > 2 * KIT_VOLTAGE
    supply = (KIT_VOLTAGE if kit else 12.0) * random.uniform(0.98, 1.04)
    variant = LOW_VOLTAGE if kit else dict.fromkeys(LOW_VOLTAGE, 1.0)
    strength = variant["stall_torque"] * supply / servos.supply_voltage
    friction = shared(ranges.friction, 0.08)
    servos = replace(
        servos.at_p_gain(servos.p_gain * (1 + (random.random() < ranges.double_gain_share))),
        supply_voltage=supply * ones,
        stall_torque=servos.stall_torque * strength * shared((0.92, 1.08), 0.025),
        viscous=servos.viscous * variant["viscous"] * shared((0.85, 1.15), 0.04),
        coulomb=servos.coulomb * friction,
        motor_friction=servos.motor_friction * friction,
        load_friction=servos.load_friction * friction,
        zero_offset=servos.zero_offset + random.normal(0.0, _ZERO_ERROR, len(ones)),
        delay=random.uniform(*ranges.delay) * ones,
        ramp=_RAMP * (random.random() < ranges.ramp_share) * ones,
        least_goal=arm.lower - STOP_MARGIN,
        most_goal=arm.upper + STOP_MARGIN,
        play=shared(ranges.play, 0.12) * arm.servo.position_step,
        compliance=shared(ranges.compliance, 0.1) * arm.servo.position_step,
        heat_loss=random.uniform(0.003, 0.005) * ones,
    )
    camera, turn = random.uniform(0.0, _CAMERA_MASS), random.uniform(0.0, 2 * np.pi)
    across = random.uniform(*_CAMERA_DISTANCE) * np.array([np.cos(turn), np.sin(turn)])
    # The SO-101's tool points along its z axis, the OpenManipulator-X's along x.
    center = np.roll([*across, random.uniform(*_CAMERA_HEIGHT)], arm.servo.name == "xm430")
    return replace(
        usual,
        servos=servos,
        identified=True,
        source="Drawn at random for a simulated arm",
        trained_on=(),
        tool_mass=usual.tool_mass + camera,
        tool_moment=tuple((usual.tool_moment + camera * center).tolist()),
    )
