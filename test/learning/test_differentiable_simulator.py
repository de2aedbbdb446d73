import mujoco
import numpy as np
import pytest
import torch

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.learning.simulator.differentiable import DifferentiableSimulator
from neural_actuator_ros.physics.model import PAYLOAD_BODY
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.torque_driven_arm import TorqueDrivenArm

ARMS = ["so101", "omx", "franka"]


def inputs(layout, frames):
    """Three arms: one fast, one whose motors saturate, and one slow enough for joints to stick."""
    random = np.random.default_rng(1)
    joints = layout.joints
    size = len(joints.damping)
    vigour = np.array([1.0, 12.0, 0.03])[:, None]
    position = layout.arm.home + random.uniform(-0.5, 0.5, (3, size))
    position = np.where(np.isfinite(joints.upper), 0.004, position)
    velocity = random.normal(size=(3, size)) * np.array([1.0, 0.3, 0.01])[:, None]
    velocity[:, np.isfinite(joints.upper)] *= 0.01
    command = 0.5 * vigour * random.normal(size=(frames, 3, size))
    command = np.where(joints.servo_stiffness > 0, position + 0.02 * command, command)
    force = random.normal(size=(frames, 3, 3)) * np.minimum(vigour, 3.0)
    return [torch.tensor(part) for part in (np.stack([position, velocity], 1), command, force)]


def roll(simulator, state, commands, forces):
    states = []
    for command, force in zip(commands, forces, strict=True):
        states.append(state := simulator.advance(state, command, force))
    return torch.stack(states)


@pytest.mark.parametrize("robot", ARMS)
def test_states_agree_with_mujoco(robot):
    layout = Layout(load_arm_type(robot))
    state, commands, forces = inputs(layout, 64)
    simulator = DifferentiableSimulator(layout, dtype=torch.float64)
    states = roll(simulator, state, commands, forces).numpy()
    for index in range(3):
        arm = TorqueDrivenArm(layout)
        arm.model.opt.tolerance = 1e-14
        data, joints = mujoco.MjData(arm.model), layout.joints
        data.qpos[:], data.qvel[:] = state[index].numpy()
        for frame, command in enumerate(commands[:, index].numpy()):
            data.body(PAYLOAD_BODY).xfrc_applied[:3] = forces[frame, index].numpy()
            for _ in range(layout.substeps):
                # The model holds a servo's damping as the joint's own, so it is given back.
                braking, limit = joints.servo_damping * data.qvel, joints.output_limit
                torque = joints.command_gain * command - joints.servo_stiffness * data.qpos
                data.qfrc_applied[:] = np.clip(torque - braking, -limit, limit) + braking
                mujoco.mj_step(arm.model, data)
            data.qpos[:], data.qvel[:] = np.clip([data.qpos, data.qvel], *arm.bounds)
            np.testing.assert_allclose(states[frame, index], [data.qpos, data.qvel], atol=1e-7)
    assert np.ptp(states[:, :, 0], axis=0).max() > 0.01


@pytest.mark.parametrize("robot", ARMS)
def test_gradients_agree_with_finite_differences(robot):
    layout = Layout(load_arm_type(robot))
    parts = [part.requires_grad_() for part in inputs(layout, 4)]
    fast = DifferentiableSimulator(layout, dtype=torch.float64)
    assert torch.autograd.gradcheck(
        lambda *x: roll(fast, *x)[-1], parts, eps=1e-6, atol=1e-6, rtol=1e-5
    )
    gradients = torch.autograd.grad(roll(fast, *parts).sin().sum(), parts)
    assert min(gradient.abs().max() for gradient in gradients) > 1e-3


def test_gradient_reaches_the_start_of_a_long_rollout():
    layout = Layout(load_arm_type("so101"))
    state, commands, forces = inputs(layout, 128)
    simulator = DifferentiableSimulator(layout, dtype=torch.float64)
    nudge = torch.zeros((), dtype=torch.float64, requires_grad=True)

    def end(amount):
        return roll(simulator, state + amount, commands, forces)[-1, :, 0].sum()

    (slope,) = torch.autograd.grad(end(nudge), nudge)
    assert slope.item() == pytest.approx((end(1e-7) - end(-1e-7)).item() / 2e-7, rel=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")
@pytest.mark.parametrize("robot", ARMS)
def test_a_gpu_gives_the_states_and_gradients_of_the_cpu(robot):
    layout = Layout(load_arm_type(robot))

    def results(device):
        parts = [part.to(device).requires_grad_() for part in inputs(layout, 12)]
        states = roll(DifferentiableSimulator(layout, device, torch.float64), *parts)
        return states, *torch.autograd.grad(states.sin().sum(), parts)

    for found, expected in zip(results("cuda"), results("cpu"), strict=True):
        assert found.is_cuda
        torch.testing.assert_close(found.cpu(), expected, atol=1e-7, rtol=1e-7)
