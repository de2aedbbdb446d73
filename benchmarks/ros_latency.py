"""Telemetry to wrench, beside a bare rclpy relay of the same messages, with the simulated arm.

    .venv/bin/python benchmarks/ros_latency.py [--minutes 5] [--model default]

Latency runs from the hardware node's publishing of a frame to the arrival of its wrench in a third
process, by the middleware's own timestamps (which rclpy gives from Jazzy on). The estimator and the
relay take turns, so that both meet the same load and neither competes with the other.
"""

import subprocess
import sys
import time
from typing import Any

import numpy as np
import tyro
from ros_measure import cpu_seconds, load_note, megabytes, running_nodes

from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.node_process import NodeProcess

_STAMP = slice(4, 12)  # in a serialised message that begins with a header
_TURNS = 2
_RELAY = """
import sys, rclpy
from rclpy.executors import SingleThreadedExecutor
from neural_actuator_ros.nodes.topics import TELEMETRY, WRENCH

rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
node, executor = rclpy.create_node("relay", namespace=sys.argv[1]), SingleThreadedExecutor()
wrench = WRENCH.publisher(node)
TELEMETRY.subscribe(node, lambda message: wrench.publish(WRENCH.type(header=message.header)))
executor.add_node(node)
executor.spin()
"""


def main(minutes: float = 5.0, model: str = "default") -> None:
    """Run each for some minutes at 62.5 Hz."""
    sent: dict[bytes, int] = {}
    received: dict[bytes, int] = {}
    stamps: dict[str, list[bytes]] = {"estimator": [], "relay": []}

    def note(times: dict[bytes, int], key: str) -> Any:
        return lambda data, info: times.__setitem__(data[_STAMP], info[key])

    with running_nodes([], hardware={}) as (client, _):
        namespace = client.node.get_namespace()
        topics.TELEMETRY.subscribe(client.node, note(sent, "source_timestamp"), raw=True)
        topics.WRENCH.subscribe(client.node, note(received, "received_timestamp"), raw=True)

        def take_turn(name: str, process: subprocess.Popen) -> None:
            try:
                warm = len(received) + 100
                if not client.wait(lambda: len(received) > warm, 120.0):
                    raise SystemExit("No wrench came. `neural-actuator up` will say why.")
                first, start, cpu = len(sent), time.monotonic(), cpu_seconds(process)
                client.wait(lambda: False, 60 * minutes / _TURNS)
                stamps[name] += list(sent)[first:]
                share = (cpu_seconds(process) - cpu) / (time.monotonic() - start)
                print(f"{name}: {share:.1%} of a core, {megabytes(process, 'VmHWM'):.0f} MB")
                client.wait(lambda: False, 0.5)
            finally:
                process.terminate()
                process.wait()

        for _ in range(_TURNS):
            node = NodeProcess("estimator", {"model": model}, lambda line: None, namespace)
            take_turn("estimator", node.process)
            take_turn("relay", subprocess.Popen([sys.executable, "-c", _RELAY, namespace]))

    highs = []
    for name, frames in stamps.items():
        latency = np.array([received[stamp] - sent[stamp] for stamp in frames if stamp in received])
        median, high, worst = np.percentile(latency / 1e6, [50, 99, 100])
        highs.append(high)
        print(
            f"{name}: median {median:.2f} ms, 99th percentile {high:.2f} ms, worst {worst:.1f} ms; "
            f"{len(frames) - len(latency)} of {len(frames)} frames without a wrench"
        )
    print(f"99th percentile: {highs[0] / highs[1]:.2f} times the relay's (bar: 1.5); {load_note()}")


if __name__ == "__main__":
    tyro.cli(main)
