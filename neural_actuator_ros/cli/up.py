"""`neural-actuator up`: the nodes without `launch`."""

import math
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import field, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tyro

from neural_actuator_ros.cli.ros_environment import prepare_ros
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes.settings import (
    GRAPH_OPTIONS,
    HardwareSettings,
    node_parameters,
    settings_from,
)
from neural_actuator_ros.outputs import check_distinct, check_output

if TYPE_CHECKING:
    from neural_actuator_ros.cli.live_view import LiveView
    from neural_actuator_ros.nodes.client import Client
    from neural_actuator_ros.nodes.node_process import NodeProcess

Nodes: Any = make_dataclass(
    "Nodes",
    [
        (
            name,
            Annotated[type(option.default), tyro.conf.arg(help=option.metadata["description"])],
            field(default=option.default),
        )
        for name, option in GRAPH_OPTIONS.items()
    ],
    namespace={"__doc__": "The nodes' parameters."},
)


def main(
    nodes: tyro.conf.OmitArgPrefixes[Nodes],
    record: Path | None = None,
    duration: float | None = None,
    namespace: str = "",
    params_file: Path | None = None,
    use_sim_time: bool = False,
    network: bool = False,
    force: bool = False,
) -> int:
    """Run the hardware and estimator nodes, and show force and motor health.

    Args:
        record: Write the topics to this bag, a new folder.
        duration: End after this much telemetry [s]. A replay also ends with its file.
        namespace: The ROS namespace, for a second arm.
        params_file: A ROS parameter file for both nodes. Flags outrank it.
        use_sim_time: Take the time from /clock.
        network: Let other machines see and command the arm.
        force: Replace an existing bag.
    """
    options = {
        name: value for name, value in vars(nodes).items() if value != GRAPH_OPTIONS[name].default
    }
    node_parameters("hardware", options)
    if duration is not None and not duration > 0:
        raise InputError(f"--duration is {duration}. Give a time above 0 s.")
    if params_file and not params_file.is_file():
        raise InputError(f"{params_file} does not exist. Check the path.")
    if record:
        check_distinct([record], inputs=[Path(options["file"])] if "file" in options else [])
        check_output(record, force=force)
    prepare_ros(network=network)

    from neural_actuator_ros.cli.live_view import VIEWED, LiveView
    from neural_actuator_ros.nodes import topics
    from neural_actuator_ros.nodes.arms import arm_type_of
    from neural_actuator_ros.nodes.client import open_client
    from neural_actuator_ros.nodes.recorder import recording

    if "file" in options:
        options.setdefault("robot", arm_type_of(settings_from(HardwareSettings, options)).name)
    options |= {"use_sim_time": use_sim_time, "wait_for": ("estimator", "up")}
    listen = topics.RECORDED if record else VIEWED
    with ExitStack() as stack:
        client = stack.enter_context(
            open_client("up", namespace, listen, use_sim_time=use_sim_time)
        )
        if record:
            stack.enter_context(recording(client, record, force=force))
        with LiveView(client) as view:
            failed = _run(client, view, options, params_file, duration or math.inf)
    if client.counts[topics.TELEMETRY]:
        print(view.summary() + (f" Recorded {record}." if record else ""))
    if failed:
        raise InputError(f"The {failed[0]} node failed, for the reason above.")
    return 0


def _run(
    client: "Client",
    view: "LiveView",
    options: Mapping[str, Any],
    params_file: Path | None,
    duration: float,
) -> list[str]:
    """Run the nodes to their end, and return the names of those that failed."""
    from neural_actuator_ros.nodes import topics
    from neural_actuator_ros.nodes.node_process import NodeProcess

    def start(name: str) -> NodeProcess:
        namespace = client.node.get_namespace()
        started.append(
            NodeProcess(name, node_parameters(name, options), view.log, namespace, params_file)
        )
        return started[-1]

    started: list[NodeProcess] = []
    try:
        # The estimator goes first: a bad profile or model then ends the run before the arm is on.
        estimator = start("estimator")
        telemetry = client.node.resolve_topic_name(topics.TELEMETRY.name)

        def listening() -> bool:
            ends = client.node.get_subscriptions_info_by_topic(telemetry)
            return not estimator.running or any(end.node_name == "estimator" for end in ends)

        if client.wait(listening, math.inf) and estimator.running:
            _watch(client, view, start("hardware"), estimator, duration)
    finally:
        # Hardware, then estimator, then this recorder: each takes what the one before it left.
        failed = [node.name for node in reversed(started) if _finish(client, node)]
        client.drain()
    return failed


def _watch(
    client: "Client",
    view: "LiveView",
    hardware: "NodeProcess",
    estimator: "NodeProcess",
    duration: float,
) -> None:
    """Show the arm until the end. Losing the estimator is no reason to let go of it."""
    from neural_actuator_ros.nodes import topics

    end = math.inf
    while hardware.running and not client.interrupted and time.monotonic() < end:
        client.spin()
        view.update()
        if client.counts[topics.TELEMETRY]:
            end = min(end, time.monotonic() + duration)
        elif not estimator.running:
            return


def _finish(client: "Client", node: "NodeProcess") -> int:
    node.interrupt()
    deadline = time.monotonic() + 30.0
    while node.running and time.monotonic() < deadline:
        client.spin()
    return node.finish(timeout=1.0)
