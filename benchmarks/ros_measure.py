"""What the benchmarks of the running nodes share: a private graph, and a process's costs."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from neural_actuator_ros.cli.ros_environment import prepare_ros

prepare_ros(network=False)

from neural_actuator_ros.nodes.client import Client, open_client  # noqa: E402
from neural_actuator_ros.nodes.node_process import NodeProcess  # noqa: E402
from neural_actuator_ros.nodes.topics import Topic  # noqa: E402


@contextmanager
def running_nodes(
    listen: Sequence[Topic], **parameters: dict[str, Any]
) -> Iterator[tuple[Client, dict[str, NodeProcess]]]:
    """Run the named nodes in a namespace of their own, so that no real arm hears them."""
    namespace = f"benchmark_{os.getpid()}"
    with ExitStack() as stack:
        client = stack.enter_context(open_client("benchmark", namespace, listen))
        nodes = {}
        for name, values in parameters.items():
            nodes[name] = NodeProcess(name, values, lambda line: None, namespace)
            stack.callback(nodes[name].finish)
        yield client, nodes


def cpu_seconds(process: subprocess.Popen) -> float:
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(process: subprocess.Popen, key: str = "VmRSS") -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition(f"{key}:")[2].split()[0]) * 1024 / 1e6


def load_note() -> str:
    return f"load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores"
