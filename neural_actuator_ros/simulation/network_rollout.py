"""The published evaluation's rollout: a trained network drives MuJoCo through a whole recording."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.sensing.networks.model_folder import ModelFolder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW
from neural_actuator_ros.sensing.networks.neural_actuator.rate import at_network_rate, resample
from neural_actuator_ros.sensing.networks.neural_actuator.table import TableReader
from neural_actuator_ros.sensing.networks.neural_actuator.trained import TrainedNetwork
from neural_actuator_ros.simulation.torque_driven_arm import TorqueDrivenArm


@dataclass(frozen=True, eq=False)
class Rollout:
    """One row for each row of the recording.

    The published protocol scores `pose[1:]` and `force[:-1]`.

    Attributes:
        position: Predicted shaft angles [rad]. The first row is the recorded one.
        pose: The same in NAD's units: the `pos` columns, or `aperture` [mm] for a sliding finger.
        recorded_pose: The recording in those units.
        torque: What the simulator was given, any residual term included. `Outputs` describes it
            and the other heads.
    """

    position: Array
    pose: Array
    recorded_pose: Array
    torque: Array
    force: Array
    gate: Array
    condition: Array


def roll_out(
    folder: ModelFolder, trajectory: Trajectory, profile: Profile | None = None
) -> Rollout:
    """Start at rest in the first pose, with no history, and never look at a later one.

    The network does read the recorded effort, which on a position servo gives away much of the
    pose. Where the recording has no effort, it is rebuilt from the positions through `profile`.
    """
    network = TrainedNetwork(folder, trajectory.arm)
    layout, encoder = network.layout, network.encoder
    reader, servos = TableReader(layout), load_profile(trajectory.arm, profile).servos
    if trajectory.p_gain is not None:
        servos = servos.at_p_gain(trajectory.p_gain)
    frames = at_network_rate(trajectory, layout)
    table = reader.read(frames, servos)
    rest, _ = encoder.split(table)
    residual = np.nan_to_num(table) @ layout.to_residual * network.residual

    arm, pose = TorqueDrivenArm(layout), layout.pose(table[0])
    state = np.array([[pose, 0 * pose]])
    features = np.zeros((WINDOW - 1 + len(table), len(layout.names)))
    rows = []
    for row in range(len(table)):
        features[WINDOW - 1 + row] = encoder.join(rest[row], state.ravel())
        torque, force, gate, condition = network(features[row : row + WINDOW])
        torque += residual[row]
        rows.append((state[0, 0].copy(), torque, force, gate, condition))
        applied = force if network.coupled else np.zeros(3)  # An untrained force is NaN.
        arm.forward(state, np.array([torque], float), np.array([applied], float))
        state = np.clip(state, *arm.bounds)

    results = [np.array(column) for column in zip(*rows, strict=True)]
    if frames is not trajectory:
        results = [resample(result, frames.time, trajectory.time) for result in results]
        table = reader.read(trajectory, servos)
    pose, *heads = results
    in_nad_units = pose * layout.joints.position_scale
    return Rollout(
        reader.shaft_angles(pose), in_nad_units, table[:, layout.position_columns], *heads
    )
