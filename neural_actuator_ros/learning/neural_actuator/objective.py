"""The loss: a rollout through the differentiable simulator, against recorded poses and labels."""

import logging

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from neural_actuator_ros.learning.neural_actuator.episodes import PAST, Episodes, Stretches
from neural_actuator_ros.learning.neural_actuator.network import Heads, NeuralActuator
from neural_actuator_ros.learning.neural_actuator.recipe import Stage
from neural_actuator_ros.learning.neural_actuator.sampler import Sampler, draw_rows
from neural_actuator_ros.learning.simulator.differentiable import DifferentiableSimulator
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.trained import Encoder

_log = logging.getLogger(__name__)

CONDITION_JOINT = 2
"""NAD's degraded recordings restrict the third joint, so only its condition can be learned."""
_CONTACT = 0.01  # N
_VALIDATION_FRAMES = 2000


class Objective:
    """The inputs of a row meet the next row's targets."""

    def __init__(
        self, layout: Layout, encoder: Encoder, device: str, *, residual: bool, coupled: bool
    ) -> None:
        def tensor(values: object) -> Tensor:
            return torch.tensor(values, dtype=torch.float32, device=device)

        self._simulator = DifferentiableSimulator(layout, device)
        self._device, self._residual, self._coupled = device, residual, coupled
        self._period, self._clip = layout.period, encoder.normalization.clip
        self._joints = len(layout.arm.joints)
        self._from_state = tensor(encoder.from_state)
        self._pose_scale = tensor(layout.joints.position_scale)
        self._joint_weight = tensor(layout.joints.loss_weight)
        self._as_angle = tensor(layout.joints.as_angle)
        self._is_gripper = tensor([joint == layout.arm.gripper for joint in range(self._joints)])

    def training_loss(
        self,
        network: NeuralActuator,
        sampler: Sampler,
        stage: Stage,
        update: int,
        random: np.random.Generator,
    ) -> Tensor:
        """Return this process's share of the loss, for an update counted from the stage's start."""
        total, samples = torch.zeros((), device=self._device), stage.rollouts + stage.windows
        if stage.rollouts:
            frames = stage.frames_at(update)
            batch = sampler.draw(stage, stage.rollouts, frames, random)
            batch, start = sampler.displace(stage, batch, self._recorded_start(batch), random)
            states, heads = self.unroll(network, batch, start, draw_rows(stage.tokens, random))
            # A rollout's frames are so alike that for the labels it counts as one window.
            loss = self._motion_loss(batch, states, stage) / stage.rollouts
            loss = loss + self._label_loss(batch, heads, stage) / samples
            total = total + (loss * batch.exists[:, PAST + 1 :]).sum() / frames
        if stage.windows:
            # These are answered from telemetry alone, as the live estimator does.
            batch = sampler.draw(stage, stage.windows, 1, random)
            rows = draw_rows(stage.tokens, random)
            heads = network(self._features(batch, rows or slice(PAST + 1)), rows)
            heads = Heads(*(head[:, None] for head in heads))
            total = total + self._label_loss(batch, heads, stage).sum() / samples
        return total

    def validation_loss(
        self, episodes: Episodes, stage: Stage, network: NeuralActuator, done: int
    ) -> float:
        """Score whole rollouts, and log their errors. A finger's millimetre counts as a degree."""
        frames = min(episodes.lengths.max() - 1, _VALIDATION_FRAMES)
        files = np.arange(len(episodes.lengths))
        batch = episodes.cut(files, 0 * files, frames, self._device)
        start = self._recorded_start(batch)
        start[:, 1] = 0.0
        states, heads = self.unroll(network, batch, start, None)
        exists = batch.exists[:, PAST + 1 :]
        weight = exists / exists.sum(1, keepdim=True) / len(files)
        losses = self._motion_loss(batch, states, stage) + self._label_loss(batch, heads, stage)
        loss = float((losses * weight).sum())
        off = (states[:, :, 0] - batch.state[:, PAST + 1 :, : self._joints]) * self._as_angle
        worst = (off.rad2deg().abs() * weight[..., None]).sum((0, 1)).max()
        miss = ((heads.force - batch.force[:, PAST:-1].nan_to_num()).abs().mean(-1) * weight).sum()
        message = "Validation at update %d: loss %.3f, worst joint %.2f°, force %.3f N"
        _log.info(message, done, loss, worst, miss)
        return loss

    def _recorded_start(self, batch: Stretches) -> Tensor:
        """Return the first pose with its forward-difference velocity, as (batch, 2, joints)."""
        first, second = batch.state[:, PAST : PAST + 2, : self._joints].unbind(1)
        return torch.stack([first, (second - first) / self._period], 1)

    def unroll(
        self, network: NeuralActuator, batch: Stretches, state: Tensor, rows: list[int] | None
    ) -> tuple[Tensor, Heads]:
        """Return the state after each frame, and the heads in it."""
        features = list(self._features(batch, slice(PAST)).unbind(1))
        states, answers = [], []
        for row in range(PAST, batch.rest.shape[1] - 1):
            current = torch.addmm(batch.rest[:, row], state.flatten(1), self._from_state)
            features.append(current.clamp(-self._clip, self._clip))
            window = [features[row - PAST + index] for index in rows or range(PAST + 1)]
            answers.append(heads := network(torch.stack(window, 1), rows))
            command = heads.torque + batch.residual[:, row] if self._residual else heads.torque
            state = self._simulator.advance(state, command, heads.force if self._coupled else None)
            states.append(state)
        stacked = (torch.stack(head, 1) for head in zip(*answers, strict=True))
        return torch.stack(states, 1), Heads(*stacked)

    def _motion_loss(self, batch: Stretches, states: Tensor, stage: Stage) -> Tensor:
        """As published, a finger's error is in millimetres, unless `gripper_weight` is set."""
        recorded = batch.state[:, PAST:, : self._joints]
        scale, weight = self._pose_scale, self._joint_weight
        if stage.gripper_weight:
            scale, weight = self._as_angle, 1 + (stage.gripper_weight - 1) * self._is_gripper
        pose = _smooth_l1((states[:, :, 0] - recorded[:, 1:]) * scale, stage.pose_beta)
        velocity = _smooth_l1(states[:, :, 1] - recorded.diff(dim=1) / self._period, 1.0)
        return ((stage.pose_weight * pose + stage.velocity_weight * velocity) * weight).mean(-1)

    def _label_loss(self, batch: Stretches, heads: Heads, stage: Stage) -> Tensor:
        label = batch.force[:, PAST + 1 :]
        target = label.nan_to_num()
        contact = (target.norm(dim=-1) > _CONTACT).float()
        force = _smooth_l1(heads.force - target, stage.force_beta)
        if stage.masked:
            force = force * label.isfinite()
        force = force[..., 2] / 3 if stage.vertical_only else force.mean(-1)
        loss = stage.force_weight * (1 + (stage.contact_weight - 1) * contact) * force
        loss = loss + stage.gate_weight * _cross_entropy(heads.gate_logit, contact)
        if stage.condition_weight:
            health = batch.condition[:, PAST + 1 :]
            logit = heads.condition_logit[..., CONDITION_JOINT]
            condition = _cross_entropy(logit, health.nan_to_num()) * health.isfinite()
            loss = loss + stage.condition_weight * condition
        return loss

    def _features(self, batch: Stretches, rows: list[int] | slice) -> Tensor:
        features = batch.rest[:, rows] + batch.state[:, rows] @ self._from_state
        return features.clamp(-self._clip, self._clip) * batch.exists[:, rows, None]


def _smooth_l1(error: Tensor, beta: float) -> Tensor:
    return functional.smooth_l1_loss(error, torch.zeros_like(error), reduction="none", beta=beta)


def _cross_entropy(logit: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logit, target, reduction="none")
