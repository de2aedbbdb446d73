"""One policy from `reaching_policy.py` on a hardware node of its own, with a simulated arm.

    python benchmarks/reaching_trials.py POLICY.npz PROFILE.yaml TRIALS

The policy hears `servo_telemetry` and sends `joint_commands`, as it would for a real arm.
"""

from pathlib import Path

import numpy as np
import tyro
from reaching_policy import act, describe, load_policy
from ros_measure import load_note, running_nodes

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.loop import messages
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.simulation.reaching import EPISODE_STEPS, PERIOD, Reaching, clear_poses


class RunningArm:
    def __init__(self, client):
        self._client, self._commands = client, topics.JOINT_COMMANDS.publisher(client.node)
        client.wait(lambda: client.counts[topics.ARM_INFO], 120.0)
        self.arm = load_arm_type(client.latest(topics.ARM_INFO).arm_type)
        client.wait(self._commands.get_subscription_count, 60.0)

    def frame_after(self, time):
        """Return the newest frame, once its stamp has reached `time` [s]."""
        client, telemetry = self._client, topics.TELEMETRY
        while True:
            seen = client.counts[telemetry]
            if not client.wait(lambda seen=seen: client.counts[telemetry] > seen, 30.0):
                raise SystemExit("The telemetry has stopped.")
            client.catch_up(telemetry)
            message = client.latest(telemetry)
            stamp = messages.to_nanoseconds(message.header.stamp) / messages.NANOSECONDS
            if stamp >= time:
                return messages.telemetry_frame(self.arm.joint_names, message, stamp)

    def send(self, goal):
        self._commands.publish(messages.command_message(self.arm, goal, 0))


def main(policy: Path, profile: Path, trials: int, /):
    layers, errors, periods = load_policy(policy), [], []
    hardware = {"profile": str(profile), "scenario": "still"}
    with running_nodes([topics.ARM_INFO, topics.TELEMETRY], hardware=hardware) as (client, _):
        running = RunningArm(client)
        arm = running.arm
        targets = clear_poses(arm, trials, np.random.default_rng(2000))
        frame = running.frame_after(0.0)
        # A source that starts at the present goal is spared the slow approach.
        for _ in range(10):
            running.send(frame.goal)
            frame = running.frame_after(frame.time + PERIOD)
        for target in targets:
            task = Reaching(arm, frame.position, frame.goal, target)
            observation = task.observe(frame.position)
            for _ in range(EPISODE_STEPS):
                running.send(task.act(act(layers, observation)))
                before, frame = frame, running.frame_after(frame.time + PERIOD - arm.period / 2)
                observation = task.observe(frame.position)
                periods.append(frame.time - before.time)
            errors.append(task.error())
    median, late = 1e3 * np.percentile(periods, [50, 95])
    print(
        f"{policy.stem}, through the node: {describe(np.array(errors))}\n"
        f"  {median:.0f} ms between actions, {late:.0f} ms at the 95th percentile; {load_note()}"
    )


if __name__ == "__main__":
    tyro.cli(main)
