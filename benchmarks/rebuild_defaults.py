"""Refit the shipped profiles and retrain the `default` models, in place.

python benchmarks/rebuild_defaults.py [profiles] [models]
"""

import sys
from dataclasses import replace

import joint_error_training as joint_error
import numpy as np
import torch
from reference_data import ROOT, clear_of_table, nad, sage, simulated

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, nominal_profile, save_profile
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.recordings.fingerprint import fingerprint
from neural_actuator_ros.sensing.filter_settings import ErrorSettings, FilterSettings

CLIP = 300  # rows
HEALTHY_OMX = "motor_condition/pick_place_empty"
FITTED_ON = {"so101": ["so101"], "omx": ["force_sensor", HEALTHY_OMX]}
SETTINGS = (
    FilterSettings(steady_drift=0.3, changing_drift=5.5, bias_time=5.0, tail=6.0),
    ErrorSettings(noise=1.8, noise_per_torque=0.015),
)
CARD = """# The `default` estimator for the {name}

The force filter of `physics`, with a network of {parameters} parameters that gives the size of each
joint's torque error from its recent motion. It works with any profile of this arm type.

- **Trained on:** {data}, and four simulated minutes of pushes and payloads.
- **Limits:** it has seen few arms, and no real push on an SO-101. It gives no wrench torque.
- **Accuracy:** see `docs/results.md`.
- **Rebuild:** `python benchmarks/rebuild_defaults.py models`
"""
SAGE = "free motion of an SO-101 from SAGE (isaac-sim2real/sage, Apache-2.0)"
NAD = "the Neural Actuation Dataset (Dou et al., RSS 2026; MIT)"


def rebuild_profiles():
    for name, folders in FITTED_ON.items():
        arm = load_arm_type(name)
        recordings = [recording for folder in folders for recording in nad(folder)]
        profile = identify(recordings, nominal_profile(arm)).profile
        source = f"Fitted on {len(recordings)} recordings of {NAD}"
        save_profile(
            replace(profile, identified=False, source=source), arm.default_profile, overwrite=True
        )


def clips(recordings, rows=CLIP, stride=CLIP):
    return [r[at : at + rows] for r in recordings for at in range(0, len(r) - rows + 1, stride)]


def simulated_rows(arm):
    scenarios = enumerate(["pushes", "payloads"] * 2)
    runs = clips([simulated(arm.name, name, seed, backlash=True) for seed, name in scenarios])
    halved = [clip[::2].positions_only() for clip in runs[1::2]]
    return [joint_error.examples(part, load_profile(arm)) for part in (runs[::2], halved)]


def rebuild_models():
    torch.set_num_threads(1)
    motions = sage("identify") + sage("tune")
    free = [clip for clip in clips(motions, stride=2 * CLIP) if clear_of_table(clip[::5]).all()]
    real = joint_error.examples(free, identify(sage("identify")).profile)
    healthy = nad(HEALTHY_OMX)
    omx = joint_error.examples(clips(healthy), load_profile(healthy[0].arm))
    for name, rows, seen, data in (
        ("so101", [real], motions, SAGE),
        ("omx", [real[::5], *[omx] * 5], motions + healthy, f"one recording of {NAD}, {SAGE}"),
    ):
        arm = load_arm_type(name)
        network = joint_error.train(np.vstack(rows + simulated_rows(arm)))
        parameters = sum(parameter.numel() for parameter in network.parameters())
        joint_error.save(
            network,
            ROOT / "models" / name / "default",
            arm,
            SETTINGS,
            trained_on=[fingerprint(recording) for recording in seen],
            card=CARD.format(name=name, parameters=parameters, data=data),
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["profiles", "models"]:
        {"profiles": rebuild_profiles, "models": rebuild_models}[part]()
