"""Recordings cut to positions and packed as a small dataset, to try `label` on known forces."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.recordings.lerobot.copying import with_features, write_json
from neural_actuator_ros.recordings.lerobot.layout import ACTION, INFO, STATE, STATS
from neural_actuator_ros.recordings.lerobot.units import Units, make_units

FPS = 30
_COUNTERS = ("frame_index", "episode_index", "index", "task_index")
_PATHS = {
    "v2.0": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
    "v2.1": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
    "v3.0": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
}


def at_camera_rate(recording: Trajectory) -> Trajectory:
    """Keep the positions and goals of the row nearest each tick of 30 Hz, evenly stamped."""
    ticks = np.arange(recording.time[0], recording.time[-1], 1 / FPS)
    rows = np.rint(np.interp(ticks, recording.time, np.arange(len(recording)))).astype(np.intp)
    return replace(recording.positions_only()[rows], time=np.arange(len(rows)) / FPS)


def in_units(recording: Trajectory, units: Units | None = None) -> tuple[Array, Array]:
    """Return a recording's states and actions, by default in degrees."""
    assert recording.goal is not None
    units = units or make_units(recording.arm, "degrees")
    state, action = (np.array([recording.position, recording.goal]) - units.offset) / units.scale
    return state, action


def pack_recordings(root: Path, recordings: Sequence[Trajectory], version: str = "v3.0") -> None:
    """Write recordings of one arm at 30 Hz as episodes, in degrees."""
    names = [f"{name}.pos" for name in recordings[0].arm.joint_names]
    pack_dataset(root, map(in_units, recordings), names, version)


def pack_dataset(
    root: Path,
    episodes: Iterable[tuple[Array, Array]],
    names: Sequence[str],
    version: str = "v3.0",
    episodes_per_file: int = 1000,
) -> None:
    """Write episodes of states and actions. It leaves out the tasks and the statistics."""
    joints = {"dtype": "float32", "shape": [len(names)], "names": list(names)}
    features: dict[str, Any] = {ACTION: joints, STATE: joints}
    for key in ("timestamp", *_COUNTERS):
        features[key] = {"dtype": "int64" if key in _COUNTERS else "float32", "shape": [1]}
    numbered, lengths, frames = enumerate(episodes), [], 0
    with atomic_output(root) as draft:
        while group := list(islice(numbered, 1 if version < "v3" else episodes_per_file)):
            tables, number = [], group[0][0]
            for index, (state, action) in group:
                row = np.arange(len(state))
                values = np.c_[
                    action, state, row / FPS, row, 0 * row + index, row + frames, 0 * row
                ]
                tables.append(with_features(pa.table({"index": row}), features, values))
                lengths.append(len(row))
                frames += len(row)
            path = draft / _PATHS[version].format(
                episode_chunk=number // 1000,
                episode_index=number,
                chunk_index=0,
                file_index=number // episodes_per_file,
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.concat_tables(tables), path)
        info = {"codebase_version": version, "robot_type": "so101_follower", "fps": FPS}
        totals = {"total_episodes": len(lengths), "total_frames": frames}
        write_json(
            draft / INFO, info | totals | {"data_path": _PATHS[version], "features": features}
        )
        if version == "v2.1":
            lines = (json.dumps({"episode_index": i, "stats": {}}) for i in range(len(lengths)))
            (draft / "meta/episodes_stats.jsonl").write_text("\n".join(lines) + "\n")
        else:
            write_json(draft / STATS, {})
        if version == "v3.0":
            (folder := draft / "meta/episodes/chunk-000").mkdir(parents=True)
            table = pa.table({"episode_index": range(len(lengths)), "length": lengths})
            pq.write_table(table, folder / "file-000.parquet")
