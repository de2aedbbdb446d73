"""A read-only examination of whatever is on a serial port."""

import time
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.bus import BAUD_RATE, TIMEOUT, Bus, BusError, PortLost
from neural_actuator_ros.hardware.calibration import Calibration, JointScale, calibrate
from neural_actuator_ros.hardware.link import wrong_model
from neural_actuator_ros.hardware.ports import latency_findings, latency_timer
from neural_actuator_ros.hardware.registers import STS3215, servo_model
from neural_actuator_ros.hardware.servo_chain import ServoChain, read_settings
from neural_actuator_ros.hardware.servo_watch import ServoWatch
from neural_actuator_ros.hardware.units import Units, servo_info

_READS = 100
_FACTORY_BAUD_RATE = 57_600  # a Dynamixel's
_SLOW_RETURN = 25  # counts of 2 µs
_CALM_GAIN = 24
_SWINGS = (
    "With so high a P gain, a joint can keep swinging in its gears' play. A leader may keep it. "
    "On a follower, run `lerobot-teleoperate` once, which stores 16, or use the maker's tool."
)


@dataclass(frozen=True)
class Examination:
    """The arm type that answered, its bus, one status a joint, and the arm's identity if any."""

    arm: ArmType
    bus: Status
    joints: list[Status]
    identity: str


def examine(
    port: str,
    candidates: Sequence[ArmType],
    calibration: str = "",
    timeout: float = TIMEOUT,
    offsets: Mapping[str, float] | None = None,
) -> Examination:
    """Examine the first of these arm types that answers, or raise `InputError`."""
    try:
        for arm in candidates:
            with closing(Bus(port, servo_model(arm), timeout)) as bus:
                answers = {j.name: read_settings(bus, j.servo_id) for j in arm.joints}
                servos = {name: servo for name, servo in answers.items() if servo}
                if servos:
                    return _examine(port, arm, bus, servos, calibration, offsets)
        strangers = [text for arm in candidates for text in _strangers(port, arm, timeout)]
    except PortLost as error:
        raise InputError(f"{port} went away. Check the USB cable and try again.") from error
    found = f"Found {'; '.join(strangers)}. Set their IDs, and 1 Mbaud, with the maker's tool."
    unpowered = "Check the power supply, the cable to the first servo and the board's jumpers."
    names = " or ".join(arm.name for arm in candidates)
    raise InputError(
        f"No servo of an {names} answers on {port}. {found if strangers else unpowered}"
    )


def _strangers(port: str, arm: ArmType, timeout: float) -> list[str]:
    found = []
    for baud_rate in (BAUD_RATE, _FACTORY_BAUD_RATE):
        with closing(Bus(port, servo_model(arm), timeout, baud_rate)) as bus, suppress(BusError):
            found += [f"ID {i} (model {m}) at {baud_rate} baud" for i, m in bus.scan().items()]
    return found


def _examine(
    port: str,
    arm: ArmType,
    bus: Bus,
    servos: dict[str, dict[str, int]],
    choice: str,
    offsets: Mapping[str, float] | None,
) -> Examination:
    settings, model = list(servos.values()), bus.model
    complete = len(servos) == len(arm.joints)
    if complete:
        present, calibration = arm, calibrate(arm, settings, choice, offsets)
    else:
        present = replace(
            arm, joints=tuple(j for j in arm.joints if j.name in servos), gripper=None
        )
        calibration = Calibration([JointScale(0.0)] * len(servos), "not checked")
    chain, units = ServoChain(present, bus, settings), Units(present, calibration)
    infos = [servo_info(model, *pair) for pair in zip(settings, calibration.scales, strict=True)]
    watches = [ServoWatch(index, info, arm.servo) for index, info in enumerate(infos)]

    bad: Counter[int | None] = Counter()
    start = time.monotonic()
    for _ in range(_READS):
        try:
            frame = units.frame(time.monotonic(), chain.sample(time.monotonic()))
        except PortLost:
            raise
        except BusError as error:
            bad[error.servo_id] += 1
            time.sleep(0.005)
            continue
        for watch in watches:
            watch.update(frame)
    rate = (_READS - bad.total()) / (time.monotonic() - start)

    joints = []
    for joint in arm.joints:
        if joint.name not in servos:
            joints.append(
                Status.of(joint.name, [_silence(arm, servos)], {"id": str(joint.servo_id)})
            )
            continue
        index, servo = present.joint_names.index(joint.name), servos[joint.name]
        findings = watches[index].findings() + calibration.findings.get(joint.name, [])
        findings += chain.findings(index, servo["position"])
        if problem := wrong_model(model, servo["model"]):
            findings.append(Finding(Level.ERROR, Code.SERVO_SETTINGS, problem))
        if model is STS3215 and servo["p_gain"] > _CALM_GAIN:
            findings.append(Finding(Level.WARN, Code.SERVO_SETTINGS, _SWINGS))
        if bad[joint.servo_id]:
            text = f"{bad.total()} bad replies in {_READS}. Check the servo cables and the supply."
            findings.append(Finding(Level.WARN, Code.BAD_REPLIES, text))
        values = {"id": str(joint.servo_id), **watches[index].values()}
        values["P/I/D"] = "/".join(str(servo[f"{term}_gain"]) for term in "pid")
        values["torque"] = "on" if servo["torque"] else "off"
        joints.append(Status.of(joint.name, findings, values))

    findings = latency_findings(port) + _delay_findings(settings)
    if rate < 1 / arm.period and not (findings or bad):  # Those are the cause.
        text = (
            f"The bus is too slow for {1 / arm.period:g} Hz. Try another USB port, or a lower rate."
        )
        findings.append(Finding(Level.WARN, Code.SLOW_BUS, text))
    if len(versions := sorted({info.firmware for info in infos})) > 1:
        text = f"Firmware versions are mixed ({', '.join(versions)}). Update all to the newest."
        findings.append(Finding(Level.WARN, Code.SERVO_SETTINGS, text))
    timer = latency_timer(port)
    values = {
        "calibration": calibration.source,
        "rate achieved": f"{rate:.0f} Hz",
        "USB latency timer": "none on this adapter" if timer is None else f"{timer} ms",
    }
    return Examination(arm, Status.of("bus", findings, values), joints, calibration.identity)


def _silence(arm: ArmType, answering: Container[str]) -> Finding:
    """The servos hang on one chain, so a loose cable silences all beyond it."""
    first = next(name for name in arm.joint_names if name not in answering)
    text = f"No answer. Check the cable that leads to {first}, and that servo's ID."
    return Finding(Level.ERROR, Code.DISCONNECTED, text)


def _delay_findings(settings: list[dict[str, int]]) -> list[Finding]:
    delay = max(servo["return_delay"] for servo in settings)
    text = f"Servos wait {2 * delay} µs before each reply. Set their return delay to 0."
    return [Finding(Level.WARN, Code.SLOW_BUS, text)] * (delay > _SLOW_RETURN)
