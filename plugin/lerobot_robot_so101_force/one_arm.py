"""LeRobot calibrates and configures the servos and reads the cameras. Our driver runs the arm."""

import math
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from huggingface_hub import snapshot_download
from lerobot.configs import parser
from lerobot.robots import RobotConfig
from lerobot.robots.so_follower import SOFollower, SOFollowerConfig
from lerobot.robots.utils import ensure_safe_goal_position
from lerobot.utils.constants import HF_LEROBOT_HOME
from lerobot.utils.decorators import check_if_already_connected, check_if_not_connected

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.lerobot.state import NAMES

# Every LeRobot command imports this module, and most of them need no physics.
if TYPE_CHECKING:
    from neural_actuator_ros.loop.paced import PacedArm

_SET_WHILE_POWERED = ("Acceleration", "Maximum_Acceleration", "Lock")


@dataclass
class ForceArmConfig(SOFollowerConfig):
    # Whether the arm goes limp at the end. Unset: only if it is folded up, so that it cannot fall.
    disable_torque_on_disconnect: bool | None = None
    # "so101" or "so100". Unset: what `neural-actuator identify` was told, or else an SO-101.
    arm_type: str = ""
    # A file from `neural-actuator identify`, or "default". Unset: the arm's stored one, if any.
    profile: str = ""
    # Radians to add to joints' angles for the force, as in "elbow_flex=0.3". Positions stay.
    offsets: str = ""
    # The policy's dataset, if it is not where the policy says. Force is then estimated as in it.
    training_dataset: str = ""
    # Estimate from positions and goals alone, as `neural-actuator label` does.
    positions_only: bool = False
    # Force at which the arm stops at an obstacle [N]. It slows the arm; 0 is off.
    force_limit: float = DriverSettings.force_limit
    # The most duty with which the gripper squeezes.
    grip_duty: float = DriverSettings.grip_duty
    # Duty above which an arm joint that stands still for a second is stalled.
    stall_duty: float = DriverSettings.stall_duty
    # Fastest change of a goal [rad/s].
    max_speed: float = DriverSettings.max_speed


@RobotConfig.register_subclass("so101_force")
@dataclass
class SO101ForceConfig(RobotConfig, ForceArmConfig):
    pass


class SO101Force(SOFollower):
    """It keeps the follower's `name`, and so shares its calibration files."""

    config_class = SO101ForceConfig
    # A goal that was asked for but held back would later read as a force.
    record_sent_action = True

    def __init__(self, config: SO101ForceConfig, side: int = 0, sides: int = 1) -> None:
        self._side = side, sides
        self._arm: PacedArm | None = None
        super().__init__(config)
        # LeRobot would end its configuration by powering the servos. One that was turned while
        # limp can then run right round, so the driver powers them, with their turns cleared.
        self.bus.enable_torque = self._lock_settings

    @cached_property
    def observation_features(self) -> dict[str, Any]:
        return {**self._motors_ft, **dict.fromkeys(NAMES, float), **self._cameras_ft}

    @property
    def is_connected(self) -> bool:
        has_port = self._arm is not None or self.bus.is_connected
        return has_port and all(camera.is_connected for camera in self.cameras.values())

    @property
    def is_calibrated(self) -> bool:
        return self._arm is not None or self.bus.is_calibrated

    @check_if_already_connected
    def connect(self, calibrate: bool = True) -> None:
        try:
            super().connect(calibrate)
            if self.is_calibrated:
                self._driven()
        except BaseException:
            self._release()
            raise

    def calibrate(self) -> None:
        self._return_port()
        super().calibrate()

    def configure(self) -> None:
        self._return_port()
        # LeRobot configures with the torque off, which would drop an arm that was left holding.
        if not self._configure_while_holding():
            super().configure()

    @check_if_not_connected
    def get_observation(self) -> dict[str, Any]:
        observation: dict[str, Any] = self._driven().observe()
        features = self.observation_features
        for name, camera in self.cameras.items():
            if name in features:
                observation[name] = camera.read_latest()
            if f"{name}_depth" in features:
                observation[f"{name}_depth"] = camera.read_latest_depth()
        return observation

    @check_if_not_connected
    def send_action(self, action: dict[str, Any]) -> dict[str, float]:
        arm = self._driven()
        # Cutting would turn an infinite action into a move, where the driver refuses it.
        finite = all(math.isfinite(action[key]) for key in arm.positions if key in action)
        if finite and (most := self.config.max_relative_target) is not None:
            pairs = {
                key.removesuffix(".pos"): (action[key], position)
                for key, position in arm.positions.items()
                if key in action
            }
            action = {
                f"{n}.pos": goal for n, goal in ensure_safe_goal_position(pairs, most).items()
            }
        sent = arm.act(action)
        # The jaw's capped goal lies so near the object that a policy's errors would drop it.
        if finite and "gripper.pos" in action:
            sent["gripper.pos"] = float(action["gripper.pos"])
        return sent

    @check_if_not_connected
    def disconnect(self) -> None:
        self._release()

    def _configure_while_holding(self) -> bool:
        """Return whether the arm is powered, and LeRobot has no setting to change but its ramps."""
        bus, writes = self.bus, []
        if not any(bus.read("Torque_Enable", motor) for motor in bus.motors):
            return False
        bus.disable_torque = lambda *_, **__: None
        bus.write = lambda name, motor, value, **_: writes.append((name, motor, value))
        try:
            super().configure()
        finally:
            del bus.disable_torque, bus.write
        changes = [write for write in writes if bus.read(*write[:2]) != write[2]]
        if any(name not in _SET_WHILE_POWERED for name, _, _ in changes):
            return False
        for change in changes:
            bus.write(*change)
        return True

    def _lock_settings(self, *_: object) -> None:
        for motor in self.bus.motors:
            self.bus.write("Lock", motor, 1)

    def _driven(self) -> "PacedArm":
        """Return the driver, having handed it the port if LeRobot still has that."""
        if self._arm is None:
            from neural_actuator_ros.lerobot.training import find_training
            from neural_actuator_ros.loop.paced import PacedArm

            if not self.bus.is_calibrated:
                raise InputError(f"{self} is not calibrated. Run `lerobot-calibrate`.")
            config = self.config
            dataset = (
                Path(config.training_dataset).expanduser() if config.training_dataset else None
            )
            arm = PacedArm(
                config.port,
                self.calibration_fpath,
                vars(config) | {"release_on_exit": config.disable_torque_on_disconnect},
                robot=config.arm_type,
                offsets=config.offsets,
                degrees=config.use_degrees,
                positions_only=config.positions_only,
                training=find_training(_policy(), dataset, HF_LEROBOT_HOME, *self._side),
            )
            self.bus.disconnect(disable_torque=False)
            arm.connect()
            self._arm = arm
        return self._arm

    def _return_port(self) -> None:
        arm, self._arm = self._arm, None
        if arm:
            arm.close()
            self.bus.connect()

    def _release(self) -> None:
        arm, self._arm = self._arm, None
        with ExitStack() as steps:  # Each is taken even if another fails, the last one first.
            for camera in self.cameras.values():
                if camera.is_connected:
                    steps.callback(camera.disconnect)
            if self.bus.is_connected:
                steps.callback(self.bus.disconnect, bool(self.config.disable_torque_on_disconnect))
            if arm:
                steps.callback(arm.close)


def _policy() -> Path | None:
    """Return the folder of the policy that the command runs. LeRobot does not tell the robot."""
    from neural_actuator_ros.lerobot.training import POLICY_FILES

    if not (name := parser.get_path_arg("policy")):
        return None
    if not Path(name).is_dir():
        revision = parser.parse_arg("policy.pretrained_revision")
        with suppress(OSError):  # Then its dataset is not found, which is warned of.
            name = snapshot_download(name, revision=revision, allow_patterns=list(POLICY_FILES))
    return Path(name)
