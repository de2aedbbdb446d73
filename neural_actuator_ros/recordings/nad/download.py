"""Fetching the Neural Actuation Dataset from the Hugging Face Hub."""

import shutil
from fnmatch import fnmatch
from pathlib import Path

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output, check_folder_output
from neural_actuator_ros.recordings.nad.parquet_table import unpack

REPOSITORY = "frankzydou/NAD"
SOURCE = "NAD-SOURCE.txt"

_OWN_FOLDER = ("so101", "franka")
"""The OpenManipulator-X has every other folder of the CSV tree."""


def download_nad(out: Path, robot: str | None, *, parquet: bool, overwrite: bool = False) -> int:
    """Write a NAD tree without the videos, and return how many recordings it has."""
    check_folder_output(out, SOURCE, "earlier download", overwrite=overwrite)
    revision, files = _fetch("parquet/*.parquet" if parquet else "data/*.csv", robot)
    count = 0
    with atomic_output(out, overwrite=overwrite) as draft:
        draft.mkdir()
        for name, cached in files.items():
            inside = Path(*Path(name).parts[1:])
            if parquet:
                own = inside.parts[0] if inside.parts[0] in _OWN_FOLDER else ""
                count += len(unpack(cached, draft / own))
            else:
                (draft / inside).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(cached, draft / inside)
                count += 1
        (draft / SOURCE).write_text(
            "The Neural Actuation Dataset, by Dou et al. (RSS 2026), under the MIT licence.\n"
            f"From the Hugging Face data set {REPOSITORY}, revision {revision}.\n",
            encoding="utf-8",
        )
    return count


def _fetch(pattern: str, robot: str | None) -> tuple[str, dict[str, Path]]:
    """Fill the Hub's cache, which lets a broken download go on where it stopped."""
    try:
        from huggingface_hub import HfApi
    except ImportError as error:
        raise InputError(
            "This command needs huggingface_hub. "
            "Install the extra with `pip install 'neural_actuator_ros[download]'`."
        ) from error
    hub = HfApi()
    try:
        info = hub.dataset_info(REPOSITORY, timeout=30)
        names = [file.rfilename for file in info.siblings or ()]
        names = [name for name in names if fnmatch(name, pattern) and robot in (None, _robot(name))]
        if not names:
            raise InputError(f"{REPOSITORY} has no such files any more. Try the other --format.")
        folder = hub.snapshot_download(
            REPOSITORY, repo_type="dataset", revision=info.sha, allow_patterns=names
        )
    except InputError:
        raise
    except Exception as error:  # The HTTP library, and so its errors, change with the version.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"Cannot download {REPOSITORY} from {hub.endpoint} ({cause}). Check the connection and "
            "run the command again: finished files are kept."
        ) from error
    return str(info.sha), {name: Path(folder, name) for name in names}


def _robot(name: str) -> str:
    folder = name.split("/")[1]
    return folder if folder in _OWN_FOLDER else "omx"
