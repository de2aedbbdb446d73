"""Gets a command ready to use ROS, before rclpy starts."""

import logging
import os
import sys
from importlib import import_module

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.resources import resource

_log = logging.getLogger(__name__)

_SOURCED = "_NEURAL_ACTUATOR_SOURCED"
_FAST_DDS = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def prepare_ros(*, network: bool) -> None:
    """Make rclpy and the messages importable, and without `network` keep DDS on this machine."""
    _find_ros()
    if network:
        return
    loopback = loopback_environment()
    cyclone = "cyclone" in os.environ.get("RMW_IMPLEMENTATION", "")
    for name in (*(("CYCLONEDDS_URI",) if cyclone else _FAST_DDS), "ROS_DISCOVERY_SERVER"):
        if os.environ.get(name) not in (None, "", loopback.get(name)):
            _log.info("%s is set, so it decides who can reach the arm.", name)
            return
    os.environ.update(loopback)


def loopback_environment() -> dict[str, str]:
    """Return the variables that bind DDS to 127.0.0.1; ROS's own switch binds every interface."""
    return {
        **dict.fromkeys(_FAST_DDS, str(resource("config", "dds", "fastdds_loopback.xml"))),
        "CYCLONEDDS_URI": f"file://{resource('config', 'dds', 'cyclonedds_loopback.xml')}",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
    }


def _find_ros() -> None:
    try:
        import_module("neural_actuator_ros.nodes.topics")
    except ImportError as error:
        setup = resource("install", "setup.bash")
        if _SOURCED in os.environ or not setup.is_file():
            raise InputError(
                f"This command needs ROS 2 and this package's messages ({error}). "
                "Run `make setup` in a checkout, or source a workspace in which it is built."
            ) from error
        # The library path is read only when a process starts, so start again.
        os.environ[_SOURCED] = "1"
        script = 'source "$0"; exec "$@"'
        os.execvp("bash", ["bash", "-c", script, str(setup), sys.executable, *sys.orig_argv[1:]])
