"""Refit the shipped profiles, in place."""

from dataclasses import replace

from reference_data import nad

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import nominal_profile, save_profile
from neural_actuator_ros.identification.identify import identify

HEALTHY_OMX = "motor_condition/pick_place_empty"
FITTED_ON = {"so101": ["so101"], "omx": ["force_sensor", HEALTHY_OMX]}
NAD = "the Neural Actuation Dataset (Dou et al., RSS 2026; MIT)"


def rebuild_profiles():
    for name, folders in FITTED_ON.items():
        arm = load_arm_type(name)
        recordings = [recording for folder in folders for recording in nad(folder)]
        profile = identify(recordings, nominal_profile(arm)).profile
        # Fits give too little play, so other arms start from the benches' figure.
        servos = replace(profile.servos, play=nominal_profile(arm).servos.play)
        profile = replace(profile, servos=servos)
        source = f"Fitted on {len(recordings)} recordings of {NAD}"
        save_profile(
            replace(profile, identified=False, source=source), arm.default_profile, overwrite=True
        )


if __name__ == "__main__":
    rebuild_profiles()
