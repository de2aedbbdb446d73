"""Training the `default` estimator's network, which gives the size of a joint's torque error."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn
from torch.distributions import StudentT

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.learning.loop import Loop
from neural_actuator_ros.learning.model_writer import export_onnx, write_model_folder
from neural_actuator_ros.sensing.estimator import Estimator
from neural_actuator_ros.sensing.filter_settings import ErrorSettings, FilterSettings
from neural_actuator_ros.sensing.joint_error import KIND, LAYERS, LOG_ERROR_RANGE, WIDTH
from neural_actuator_ros.sensing.mechanics import HISTORY_SIZE

_SCALE = np.array([10.0, 10.0, 100.0, 1.0, 0.5, 0.5, 1.0, 5.0])  # brings the inputs to about 1
_BATCH, _LEARNING_RATE = 512, 1e-2
_SETTLE_ROWS = 10
_SLOW = 0.3  # s; the filter itself follows errors that last longer
_USUAL = 0.4  # of `torque_noise`


class JointErrorNetwork(nn.Sequential):
    """From one joint's `history` to the logarithm of its relative torque error."""

    def __init__(self) -> None:
        sizes = [(HISTORY_SIZE, WIDTH), (WIDTH, WIDTH), (WIDTH, 1)]
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        for name, size in zip(LAYERS, sizes, strict=True):
            layers[name] = nn.Linear(*size)
            layers[f"after_{name}"] = nn.Hardtanh(*LOG_ERROR_RANGE) if size[1] == 1 else nn.ReLU()
        super().__init__(layers)


def examples(clips: Sequence[Trajectory], profile: Profile) -> Array:
    """Return a row for each joint and frame.

    A row is the network's inputs, and then the error in units of the joint's `torque_noise`.
    """
    arm, rows = clips[0].arm, []
    estimator = Estimator(arm, replace(profile, identified=True), "physics")
    for clip in clips:
        estimator.reset()
        joints = estimator.trace(clip)[:, arm.arm_joints]
        error = joints.external - np.einsum("ra,rja->rj", clip.force_or_zero(), joints.jacobian)
        quick = error - gaussian_filter1d(error, _SLOW / clip.period, axis=0)
        relative = quick / profile.servos.torque_noise[arm.arm_joints]
        rows.append(np.dstack([np.arcsinh(joints.history * _SCALE), relative])[_SETTLE_ROWS:])
    table = np.concatenate(rows).reshape(-1, HISTORY_SIZE + 1)
    return table[np.isfinite(table).all(axis=1)]


def train(rows: Array, steps: int = 2000, seed: int = 0) -> JointErrorNetwork:
    """Maximise the likelihood of the errors."""
    torch.manual_seed(seed)
    network, table = JointErrorNetwork(), torch.tensor(rows, dtype=torch.float32)
    Loop(
        network,
        lambda _: _loss(network, table[torch.randint(len(table), (_BATCH,))]),
        np.interp(np.arange(steps) / steps, [0, 0.3, 1], [0, _LEARNING_RATE, 0]).tolist(),
        weight_decay=0.01,
    ).run()
    return network


def _loss(network: JointErrorNetwork, batch: Tensor) -> Tensor:
    log_error = network(batch[:, :HISTORY_SIZE])[:, 0]
    # Heavy tails, so that rough labels and unlabelled touches do not set the error.
    return -StudentT(4.0, 0.0, _USUAL * log_error.exp()).log_prob(batch[:, -1]).mean()


def save(
    network: JointErrorNetwork,
    path: Path,
    arm: ArmType,
    settings: tuple[FilterSettings, ErrorSettings],
    *,
    trained_on: Sequence[str],
    card: str,
) -> None:
    """Write the network and the filter's settings as a model folder, replacing any old one."""
    expectations, errors = asdict(settings[0]), asdict(settings[1])
    write_model_folder(
        path,
        kind=KIND,
        arm=arm,
        settings={"filter": expectations, "errors": errors, "trained_on": list(trained_on)},
        normalization={"scale": _SCALE},
        weights=network.state_dict(),
        graph=export_onnx(network, {"history": torch.zeros(1, HISTORY_SIZE)}, ["log_error"]),
        card=card,
        overwrite=True,
    )
