"""The state of an unfinished training, in one safetensors file beside its output."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.processes import Processes
from neural_actuator_ros.outputs import atomic_output

FORMAT_VERSION = 2


class Checkpoint:
    """Belongs to one output and one `fingerprint` of everything that decides the result."""

    def __init__(
        self, out: Path, fingerprint: str, processes: Processes, *, overwrite: bool
    ) -> None:
        """Read the `saved` tensors, if any. `overwrite` passes over another training's."""
        out = out.resolve()
        self.path = out.with_name(f"{out.name}.checkpoint")
        self._metadata = {"format_version": str(FORMAT_VERSION), "fingerprint": fingerprint}
        self.saved = processes.from_first(None if processes.rank else self._load(overwrite))

    def _load(self, overwrite: bool) -> dict[str, Tensor] | None:
        if not self.path.exists():
            return None
        try:
            with safe_open(self.path, "pt") as file:
                metadata, names = file.metadata() or {}, file.keys()
                if metadata == self._metadata:
                    return {name: file.get_tensor(name).clone() for name in names}
            problem = "is of a training with other data or settings"
            if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
                problem = f"has checkpoint format version {version}, not {FORMAT_VERSION}"
        except (OSError, SafetensorError) as error:
            problem = f"cannot be read ({error})"
        if overwrite:
            return None
        raise InputError(
            f"{self.path} {problem}. Resume it with the command and the version that wrote it, "
            "or pass --force to start again."
        )

    def save(self, tensors: Mapping[str, Tensor]) -> None:
        with atomic_output(self.path, overwrite=True) as draft:
            draft.write_bytes(save(dict(tensors), self._metadata))
