"""Writes cycles to a bag, on the topics that the nodes would publish them on."""

import math
from collections.abc import Mapping

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.hardware.backend import ArmDescription
from neural_actuator_ros.loop import messages
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.recordings.bags.writer import BagWriter

_DIAGNOSTICS_PERIOD = 1.0  # s


class Recorder:
    """Begins the bag with `arm_info`."""

    def __init__(
        self,
        bag: BagWriter,
        arm: ArmType,
        prefix: str,
        description: ArmDescription,
        period: float,
    ) -> None:
        self._bag, self._arm, self._prefix = bag, arm, prefix
        self._description, self._period = description, period
        self._begun, self._diagnosed = False, -math.inf

    def write(
        self, cycle: Cycle, origin: int, statuses: Mapping[str, Mapping[str, Status]]
    ) -> None:
        """Write a cycle whose clock reads zero at the stamp `origin` [ns]."""
        arm, prefix, time = self._arm, self._prefix, cycle.frame.time
        stamp = origin + round(time * messages.NANOSECONDS)
        found: list[tuple[str, bytes]] = []
        if not self._begun:
            self._begun = True
            info = messages.arm_info_message(
                arm, self._description, prefix, self._period, origin, stamp
            )
            found.append(("arm_info", info))
        found += messages.frame_messages(arm, prefix, cycle, stamp)
        found += messages.estimate_messages(arm, prefix, cycle, stamp)
        if time - self._diagnosed >= _DIAGNOSTICS_PERIOD and any(statuses.values()):
            self._diagnosed = time
            found += [
                (
                    "diagnostics",
                    messages.diagnostics_message(part.values(), f"{name}: ", arm.name, stamp),
                )
                for name, part in statuses.items()
                if part
            ]
        for topic, data in found:
            self._bag.write(f"/{topic}", messages.TYPES[topic], stamp, data)
