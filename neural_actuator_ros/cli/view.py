"""`neural-actuator view`: the browser view of a recording, or of an arm that runs in ROS."""

import os
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING

from tyro.conf import Positional

from neural_actuator_ros.cli.ros_environment import missing_ros, prepare_ros
from neural_actuator_ros.errors import InputError

if TYPE_CHECKING:
    from neural_actuator_ros.arm.trajectory import Trajectory

_LAST_WORDS = 30.0  # s in which a view that ends may save its take


def main(
    file: Positional[Path | None] = None,
    episode: int = 0,
    model: str = "default",
    profile: Path | None = None,
    robot: str | None = None,
    view_port: int = 0,
    namespace: str = "",
    network: bool = False,
) -> None:
    """Play a recording in the browser. Without one, show the arm that runs in ROS.

    Args:
        file: A NAD file, a bag or a LeRobot dataset.
        episode: Which of a dataset's episodes to play, counted from 0.
        model: default, physics, momentum-observer, neural-actuator, or a model folder.
        profile: A profile from `identify`, or `default`; otherwise the recorded arm's own.
        robot: so101, so100, omx, franka or a YAML file, if recording or nodes do not show which.
        view_port: The page's TCP port on this computer; otherwise a free one.
        namespace: The arm's ROS namespace.
        network: Look for the arm on other machines too. The page stays on this one.
    """
    if file is None:
        if missing_ros() or episode or profile or model != "default":
            raise InputError("Name a recording to play. To run an arm, use `up --view`.")
        _attach(robot or "", view_port, namespace, network)
        return

    from neural_actuator_ros.views.browser.player import Player
    from neural_actuator_ros.views.browser.server import PERIOD

    player = Player(_episode(file, robot, episode), profile, model, view_port)
    with closing(player.server):
        announce(player.server.url)
        while True:
            player.update()
            sleep(PERIOD)


def announce(url: str) -> None:
    """Print the page's address, and open it for a user who sits at a desktop."""
    print(f"The view is at {url}", flush=True)
    desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if desktop and os.isatty(0):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


@contextmanager
def beside_nodes(robot: str, port: int, namespace: str) -> Iterator[None]:
    """Run this command in a process of its own during the block, and print what it says."""
    command = [sys.executable, "-m", "neural_actuator_ros", "view", f"--view-port={port}"]
    command += [f"--robot={robot}"] * bool(robot) + [f"--namespace={namespace}"] * bool(namespace)
    command += ["--network"]  # The environment that it inherits already says how far ROS reaches.
    view = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def relay() -> None:
        for line in view.stdout or ():
            print(line, end="", flush=True)

    (relaying := threading.Thread(target=relay, daemon=True)).start()
    try:
        yield
    finally:
        view.terminate()
        with suppress(subprocess.TimeoutExpired):
            view.wait(_LAST_WORDS)
        view.kill()
        relaying.join(1.0)


def _episode(file: Path, robot: str | None, wanted: int) -> "Trajectory":
    from neural_actuator_ros.recordings.load import iter_recording
    from neural_actuator_ros.recordings.screening import concatenate

    count = 0
    for _, chunks in groupby(iter_recording(file, robot, labels=False), lambda part: part.source):
        if count == wanted:
            return concatenate(chunks)
        count += 1
    raise InputError(f"{file} has no episode {wanted}. Give one from 0 to {count - 1}.")


def _attach(robot: str, port: int, namespace: str, network: bool) -> None:
    prepare_ros(network=network)

    from neural_actuator_ros.nodes import topics
    from neural_actuator_ros.nodes.client import open_client
    from neural_actuator_ros.nodes.controls import RemoteControls
    from neural_actuator_ros.nodes.remote import RemoteSession
    from neural_actuator_ros.views.browser.live import LiveBrowser

    with open_client("view", namespace, topics.VIEWED) as client:
        print("Waiting for the arm's nodes.", flush=True)
        if not client.wait(lambda: client.counts[topics.TELEMETRY], float("inf")):
            return
        (session := RemoteSession(client)).attach(robot)
        controls, hardware = RemoteControls(client), client.latest(topics.ARM_INFO).hardware
        view = LiveBrowser(session, controls, hardware, lambda: not client.interrupted, port)
        with closing(view):
            announce(view.server.url)
            while not client.interrupted:
                session.spin()
                view.update()
