"""`neural-actuator label`."""

from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, UseAppendAction, arg


def main(
    dataset: Positional[Path],
    out: Path,
    into_state: bool = False,
    units: Literal["degrees", "range", "legacy"] | None = None,
    calibration: Annotated[UseAppendAction[tuple[str, ...]], arg(metavar="FILE")] = (),
    profile: Annotated[UseAppendAction[tuple[str, ...]], arg(metavar="FILE")] = (),
    model: str = "default",
    weights: Annotated[tuple[float, float, float], arg(metavar="FREE PRE CONTACT")] = (1, 5, 1),
    robot: str | None = None,
    max_relative_target: float | None = None,
    offsets: Annotated[UseAppendAction[tuple[str, ...]], arg(metavar="JOINT=RAD")] = (),
    workers: int | None = None,
    force: bool = False,
) -> None:
    """Copy a LeRobot dataset, adding force, contact phase and sampling weight to each frame.

    After an interruption, the same command goes on where it stopped.

    Args:
        dataset: The folder of a dataset of format v2.0, v2.1 or v3.0. It is never changed.
        out: The folder to write.
        into_state: Put force and grip force into observation.state, as the LeRobot plugin does,
            so that LeRobot's own policies train on them.
        units: Of the joint values, if the dataset does not show them; range is -100...100.
        calibration: The follower's LeRobot calibration file or ID, once for each arm.
        profile: A profile from `identify`, or `default`, once for each arm; otherwise one is
            fitted to the dataset's free motion.
        model: default, physics, momentum-observer, neural-actuator, or a model folder.
        weights: Sampling weights of free, pre-contact and contact frames.
        robot: so101, so100 or a YAML file, if the dataset does not show which.
        max_relative_target: That which LeRobot recorded with; otherwise the motion shows it.
        offsets: Radians to add to joints' angles, as in elbow_flex=0.3, once for each arm.
        workers: How many threads estimate force; otherwise one for each core.
        force: Overwrite an earlier labelled copy.
    """
    from neural_actuator_ros.lerobot.label import Options, label_dataset
    from neural_actuator_ros.loop.settings import parse_offsets

    options = Options(
        units,
        calibration,
        profile,
        model,
        robot,
        weights,
        workers,
        force,
        into_state,
        max_relative_target,
        [parse_offsets(text) for text in offsets],
    )
    unknown, *phases = label_dataset(dataset, out, options)
    frames = unknown + sum(phases)
    free, before, contact = (f"{count / frames:.0%}" for count in phases)
    print(
        f"Wrote {frames:,} frames to {out}: {free} free, {before} pre-contact, {contact} contact."
    )
    if unknown:
        print(f"{unknown:,} frames have no estimate: their phase is -1, and their weight 0.")
