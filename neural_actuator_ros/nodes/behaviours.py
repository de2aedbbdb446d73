"""The hardware node's actions and services that run a behaviour."""

import concurrent.futures
import logging
import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from time import monotonic
from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import SetBool

from neural_actuator_ros import action
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.feel import Probe
from neural_actuator_ros.behaviours.grip import Grip
from neural_actuator_ros.behaviours.guide import Guide
from neural_actuator_ros.behaviours.press import Press
from neural_actuator_ros.behaviours.touch import Touch
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.loop.arm_loop import ArmLoop
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.messages import read_vector
from neural_actuator_ros.loop.scales import Scales
from neural_actuator_ros.loop.worker import Worker
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.sensing.estimate import Estimate

_log = logging.getLogger(__name__)

# A goal's fields are the behaviour's arguments, and a result's are those of its outcome.
_ACTIONS = {
    "touch": action.Touch,
    "press": action.Press,
    "grip": action.Grip,
    "weigh": action.Weigh,
}
_SWITCHES = ("guide", "probe")
_BEHAVIOURS: dict[str, Callable[..., Behaviour]] = {
    "touch": Touch,
    "press": Press,
    "grip": Grip,
    "guide": Guide,
    "probe": Probe,
}
_FEEDBACK_PERIOD = 0.1  # s
_ATTENDANCE = 2.0  # s of silence after which the program that attends a motion is lost
_ABANDONED = "The program that started it has gone, so the arm holds."
_LAST_WORDS = 0.5  # s that a node which ends waits to answer a goal


@dataclass(eq=False)
class _Run:
    name: str
    loop: ArmLoop
    behaviour: Behaviour
    ended: "concurrent.futures.Future[Outcome]"
    goal: Any
    started: float
    stepped: Future
    told: float = -math.inf


class Behaviours:
    """Runs one behaviour at a time.

    Args:
        loop: Returns the node's loop, or raises `InputError`.
        share: Takes the arm from ros2_control's controllers while `busy`, or gives it back.
        settle: Waits until they take goals again.
    """

    def __init__(
        self,
        node: Node,
        loop: Callable[[], ArmLoop],
        share: Callable[[], None],
        settle: Callable[[], Awaitable[None]],
    ) -> None:
        self._node, self._loop, self._share, self._settle = node, loop, share, settle
        self._run: _Run | None = None
        self._maker, self._goals = Worker(), 0
        self._wanted = dict.fromkeys(_SWITCHES, False)
        self._attendance = topics.Inbox(topics.ATTENDANCE, node)
        self._attended_until, self._abandonments = math.inf, 0
        waiting = ReentrantCallbackGroup()
        for name, kind in _ACTIONS.items():
            ActionServer(
                node,
                kind,
                f"~/{name}",
                partial(self._execute, name),
                callback_group=waiting,
                cancel_callback=self._cancel,
            )
        for name in _SWITCHES:
            switch = partial(self._switch, name)
            node.create_service(SetBool, f"~/{name}", switch, callback_group=waiting)

    @property
    def busy(self) -> bool:
        return self._run is not None

    @property
    def probed(self) -> Estimate | None:
        """The newest result of probing, while that is on."""
        behaviour = self._run and self._run.behaviour
        return behaviour.estimate if isinstance(behaviour, Probe) else None

    def check_attendance(self) -> None:
        """End the behaviour of a program that said `true`, and fell silent without a `false`."""
        for message in self._attendance.take():
            self._attended_until = monotonic() + _ATTENDANCE if message.data else math.inf
        if monotonic() > self._attended_until:
            self._attended_until, self._abandonments = math.inf, self._abandonments + 1
            if run := self._run:
                run.loop.cancel(run.behaviour, _ABANDONED)

    def after(self, cycle: Cycle) -> None:
        """Take note of a cycle, and give feedback."""
        run, now = self._run, monotonic()
        if run and not run.stepped.done():
            run.stepped.set_result(None)
        if not (run and run.goal and now - run.told >= _FEEDBACK_PERIOD):
            return
        run.told, estimate = now, run.loop.estimate
        known = {
            "elapsed": now - run.started,
            "position": run.loop.model.body.at(cycle.frame.position).tool_position,
        }
        feedback = _ACTIONS[run.name].Feedback()
        run.goal.publish_feedback(_filled(feedback, (vars(estimate) if estimate else {}) | known))

    def close(self, executor: Executor) -> None:
        """Answer a goal that the node's end cut short, or its client would wait for ever."""
        self._maker.close()
        deadline = monotonic() + _LAST_WORDS * bool(self._goals)
        while monotonic() < deadline:
            executor.spin_once(timeout_sec=0.05)

    async def _execute(self, name: str, goal: Any) -> Any:
        """Every goal is accepted, because a rejection could not tell its cause."""
        kind, request = _ACTIONS[name], goal.request
        given = {field: getattr(request, field) for field in request.get_fields_and_field_types()}
        given |= {key: read_vector(value) for key, value in given.items() if hasattr(value, "x")}
        if given.get("known_mass") == 0:  # A message has no None.
            del given["known_mass"]
        self._goals += 1
        try:
            run = await self._start(name, given, lambda: not goal.is_cancel_requested, goal)
            outcome = await self._awaitable(run.ended)
            if name == "weigh":
                finish = partial(_scales(run.loop).finish, outcome, **given)
                outcome = await self._awaitable(self._maker.submit(finish))
            await self._settle()
        except Exception as error:
            outcome = Outcome(False, _cause(error))
        self._goals -= 1
        if outcome.ok:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        told = {"success": bool(outcome.ok), "message": outcome.reason}
        return _filled(kind.Result(), vars(outcome) | told)

    def _cancel(self, goal: Any) -> CancelResponse:
        if (run := self._run) and run.goal is goal:
            run.loop.cancel(run.behaviour)
        return CancelResponse.ACCEPT

    async def _switch(
        self, name: str, request: SetBool.Request, response: SetBool.Response
    ) -> SetBool.Response:
        self._wanted[name] = request.data
        run = self._run if self._run and self._run.name == name else None
        try:
            if request.data and not run:
                run = await self._start(name, {}, lambda: self._wanted[name])
                await run.stepped  # The guards may yet refuse its first goal.
                if run.ended.done():
                    raise MotionRefused(run.ended.result().reason)
            elif run and not request.data:
                run.loop.cancel(run.behaviour)
                await self._settle()
        except Exception as error:  # The guards must outlive a faulty behaviour.
            return SetBool.Response(success=False, message=_cause(error))
        return SetBool.Response(success=True, message=f"It is {'on' if request.data else 'off'}.")

    async def _start(
        self, name: str, given: Mapping[str, Any], wanted: Callable[[], bool], goal: Any = None
    ) -> _Run:
        loop, abandonments = self._loop(), self._abandonments
        make = _scales(loop).prepare if name == "weigh" else partial(_BEHAVIOURS[name], loop.model)
        # In another thread, because it may have to compile, which must not hold up the bus.
        behaviour = await self._awaitable(self._maker.submit(partial(make, **given)))
        loop = self._loop()
        if not wanted() or self._abandonments > abandonments:
            raise MotionRefused("Cancelled.")
        if self._run:
            raise MotionRefused(f"`{self._run.name}` has the arm. End it first.")
        ended = loop.start(behaviour)
        stepped = Future(executor=self._node.executor)
        self._run = run = _Run(name, loop, behaviour, ended, goal, monotonic(), stepped)
        self._share()
        ended.add_done_callback(lambda _: self._finish(run))
        return run

    def _finish(self, run: _Run) -> None:
        self._run = None
        self._share()
        if not run.stepped.done():
            run.stepped.set_result(None)
        elif self._wanted.get(run.name):
            _log.warning("`%s` has ended. %s", run.name, run.ended.result().reason)

    def _awaitable(self, done: "concurrent.futures.Future[Any]") -> Future:
        future = Future(executor=self._node.executor)

        def hand_over(_: object) -> None:
            if error := done.exception():
                future.set_exception(error)
            else:
                future.set_result(done.result())

        done.add_done_callback(hand_over)
        return future


@lru_cache(maxsize=1)
def _scales(loop: ArmLoop) -> Scales:
    """A tare lasts for as long as the node is active."""
    return Scales(loop.model, loop.choice)


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"The behaviour failed: {error!r}."


def _filled(message: Any, values: Mapping[str, Any]) -> Any:
    """Set a message's fields by name. A number that is not among the values becomes NaN."""
    for name in message.get_fields_and_field_types():
        field, value = getattr(message, name), values.get(name, math.nan)
        if hasattr(field, "x"):
            field.x, field.y, field.z = np.broadcast_to(value, 3).tolist()
        else:
            setattr(message, name, type(field)(value))
    return message
