"""A picture of the estimates for one recording, of any length."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.sensing.estimate import Estimates
from neural_actuator_ros.views.plot_text import add_legend, literal_text

_MAX_POINTS = 20_000


class EstimatePlot:
    """Gathers estimates, thinning them as they grow."""

    def __init__(self, path: Path) -> None:
        self._path, self._stride = path, 1
        self._parts: list[Array] = []

    def add(self, e: Estimates) -> None:
        table = np.c_[e.time, e.force, e.sigma, e.contact_probability, e.external_torque]
        self._parts.append(table[:: self._stride].copy())
        if sum(map(len, self._parts)) > _MAX_POINTS:
            self._parts, self._stride = [np.vstack(self._parts)[::2]], 2 * self._stride

    @literal_text()
    def save(self, joint_names: Sequence[str], *, overwrite: bool) -> None:
        from matplotlib.figure import Figure

        time, forces, sigmas, contact, torques = np.split(np.vstack(self._parts).T, [1, 4, 7, 8])
        time = time[0]
        figure = Figure(figsize=(10, 7), layout="constrained")
        top, middle, bottom = figure.subplots(3, sharex=True, height_ratios=(3, 1, 2))
        for axis, mean, sigma in zip("xyz", forces, sigmas, strict=True):
            (line,) = top.plot(time, mean, label=axis)
            top.fill_between(time, mean - sigma, mean + sigma, color=line.get_color(), alpha=0.15)
        top.set(ylabel="force [N]", title="Estimated force on the tool in base axes, ±1 σ")  # noqa: RUF001
        middle.plot(time, contact[0], color="black")
        middle.set(ylabel="contact", ylim=(-0.05, 1.05))
        bottom.plot(time, torques.T, label=list(joint_names))
        bottom.set(xlabel="time [s]", ylabel="external torque [N·m]")
        for axes in (top, bottom):
            add_legend(axes, axes, loc="upper left", bbox_to_anchor=(1, 1))
        with atomic_output(self._path, overwrite=overwrite) as draft:
            figure.savefig(draft, dpi=110)
