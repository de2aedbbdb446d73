"""`neural-actuator up`: an arm with a live view, as the ROS nodes or in this process."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import Field, field, make_dataclass
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import tyro

from neural_actuator_ros.cli.console import keyboard
from neural_actuator_ros.cli.ros_environment import missing_ros, prepare_ros
from neural_actuator_ros.cli.view import announce, beside_nodes
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.news import News
from neural_actuator_ros.loop.settings import HardwareSettings, settings_from
from neural_actuator_ros.nodes.settings import GRAPH_OPTIONS, check_options
from neural_actuator_ros.outputs import check_distinct
from neural_actuator_ros.signals import deferred_signals

if TYPE_CHECKING:
    from neural_actuator_ros.loop.session import Session

_OWN_MOTION = {"port", "file", "scenario", "fault"}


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
    ros: bool = True,
    force: bool = False,
    view: bool = False,
    view_port: int = 0,
) -> int:
    """Run an arm, and show force and motor health. With ROS installed, it runs the nodes.

    Args:
        record: Write the topics to this bag, a new folder.
        duration: End after this much telemetry [s]. A replay also ends with its file.
        namespace: The ROS namespace, for a second arm.
        params_file: A ROS parameter file for both nodes. Flags outrank it.
        use_sim_time: Take the time from /clock.
        network: Let other machines see and command the arm.
        ros: Start no nodes, even if ROS is installed.
        force: Replace an existing bag.
        view: Also show the arm in the browser, with its controls.
        view_port: That page's TCP port on this computer; otherwise a free one.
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
        from neural_actuator_ros.recordings.bags.writer import check_bag_output

        check_distinct([record], inputs=[Path(options["file"])] if options.get("file") else [])
        check_bag_output(record.expanduser(), overwrite=force)
    if view_port and not view:
        raise InputError("--view-port is for the browser view. Add --view.")
    if view and not (params_file or options.keys() & _OWN_MOTION):
        options["scenario"] = "free"  # The demo's own loads would mix with the user's.
    if ros and not missing_ros():
        prepare_ros(network=network)
        options |= {"use_sim_time": use_sim_time, "network": network}
        robot = options.get("robot", "")
        with beside_nodes(robot, view_port, namespace) if view else nullcontext():
            run_nodes(options, record, force, namespace, duration or math.inf, params_file)
    elif namespace or params_file or use_sim_time or network:
        raise InputError(
            "--namespace, --params-file, --use-sim-time and --network are for the ROS nodes. "
            "Leave them out, or source a workspace in which this package is built."
        )
    else:
        _run_here(options, duration or math.inf, record, force, view_port if view else None)
    return 0


@contextmanager
def _terminal(session: "Session") -> Iterator[tuple[Callable[[], None], Callable[[str], None]]]:
    """Yield the ways to keep the view and its key alive, and to print above it."""
    from neural_actuator_ros.views.terminal import LiveView

    with keyboard(piped=False) as key, LiveView(session) as view:

        def update() -> None:
            view.update()
            if key() == "e":
                view.log(session.try_to_enable())

        yield update, view.log


def _run_here(
    options: dict[str, Any],
    duration: float,
    record: Path | None,
    force: bool,
    view_port: int | None,
) -> None:
    from neural_actuator_ros.loop.controls import LocalControls
    from neural_actuator_ros.loop.local import LocalSession
    from neural_actuator_ros.recordings.bags.writer import new_bag
    from neural_actuator_ros.views.browser.live import LiveBrowser

    def go_on() -> bool:
        update()
        for status in news.among(session.causes(session.arm.joint_names)):
            log(f"{status.name}: {status.message}")
        return session.running and not interruption.requested and monotonic() < end

    with ExitStack() as stack:
        bag = stack.enter_context(new_bag(record, overwrite=force)) if record else None
        session = stack.enter_context(LocalSession(options))
        interruption = stack.enter_context(deferred_signals())
        if bag:
            stack.enter_context(session.recording(bag))
        stack.callback(session.close)  # Before the recording ends, so that it has every frame.
        view = None
        if view_port is not None:
            view = LiveBrowser(session, LocalControls(session), session.hardware, go_on, view_port)
            announce(stack.enter_context(closing(view)).server.url)
        session.start()
        end, news = monotonic() + duration, News()
        with _terminal(session) as (update, log):
            while go_on():
                session.spin()
                if view:
                    view.update()
    estimation = session.loop.estimation
    assert estimation is not None
    _summarise(session.frames, 0, estimation.frames - estimation.unusable, record)


def run_nodes(
    options: dict[str, Any],
    record: Path | None,
    force: bool,
    namespace: str,
    duration: float = math.inf,
    params_file: Path | None = None,
    script: Callable[..., None] | None = None,
) -> None:
    """With a `script`, run it on the client, the view's `update` and its `log`, and then end."""
    from neural_actuator_ros.loop.backends import arm_type_of
    from neural_actuator_ros.nodes import topics
    from neural_actuator_ros.nodes.client import open_client
    from neural_actuator_ros.nodes.remote import RemoteSession
    from neural_actuator_ros.nodes.supervisor import Supervisor
    from neural_actuator_ros.recordings.bags.writer import new_bag

    if options.get("file"):
        options.setdefault("robot", arm_type_of(settings_from(HardwareSettings, options)).name)
    listen = topics.RECORDED if record else topics.VIEWED
    with (
        open_client("up", namespace, listen, use_sim_time=options["use_sim_time"]) as client,
        _terminal(session := RemoteSession(client)) as (update, log),
    ):
        supervisor = Supervisor(client, options, params_file, log)

        def attend() -> None:
            update()
            if script and client.counts[topics.FORCE_ESTIMATE]:
                script(client, update, log)
                client.interruption.requested = True

        try:
            with ExitStack() as stack:
                bag = stack.enter_context(new_bag(record, overwrite=force)) if record else None
                if supervisor.start_estimator():
                    if bag:
                        stack.enter_context(session.recording(bag))
                    supervisor.run_hardware(duration, attend)
                supervisor.stop()
                if "hardware" in supervisor.failed:  # Such a run replaces no older bag.
                    raise InputError("The hardware node failed, for the reason above.")
        finally:
            supervisor.stop()
    if frames := client.counts[topics.TELEMETRY]:
        lost = client.latest(topics.TELEMETRY).sequence + 1 - frames
        _summarise(frames, lost, client.counts[topics.FORCE_ESTIMATE], record)
    if supervisor.failed:
        raise InputError(f"The {supervisor.failed[0]} node failed, for the reason above.")


def _summarise(frames: int, lost: int, estimates: int, record: Path | None) -> None:
    recorded = f" Recorded {record}." if record else ""
    print(f"{frames} frames{f' ({lost} more lost)' * (lost > 0)}, {estimates} estimates.{recorded}")
