"""Running the baselines and the models over recordings that they were not fitted on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.evaluation.cases import Case
from neural_actuator_ros.evaluation.force_baselines import InverseDynamics, Signals, fixed_weight
from neural_actuator_ros.evaluation.metrics import Scores, force_scores, pose_scores
from neural_actuator_ros.sensing.model_folder import (
    ModelFolder,
    read_model_folder,
    shipped_model_names,
)
from neural_actuator_ros.sensing.models import BUILT_IN, load_force_model
from neural_actuator_ros.sensing.neural_actuator.trained import KIND
from neural_actuator_ros.sensing.offline import estimate_trajectory
from neural_actuator_ros.simulation.network_rollout import roll_out
from neural_actuator_ros.simulation.predict import predict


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
        load_force_model(name, arm)  # A bad name should fail before the long work.
        self.name = name
        self.folder: ModelFolder | None = None
        if name not in BUILT_IN or name in shipped_model_names(arm):
            self.folder = read_model_folder(name, arm)

    def run(self, case: Case, profile: Profile, profile_seen: bool | None) -> Iterator[Run]:
        recording, folder = case.recording, self.folder
        is_network = folder is not None and folder.kind == KIND
        seen = profile_seen
        if folder is not None:
            known = folder.settings.get("trained_on")
            seen = case.fingerprint in known if isinstance(known, list) else None
            if not is_network and not seen and profile_seen is not False:
                seen = profile_seen
        live = estimate_trajectory(recording, profile, self.name)
        position = torque = None
        if self.name == "physics" and _has_goals(case):
            position, torque = predict(recording, profile).position, live.actuator_torque
        yield Run(self.name, case, seen, live.force, live.sigma, live.in_contact, position, torque)
        if folder is not None and is_network:
            rollout = roll_out(folder, recording, profile)
            yield Run(
                f"{self.name} (rollout)",
                case,
                seen,
                force=rollout.force,
                in_contact=rollout.gate > 0.5,
                position=rollout.position,
                torque=rollout.torque,
                condition=rollout.condition if folder.settings["condition_joints"] else None,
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
