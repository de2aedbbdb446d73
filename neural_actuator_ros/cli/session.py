"""Finds the arm that a command is about: on a port, or behind a running hardware node."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from neural_actuator_ros.cli.console import confirm
from neural_actuator_ros.cli.ros_environment import prepare_ros
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.session import SILENCE, Session
from neural_actuator_ros.signals import Interruption, deferred_signals

if TYPE_CHECKING:
    from neural_actuator_ros.loop.local import LocalSession


@contextmanager
def open_session(
    command: str,
    options: Mapping[str, Any],
    namespace: str = "",
    *,
    network: bool = False,
    wrench: str = "",
) -> Iterator[tuple[Session, Interruption]]:
    """Open the `port` among the options, or else attach to the nodes."""
    if options["port"]:
        from neural_actuator_ros.loop.local import LocalSession

        if namespace or network or wrench:
            raise InputError(
                "--namespace, --network and --wrench are for an arm in ROS. "
                "Start it with `neural-actuator up`, and leave out --port here."
            )
        with LocalSession(options, estimates=False) as local, deferred_signals() as interruption:
            local.start()
            yield local, interruption
        return
    if given := [name for name, value in options.items() if value and name != "robot"]:
        raise InputError(f"--{given[0].replace('_', '-')} needs --port. Name the arm's.")
    prepare_ros(network=network)

    from neural_actuator_ros.nodes import topics
    from neural_actuator_ros.nodes.client import open_client
    from neural_actuator_ros.nodes.remote import RemoteSession, sensor_topic

    sensor = sensor_topic(wrench) if wrench else None
    listen = [topics.ARM_INFO, topics.TELEMETRY, topics.DIAGNOSTICS, *filter(None, [sensor])]
    with open_client(command, namespace, listen) as client:
        remote = RemoteSession(client, sensor)
        remote.attach(options["robot"])
        yield remote, client.interruption


@contextmanager
def open_for_behaviour(
    options: Mapping[str, Any], payload: float = 0.0
) -> Iterator[tuple["LocalSession", Interruption, Callable[[str], None]]]:
    """Open the `port` with an estimator. Also yield what powers the arm, after any question."""
    from neural_actuator_ros.behaviours.sweep import check_servos
    from neural_actuator_ros.loop.local import LocalSession

    def power(question: str) -> None:
        if question:
            confirm(question)
        interruption.check()
        session.take_over()
        session.wait(lambda: session.loop.driver.fresh_report, SILENCE)

    if not options["port"]:
        raise InputError("--port is empty. Name the arm's, which `neural-actuator doctor` finds.")
    unpowered = {**options, "torque_on_start": False}
    with LocalSession(unpowered) as session, deferred_signals() as interruption:
        assert session.loop.estimation is not None
        session.loop.estimation.set_payload(payload, (0.0, 0.0, 0.0))
        session.start()
        check_servos(session.arm, session.statuses("hardware"))
        yield session, interruption, power
