"""Running the baselines and the models over recordings that they were not fitted on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.evaluation.cases import Case
from neural_actuator_ros.evaluation.folds import has_seen
from neural_actuator_ros.evaluation.force_baselines import InverseDynamics, Signals, fixed_weight
from neural_actuator_ros.evaluation.metrics import Scores, force_scores, pose_scores
from neural_actuator_ros.sensing.estimator import Estimator, estimate_trajectory
from neural_actuator_ros.sensing.models import BUILT_IN
from neural_actuator_ros.sensing.networks.model_folder import (
    ModelFolder,
    read_model_folder,
    shipped_model_names,
)
from neural_actuator_ros.sensing.networks.neural_actuator.trained import KIND, TrainedNetwork
from neural_actuator_ros.simulation.batch import gean
from neural_actuator_ros.simulation.network_rollout import roll_out
from neural_actuator_ros.simulation.predict import predict, predict_with


@dataclass(frozen=True, eq=False)
class Run:
    """One method's answers for one recording, one row a frame; `None` where it gives none.

    Attributes:
        seen: Whether the recording was among those it was fitted on; `None` if nothing says.
        position: Predicted shaft angles [rad].
        torque: What it takes each actuator to deliver [N·m].
    """

    method: str
    case: Case
    seen: bool | None
    force: Array | None = None
    sigma: Array | None = None
    in_contact: Mask | None = None
    position: Array | None = None
    torque: Array | None = None
    condition: Array | None = None

    @cached_property
    def scores(self) -> Scores:
        recording, scores = self.case.recording, {}
        if self.force is not None:
            scores.update(force_scores(recording, self.force, self.sigma, self.in_contact))
        if self.position is not None:
            scores.update(pose_scores(recording, self.position))
        return scores


class Model:
    """A `--model` name or folder."""

    def __init__(self, name: str, arm: ArmType) -> None:
        self._name = name
        self._folder: ModelFolder | None = None
        self._network: TrainedNetwork | None = None
        if name in shipped_model_names(arm) or (
            name not in BUILT_IN and Path(name).expanduser().exists()
        ):
            self._folder = read_model_folder(name, arm)
            if self._folder.kind == KIND:
                self._network = TrainedNetwork(self._folder, arm)
        self._pose_only = self._folder is not None and self._folder.kind == gean.KIND
        if not (self._network or self._pose_only):
            Estimator(arm, model=name)  # A bad name should fail before the long work.

    def run(self, case: Case, profile: Profile) -> Iterator[Run]:
        """Yield it as the estimator runs it, and a NeuralActuator network also as published."""
        name, recording, folder, network = self._name, case.recording, self._folder, self._network
        sources = [] if network or self._pose_only else [has_seen(profile.trained_on or None, case)]
        if folder:
            sources.append(has_seen(folder.settings.get("trained_on"), case))
        seen = any(sources) or (None if None in sources else False)
        if self._pose_only:
            yield Run(name, case, seen, position=predict_with(name, recording, profile).position)
        elif network is None or network.senses_force:
            live = estimate_trajectory(recording, profile, name)
            position = torque = None
            if name == "physics" and _has_goals(case):
                position, torque = predict(recording, profile).position, live.actuator_torque
            yield Run(name, case, seen, live.force, live.sigma, live.in_contact, position, torque)
        if folder and network:
            rollout = roll_out(folder, recording, profile)
            yield Run(
                f"{name} (rollout)",
                case,
                seen,
                force=rollout.force if network.senses_force else None,
                in_contact=rollout.gate > 0.5,
                position=rollout.position,
                torque=rollout.torque,
                condition=rollout.condition if network.condition_joints else None,
            )


def run_baselines(scored: dict[Case, Signals], training: Sequence[Signals]) -> Iterator[Run]:
    """Yield the baselines that need no profile. Without training data, the fitted ones drop out."""
    baselines: dict[str, Callable[[Signals], Array]] = {}
    if next(iter(scored)).recording.arm.gripper is not None:
        baselines["fixed weight on squeeze"] = fixed_weight
    if training:
        baselines["ID-Linear"] = InverseDynamics(training, friction=False)
        baselines["ID-Friction"] = InverseDynamics(training, friction=True)
    for case, signals in scored.items():
        goal = case.recording.goal
        if goal is not None and _has_goals(case):
            # A row's goal acts from the next row on.
            yield Run("goal as pose", case, False, position=np.vstack([goal[:1], goal[:-1]]))
        yield Run("zero", case, False, np.zeros((len(case.recording), 3)))
        for name, baseline in baselines.items():
            yield Run(name, case, False, baseline(signals))


def _has_goals(case: Case) -> bool:
    return case.recording.goal is not None and bool(np.isfinite(case.recording.goal).all())
