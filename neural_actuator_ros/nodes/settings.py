"""The nodes' parameters. Launch arguments and the flags of `up` are made from the same fields.

The launch files import this under ROS's own interpreter, so it needs the standard library alone.
"""

from collections.abc import Mapping
from dataclasses import Field, fields
from typing import Any

from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.loop.settings import EstimatorSettings, HardwareSettings, settings_from

READY = "Ready."
"""What a node that was started with --say-ready prints once it has loaded its files."""


NODE_SETTINGS = {"hardware": (HardwareSettings, DriverSettings), "estimator": (EstimatorSettings,)}

GRAPH_OPTIONS: dict[str, Field[Any]] = {
    setting.name: setting
    for kind in (HardwareSettings, EstimatorSettings, DriverSettings)
    for setting in fields(kind)
    if setting.metadata.get("graph", True)
}
"""The parameters that the launch files and `up` offer under the same name."""


def check_options(options: Mapping[str, Any]) -> None:
    """Raise what the hardware node would, given these options and no parameter file."""
    for kind in NODE_SETTINGS["hardware"]:
        settings_from(kind, options)


def node_parameters(node: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that concern one node."""
    known = {"use_sim_time", *(item.name for kind in NODE_SETTINGS[node] for item in fields(kind))}
    return {name: value for name, value in options.items() if name in known}
