"""Gets a command ready to use ROS, before rclpy starts."""

import logging
import os
import sys
from importlib import import_module

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes.confinement import confinement, own_setting
from neural_actuator_ros.resources import resource

_log = logging.getLogger(__name__)

_SOURCED = "_NEURAL_ACTUATOR_SOURCED"


def prepare_ros(*, network: bool) -> None:
    """Make rclpy and the messages importable, and without `network` keep DDS on this machine."""
    if problem := missing_ros():
        raise InputError(
            f"Without --port this needs ROS 2 and this package's messages ({problem}). Name the "
            "arm's port, run `make setup` in a checkout, or source a workspace that has it built."
        )
    if network:
        return
    if name := own_setting(os.environ):
        _log.info("%s is set, so it decides who can reach the arm.", name)
    os.environ.update(confinement(os.environ))


def missing_ros() -> str:
    """Return why the nodes cannot run here, or "". It may start the process again, sourced."""
    try:
        import_module("neural_actuator_ros.nodes.topics")
    except ImportError as error:
        setup = resource("install", "setup.bash")
        if _SOURCED in os.environ or not setup.is_file():
            return str(error)
        # The library path is read only when a process starts, so start again.
        os.environ[_SOURCED] = "1"
        script = 'source "$0"; exec "$@"'
        os.execvp("bash", ["bash", "-c", script, str(setup), sys.executable, *sys.orig_argv[1:]])
    return ""
