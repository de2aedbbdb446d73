"""The hardware node on a bad bus: 1 % corrupt replies and three unplugs, while the arm moves.

.venv/bin/python benchmarks/ros_soak.py [--minutes 10] [--robot so101]
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from ros_measure import cpu_seconds, load_note, megabytes, running_nodes

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.loop import messages
from neural_actuator_ros.nodes import topics

_UNPLUGGED = 2.0  # s


def main(minutes: float = 10.0, robot: str = "so101") -> None:
    """Drive an emulated arm through the real driver for some minutes."""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "arm")
        command = [sys.executable, "-m", "neural_actuator_ros", "emulate", "--robot", robot]
        command += ["--link", str(link), "--fault", "corrupt 0.01"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as emulator:
            try:
                emulator.stdout.readline()
                _soak(load_arm_type(robot), link, emulator, 60 * minutes)
            finally:
                emulator.terminate()


def _soak(arm: ArmType, link: Path, emulator: Any, duration: float) -> None:
    hardware = {"robot": arm.name, "port": str(link)}
    listen = [topics.TELEMETRY, topics.DIAGNOSTICS]
    rows: list[list[float]] = []
    absent: list[list[float]] = []
    with running_nodes(listen, estimator={"robot": arm.name}, hardware=hardware) as (client, nodes):
        commands, node = topics.JOINT_COMMANDS.publisher(client.node), nodes["hardware"]
        if not client.wait(lambda: client.counts[topics.TELEMETRY] > 100, 120.0):
            raise SystemExit("No telemetry came. `neural-actuator up` will say why.")

        def keep(topic: topics.Topic, data: bytes) -> None:
            if topic is topics.TELEMETRY:
                message = client.latest(topic)
                stamp = messages.to_nanoseconds(message.header.stamp) / 1e9
                rows.append([stamp, *message.goal, *message.position, *message.velocity])

        def command() -> None:
            goal, elapsed = arm.home, time.time() - start
            goal[:4] += 0.3 * math.sin(elapsed * math.tau / 4)
            commands.publish(messages.command_message(arm, goal, 0))

        start, cpu, memory = time.time(), cpu_seconds(node.process), megabytes(node.process)
        client.sink = keep
        client.node.create_timer(0.02, command)
        while (now := time.time()) < start + duration and node.running and not client.interrupted:
            client.spin()
            if len(absent) < 3 and now > start + duration * (len(absent) + 1) / 4:
                print(f"unplug {_UNPLUGGED}", file=emulator.stdin, flush=True)
                absent.append([])
            if absent and not link.exists():
                absent[-1].append(time.time())
        if not node.running:
            raise SystemExit("The hardware node ended.")
        share = (cpu_seconds(node.process) - cpu) / (time.time() - start)
        print(f"hardware node: still running; {100 * share:.1f} % of a core; {load_note()}")
        print(f"memory: {memory:.1f} MB at the start, {megabytes(node.process):.1f} MB at the end")
        print("bus:", dict(client.statuses("hardware")["bus"].values))
    _report(np.array(rows), [(times[0], times[-2]) for times in absent if len(times) > 1])


def _report(rows: np.ndarray, outages: list[tuple[float, float]]) -> None:
    stamps, (goal, position, velocity) = rows[:, 0], np.split(rows[:, 1:], 3, axis=1)
    gaps = np.diff(stamps)
    connected = gaps < _UNPLUGGED / 2
    print(
        f"{len(stamps)} frames; cycle {1 / np.median(gaps):.2f} Hz; "
        f"{connected.sum() / gaps[connected].sum():.1f} good frames a second while plugged in"
    )
    print(f"{len(outages)} unplugs; gaps of {np.round(gaps[~connected], 2).tolist()} s")
    unplugged = sum(int(((stamps > begin) & (stamps < end)).sum()) for begin, end in outages)
    # A joint that reports 0.3 rad/s covers two encoder steps in 10 ms.
    moving = (abs(velocity[1:]).max(axis=1) > 0.3) & (gaps > 0.01)
    same = (np.diff(np.c_[position, velocity], axis=0) == 0).all(axis=1)
    print(f"stale frames: {unplugged} while unplugged, {(moving & same).sum()} repeated in motion")
    steps, settings = abs(np.diff(goal, axis=0)).max(axis=1), DriverSettings()
    print(
        f"largest goal step: {steps.max():.3f} rad, {steps[~connected].max(initial=0):.3f} rad "
        f"across an unplug (max_speed allows {2 * settings.max_speed / settings.rate:.3f})"
    )


if __name__ == "__main__":
    tyro.cli(main)
