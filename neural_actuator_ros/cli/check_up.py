"""`neural-actuator health` on an arm, and on the stored histories."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neural_actuator_ros.arm import history
from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.history import CheckUp
from neural_actuator_ros.check_up.verdict import Trend, judge
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.settings import DEFAULT_ROBOT
from neural_actuator_ros.views import health_text
from neural_actuator_ros.views.health_json import arm_document, worst_status

if TYPE_CHECKING:
    from neural_actuator_ros.behaviours.exercise import Exercise

_SIMULATED = "simulated"  # begins the name of every simulated arm, and of no other
_START = "Run `neural-actuator health --port PORT` while the arm is sound."


def check_up(options: Mapping[str, Any], name: str, *, yes: bool, new_tool: bool) -> str:
    """Exercise the arm on the port, or else the simulated one. Return its history's name."""
    from neural_actuator_ros.check_up.measure import measure

    identity = ""
    if options["port"]:
        name, identity, exercise = _on_port(options, name, yes=yes)
    else:
        name, exercise = _simulated(options, name)
    take, done = exercise.recording()
    earlier = history.read_history(name)
    try:
        entry = measure(replace(take, identity=identity), done, earlier, new_tool=new_tool)
    except InputError as error:
        raise InputError(f"This check-up does not count, and nothing was stored. {error}") from None
    print(f"Stored {history.append(name, entry)}.\n")
    return name


def replace_servos(options: Mapping[str, Any], name: str, joints: Sequence[str]) -> str:
    """Mark joints as replaced, in the history with this name or of the arm on the port."""
    if options["port"]:
        from neural_actuator_ros.loop.local import LocalSession

        with LocalSession({**options, "torque_on_start": False}, estimates=False) as session:
            name = _name(session.arm, session.identity, name)
    name = _stored(name)
    entries = history.read_history(name)
    known = {joint: None for entry in entries for joint in entry.joints}
    checked = any(isinstance(entry, CheckUp) for entry in entries)
    joints = list(known) if "all" in joints else joints
    for joint in joints:
        if checked and joint not in known:
            raise InputError(f"{name} has no joint '{joint}'. Use {', '.join(known)}.")
    history.mark_replaced(name, joints)
    print(f"Noted. The next check-up is the new baseline of {', '.join(joints)}.\n")
    return name


def show_histories(name: str, plot: Path | None, *, overwrite: bool) -> dict[str, Any]:
    """Print the trend of one arm, or of all with a table. Return the same for JSON."""
    trends: dict[str, Trend | InputError] = {}
    for stored in [_stored(name)] if name else history.stored_arms():
        try:
            trends[stored] = trend = judge(history.read_history(stored))
            print(*health_text.trend_lines(stored, trend, latest=bool(name)), "", sep="\n")
        except InputError as error:  # The other arms are still shown.
            trends[stored] = error
    if not trends:
        print(f"No arm has had a check-up, so nothing is assessed. {_START}")
    elif not name:
        print(*health_text.arms_table(trends), sep="\n")
    if plot:
        from neural_actuator_ros.views.health_plot import plot_histories

        if not trends:
            raise InputError(f"There is no history to draw. {_START}")
        plot_histories(trends, plot, overwrite=overwrite)
    documents = [arm_document(*one) for one in trends.items()]
    # A fault that was tried out on the simulated arm must not alarm a lab's script.
    real = [one for one in documents if not one["name"].startswith(_SIMULATED)] or documents
    return {"status": worst_status(one["status"] for one in real), "arms": documents}


def _on_port(options: Mapping[str, Any], name: str, *, yes: bool) -> tuple[str, str, "Exercise"]:
    from neural_actuator_ros.behaviours.exercise import Exercise, plan_exercise
    from neural_actuator_ros.behaviours.sweep import check_servos
    from neural_actuator_ros.cli.console import confirm
    from neural_actuator_ros.cli.sweep import describe, perform_shown
    from neural_actuator_ros.loop.local import LocalSession
    from neural_actuator_ros.signals import deferred_signals

    unpowered = {**options, "torque_on_start": False}  # Not before the user has said yes.
    with LocalSession(unpowered, estimates=False) as session, deferred_signals() as interruption:
        arm, name = session.arm, _name(session.arm, session.identity, name)
        _introduce(arm, session.identity, name)
        session.start()
        check_servos(arm, session.statuses("hardware"))
        describe("check-up", arm, plan_exercise(arm, session.frame().position, *session.limits))
        if not yes:
            confirm("The arm will move, and stand upright at its full height.")
        interruption.check()
        session.take_over()
        # Planned again, because the arm may have moved meanwhile.
        exercise = Exercise(arm, plan_exercise(arm, session.frame().position, *session.limits))
        perform_shown("check-up", session, exercise, interruption)
    return name, session.identity, exercise


def _simulated(options: Mapping[str, Any], name: str) -> tuple[str, "Exercise"]:
    """Run the loop and its guards as on a port, but in simulated time."""
    from neural_actuator_ros.behaviours.exercise import Exercise, plan_exercise
    from neural_actuator_ros.loop.arm_loop import ArmLoop
    from neural_actuator_ros.loop.backends import make_arm
    from neural_actuator_ros.loop.settings import HardwareSettings

    arm = load_arm_type(options["robot"] or DEFAULT_ROBOT)
    name = name or f"{_SIMULATED}-{arm.name}"
    if not name.startswith(_SIMULATED):
        raise InputError(f"A simulated arm must not pass for a real one. Name it simulated-{name}.")
    _introduce(arm, "", name)
    loop = ArmLoop(make_arm(arm, HardwareSettings(fault=options["fault"], scene="table 0"), {}))
    loop.connect()
    cycles = (loop.cycle(number / loop.driver.settings.rate) for number in count())
    start = next(cycle for cycle in cycles if cycle and not loop.driver.hindrance).frame.position
    ended = loop.start(exercise := Exercise(arm, plan_exercise(arm, start, *loop.model.limits)))
    while not ended.done():
        next(cycles)
    if not (outcome := ended.result()):
        raise InputError(f"The check-up stopped after {exercise.time:.0f} s. {outcome.reason}")
    return name, exercise


def _name(arm: ArmType, identity: str, given: str) -> str:
    """Return the name of the history of an arm on a port."""
    own, stored = history.history_name(identity), history.stored_arms()
    if given.startswith(_SIMULATED):
        raise InputError(f"'{given}' is kept for a simulated arm. Give --arm another name.")
    if given and own in stored and history.history_name(given) != own:
        raise InputError(f"This arm has a history as {own}, not {given}. Leave out --arm.")
    if not (given or own):
        raise InputError(
            f"No calibration sets this {arm.name} apart from others, so its history needs a name. "
            f"Give the same one each time, as in --arm left.{_choices(stored)}"
        )
    return history.history_name(given) if given else own


def _introduce(arm: ArmType, identity: str, name: str) -> None:
    """Refuse a damaged history or another type's before anything moves, and say which it is."""
    earlier = [entry for entry in history.read_history(name) if isinstance(entry, CheckUp)]
    if not earlier:
        print(f"This is the first check-up of {name}, and will be its baseline.")
        if identity and (others := set(history.stored_arms()) - {name}):
            print(
                "If this is a known arm that was calibrated anew, stop, and give its name with "
                f"--arm to keep its baseline.{_choices(sorted(others))}"
            )
    elif earlier[-1].robot != arm.name:
        raise InputError(
            f"{name} is an {earlier[-1].robot}, and this arm is taken for an {arm.name}. "
            "Mend --arm or --robot."
        )
    elif earlier[-1].identity != identity:
        print(
            f"The calibration is not that of {name}'s last check-up. Make sure that it is {name}."
        )


def _stored(name: str) -> str:
    if (found := history.history_name(name)) not in (stored := history.stored_arms()):
        raise InputError(
            f"There is no history of {name}. Check the name; after a new calibration, give the "
            f"earlier one with --arm.{_choices(stored)}"
        )
    return found


def _choices(names: Sequence[str]) -> str:
    return f" The stored arms are {', '.join(names)}." if names else ""
