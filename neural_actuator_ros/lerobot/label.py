"""From a LeRobot dataset to a copy with force, contact phase and sampling weight."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from neural_actuator_ros.arm.profile import Profile, load_profile, save_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.lerobot.first import DEFAULT_WEIGHTS, UNKNOWN, phase_weights
from neural_actuator_ros.lerobot.parts import Labeller
from neural_actuator_ros.lerobot.state import NAMES
from neural_actuator_ros.lerobot.wider_state import WiderState
from neural_actuator_ros.lerobot.workspace import job_key, workspace
from neural_actuator_ros.outputs import atomic_output, check_distinct, check_folder_output
from neural_actuator_ros.progress import Progress
from neural_actuator_ros.recordings.lerobot.arms import (
    SAMPLE_FRAMES,
    ArmColumns,
    check_one_each,
)
from neural_actuator_ros.recordings.lerobot.copying import (
    Features,
    copy_with_features,
    dataset_files,
    write_json,
)
from neural_actuator_ros.recordings.lerobot.dataset import Dataset, Episode, count_rows
from neural_actuator_ros.recordings.lerobot.label_record import (
    LabelRecord,
    profile_path,
    read_label_record,
)
from neural_actuator_ros.recordings.lerobot.layout import FORCE, LABELS, PHASE, STATE, WEIGHT
from neural_actuator_ros.recordings.lerobot.setups import find_setups
from neural_actuator_ros.recordings.lerobot.units import Convention
from neural_actuator_ros.recordings.lfs import pointer_problem
from neural_actuator_ros.sensing.estimator import Estimator

logger = logging.getLogger(__name__)

_PHASE_FEATURES: dict[str, dict[str, Any]] = {
    PHASE: {"dtype": "int64", "shape": [1], "names": None},
    WEIGHT: {"dtype": "float32", "shape": [1], "names": None},
}


@dataclass(frozen=True)
class Options:
    """The flags of `neural-actuator label`, which describes them."""

    units: Convention | None = None
    calibration: Sequence[str] = ()
    profile: Sequence[str | Path] = ()
    model: str = "default"
    robot: str | None = None
    weights: Sequence[float] = DEFAULT_WEIGHTS
    workers: int | None = None
    overwrite: bool = False
    into_state: bool = False
    max_relative_target: float | None = None
    offsets: Sequence[Mapping[str, float]] = ()


def label_dataset(root: Path, out: Path, options: Options) -> list[int]:
    """Write the copy. Return how many frames are unknown, free, before contact and in contact."""
    dataset, out = Dataset(root.expanduser()), out.expanduser().resolve()
    _check(dataset, out, options)
    earlier = read_label_record(dataset) if (dataset.root / LABELS).exists() else None
    robot = options.robot or (earlier.arms[0].arm if earlier else None)
    offsets = options.offsets or [c.units.shifts(c.arm) for c in (earlier.arms if earlier else ())]
    reading = robot, options.units, options.calibration, options.max_relative_target, offsets
    setups, samples = zip(*find_setups(dataset, *reading), strict=True)
    arms = setups[0].arms
    check_one_each("--profile", options.profile, [columns.prefix for columns in arms])
    given = [load_profile(arms[0].arm, None if p == "default" else p) for p in options.profile]
    filters = Estimator(arms[0].arm, model=options.model).filters
    model = Path(options.model).expanduser()
    model_files = list(dataset_files(model)) if model.is_dir() else []
    # Force that an earlier run put into the state would no longer go with the copy's profile.
    into_state = options.into_state or bool(earlier and earlier.into_state)
    if into_state and not filters:
        raise InputError(
            f"Force in the state must be what a robot gives live, which that of '{model}' is not. "
            "Use the model `default` or `physics`."
        )
    name = str(model.resolve() if model_files else model)
    record = LabelRecord(setups, name, options.weights, into_state=into_state)
    frames = sum(map(count_rows, dataset.data_files()))
    if (stated := dataset.info.total_frames) not in (None, frames):
        logger.warning("%s has %d frames, though its description says %s.", root, frames, stated)

    if problem := next(filter(None, map(pointer_problem, dataset_files(dataset.root))), ""):
        logger.warning("%s Then label it again, or the copy will have only the pointer.", problem)

    key = job_key([record.document(), repr(given)], chain(dataset_files(dataset.root), model_files))
    with workspace(out, key) as folder:
        copy = folder / "copy"
        profiles = [
            list(_profiles(setup.arms, number, sample, given, copy, dataset))
            for number, (setup, sample) in enumerate(zip(setups, samples, strict=True))
        ]
        labeller = Labeller(record, profiles, folder)
        counts = _label(labeller, dataset, frames, options.workers or _cores())
        logger.info("Writing the copy.")
        write_json(copy / LABELS, record.document())
        if into_state:
            state = WiderState(dataset, arms)
            features = {STATE: state.feature} | _PHASE_FEATURES
            rows, forces = state.rows(labeller.results()), slice(-2 - len(NAMES) * len(arms), -2)
            copy_with_features(dataset, copy, features, rows, forces, [FORCE])
        else:
            copy_with_features(dataset, copy, _features(arms), labeller.results(), slice(-2))
        check_folder_output(out, LABELS, "labelled dataset", overwrite=options.overwrite)
        with atomic_output(out, overwrite=options.overwrite) as draft:
            copy.rename(draft)
    return counts


def _check(dataset: Dataset, out: Path, options: Options) -> None:
    check_distinct([out], inputs=[dataset.root])
    if out.is_relative_to(dataset.root.resolve()):
        raise InputError(f"{out} is inside the dataset, which is never changed. Choose another.")
    check_folder_output(out, LABELS, "labelled dataset", overwrite=options.overwrite)
    phase_weights([], options.weights)
    if options.workers is not None and options.workers < 1:
        raise InputError(f"--workers is {options.workers}. Give 1 or more.")
    if options.max_relative_target is not None and not options.max_relative_target > 0:
        raise InputError("--max-relative-target must be above 0. Give `inf` if goals were not cut.")
    taken = [key for key in (FORCE, PHASE, WEIGHT) if key in dataset.info.features]
    if taken and not (dataset.root / LABELS).exists():
        raise InputError(f"{dataset.root} has a feature '{taken[0]}' of its own. Rename it first.")


def _profiles(
    arms: Sequence[ArmColumns],
    setup: int,
    sample: Sequence[Episode],
    given: Sequence[Profile],
    copy: Path,
    dataset: Dataset,
) -> Iterator[Profile]:
    for place, columns in enumerate(arms):
        logger.info("%s: %s units.", columns.name, columns.units.convention)
        if not (path := profile_path(copy, columns, setup)).exists():
            save_profile(given[place] if given else _fit(columns, sample, dataset), path)
        # From the file, so that a resumed run and a live one get the same rounding.
        yield load_profile(columns.arm, path)


def _fit(columns: ArmColumns, sample: Sequence[Episode], dataset: Dataset) -> Profile:
    from neural_actuator_ros.lerobot.own_profile import fit_own_profile

    logger.info("%s: fitting its profile.", columns.name)
    episodes = [columns.trajectory(episode, dataset.root)[:SAMPLE_FRAMES] for episode in sample]
    own = fit_own_profile(episodes)
    if own.fitted:
        logger.info("%s: profile %s.", columns.name, own.account)
    else:
        logger.warning("%s: using the default profile, because %s.", columns.name, own.account)
    for doubt in own.doubts:
        logger.warning("%s: %s", columns.name, doubt)
    return own.profile


def _label(labeller: Labeller, dataset: Dataset, frames: int, workers: int) -> list[int]:
    done = sum(len(block) for _, block in labeller.results())
    progress = Progress(frames, done)

    def report(more: int) -> None:
        nonlocal done
        done += more
        progress.report(done, f"{done:,} frames")

    labeller.run(dataset.episodes(), frames, workers, report)
    counts = np.zeros(4, dtype=int)
    for _, block in labeller.results():
        counts += np.bincount(block[:, -2].astype(int) - UNKNOWN, minlength=4)
    if counts[0] > frames / 2:
        raise InputError(
            f"Most frames of {dataset.root} give no estimate. Check that its timestamps are in "
            "seconds and its actions are not NaN; `estimate` names the cause."
        )
    return counts.tolist()


def _features(arms: Sequence[ArmColumns]) -> Features:
    names = [f"{columns.prefix}force_{axis}" for columns in arms for axis in "xyz"]
    return {FORCE: {"dtype": "float32", "shape": [len(names)], "names": names}} | _PHASE_FEATURES


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1
