"""`neural-actuator weigh`: the arm as a pair of scales."""

from typing import Annotated

from tyro.conf import arg

from neural_actuator_ros.cli.console import confirm
from neural_actuator_ros.errors import InputError

_OPEN = 0.7  # of the jaw's travel


def main(
    port: str,
    grip: Annotated[float | None, arg(metavar="NEWTONS")] = None,
    tare: bool = False,
    known_mass: Annotated[float | None, arg(metavar="KILOGRAMS")] = None,
    yes: bool = False,
    robot: str = "",
    profile: str = "",
    calibration: str = "",
    offsets: str = "",
) -> None:
    """Weigh what the gripper holds, by moving it up and down a few times.

    Args:
        port: The arm's serial device.
        grip: First open the jaw, wait for you to hand it the load, and grip with this force.
        tare: First weigh what it carries now, and wait for you to add the load.
        known_mass: What the load truly weighs. It fixes the scale of this arm's stored profile.
        yes: Start without asking. It still waits for a load to be added.
        robot: so100, omx or a YAML file instead of so101.
        profile: A file from `identify`. By default the one stored for this arm.
        calibration: The LeRobot calibration: a file or an id.
        offsets: Radians to add to joints' angles, as in wrist_roll=0.12.
    """
    import numpy as np

    from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
    from neural_actuator_ros.behaviours.grip import Grip
    from neural_actuator_ros.behaviours.move import Move
    from neural_actuator_ros.cli.session import open_for_behaviour
    from neural_actuator_ros.loop.scales import Scales

    options = {"robot": robot, "port": port, "profile": profile}
    options |= {"calibration": calibration, "offsets": offsets}
    with open_for_behaviour(options) as (session, interruption, power):
        model = session.loop.model
        scales = Scales(model, session.loop.choice)
        scales.prepare(False, known_mass).lift.plan(session.frame().position)  # Refuse early.
        gripping = None if grip is None else Grip(model, grip)

        def perform(behaviour: Behaviour) -> Outcome:
            if not (outcome := session.perform(behaviour, interruption.check)).ok:
                raise InputError(outcome.reason)
            return outcome

        opening = "open its gripper, and " * bool(gripping)
        power("" if yes else f"The arm will {opening}move up to 10 cm upwards and back.")
        if gripping:
            lower, upper = model.limits
            wide = np.append(np.full(len(lower) - 1, np.nan), (lower + _OPEN * (upper - lower))[-1])
            perform(Move(session.arm, wide, session.loop.driver.settings.max_speed, model.limits))
        if tare:
            scales.finish(perform(scales.prepare(True)), True)
        if gripping:
            confirm("Hold the load between the fingers, with your own clear of them.")
            print(perform(gripping).reason)
        if gripping or tare:
            confirm("Let go of it." if gripping else "Add the load.")
        weight = scales.finish(perform(scales.prepare(False, known_mass)), False, known_mass)
    if not weight.ok:
        raise InputError(weight.reason)
    print(f"{round(1000 * weight.mass)} ± {1000 * weight.sigma:.0f} g. {weight.reason}")
