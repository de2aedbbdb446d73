"""`neural-actuator simulate`."""

from pathlib import Path

from tyro.conf import Positional


def main(
    file: Positional[Path],
    out: Path,
    model: str = "default",
    profile: Path | None = None,
    robot: str | None = None,
    force: bool = False,
) -> None:
    """Predict a recording from its first pose, its goals and its force labels.

    Args:
        file: A NAD file or a bag.
        out: The NAD file to write.
        model: physics (the default), neural-actuator, or a NeuralActuator or GeAN folder. A
            NeuralActuator network also reads the recorded effort, as published.
        profile: A profile from `identify`, or `default`; otherwise the recorded arm's own.
        robot: so101, so100, omx, franka or a YAML file, if the recording does not show which.
        force: Overwrite an existing output.
    """
    import numpy as np

    from neural_actuator_ros.arm.store import choose_profile
    from neural_actuator_ros.outputs import check_distinct, check_output
    from neural_actuator_ros.recordings.load import load_recording
    from neural_actuator_ros.recordings.nad.file import write_nad
    from neural_actuator_ros.simulation.predict import predict_with

    check_distinct([out], inputs=[file, profile] if profile else [file])
    check_output(out, overwrite=force)
    recording = load_recording(file, robot)
    choice = choose_profile(recording.arm, recording.identity, profile)
    predicted = predict_with(model, recording, choice.announce())
    write_nad(predicted, out, overwrite=force)
    print(f"Wrote {len(predicted)} simulated rows to {out}. Mean error against the recording:")
    errors = np.degrees(np.abs(predicted.position - recording.position).mean(axis=0))
    for name, error in zip(recording.arm.joint_names, errors, strict=True):
        print(f"  {name:<20}{error:6.2f}°")
