"""The view of a recording, with a time slider."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from time import monotonic

import numpy as np

from neural_actuator_ros.arm.store import choose_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.sensing.estimate import Estimate
from neural_actuator_ros.sensing.estimator import Estimator
from neural_actuator_ros.views.browser.picture import describe, picture
from neural_actuator_ros.views.browser.server import Order, Server, Tab

_PIECE = 120  # frames that share the motors' advice
_POINTS = 600  # of the curve; about one a pixel


class Player:
    """Estimates the whole recording first. Call `update` for each picture."""

    def __init__(
        self, recording: Trajectory, profile: Path | None, model: str, port: int = 0
    ) -> None:
        self._recording, arm = recording, recording.arm
        chosen = choose_profile(arm, recording.identity, profile).announce()
        estimator = Estimator(arm, chosen, model, p_gain=recording.p_gain)
        self._pieces = [
            (estimator.run(recording[start : start + _PIECE]), estimator.motor_statuses())
            for start in range(0, len(recording), _PIECE)
        ]
        self._times = recording.time - recording.time[0]
        self._time, self._playing, self._updated = 0.0, True, monotonic()
        title = recording.source.encode(errors="replace").decode()  # A file's name may be no UTF-8.
        setup: dict[str, object] = {
            "arm": describe(arm),
            "title": title,
            "can": ["play", "seek"],
        }
        setup |= {"duration": float(self._times[-1]), "curve": list(self._curve())}
        self.server = Server(setup, self._receive, port)

    def update(self) -> None:
        before, self._updated = self._updated, monotonic()
        if self._playing and self.server.tabs:
            self._time = min(self._time + self._updated - before, float(self._times[-1]))
            self._playing = bool(self._time < self._times[-1])
        row = int(np.searchsorted(self._times, self._time, "right")) - 1
        (estimates, statuses), place = self._pieces[row // _PIECE], row % _PIECE
        estimate = Estimate(**{f.name: getattr(estimates, f.name)[place] for f in fields(Estimate)})
        frame = next(self._recording[row : row + 1].frames())
        shown = picture(self._recording.arm, frame, estimate, statuses)
        now = {"time": self._time, "playing": self._playing, "message": str(estimate.problem)}
        self.server.state = shown | now

    def _receive(self, tab: Tab, order: Order) -> None:
        if order.do == "seek":
            self._playing, self._time = False, float(np.clip(order.value, 0, self._times[-1]))
        elif order.do == "play":
            self._time *= bool(self._time < self._times[-1])
            self._playing = bool(order.value)

    def _curve(self) -> Iterable[dict[str, object]]:
        """Yield the greatest force of each stretch, so that no brief contact is left out."""
        force = np.concatenate([estimates.force for estimates, _ in self._pieces])
        sigma = np.concatenate([estimates.sigma for estimates, _ in self._pieces])
        size = np.nan_to_num(np.linalg.norm(force, axis=1), nan=-1.0)
        if (size < 0).all():
            problem = self._pieces[0][0].problem[0]
            raise InputError(f"No row of the recording gives an estimate. {problem}")
        for rows in np.array_split(np.arange(len(size)), min(_POINTS, len(size))):
            row = rows[size[rows].argmax()]
            time = float(self._times[row])
            yield {"time": time, "force": force[row].tolist(), "sigma": sigma[row].tolist()}
