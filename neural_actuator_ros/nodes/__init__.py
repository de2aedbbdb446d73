"""Thin rclpy nodes, and the graph that the launch files start."""

import os
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

# Before NumPy loads. Its idle worker threads spin, on a core that the other node needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _pip_packages() -> str:
    """Return the site-packages of the interpreter that the build named in the nodes' programs."""
    from ament_index_python import get_package_prefix

    program = Path(get_package_prefix("neural_actuator_ros"), "lib/neural_actuator_ros/hardware")
    interpreter = Path(program.read_text().splitlines()[0].removeprefix("#!"))
    return sysconfig.get_path("platlib", "posix_prefix", {"platbase": interpreter.parents[1]})


# `ros2 launch` runs under ROS's own interpreter, which lacks what it takes to read an arm type.
if not find_spec("msgspec"):
    sys.path.append(_pip_packages())
