"""Keeps DDS on this machine. The launch files import this, so it needs no rclpy."""

from collections.abc import Mapping

from neural_actuator_ros.resources import resource

_FAST_DDS = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def loopback_environment() -> dict[str, str]:
    """Return the variables that bind DDS to 127.0.0.1; ROS's own switch binds every interface."""
    return {
        **dict.fromkeys(_FAST_DDS, str(resource("config", "dds", "fastdds_loopback.xml"))),
        "CYCLONEDDS_URI": f"file://{resource('config', 'dds', 'cyclonedds_loopback.xml')}",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
    }


def own_setting(environment: Mapping[str, str]) -> str:
    """Return the variable with which the user has chosen who can reach ROS, or ""."""
    loopback, middleware = loopback_environment(), environment.get("RMW_IMPLEMENTATION", "")
    if middleware and "cyclone" not in middleware and "fast" not in middleware:
        return "RMW_IMPLEMENTATION"
    profiles = ("CYCLONEDDS_URI",) if "cyclone" in middleware else _FAST_DDS
    for name in (*profiles, "ROS_DISCOVERY_SERVER"):
        if environment.get(name) not in (None, "", loopback.get(name)):
            return name
    return ""


def confinement(environment: Mapping[str, str]) -> dict[str, str]:
    """Return what must change in an environment to confine it; nothing if the user has chosen."""
    if own_setting(environment):
        return {}
    return {k: value for k, value in loopback_environment().items() if environment.get(k) != value}
