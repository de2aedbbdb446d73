"""One physical arm's identified parameters, and their YAML file."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import yaml
from msgspec import Meta

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.documents import between, read_document, validate, with_keys
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo import ServoParameters
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output

FORMAT_VERSION = 1

_Moment = Annotated[float, Meta(ge=-10.0, le=10.0)]
_PER_JOINT = ("joint_names", "servos", "baseline")
_REQUIRED = ("robot", "mass_scale", "tool_mass", "tool_moment")
_TORQUES = ("stall_torque", "viscous", "armature", "coulomb", "torque_noise")
_USUAL_TORQUES = ("friction", "scatter", "wear")
_REMEDY = "Mend that, writing numbers with a decimal point, or run `identify` again."


@dataclass(frozen=True, eq=False)
class Profile:
    """What sets one arm apart from others of its type.

    A new field with a default is read, checked and saved with no other change. So is a field of
    `ServoParameters`, where a `default` in its metadata lets a file leave it out.

    Attributes:
        robot: The arm type's name.
        mass_scale: Link masses relative to the URDF's.
        tool_mass: Added to the hand at the tool frame, such as a camera [kg]; may be negative.
        tool_moment: That mass times its centre in the tool frame [kg·m].
        scale_error: The share by which all its torques and masses may be off together.
        identified: False for an arm type's default, which was not fitted to the user's arm.
        identity: Of the arm that it was fitted on, if its servos had one.
        fitted_at: When `identify` wrote it, if that is known.
        source: What the profile was fitted on.
        trained_on: Fingerprints of those recordings, by which `evaluate` knows them again.
        left_out: The joints that did not follow their goals, and so tell nothing of the force.
        baseline: Healthy readings of the condition monitor by name, one value a joint. Its `wear`
            is the friction that the joint has gained since it was first identified [N·m].
    """

    robot: str
    joint_names: tuple[str, ...]
    servos: ServoParameters
    identified: bool = True
    identity: str = ""
    fitted_at: Annotated[datetime, Meta(tz=True)] | None = None
    source: str = ""
    trained_on: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    mass_scale: Annotated[float, Meta(ge=0.1, le=10.0)] = 1.0
    tool_mass: Annotated[float, Meta(ge=-1.0, le=50.0)] = 0.0
    tool_moment: tuple[_Moment, _Moment, _Moment] = (0.0, 0.0, 0.0)
    scale_error: Annotated[float, Meta(ge=0.0, le=1.0)] = 0.06
    baseline: Mapping[str, Array] = field(default_factory=dict)


def load_profile(arm: ArmType, profile: str | Path | Profile | None = None) -> Profile:
    """Return the profile in a file, or the arm type's default."""
    if not isinstance(profile, Profile):
        path = arm.default_profile if names_default(profile) else Path(profile or "").expanduser()
        profile = _parse(read_document(path, "profile", FORMAT_VERSION), arm, path)
    _check_robot(profile.robot, arm, "The profile")
    return profile


def names_default(profile: str | Path | None) -> bool:
    return not profile or (str(profile) == "default" and not Path(profile).is_file())


def nominal_profile(arm: ArmType) -> Profile:
    """Return round, unfitted starting values, where the default has a `-nominal` twin."""
    path = arm.default_profile.with_stem(f"{arm.default_profile.stem}-nominal")
    return load_profile(arm, path if path.exists() else None)


def rescaled(profile: Profile, factor: float) -> Profile:
    """Return the profile with all masses and torques times `factor`.

    It describes the same motions, which is why only a known force can settle the factor.
    """
    servos, (x, y, z) = profile.servos, profile.tool_moment
    torques = {name: getattr(servos, name) * factor for name in _TORQUES}
    return replace(
        profile,
        servos=replace(servos, compliance=servos.compliance / factor, **torques),
        mass_scale=profile.mass_scale * factor,
        tool_mass=profile.tool_mass * factor,
        tool_moment=(x * factor, y * factor, z * factor),
        baseline={k: v * factor if k in _USUAL_TORQUES else v for k, v in profile.baseline.items()},
    )


def save_profile(profile: Profile, path: Path, *, overwrite: bool = False) -> None:
    joints: dict[str, dict[str, Any]] = {}
    for index, name in enumerate(profile.joint_names):
        joints[name] = {
            f.name: _short(getattr(profile.servos, f.name)[index]) for f in fields(ServoParameters)
        }
        if profile.baseline:
            joints[name]["baseline"] = {k: _short(v[index]) for k, v in profile.baseline.items()}
    own = {f.name: _short(getattr(profile, f.name)) for f in _own_fields()}
    document = {"format_version": FORMAT_VERSION, **own, "joints": joints}
    with atomic_output(path, overwrite=overwrite) as draft:
        text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)
        draft.write_text(text, encoding="utf-8")


def _short(value: Any) -> Any:
    if isinstance(value, tuple | list | np.ndarray):
        return [_short(part) for part in value]
    return float(f"{value:.5g}") if isinstance(value, float | np.number) else value


def _own_fields() -> list[Field[Any]]:
    return [f for f in fields(Profile) if f.name not in _PER_JOINT]


def _check_robot(robot: object, arm: ArmType, what: str) -> None:
    if robot != arm.name:
        raise InputError(
            f"{what} is for the arm type '{robot}', not '{arm.name}'. "
            "Use this arm's profile, or make one with `neural-actuator identify`. "
            "If it is this arm's, name its type with --robot."
        )


def _parse(document: dict[str, Any], arm: ArmType, path: Path) -> Profile:
    _check_robot(document.get("robot"), arm, str(path))
    servo = []
    for f in fields(ServoParameters):
        default = f.metadata.get("default", msgspec.NODEFAULT)
        default = getattr(arm.servo, f.name) if default is None else default
        servo.append((f.name, between(*f.metadata["bounds"]), default))
    baseline = ("baseline", dict[str, Annotated[float, Meta(ge=-1e3, le=1e3)]] | None, None)
    joint = msgspec.defstruct("Joint", [*servo, baseline], kw_only=True)
    own = [
        (f.name, f.type, msgspec.NODEFAULT if f.name in _REQUIRED else f.default)
        for f in _own_fields()
    ]
    each_joint = ("joints", with_keys(dict.fromkeys(arm.joint_names, joint)))
    schema = msgspec.defstruct("Profile", [*own, each_joint], kw_only=True)  # type: ignore[list-item]
    given = {"identified": False} | {k: v for k, v in document.items() if v is not None}
    values = msgspec.structs.asdict(validate(given, schema, path, _REMEDY))
    joints = msgspec.structs.astuple(values.pop("joints"))
    names = list(joints[0].baseline or ())
    for name, entry in zip(arm.joint_names, joints, strict=True):
        readings = with_keys(dict.fromkeys(names, float))
        validate(entry.baseline or {}, readings, path, _REMEDY, f"joints.{name}.baseline")
    servos = {name: np.array([getattr(entry, name) for entry in joints]) for name, *_ in servo}
    return Profile(
        joint_names=arm.joint_names,
        servos=ServoParameters(**servos),
        baseline={name: np.array([entry.baseline[name] for entry in joints]) for name in names},
        **values,
    )
