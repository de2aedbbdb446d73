"""From recordings of positions and goals to a GeAN model folder."""

import logging
from collections.abc import Sequence

import numpy as np

from neural_actuator_ros import __version__
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.gean.data import Samples, free_stretches, make_samples
from neural_actuator_ros.learning.gean.network import WIDTHS, fit
from neural_actuator_ros.learning.jobs import GeanJob
from neural_actuator_ros.learning.model_writer import write_model_folder
from neural_actuator_ros.markdown import plain
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.fingerprint import fingerprint
from neural_actuator_ros.simulation.batch.gean import KIND, Ensemble

_log = logging.getLogger(__name__)

_ENOUGH = 300.0  # s of motion
_BLOCK = 250  # rows; without validation recordings, every fifth block is set aside
_CHECKED_ROWS = 5000

_CARD = """\
# GeAN for the {robot}

An ensemble that turns the last four goals and positions into joint torques, for
`neural-actuator simulate` and the Gymnasium environment. The method is GeAN (arXiv 2604.09487).

| | |
|---|---|
| Networks | {job.members} of size `{job.size}`, with hidden layers of {widths} |
| Training | {job.loss} loss, {job.strays:g} strays, {job.updates} updates each, seed {job.seed} |
| Training data | {seconds:.0f} s of {recordings} recording(s), at {rate:.1f} Hz |
| Mean error after one step, on the validation data | {error:.3f}° |
| Written by | neural_actuator_ros {version} |

It knows one physical arm in free motion, with the tool, gains and poses that it was trained with.
It does not estimate force.
"""


def train(job: GeanJob) -> None:
    recordings, held_out = job.read(*job.files())
    train_on(recordings, held_out, job)


def train_on(
    recordings: Sequence[Trajectory], held_out: Sequence[Trajectory], job: GeanJob
) -> None:
    """Train on recordings that are in memory already, in place of the job's files."""
    arm = recordings[0].arm
    period = float(np.median([recording.period for recording in recordings]))
    armature = load_profile(arm).servos.armature
    links = RigidBody(arm, armature=armature)
    training = _read(recordings, links, period, job)
    if held_out:
        validation = _read(held_out, links, period, job)
    else:
        aside = np.arange(len(training)) // max(min(_BLOCK, len(training) // 5), 1) % 5 == 4
        training, validation = training[~aside], training[aside]
    seconds = len(training) * period
    if seconds < _ENOUGH:
        _log.warning("Only %.0f s of motion: expect the simulation to drift. Record more.", seconds)

    statistics = training.statistics()
    weights = fit(training, validation, statistics, job)
    error = _step_error(Ensemble(period, armature, statistics, weights), validation)
    write_model_folder(
        job.out,
        kind=KIND,
        arm=arm,
        settings={
            "period": period,
            "armature": armature.tolist(),
            "trained_on": [fingerprint(recording) for recording in (*recordings, *held_out)],
        },
        normalization=statistics,
        weights=weights,
        graph=None,
        card=_CARD.format(
            job=job,
            robot=plain(arm.name),
            widths=", ".join(map(str, WIDTHS[job.size])),
            seconds=seconds,
            recordings=len(recordings),
            rate=1 / period,
            error=error,
            version=__version__,
        ),
        overwrite=job.force,
    )
    _log.info("Wrote %s. Mean error after one step: %.3f°.", job.out, error)


def _read(
    recordings: Sequence[Trajectory], links: RigidBody, period: float, job: GeanJob
) -> Samples:
    stretches = [part for whole in recordings for part in free_stretches(whole, job.table_height)]
    if not stretches:
        above = "" if job.table_height is None else ", above --table-height"
        raise InputError(
            f"No two unbroken seconds of free motion under power{above} are in "
            f"{recordings[0].source} or the recordings with it. "
            "Record `neural-actuator sweep`, and give that."
        )
    return make_samples(stretches, links, period)


def _step_error(ensemble: Ensemble, samples: Samples) -> float:
    """Return the mean error in position after one step [°]."""
    samples = samples[np.arange(len(samples)) % (len(samples) // _CHECKED_ROWS + 1) == 0]
    torque = ensemble.torque(ensemble.standard_torques(samples.inputs).mean(axis=0))
    error = np.einsum("rij,rj->ri", samples.response, torque - samples.torque)
    return float(np.degrees(np.abs(error).mean()))
