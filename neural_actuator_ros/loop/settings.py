"""Which arm to run, and how to estimate. The nodes' parameters are made from these fields.

The launch files import this under ROS's own interpreter, so it needs the standard library alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from neural_actuator_ros.errors import InputError

DEFAULT_ROBOT = "so101"


def _option(default: Any, description: str, *choices: str, graph: bool = True) -> Any:
    metadata = {"description": description, "choices": choices, "graph": graph}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class ArmSettings:
    """What both nodes must agree on."""

    robot: str = _option(
        "", "Arm type: so101, so100, omx, franka or a YAML file. Unset: a file's, or so101."
    )
    profile: str = _option("", "A file from `identify`, or default. Unset: the arm's stored one.")
    frame_prefix: str = _option("", "Put before every TF frame name, as in left/.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            choices, value = setting.metadata["choices"], getattr(self, setting.name)
            if choices and value != setting.default and value not in choices:
                raise InputError(f"{setting.name} is '{value}'. Use one of {', '.join(choices)}.")
            if isinstance(value, str) and value.startswith("~/"):  # No shell expands name:=~/path.
                object.__setattr__(self, setting.name, str(Path(value).expanduser()))


@dataclass(frozen=True)
class HardwareSettings(ArmSettings):
    """Which arm the hardware node opens. `DriverSettings` says how it drives it."""

    hardware: str = _option(
        "", "sim, serial or replay. Unset: serial with a port, replay with a file, else sim.",
        "sim", "serial", "replay",
    )  # fmt: skip
    port: str = _option("", "The arm's serial device, such as /dev/ttyACM0.")
    calibration: str = _option("", "LeRobot calibration: a file or an id. Unset: look for it.")
    offsets: str = _option("", "Added to a serial arm's angles [rad], as in wrist_roll=0.12.")
    leader_port: str = _option("", "Serial device of a leader arm to follow.")
    leader_calibration: str = _option("", "The leader's LeRobot calibration.")
    leader_offsets: str = _option("", "Added to the leader's angles [rad].")
    file: str = _option("", "The NAD file or bag to replay.")
    scenario: str = _option(
        "",
        "The simulated arm's script: demo, still, free, squeeze, pushes or payloads. "
        "Unset: demo; free with a fault; still with a scene, a leader or ros2_control.",
    )
    fault: str = _option("", "Faults of the simulated arm, such as 'friction 0.3 elbow_flex'.")
    scene: str = _option("", "Things around the simulated arm, such as 'wall x 0.3, object 0.02'.")
    controller_manager: str = _option(
        "", "The ros2_control node whose active controllers may command the arm.", graph=False
    )
    wait_for: tuple[str, ...] = _option(
        (), "Nodes that must be listening before the arm starts.", graph=False
    )
    autostart: bool = _option(True, "Configure and activate at start.", graph=False)
    network: bool = _option(False, "Let other machines see and command a serial arm.", graph=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, kind in (("port", "serial"), ("file", "replay")):
            if self.kind == kind and not getattr(self, name):
                raise InputError(f"Hardware '{kind}' needs a {name}. Give one.")
            if self.kind != kind and getattr(self, name):
                raise InputError(f"Hardware '{self.kind}' takes no {name}. Use '{kind}' for that.")
        if self.kind != "sim" and (self.scenario or self.fault or self.scene):
            raise InputError(
                f"Hardware '{self.kind}' takes no scenario, fault or scene. Use 'sim'."
            )
        if self.fault and self.scenario == "demo":
            raise InputError("The demo has a fault of its own. Choose another scenario.")
        if self.kind == "replay" and (self.leader_port or self.controller_manager):
            raise InputError("A replay cannot be moved. Leave out the leader and ros2_control.")
        for text in (self.offsets, self.leader_offsets):
            parse_offsets(text)
        if self.leader_port and self.leader_port == self.port:
            raise InputError(f"Leader and follower are both on {self.port}. Give each its port.")

    @property
    def kind(self) -> str:
        return self.hardware or ("serial" if self.port else "replay" if self.file else "sim")

    @property
    def confined(self) -> bool:
        """Whether real motors are to be kept from other machines."""
        return bool(self.port or self.leader_port) and not self.network


@dataclass(frozen=True)
class EstimatorSettings(ArmSettings):
    """What the estimator node runs, and on which topics."""

    model: str = _option("default", "A model folder, or a shipped name such as physics.")
    source: str = _option(
        "servo_telemetry", "servo_telemetry, or joint_states beside another driver.",
        "servo_telemetry", "joint_states", graph=False,
    )  # fmt: skip
    command_topics: tuple[str, ...] = _option(
        (),
        "Where the goals are, with source joint_states. Unset: the commands and the trajectory "
        "controllers in this namespace.",
        graph=False,
    )
    mapping: str = _option(
        "",
        "Another driver's joint names, zeros and units, with source joint_states: a YAML file or a "
        "shipped name. Unset: the driver that is recognised.",
        graph=False,
    )


def parse_offsets(text: str) -> dict[str, float]:
    """Read "wrist_roll=0.12,elbow_flex=-0.03" as angles by joint name."""
    try:
        pairs = (item.split("=") for item in text.split(",") if item.strip())
        return {joint.strip(): float(angle) for joint, angle in pairs}
    except ValueError as error:
        raise InputError(
            f"Cannot read the offsets '{text}'. Give radians, as in wrist_roll=0.12,gripper=-0.03."
        ) from error


def settings_from(kind: Any, options: Mapping[str, Any]) -> Any:
    """Return checked settings of one kind, from those of `options` that it knows."""
    names = {setting.name for setting in fields(kind)}
    return kind(**{name: value for name, value in options.items() if name in names})
