"""A force sensor and motor health monitor for low-cost arms, from their servo telemetry."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# The generated `action`, `msg` and `srv` subpackages live in the colcon install tree.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"
__all__ = [
    "Arm",
    "Estimate",
    "Estimator",
    "FirstSampler",
    "Frame",
    "InputError",
    "LeRobotEstimator",
    "MotionRefused",
    "Outcome",
    "TelemetryLost",
]

if TYPE_CHECKING:
    from neural_actuator_ros.arm.frame import Frame
    from neural_actuator_ros.behaviours.behaviour import Outcome
    from neural_actuator_ros.errors import InputError, MotionRefused, TelemetryLost
    from neural_actuator_ros.lerobot.first import FirstSampler
    from neural_actuator_ros.lerobot.live import LeRobotEstimator
    from neural_actuator_ros.loop.arm import Arm
    from neural_actuator_ros.sensing.estimate import Estimate
    from neural_actuator_ros.sensing.estimator import Estimator

# Resolved on first use, so that the command line starts without loading MuJoCo.
_MODULES = {
    "Arm": "loop.arm",
    "Estimate": "sensing.estimate",
    "Estimator": "sensing.estimator",
    "FirstSampler": "lerobot.first",
    "Frame": "arm.frame",
    "InputError": "errors",
    "LeRobotEstimator": "lerobot.live",
    "MotionRefused": "errors",
    "Outcome": "behaviours.behaviour",
    "TelemetryLost": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
