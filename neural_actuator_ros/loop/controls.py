"""What a person can do to a running arm, be its loop in this process or in a ROS node."""

import math
from collections.abc import Callable
from typing import Protocol

from neural_actuator_ros.behaviours.guide import Guide
from neural_actuator_ros.behaviours.weigh import Weight
from neural_actuator_ros.loop.local import LocalSession
from neural_actuator_ros.loop.scales import Scales
from neural_actuator_ros.simulation.surroundings import parse_thing

Progress = Callable[[], None]
"""Is called while the arm moves. An error there ends the motion, with the arm holding."""


class Controls(Protocol):
    """Each raises `InputError` if it is refused."""

    def stop(self) -> None:
        """Return once the arm holds and refuses every motion. Any thread may call this."""

    def clear_stop(self) -> None: ...

    def tare(self) -> None: ...

    def weigh(self, progress: Progress) -> Weight: ...

    def guide(self, progress: Progress) -> str:
        """Follow a hand, and return why that has ended by itself."""

    def arrange(self, thing: str) -> None:
        """Put something such as "push 0 0 -3" around a simulated arm."""


class LocalControls:
    def __init__(self, session: LocalSession) -> None:
        self._session, self._loop = session, session.loop
        self._scales = Scales(session.loop.model, session.loop.choice)

    def stop(self) -> None:
        self._session.call(self._loop.set_stopped, True)

    def clear_stop(self) -> None:
        self._session.call(self._loop.set_stopped, False)

    def tare(self) -> None:
        assert self._loop.estimation is not None
        self._session.result(self._loop.estimating.submit(self._loop.estimation.zero))

    def weigh(self, progress: Progress) -> Weight:
        weigh = self._scales.prepare()
        weigh.lift.plan(self._session.frame().position)
        progress()  # That may have taken long enough for the user to think again.
        return self._scales.finish(self._session.perform(weigh, progress))

    def guide(self, progress: Progress) -> str:
        guide = Guide(self._loop.model, math.inf)
        progress()
        return self._session.perform(guide, progress).reason

    def arrange(self, thing: str) -> None:
        parse_thing(thing)(vars(self._loop.driver.arm)["surroundings"])
