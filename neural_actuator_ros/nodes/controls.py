"""The controls of an arm in ROS: the services and actions of its nodes."""

from time import monotonic
from typing import Any

from rclpy.action import ActionClient
from std_srvs.srv import SetBool, Trigger

from neural_actuator_ros.action import Weigh
from neural_actuator_ros.behaviours.weigh import Weight
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.controls import Progress
from neural_actuator_ros.nodes.client import Client
from neural_actuator_ros.srv import SetScene

_PATIENCE = 30.0  # s
_DIAGNOSTICS_LAG = 3.0  # s
_NO_ANSWER = "The arm's nodes do not answer. See whether they are running."


class RemoteControls:
    def __init__(self, client: Client) -> None:
        self._client, node = client, client.node
        self._stop = node.create_client(SetBool, "hardware/stop")
        self._guide = node.create_client(SetBool, "hardware/guide")
        self._scene = node.create_client(SetScene, "hardware/set_scene")
        self._zero = node.create_client(Trigger, "estimator/zero")
        self._weigh = ActionClient(node, Weigh, "hardware/weigh")
        client.wait(self._stop.service_is_ready, _PATIENCE)

    def stop(self) -> None:
        if not self._stop.service_is_ready():
            raise InputError(f"The stop did not arrive: cut the arm's power. {_NO_ANSWER}")
        self._stop.call_async(SetBool.Request(data=True))

    def clear_stop(self) -> None:
        self._call(self._stop, data=False)

    def tare(self) -> None:
        self._call(self._zero)

    def weigh(self, progress: Progress) -> Weight:
        if not self._weigh.server_is_ready():
            raise InputError(_NO_ANSWER)
        goal = self._answer(self._weigh.send_goal_async(Weigh.Goal()))
        ending = goal.get_result_async()
        try:
            while not ending.done():
                self._client.spin()
                progress()
        except BaseException:
            self._answer(goal.cancel_goal_async())
            raise
        result = ending.result().result
        return Weight(result.success, result.message, result.mass, result.sigma)

    def guide(self, progress: Progress) -> str:
        client = self._client
        try:
            self._call(self._guide, data=True)
            start = monotonic()
            while True:
                client.spin()
                progress()
                status = client.statuses("hardware").get("commands")
                idle = status and status.values.get("source") == "none"
                if status and idle and monotonic() - start > _DIAGNOSTICS_LAG:
                    return status.message
        finally:
            self._call(self._guide, data=False)

    def arrange(self, thing: str) -> None:
        self._call(self._scene, things=thing)

    def _call(self, service: Any, **request: Any) -> None:
        if not service.service_is_ready():
            raise InputError(_NO_ANSWER)
        answer = self._answer(service.call_async(service.srv_type.Request(**request)))
        if not answer.success:
            raise InputError(answer.message)

    def _answer(self, future: Any) -> Any:
        """Wait in spite of a signal, which must not leave a behaviour running."""
        deadline = monotonic() + _PATIENCE
        while not future.done():
            if monotonic() > deadline:
                raise InputError(_NO_ANSWER)
            self._client.spin()
        return future.result()
