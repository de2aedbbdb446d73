"""Reading a trained model's folder, without torch. `learning.model_writer` writes one."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from numpy.typing import NDArray

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.documents import T, read_document, validate
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.resources import resource

if TYPE_CHECKING:
    import onnxruntime

FORMAT_VERSION = 1
SETTINGS = "model.yaml"
NORMALIZATION = "normalization.safetensors"
WEIGHTS = "weights.safetensors"
GRAPH = "network.onnx"
CARD = "README.md"


@dataclass(frozen=True, eq=False)
class ModelFolder:
    """A trained model on disk.

    Attributes:
        kind: Which code runs it, such as `neural-actuator`.
        robot: Name of the arm type that it was trained for.
        settings: Whatever its kind needs to rebuild and run it.
    """

    path: Path
    kind: str
    robot: str
    settings: Mapping[str, Any]

    def checked_settings(self, schema: type[T]) -> T:
        """Return `settings` as a msgspec type, or raise `InputError`."""
        remedy = "Mend it, or copy the model folder again."
        return validate(self.settings, schema, self.path / SETTINGS, remedy, at="settings")

    def normalization(self) -> dict[str, NDArray[Any]]:
        """Return the statistics of its inputs and outputs, by name."""
        return self._arrays(NORMALIZATION)

    def weights(self) -> dict[str, NDArray[Any]]:
        """Return its parameters, under their names in the torch module."""
        return self._arrays(WEIGHTS)

    def session(self) -> "onnxruntime.InferenceSession":
        """Load its ONNX graph, to run on the calling thread alone."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            # Given bytes, onnxruntime cannot follow references to files outside the folder.
            graph = (self.path / GRAPH).read_bytes()
            return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise self.damaged(GRAPH, error) from error

    def damaged(self, name: str, cause: object) -> InputError:
        """Return the error for one of the folder's files that cannot be used."""
        return InputError(
            f"Cannot use {self.path / name} ({cause}). Copy the whole model folder again, "
            "or train the model anew."
        )

    def _arrays(self, name: str) -> dict[str, NDArray[Any]]:
        from safetensors import SafetensorError
        from safetensors.numpy import load

        try:
            return load((self.path / name).read_bytes())
        except (OSError, SafetensorError) as error:
            raise self.damaged(name, error) from error


class _File(Struct):
    kind: str
    robot: str
    settings: dict[str, Any]


def shipped_model_names(arm: ArmType) -> list[str]:
    return sorted(path.parent.name for path in resource("models", arm.name).glob(f"*/{SETTINGS}"))


def read_model_folder(model: str | Path, arm: ArmType | None = None) -> ModelFolder:
    """Open a folder. Given an arm type, also accept a shipped name and refuse another arm's model.

    A shipped name wins over a folder of that name, which `./NAME` selects.
    """
    shipped = shipped_model_names(arm) if arm else []
    path = resource("models", arm.name, str(model)) if arm and model in shipped else Path(model)
    path = path.expanduser()
    if not (path / SETTINGS).is_file():
        others = f", or a model shipped for the {arm.name}: {', '.join(shipped)}" if arm else ""
        raise InputError(
            f"'{model}' is no model folder: it has no {SETTINGS}. "
            f"Give a folder that `neural-actuator train` wrote{others if shipped else ''}."
        )
    document = read_document(path / SETTINGS, "model", FORMAT_VERSION)
    file = validate(document, _File, path / SETTINGS, "Copy the model folder again.")
    if arm and file.robot != arm.name:
        raise InputError(
            f"The model {path} was trained for the {file.robot}, and this arm is the {arm.name}. "
            "Use a model of this arm type."
        )
    return ModelFolder(path, file.kind, file.robot, file.settings)
