"""The simulator behind the `Backend` interface."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.hardware.backend import ArmDescription, Backend, Reading
from neural_actuator_ros.simulation.scenarios import ON_A_TABLE, make_scenario
from neural_actuator_ros.simulation.simulator import Simulator
from neural_actuator_ros.simulation.surroundings import Surroundings, parse_thing

# After a longer pause, catching up would make the next cycle late as well.
_MAX_CATCH_UP = 0.25  # s


class SimulatedArm(Backend):
    """An arm that lives through a scenario's loads, and offers its motion as a script."""

    def __init__(
        self, arm_type: ArmType, profile: Profile | None = None, scenario: str = "demo"
    ) -> None:
        self.arm_type = arm_type
        self.simulator = Simulator(arm_type, profile)
        self._scenario = make_scenario(scenario, arm_type)
        self._time: float | None = None
        self.surroundings = Surroundings(self.simulator)
        self.surroundings.table(0.0 if scenario in ON_A_TABLE else None)

    def arrange(self, things: str) -> None:
        for thing in [parse_thing(entry) for entry in things.split(",") if entry.strip()]:
            thing(self.surroundings)

    def connect(self) -> ArmDescription:
        family = self.arm_type.servo
        servos = {
            joint.name: ServoInfo(
                model=family.name,
                p_gain=float(p_gain),
                temperature_limit=family.temperature_limit,
                lower=joint.lower,
                upper=joint.upper,
            )
            for joint, p_gain in zip(self.arm_type.joints, self.simulator.p_gain, strict=True)
        }
        return ArmDescription("sim", servos)

    def read(self, time: float) -> Reading:
        simulator = self.simulator
        self._scenario.apply(simulator, simulator.time, move=False)
        if self._time is not None:
            simulator.advance(min(time - self._time, _MAX_CATCH_UP))
        self._time = time
        return Reading(simulator.frame(time), simulator.true_force())

    def script(self) -> Array:
        """Return the scenario's goals for now [rad], to follow while nobody else commands."""
        return self._scenario.goal_at(self.arm_type, self.simulator.time)

    def unload(self) -> None:
        self._scenario = self._scenario.unloaded(self.simulator)

    def write(self, goal: Array) -> None:
        self.simulator.goal = np.array(goal)

    def set_torque(self, enabled: bool) -> None:
        powered = self.simulator.torque_enabled
        self.simulator.goal = np.where(powered, self.simulator.goal, self.simulator.position)
        powered[:] = enabled
