"""The model card: what a model is, what it saw, and how to make it again."""

import shlex
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from neural_actuator_ros import __version__
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.learning.neural_actuator.job import Job
from neural_actuator_ros.learning.neural_actuator.recipe import Recipe
from neural_actuator_ros.learning.neural_actuator.trainer import Trainer
from neural_actuator_ros.learning.splits import listed
from neural_actuator_ros.markdown import code_block, plain

_CARD = """\
# NeuralActuator network for the {robot}

It reads nine frames of servo telemetry, and gives the force on the tool, the probability of contact
and a surrogate torque. The method is that of Dou et al. (RSS 2026).

| | |
|---|---|
| Parameters | {parameters:,} |
| Training recordings | {training} |
| Validation recordings | {validation} |
| Simulated data | {simulated} |
| Weights | the moving average after {kept} of {updates} updates, {choice} |
| Written by | neural_actuator_ros {version} |

## Rebuilding it

{command}

## Limits

- It knows the arm, the servo gains and the kinds of load that it was trained on. Trained on weights
  alone, it reports no horizontal force.
- It gives no standard deviation.
- Nine frames cannot tell how a joint came to rest, so friction hides much of the load at rest.
- A squeezing jaw makes it expect a load, if one went with the other in its recordings.
"""


def model_card(
    job: Job,
    trainer: Trainer,
    recipe: Recipe,
    profile: Profile,
    training: Sequence[Path],
    validation: Sequence[Path],
) -> str:
    simulates = any(stage.varied or stage.random for stage in recipe.stages)
    return _CARD.format(
        robot=plain(profile.robot),
        parameters=sum(weights.numel() for weights in trainer.best.parameters()),
        training=listed(training),
        validation=listed(validation),
        simulated=f"randomised around a profile ({plain(profile.source)})" if simulates else "none",
        kept=trainer.best_update,
        updates=recipe.updates,
        choice="chosen on the validation recordings" if validation else "with no selection",
        version=__version__,
        command=code_block(_command(job), "bash"),
    )


def _command(job: Job) -> str:
    words = ["neural-actuator", "train", "neural-actuator", *job.data]
    for option in fields(job):
        value = getattr(job, option.name)
        if option.name not in ("data", "force") and value != option.default:
            values = value if isinstance(value, tuple) else () if value is True else (value,)
            words += [f"--{option.name}", *values]
    return shlex.join(map(str, words))
