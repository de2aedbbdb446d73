"""The CSV file of estimates for a recording, written a part at a time."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import csv

from neural_actuator_ros.arm.store import choose_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.sensing.estimate import Estimates
from neural_actuator_ros.sensing.estimator import Estimator
from neural_actuator_ros.views.estimate_plot import EstimatePlot

logger = logging.getLogger(__name__)


def write_estimates(
    chunks: Iterable[Trajectory],
    out: Path,
    *,
    profile: Path | None,
    model: str,
    plot: Path | None = None,
    overwrite: bool = False,
) -> int:
    """Write one row for each row of the recording, NaN where it is unusable. Return how many."""
    estimator = None
    drawing = EstimatePlot(plot) if plot else None
    rows = unusable = 0
    first_problem = source = ""
    with ExitStack() as stack:
        draft = stack.enter_context(atomic_output(out, overwrite=overwrite))
        stream = stack.enter_context(draft.open("wb"))
        for chunk in chunks:
            if estimator is None:
                chosen = choose_profile(chunk.arm, chunk.identity, profile).announce()
                estimator = Estimator(chunk.arm, chosen, model, p_gain=chunk.p_gain)
                links = [joint.link for joint in chunk.arm.joints]
                stream.write(_header(len(chunk.arm.joints)))
            if chunk.source != source:  # The next episode of a dataset.
                estimator.restart()
                source = chunk.source
            estimates = estimator.run(chunk)
            csv.write_csv(_table(estimates, links), stream, csv.WriteOptions(include_header=False))
            bad = np.flatnonzero(estimates.problem != "")
            if len(bad) and not first_problem:
                first_problem = f"At {estimates.time[bad[0]]:.3f} s: {estimates.problem[bad[0]]}"
            rows, unusable = rows + len(chunk), unusable + len(bad)
            if drawing:
                drawing.add(estimates)
        if estimator is None or unusable == rows:
            raise InputError(f"No row of the recording gives an estimate. {first_problem}")
        stream.close()
        if drawing:
            drawing.save(estimator.joint_names, overwrite=overwrite)
    if unusable:
        logger.warning("%d of %d rows have no estimate (NaN). %s", unusable, rows, first_problem)
    return rows


def _header(joints: int) -> bytes:
    names = ["timestamp", *(f"{kind}_{axis}" for kind in ("force", "sigma") for axis in "xyz")]
    names.append("contact")
    names += [f"{kind}{n + 1}" for kind in ("external_torque", "condition") for n in range(joints)]
    names += [f"{kind}_{axis}" for kind in ("torque", "point") for axis in "xyz"]
    names += ["link", "link_probability", "learning"]
    return ",".join(names).encode() + b"\n"


def _table(e: Estimates, links: list[str]) -> pyarrow.Table:
    # A link goes by its joint's number, so that the whole table still reads as numbers.
    link = np.select([e.link == name for name in links], list(range(1, len(links) + 1)), np.nan)
    where = np.c_[e.contact_point, link, e.link_probability]
    where[np.isnan(link)] = np.nan
    values = np.c_[e.force, e.sigma, e.contact_probability, e.external_torque, e.condition]
    values = np.c_[values, e.torque, where, np.where(e.problem == "", e.learning, np.nan)]
    columns = [e.time, *(values.T.round(6) + 0.0)]  # Adding zero turns -0 into 0.
    return pyarrow.table({str(place): column for place, column in enumerate(columns)})
