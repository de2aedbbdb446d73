"""From a `--model` name or folder to the method that runs it."""

from importlib import import_module
from pathlib import Path

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.sensing.force_model import ForceModel
from neural_actuator_ros.sensing.momentum_observer import MomentumObserver
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder, shipped_model_names
from neural_actuator_ros.sensing.physics import PhysicsModel

BUILT_IN = ("default", "physics", "momentum-observer")
"""The names that work for every arm type."""

# The module and class that run each kind of model folder, given the folder and the arm type.
_RUNNERS = {
    "learned-filter": ("learned_filter", "LearnedFilter"),
    "neural-actuator": ("networks.neural_actuator.runner", "NeuralActuatorModel"),
    "next": ("networks.next.runner", "NextModel"),
}


def load_force_model(model: str | Path, arm: ArmType) -> ForceModel:
    shipped = shipped_model_names(arm)
    if model == "physics" or (model == "default" and model not in shipped):
        return PhysicsModel(arm)
    if model == "momentum-observer":
        return MomentumObserver()
    if model not in shipped and not Path(model).expanduser().exists():
        names = ", ".join(dict.fromkeys([*BUILT_IN, *shipped]))
        raise InputError(
            f"There is no model '{model}' for the {arm.name}. Give a folder, or {names}."
        )
    folder = read_model_folder(model, arm)
    if folder.kind not in _RUNNERS:
        raise InputError(
            f"{folder.path} is a '{folder.kind}' model, which does not estimate force. "
            f"Give one of the kind {' or '.join(_RUNNERS)}."
        )
    module, name = _RUNNERS[folder.kind]
    runner: ForceModel = getattr(import_module(f"{__package__}.{module}"), name)(folder, arm)
    return runner
