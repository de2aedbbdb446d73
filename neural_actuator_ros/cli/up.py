"""`neural-actuator up`: the nodes without `launch`."""

import math
from contextlib import ExitStack
from dataclasses import Field, field, make_dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from neural_actuator_ros.cli.ros_environment import prepare_ros
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes.settings import (
    GRAPH_OPTIONS,
    HardwareSettings,
    check_options,
    settings_from,
)
from neural_actuator_ros.outputs import check_distinct


def _flag(option: Field[Any]) -> tuple[Any, Any]:
    """Return a flag's type, and a default that no one can give, so that a given one shows."""
    text, default = option.metadata["description"], option.default
    if default is True:  # Its flag begins with --no-.
        text = f"Do not {text[0].lower()}{text[1:]}"
    hint = "" if default is True or default == "" else f"(default: {default})"
    described = tyro.conf.arg(help=text, help_behavior_hint=hint)
    if isinstance(default, bool):
        return Annotated[bool, described], field(default=default)
    return Annotated[type(default) | None, described, tyro.conf.DisallowNone], field(default=None)


Nodes: Any = make_dataclass(
    "Nodes",
    [(name, *_flag(option)) for name, option in GRAPH_OPTIONS.items()],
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
    unset = vars(Nodes())
    options = {name: value for name, value in vars(nodes).items() if value != unset[name]}
    if not params_file:
        check_options(options)
    if duration is not None and not duration > 0:
        raise InputError(f"--duration is {duration}. Give a time above 0 s.")
    if params_file and not params_file.is_file():
        raise InputError(f"{params_file} does not exist. Check the path.")
    if record:
        from neural_actuator_ros.recordings.bags.writer import check_bag_output, new_bag

        check_distinct([record], inputs=[Path(options["file"])] if options.get("file") else [])
        check_bag_output(record.expanduser(), overwrite=force)
    prepare_ros(network=network)

    from neural_actuator_ros.cli.live_view import VIEWED, LiveView
    from neural_actuator_ros.nodes import topics
    from neural_actuator_ros.nodes.arms import arm_type_of
    from neural_actuator_ros.nodes.client import open_client
    from neural_actuator_ros.nodes.recorder import recording
    from neural_actuator_ros.nodes.supervisor import Supervisor

    if options.get("file"):
        options.setdefault("robot", arm_type_of(settings_from(HardwareSettings, options)).name)
    options |= {"use_sim_time": use_sim_time, "network": network}
    listen = topics.RECORDED if record else VIEWED
    with (
        open_client("up", namespace, listen, use_sim_time=use_sim_time) as client,
        LiveView(client) as view,
    ):
        supervisor = Supervisor(client, options, params_file, view.log)
        try:
            with ExitStack() as stack:
                bag = stack.enter_context(new_bag(record, overwrite=force)) if record else None
                if supervisor.start_estimator():
                    if bag:
                        stack.enter_context(recording(client, bag))
                    supervisor.run_hardware(duration or math.inf, view.update)
                supervisor.stop()
                if "hardware" in supervisor.failed:  # Such a run replaces no older bag.
                    raise InputError("The hardware node failed, for the reason above.")
        finally:
            supervisor.stop()
    if client.counts[topics.TELEMETRY]:
        print(view.summary() + (f" Recorded {record}." if record else ""))
    if supervisor.failed:
        raise InputError(f"The {supervisor.failed[0]} node failed, for the reason above.")
    return 0
