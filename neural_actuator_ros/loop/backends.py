"""The backends that the settings ask for. Each kind is imported only if used."""

from collections.abc import Mapping

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.hardware.backend import Backend
from neural_actuator_ros.loop.settings import DEFAULT_ROBOT, HardwareSettings, parse_offsets


def arm_type_of(settings: HardwareSettings) -> ArmType:
    """Return the arm type that is named, or else the one of the file to replay."""
    if settings.robot or not settings.file:
        return load_arm_type(settings.robot or DEFAULT_ROBOT)
    from neural_actuator_ros.recordings.load import iter_recording

    return next(iter_recording(settings.file, every_row=True)).arm


def make_arm(
    arm_type: ArmType, settings: HardwareSettings, offsets: Mapping[str, float]
) -> Backend:
    """Return the arm, not yet connected. The settings' offsets outrank `offsets`."""
    if settings.kind == "serial":
        from neural_actuator_ros.hardware.serial_arm import SerialArm

        offsets = {**offsets, **parse_offsets(settings.offsets)}
        return SerialArm(arm_type, settings.port, settings.calibration, offsets)
    if settings.kind == "replay":
        from neural_actuator_ros.hardware.replay import ReplayArm
        from neural_actuator_ros.recordings.load import load_recording

        return ReplayArm(load_recording(settings.file, arm_type, every_row=True))
    from neural_actuator_ros.arm.profile import load_profile
    from neural_actuator_ros.simulation.faults import JointFaults
    from neural_actuator_ros.simulation.simulated_arm import SimulatedArm

    driven = settings.leader_port or settings.controller_manager or settings.scene
    profile = load_profile(arm_type, settings.profile)
    usual = "still" if driven else "free" if settings.fault else "demo"
    arm = SimulatedArm(arm_type, profile, settings.scenario or usual)
    arm.simulator.faults = JointFaults.parse(settings.fault, arm_type.joint_names)
    arm.arrange(settings.scene)
    return arm


def make_leader(
    arm_type: ArmType, settings: HardwareSettings, offsets: Mapping[str, float]
) -> Backend | None:
    if not settings.leader_port:
        return None
    from neural_actuator_ros.hardware.serial_arm import SerialArm

    port, calibration = settings.leader_port, settings.leader_calibration
    offsets = {**offsets, **parse_offsets(settings.leader_offsets)}
    return SerialArm(arm_type, port, calibration, offsets, leader=True)
