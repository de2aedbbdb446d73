"""`neural-actuator import-checkpoint`."""

from pathlib import Path

from tyro.conf import Positional


def main(
    file: Positional[Path],
    out: Path,
    robot: str | None = None,
    ema: bool = False,
    residual: bool = False,
    coupled: bool = False,
    condition: bool = False,
    force: bool = False,
) -> None:
    """Turn the NeuralActuator authors' released weights into a model folder.

    A checkpoint does not say how it was trained: give --residual, --coupled and --condition to
    match its run.

    Args:
        file: A `.pkl` checkpoint. Only arrays are read from it, and nothing in it is run.
        out: The model folder to write.
        robot: so101, so100, omx, franka or a YAML file; otherwise recognised from the weights.
        ema: Take the moving average of the weights.
        residual: Its torque is a correction to the measured effort.
        coupled: Its force acts on the simulated arm, which the authors call explicit.
        condition: It was trained on motor condition, which leaves its force untrained.
        force: Overwrite an existing model.
    """
    from neural_actuator_ros.learning.jobs import require_train_extra
    from neural_actuator_ros.outputs import check_distinct

    check_distinct([out], inputs=[file])
    require_train_extra()
    from neural_actuator_ros.learning.checkpoint_import import import_checkpoint

    design = {"residual": residual, "coupled": coupled, "condition": condition}
    name = import_checkpoint(file, out, robot=robot, ema=ema, overwrite=force, **design)
    print(f"Wrote {out}, a model of the {name}.")
