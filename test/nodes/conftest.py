import itertools
import os
from contextlib import ExitStack

import pytest

from neural_actuator_ros.nodes.confinement import loopback_environment

try:
    from running_graph import Graph
except ModuleNotFoundError as error:
    if error.name.partition(".")[0] == "running_graph":
        raise
    collect_ignore_glob = ["test_*.py"]  # A pip install has no ROS; `make test` always has.

_numbers = itertools.count()


@pytest.fixture
def graph(monkeypatch, tmp_path):
    """This test's own node and child processes, on loopback and in a namespace of their own."""
    for name, value in loopback_environment().items():
        monkeypatch.setenv(name, value)
    # Tests that run side by side must not share /tf and /diagnostics.
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    monkeypatch.setenv("ROS_DOMAIN_ID", str(int(os.environ.get("ROS_DOMAIN_ID", "29")) + worker))
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros_home"))
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path / "no_calibrations"))
    with ExitStack() as stack:
        yield Graph(stack, f"test_{os.getpid()}_{next(_numbers)}", tmp_path)
