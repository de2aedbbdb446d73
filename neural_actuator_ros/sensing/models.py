"""From a `--model` name or folder to the method that runs it."""

from importlib import import_module
from pathlib import Path

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.sensing import error_network
from neural_actuator_ros.sensing.filter_settings import ErrorSettings, FilterSettings
from neural_actuator_ros.sensing.force_filter import configure_filter
from neural_actuator_ros.sensing.force_model import ForceModel
from neural_actuator_ros.sensing.momentum_observer import MomentumObserver
from neural_actuator_ros.sensing.networks.model_folder import (
    SETTINGS,
    read_model_folder,
    shipped_model_names,
)

BUILT_IN = ("default", "physics", "momentum-observer")
"""The names that work for every arm type."""

# The class that runs each other kind of model folder, given the folder and the arm type.
_RUNNERS = {
    "neural-actuator": ("neural_actuator.runner", "NeuralActuatorModel"),
    "next": ("next.runner", "NextModel"),
}


def load_force_model(
    model: str | Path | ForceModel, arm: ArmType, profile: Profile, force_filter: Record
) -> ForceModel | None:
    """Return the model; or set up the `FILTER` record, where that is the method."""
    shipped = shipped_model_names(arm)
    if isinstance(model, ForceModel):
        return model
    if model == "momentum-observer":
        return MomentumObserver(arm, profile)
    if model in ("default", "physics"):
        configure_filter(force_filter, FilterSettings(), ErrorSettings())
        return None
    if model not in shipped and not Path(model).expanduser().exists():
        names = ", ".join(dict.fromkeys([*BUILT_IN, *shipped]))
        raise InputError(
            f"There is no model '{model}' for the {arm.name}. Give a folder, or {names}."
        )
    folder = read_model_folder(model, arm)
    if folder.kind == error_network.KIND:
        try:
            settings = FilterSettings(**folder.settings["filter"])
            configure_filter(force_filter, settings, ErrorSettings(**folder.settings["errors"]))
        except (KeyError, TypeError, ValueError) as error:
            raise folder.damaged(SETTINGS, error) from error
        error_network.load_network(force_filter["errors"]["network"], folder)
        return None
    if folder.kind not in _RUNNERS:
        raise InputError(
            f"{folder.path} is a '{folder.kind}' model, which does not estimate force. "
            f"Give one of the kind {' or '.join([error_network.KIND, *_RUNNERS])}."
        )
    module, name = _RUNNERS[folder.kind]
    runner: ForceModel = getattr(import_module(f"{__package__}.networks.{module}"), name)(
        folder, arm
    )
    return runner
