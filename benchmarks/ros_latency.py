"""Telemetry to wrench: latency, losses and memory of the nodes, with the simulated arm.

    .venv/bin/python benchmarks/ros_latency.py [--minutes 5] [--model default]

Latency runs from the hardware node's publishing of a frame to the arrival of its wrench in a third
process, by the middleware's own timestamps (which rclpy gives from Jazzy on).
"""

import time
from functools import partial
from typing import Any

import numpy as np
import tyro
from ros_measure import cpu_seconds, load_note, megabytes, running_nodes

from neural_actuator_ros.nodes import topics

_STAMP = slice(4, 12)  # in a serialised message that begins with a header


def main(minutes: float = 5.0, model: str = "default") -> None:
    """Run the nodes for some minutes at 62.5 Hz."""
    sent: dict[bytes, int] = {}
    received: dict[bytes, int] = {}

    def note(times: dict[bytes, int], key: str) -> Any:
        return lambda data, info: times.__setitem__(data[_STAMP], info[key])

    listen = [topics.DIAGNOSTICS]
    with running_nodes(listen, estimator={"model": model}, hardware={}) as (client, nodes):
        topics.TELEMETRY.subscribe(client.node, note(sent, "source_timestamp"), raw=True)
        topics.WRENCH.subscribe(client.node, note(received, "received_timestamp"), raw=True)
        if not client.wait(lambda: len(received) > 200, 120.0):
            raise SystemExit("No wrench came. `neural-actuator up` will say why.")
        idle = partial(client.wait, lambda: False)
        first, start = len(sent), time.monotonic()
        before = {name: (cpu_seconds(node), megabytes(node)) for name, node in nodes.items()}
        idle(60 * minutes)
        stamps, elapsed = list(sent)[first:], time.monotonic() - start
        for name, node in nodes.items():
            cpu, memory = before[name]
            print(
                f"{name}: {100 * (cpu_seconds(node) - cpu) / elapsed:.1f} % of a core; "
                f"{memory:.1f} MB at the start, {megabytes(node):.1f} MB at the end, "
                f"{megabytes(node, 'VmHWM'):.1f} MB at most"
            )
        idle(2.0)
        lost = client.statuses("estimator")["force"].values["lost frames"]

    latency = np.array([received[stamp] - sent[stamp] for stamp in stamps if stamp in received])
    median, high, worst = np.percentile(latency / 1e6, [50, 99, 100])
    print(f"{len(stamps)} frames at {len(stamps) / elapsed:.2f} Hz; {load_note()}")
    print(f"frames lost on the way: {lost}; frames without a wrench: {len(stamps) - len(latency)}")
    print(f"latency: median {median:.2f} ms, 99th percentile {high:.2f} ms, worst {worst:.1f} ms")


if __name__ == "__main__":
    tyro.cli(main)
