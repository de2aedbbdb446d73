"""From contact-free recordings to a NEXT model folder."""

import logging
from itertools import accumulate

import numpy as np
import torch

from neural_actuator_ros import __version__
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.model_writer import write_model_folder
from neural_actuator_ros.learning.next.data import read_motion
from neural_actuator_ros.learning.next.fit import Windows, fit
from neural_actuator_ros.learning.next.job import Job
from neural_actuator_ros.learning.next.network import WIDTHS, Next
from neural_actuator_ros.learning.onnx_export import export_onnx
from neural_actuator_ros.learning.splits import listed, split_recordings
from neural_actuator_ros.markdown import plain
from neural_actuator_ros.outputs import check_distinct, check_folder_output
from neural_actuator_ros.recordings.fingerprint import fingerprint
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.networks.model_folder import SETTINGS
from neural_actuator_ros.sensing.networks.next import signals

_log = logging.getLogger(__name__)

_ENOUGH = 300.0  # s of motion; the authors use twice this
_QUIET_SHARE = 0.995
"""Contact starts above this share of the validation data's residuals."""

_CARD = """\
# NEXT for the {robot}

It predicts each motor's effort in free motion from one second of {inputs}. What is left over is
the external torque. The method is NEXT, from FACTR 2 (arXiv 2606.12406).

| | |
|---|---|
| Size | `{job.size}`, {parameters:,} parameters |
| Training data | {seconds:.0f} s of {recordings} |
| Weights | after {kept} of at most {job.updates} updates, chosen on validation data |
| Seed | {job.seed} |
| Mean joint torque error on the validation data | {error:.3f} N·m |
| Contact, by the sum of the torques' sizes | on above {on:.3f} N·m, off at half of that |
| Written by | neural_actuator_ros {version} |

It knows one physical arm, with the tool, gains and poses that it was trained with. It gives no
standard deviation, and cannot tell friction from a push in a joint that stands still.
"""


def train(job: Job) -> None:
    files, validation_files = split_recordings(job.data, job.validation)
    if not files:
        raise InputError("Name the contact-free recordings to train on.")
    if not validation_files:
        # Parts of a motion that was trained on would set the contact threshold too low.
        validation_files = files[4::5]
        files = [path for path in files if path not in validation_files]
    check_distinct([job.out], inputs=[*files, *validation_files, *filter(None, [job.profile])])
    check_folder_output(job.out, SETTINGS, "model folder", overwrite=job.force)
    first = load_recording(files[0], job.robot)
    recordings = [first, *(load_recording(path, first.arm) for path in files[1:])]
    held_out = [load_recording(path, first.arm) for path in validation_files]
    arm, profile = first.arm, load_profile(first.arm, job.profile)
    motion = read_motion(recordings, profile, job.tracking_error)
    if held_out:
        checking = read_motion(held_out, profile, job.tracking_error)
    else:
        motion, checking = motion.split()
    seconds = len(motion.age) * signals.PERIOD
    if not (len(motion.ends) and len(checking.ends)):
        raise InputError(
            f"{seconds:.0f} s of contact-free motion is too little. Record ten minutes, "
            "such as three runs of `neural-actuator sweep`."
        )
    if seconds < _ENOUGH:
        _log.warning("Only %.0f s of motion: expect false contact in poses that it lacks.", seconds)

    # More threads only slow down so small a network.
    torch.set_num_threads(1)
    torch.manual_seed(job.seed)
    statistics, inputs = motion.statistics(), motion.features.shape[1]
    network = Next(inputs, arm.arm_joints.stop, WIDTHS[job.size])
    validation = Windows(checking, statistics)
    kept = fit(network, Windows(motion, statistics), validation, job.updates, job.seed)
    scale = statistics["effort_std"] * signals.torque_per_effort(arm, profile.servos)
    sizes = np.abs(_smoothed(validation.residuals(network, validation.ends) * scale))
    on = float(f"{np.quantile(sizes.sum(axis=1), _QUIET_SHARE):.3g}")
    write_model_folder(
        job.out,
        kind=signals.KIND,
        arm=arm,
        settings={
            "width": WIDTHS[job.size],
            "tracking_error": job.tracking_error,
            "contact_on": on,
            "contact_off": on / 2,
            "trained_on": [fingerprint(recording) for recording in (*recordings, *held_out)],
        },
        normalization=statistics,
        weights=network.state_dict(),
        graph=export_onnx(network, {"window": torch.zeros(1, signals.WINDOW, inputs)}, ["effort"]),
        card=_CARD.format(
            job=job,
            robot=plain(arm.name),
            inputs="angles, speeds and tracking errors" if job.tracking_error else "its motion",
            parameters=sum(weights.numel() for weights in network.parameters()),
            seconds=seconds,
            recordings=listed(files),
            kept=kept,
            error=sizes.mean(),
            on=on,
            version=__version__,
        ),
        overwrite=job.force,
    )
    _log.info("Wrote %s. Mean error %.3f N·m; contact above %.3f N·m.", job.out, sizes.mean(), on)


def _smoothed(residuals: Array) -> Array:
    return np.array(
        list(accumulate(residuals, lambda a, b: signals.smoothed(a, b, signals.PERIOD)))
    )
