"""What `make demo` has the simulated arm do, through the hardware node's actions and services."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import numpy as np
from geometry_msgs.msg import Vector3
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from neural_actuator_ros import action
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.behaviours.motion import Motion
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.commands import SOURCE_TIMEOUT
from neural_actuator_ros.loop.messages import NANOSECONDS, to_nanoseconds
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.client import Client
from neural_actuator_ros.srv import SetScene
from neural_actuator_ros.views.demo_plot import Step

_PATIENCE = 60.0  # s
_ABOVE_TABLE = np.array([0.0, 0.0, 0.35, 0.9, 0.0, 0.8])  # rad
_SWING = np.array([0.5, 0.35, -0.4, 0.35, 0.0, 0.0])  # rad
_WIDTH, _MASS = 0.025, 0.2  # m and kg


class Tour:
    """Takes an SO-101 through its behaviours, and calls `update` whenever it waits.

    Attributes:
        steps: What has happened, by the arm's clock.
    """

    def __init__(
        self, client: Client, update: Callable[[], None], say: Callable[[str], None]
    ) -> None:
        self._client, self._update, self._say = client, update, say
        self._arm, node = load_arm_type("so101"), client.node
        self._commands = topics.JOINT_COMMANDS.publisher(node)
        self._scene = node.create_client(SetScene, "hardware/set_scene")
        self._guide = node.create_client(SetBool, "hardware/guide")
        self._actions = {
            kind: ActionClient(node, kind, f"hardware/{kind.__name__.lower()}")
            for kind in (action.Touch, action.Press, action.Grip, action.Weigh)
        }
        self.steps: list[Step] = []

    def run(self) -> list[Step]:
        home, down = self._arm.home, Vector3(z=-1.0)
        self._until(self._commands.get_subscription_count)
        self._move(_ABOVE_TABLE)
        with self._step("finds the table") as found:
            height = self._act(action.Touch, direction=down).position.z
            found.append(f"at {round(1000 * height)} mm")
        with self._step("presses with 3 N"):
            self._act(action.Press, direction=down, force=3.0, duration=1.5)
        self._move(np.append(home[:-1], _ABOVE_TABLE[-1]))
        self._arrange(f"object {_WIDTH} {_MASS}")
        with self._step(f"grips {1000 * _WIDTH:g} mm") as found:
            found.append(f"feels {1000 * self._act(action.Grip, force=4.0).width:.0f} mm")
        with self._step(f"weighs {1000 * _MASS:g} g") as found:
            weight = self._act(action.Weigh)
            found.append(f"reads {1000 * weight.mass:.0f} ± {1000 * weight.sigma:.0f} g")
        self._arrange("object off")
        self._move(home)
        with self._step("follows a hand"):
            self._call(self._guide, data=True)
            self._arrange("hand 0.27 0.1 0.18")
            self._pause(4.0)
            self._arrange("hand off")
            self._pause(1.0)
            self._call(self._guide, data=False)
        self._move(home + _SWING, home - _SWING)
        with self._step("develops a stiff elbow"):
            self._arrange("fault friction 0.35 elbow_flex")
            self._move(*[home + _SWING, home - _SWING] * 3, home)
        return self.steps

    @contextmanager
    def _step(self, what: str) -> Iterator[list[str]]:
        start, lines = self._now(), [what]
        yield lines
        self.steps.append(Step(start, self._now(), "\n".join(lines)))
        self._say(f"The arm {': '.join(lines)}.")

    def _now(self) -> float:
        origin = to_nanoseconds(self._client.latest(topics.ARM_INFO).time_origin)
        return float(self._client.node.get_clock().now().nanoseconds - origin) / NANOSECONDS

    def _until(self, condition: Callable[[], Any]) -> None:
        def met() -> Any:
            self._update()
            return condition()

        if not self._client.wait(met, _PATIENCE):
            if self._client.interrupted:
                raise KeyboardInterrupt
            raise InputError("The hardware node does not answer. See the messages above.")

    def _pause(self, duration: float) -> None:
        end = monotonic() + duration
        self._until(lambda: monotonic() > end)

    def _move(self, *poses: Array) -> None:
        times = tuple(2.0 * turn for turn in range(len(poses) + 1))
        path = np.array([self._client.latest(topics.TELEMETRY).goal, *poses])
        motion, start, sent = Motion(times, path, ("",) * len(times)), monotonic(), -math.inf
        while sent < motion.duration:
            goal = self._arm.to_urdf(motion.goal(sent := monotonic() - start)).tolist()
            self._commands.publish(JointState(name=self._arm.joint_names, position=goal))
            self._pause(self._arm.period)
        self._pause(SOURCE_TIMEOUT + 0.2)  # Until then, the topic has the arm.

    def _answer(self, future: Any) -> Any:
        self._until(future.done)
        return future.result()

    def _act(self, kind: Any, **goal: Any) -> Any:
        self._until(self._actions[kind].server_is_ready)
        accepted = self._answer(self._actions[kind].send_goal_async(kind.Goal(**goal)))
        return _checked(self._answer(accepted.get_result_async()).result)

    def _call(self, service: Any, **request: Any) -> None:
        self._until(service.service_is_ready)
        _checked(self._answer(service.call_async(service.srv_type.Request(**request))))

    def _arrange(self, things: str) -> None:
        self._call(self._scene, things=things)


def _checked(answer: Any) -> Any:
    if not answer.success:
        raise InputError(f"The demo cannot go on. {answer.message}")
    return answer
