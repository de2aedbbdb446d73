"""A serial connection that comes back by itself, and the count of what went wrong on it."""

import math
from collections import Counter, deque

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.status import Code, Finding, Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.bus import Bus, BusError, PortLost
from neural_actuator_ros.hardware.ports import latency_findings, latency_timer, stable_name
from neural_actuator_ros.hardware.registers import ServoModel, servo_model
from neural_actuator_ros.hardware.servo_chain import ServoChain, read_settings

_RETRY_PERIOD = 0.25  # s
_MAX_FAILURES = 12  # in a row, before the port is opened anew
_WINDOW, _TOLERATED = 250, 0.1  # cycles, and the share of them that may fail without a warning
_IDENTITY = ("model", "homing_offset", "min_position", "max_position", "mode", "drive_mode")


def wrong_model(model: ServoModel, number: int) -> str:
    """Return what is wrong with a servo that gives this model number, or ""."""
    if number == model.number:
        return ""
    return f"It is model {number}, not an {model.name} ({model.number}). Check the arm type."


class Link:
    """Owns the port. `chain` is usable while `up` is true."""

    def __init__(self, arm: ArmType, port: str, timeout: float) -> None:
        """Open the port and read every servo's settings, or raise `InputError`."""
        self._arm, self._model, self._timeout = arm, servo_model(arm), timeout
        self._port = stable_name(port)
        self._names = {joint.servo_id: joint.name for joint in arm.joints}
        self.chain = ServoChain(arm, *self._open(attempts=6))
        self.up = True
        self.bad_replies: Counter[str] = Counter()
        """By joint name."""
        self._outcomes: deque[bool] = deque(maxlen=_WINDOW)
        self._failures = self._reconnections = 0
        self._retry_time = -math.inf
        self._problem = ""

    def close(self) -> None:
        self.up = False
        self.chain.bus.close()

    def succeeded(self) -> None:
        self._failures = 0
        self._outcomes.append(True)

    def failed(self, error: BusError) -> None:
        self._failures += 1
        self._outcomes.append(False)
        if error.servo_id in self._names:
            self.bad_replies[self._names[error.servo_id]] += 1
        if isinstance(error, PortLost) or self._failures >= _MAX_FAILURES:
            self._problem = self.explain(error)
            self.close()

    def explain(self, error: BusError) -> str:
        if isinstance(error, PortLost):
            return f"{self._port} has gone. Plug the USB cable in."
        name = self._names.get(error.servo_id or -1, "a servo")
        return f"Bad reply from {name} ({error}). Check its cable and the power supply."

    def reconnect(self, time: float) -> None:
        """Try to come back up, unless the last try was only just now."""
        if abs(time - self._retry_time) < _RETRY_PERIOD:
            return
        self._retry_time = time
        try:
            bus, servos = self._open(attempts=2, stop_at_silence=True)
        except InputError as error:
            self._problem = str(error)
            return
        pairs = zip(servos, self.chain.settings, strict=True)
        # Two arms that are replugged can swap their ports.
        if any(now.get(key) != before.get(key) for now, before in pairs for key in _IDENTITY):
            bus.close()
            self._problem = (
                f"The arm on {self._port} has another calibration than at the start. "
                "Plug the first arm back in, or restart the driver."
            )
            return
        self.chain.bus, self.up, self._failures = bus, True, 0
        self._reconnections += 1
        self._outcomes.clear()

    def findings(self) -> list[Finding]:
        if not self.up:
            return [Finding(Level.ERROR, Code.DISCONNECTED, f"{self._problem} Reconnecting.")]
        findings = latency_findings(self._port)
        lost = self._outcomes.count(False)
        if lost > _TOLERATED * _WINDOW and self.bad_replies:
            text = (
                f"{lost} of the last {len(self._outcomes)} reads failed, most at "
                f"{self.bad_replies.most_common(1)[0][0]}. Check its cables and the power supply."
            )
            findings.append(Finding(Level.WARN, Code.BAD_REPLIES, text))
        return findings

    def values(self) -> dict[str, str]:
        timer = latency_timer(self._port)
        return {
            "port": self._port,
            "bad replies": str(self.bad_replies.total()),
            "reconnections": str(self._reconnections),
            "latency timer [ms]": "none" if timer is None else str(timer),
        }

    def _open(
        self, attempts: int, stop_at_silence: bool = False
    ) -> tuple[Bus, list[dict[str, int]]]:
        bus = Bus(self._port, self._model, self._timeout)
        servos, silent = [], []
        try:
            for joint in self._arm.joints:
                servo = read_settings(bus, joint.servo_id, attempts)
                if servo is None:
                    silent.append(f"{joint.name} (ID {joint.servo_id})")
                    if stop_at_silence:
                        break
                elif problem := wrong_model(self._model, servo["model"]):
                    raise InputError(f"{joint.name} on {self._port}: {problem}")
                else:
                    servos.append(servo)
            if silent:
                raise InputError(
                    f"No answer on {self._port} from {', '.join(silent)}. Check the power supply, "
                    f"the servo cables, and that `robot` should be {self._arm.name}; "
                    "`neural-actuator doctor` lists what is on the bus."
                )
        except BaseException as error:
            bus.close()
            if isinstance(error, BusError):
                raise InputError(self.explain(error)) from error
            raise
        return bus, servos
