"""Finds the arm that a command is about: on a port, or behind a running hardware node."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from neural_actuator_ros.cli.ros_environment import prepare_ros
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.session import Session
from neural_actuator_ros.signals import Interruption, deferred_signals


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
