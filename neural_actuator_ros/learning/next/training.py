"""From contact-free recordings to a NEXT model folder."""

import logging
from itertools import accumulate

import numpy as np
import torch

from neural_actuator_ros import __version__
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.jobs import NextJob
from neural_actuator_ros.learning.model_writer import export_onnx, write_model_folder
from neural_actuator_ros.learning.next.data import read_motion
from neural_actuator_ros.learning.next.network import WIDTHS, Next, Windows, fit
from neural_actuator_ros.learning.processes import claim_device
from neural_actuator_ros.learning.splits import listed
from neural_actuator_ros.markdown import plain
from neural_actuator_ros.recordings.fingerprint import fingerprint
from neural_actuator_ros.sensing.networks.next import signals
from neural_actuator_ros.sensing.networks.next.inputs import inputs_for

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
standard deviation, and does not feel a push that friction holds in a still joint.
"""


def train(job: NextJob) -> None:
    device = claim_device(job.device)
    files, validation_files = job.files(job.profile)
    if not validation_files:
        # Parts of a motion that was trained on would set the contact threshold too low.
        validation_files = files[4::5]
        files = [path for path in files if path not in validation_files]
    recordings, held_out = job.read(files, validation_files)
    profile = load_profile(arm := recordings[0].arm, job.profile)
    goals = job.goals and not (job.tracking_error or arm.servo.senses_torque)
    reader = inputs_for(goals=goals, tracking_error=job.tracking_error)
    motion = read_motion(recordings, profile, reader)
    if held_out:
        checking = read_motion(held_out, profile, reader)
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
    network = Next(inputs, arm.arm_joints.stop, WIDTHS[job.size], by_joint=goals).to(device)
    validation = Windows(checking, statistics, device)
    kept = fit(network, Windows(motion, statistics, device), validation, job.updates, job.seed)
    scale = statistics["effort_std"] * signals.torque_per_effort(arm, profile.servos)
    sizes = np.abs(_smoothed(validation.residuals(network, validation.ends) * scale))
    # A motion that merely repeats can be learned more closely than a real arm will repeat it.
    noise = profile.servos.torque_noise[arm.arm_joints].sum()
    on = float(f"{max(np.quantile(sizes.sum(axis=1), _QUIET_SHARE), 3 * noise):.3g}")
    write_model_folder(
        job.out,
        kind=signals.KIND,
        arm=arm,
        settings={
            "width": WIDTHS[job.size],
            "goals": goals,
            "tracking_error": job.tracking_error,
            "contact_on": on,
            "contact_off": on / 2,
            "trained_on": [fingerprint(recording) for recording in (*recordings, *held_out)],
        },
        normalization=statistics,
        weights=network.cpu().state_dict(),
        graph=export_onnx(network, {"window": torch.zeros(1, signals.WINDOW, inputs)}, ["effort"]),
        card=_CARD.format(
            job=job,
            robot=plain(arm.name),
            inputs="its goals"
            if goals
            else "its motion" + " and tracking errors" * job.tracking_error,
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
