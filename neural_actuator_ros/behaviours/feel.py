"""Measuring a force that friction hides, by probing."""

import math
from dataclasses import dataclass, replace

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.edges import Edges
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.rigid_body import LinkState
from neural_actuator_ros.physics.servo import sliding_friction
from neural_actuator_ros.sensing.contact import contact_probability, contact_state
from neural_actuator_ros.sensing.estimate import Estimate

_PATIENCE = 4.0  # s for every joint to step both ways; the estimator speaks for one that does not
_SMOOTHING = 0.5  # s
_ANY_FORCE = 10.0  # N; bounds what a singular pose hides
_NOISE_SHARE, _LOAD_SHARE = 0.5, 0.03  # of `torque_noise` and of the load: a probed joint's error
_DISCORD_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Felt(Outcome):
    """`estimate` holds the probed force, if it is `ok`."""

    estimate: Estimate | None = None


class Probe(Behaviour):
    """Probes until it is cancelled. The force is taken to act at the tool frame's origin.

    Attributes:
        estimate: The newest probed one, or `None` at first.
    """

    needs_estimate = True
    _duration = math.inf  # s

    def __init__(self, model: ArmModel) -> None:
        self._model = model
        self._edges: Edges | None = None
        self.estimate: Estimate | None = None

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        assert estimate is not None
        if frame.duty is None:
            return Felt(False, "Probing needs the servos' duty, which this arm does not report.")
        links = self._model.body.at(frame.position)
        # The estimator's account of the links has the tare and the payload in it.
        own = estimate.actuator_torque + estimate.external_torque
        own = np.where(np.isfinite(own), own, links.torque)
        if self._edges is None:
            self._edges = Edges(self._model, frame, np.nan_to_num(estimate.external_torque) - own)
            self.resting_goal = self._edges.first_goal
            self._own, self._began, self._time = own, frame.time, frame.time
        share = min((frame.time - self._time) / _SMOOTHING, 1.0)
        self._own, self._time = self._own + share * (own - self._own), frame.time
        goal = self._edges.step(frame)
        load, discord = self._edges.load()
        complete, age = not (np.isnan(load) & np.isfinite(goal)).any(), frame.time - self._began
        if complete or self.estimate or age > _PATIENCE:
            self.estimate = self._probed(estimate, links, load, discord)
        if self.estimate and age >= self._duration:
            return Felt(True, "Probed.", self.estimate, goal=self.resting_goal)
        return goal

    def _probed(
        self, estimate: Estimate, links: LinkState, load: Array, discord: Array
    ) -> Estimate:
        model, laws, joints = self._model, self._model.laws, self._model.arm.arm_joints
        probed = np.isfinite(load)
        external = np.where(probed, load + self._own, estimate.external_torque)
        load = external - self._own
        doubt = np.hypot(_NOISE_SHARE * laws["torque_noise"], _LOAD_SHARE * load)
        doubt = np.hypot(doubt, _DISCORD_SHARE * discord)
        doubt = np.where(probed, doubt, sliding_friction(laws, -load, load))
        weights = np.nan_to_num(1 / doubt)[joints]
        levers, torques = (
            links.jacobian[:, joints] * weights,
            np.nan_to_num(external[joints]) * weights,
        )
        covariance = np.linalg.inv(levers @ levers.T + np.eye(3) / _ANY_FORCE**2)
        force = covariance @ levers @ torques
        # What no force at the tool explains, such as a push on the elbow, widens the doubt.
        misfit = max(float(np.sum((torques - force @ levers) ** 2)), 1.0)
        noise = np.sqrt(misfit * covariance.diagonal())
        probability = float(contact_probability(np.linalg.norm(force), noise.min()))
        touching = bool(
            contact_state(probability, bool(self.estimate and self.estimate.in_contact))
        )
        return replace(
            estimate,
            force=force,
            force_in_tool=force @ links.rotation_tool_to_base,
            sigma=np.hypot(noise, model.profile.scale_error * force),
            contact_probability=probability,
            in_contact=touching,
            actuator_torque=-load,
            external_torque=external,
            torque=np.zeros(3),
            torque_in_tool=np.zeros(3),
            link=model.arm.joints[joints][-1].link if touching else "",
            link_probability=math.nan,
            contact_point=links.tool_position if touching else np.full(3, np.nan),
        )


class Feel(Probe):
    """Probes for two seconds, and then puts the goals back."""

    _duration = 1.9
