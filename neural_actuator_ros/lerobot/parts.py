"""A dataset's labels, worked out a part at a time in several threads and kept on disk."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.lerobot.first import contact_phases, phase_weights
from neural_actuator_ros.lerobot.state import ForceState
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.recordings.lerobot.dataset import Episode
from neural_actuator_ros.recordings.lerobot.label_record import LabelRecord
from neural_actuator_ros.recordings.lerobot.setups import setup_of
from neural_actuator_ros.sensing.estimator import estimate_episodes

_FEWEST_FRAMES, _MOST_FRAMES = 5_000, 30_000  # in a part
_PARTS = 8  # wanted of a small dataset; not tied to the cores, so that any computer can resume


@dataclass(frozen=True)
class Labeller:
    """Labels episodes into `folder`, where a part's file appears once it is whole."""

    record: LabelRecord
    profiles: Sequence[Sequence[Profile]]  # by setup and by arm
    folder: Path

    def run(
        self, episodes: Iterable[Episode], frames: int, workers: int, report: Callable[[int], None]
    ) -> None:
        """Label the parts that are missing, and report how many frames are done as they finish."""
        size = min(max(frames // _PARTS, _FEWEST_FRAMES), _MOST_FRAMES)
        parts = enumerate(_cut(episodes, size))
        missing = ((n, part) for n, part in parts if not self._path(n).exists())
        # Threads suffice, since the compiled estimator does not hold the interpreter's lock.
        pool, running = ThreadPoolExecutor(workers), deque[Future[int]]()
        try:
            for number, part in missing:
                running.append(pool.submit(self.label, number, part))
                if len(running) > workers:
                    report(running.popleft().result())
            for future in running:
                report(future.result())
        finally:
            pool.shutdown(cancel_futures=True)

    def label(self, number: int, episodes: Sequence[Episode]) -> int:
        """Write each frame's force on each arm, phase and weight. Return how many there are."""
        runs = groupby(episodes, key=lambda episode: setup_of(self.record.setups, episode))
        blocks = [block for setup, run in runs for block in self._blocks(setup, list(run))]
        values = np.vstack(blocks).astype(np.float32)
        with atomic_output(self._path(number), overwrite=True) as draft:
            np.savez(draft, values=values, episodes=[(e.index, len(e)) for e in episodes])
        return len(values)

    def _blocks(self, setup: int, episodes: Sequence[Episode]) -> Iterator[Array]:
        columns = self.record.setups[setup].arms
        motions = [[arm.trajectory(e, self.folder) for e in episodes] for arm in columns]
        arms = [
            zip(own, estimate_episodes(own, profile, self.record.model), strict=True)
            for own, profile in zip(motions, self.profiles[setup], strict=True)
        ]
        for episode, *pairs in zip(episodes, *arms, strict=True):
            force = np.hstack([estimate.force for _, estimate in pairs])
            touching = np.any([estimate.in_contact for _, estimate in pairs], axis=0)
            phases = contact_phases(episode.time, touching, np.isfinite(force).all(axis=1))
            if self.record.into_state:
                force = np.hstack([ForceState(m.arm).run(e, m.position) for m, e in pairs])
            yield np.c_[force, phases, phase_weights(phases, self.record.weights)]

    def results(self) -> Iterator[tuple[int, Array]]:
        """Yield each episode's index and labels, in order, as far as they are done."""
        for path in map(self._path, count()):
            if not path.exists():
                return
            with np.load(path) as part:
                indices, lengths = part["episodes"].T
                blocks = np.split(part["values"], np.cumsum(lengths)[:-1])
            yield from zip(indices.tolist(), blocks, strict=True)

    def _path(self, number: int) -> Path:
        return self.folder / f"{number}.npz"


def _cut(episodes: Iterable[Episode], size: int) -> Iterator[list[Episode]]:
    part, frames = [], 0
    for episode in episodes:
        part.append(episode)
        if (frames := frames + len(episode)) >= size:
            yield part
            part, frames = [], 0
    if part:
        yield part
