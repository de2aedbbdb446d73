"""`neural-actuator train`, with a function for each method."""

from importlib import import_module
from typing import Annotated

from tyro.conf import arg

from neural_actuator_ros.learning import jobs


def _train(package: str, job: jobs.Job) -> None:
    jobs.require_train_extra()
    import_module(f"neural_actuator_ros.learning.{package}.training").train(job)


def _neural_actuator(job: Annotated[jobs.NeuralActuatorJob, arg(name="")]) -> None:
    """Train the NeuralActuator network on poses and force labels. It needs no torque labels.

    Without recordings, it is only pretrained. Without validation data, the last weights are kept.
    After a kill, the same command resumes. For several processes or machines, start it as
    `torchrun ... -m neural_actuator_ros train neural-actuator ...`.
    """
    _train("neural_actuator", job)


def _next(job: Annotated[jobs.NextJob, arg(name="")]) -> None:
    """Learn the effort of a free arm, so that what is left over shows external torque and contact.

    It needs no labels, and leaves out rows near a force label. Where a recording has no duty, the
    effort is rebuilt from goal and position. The validation data also sets the contact threshold.
    Without any, every fifth recording is set aside, or a fifth of a few.
    """
    _train("next", job)


def _gean(job: Annotated[jobs.GeanJob, arg(name="")]) -> None:
    """Learn an arm's actuators from its positions and goals alone, to simulate it.

    The model drives `neural-actuator simulate` and the Gymnasium environment. Rows near a force
    label are left out. Without validation data, a fifth of the data is set aside.
    """
    _train("gean", job)


SUBCOMMANDS = {
    "neural-actuator": (
        _neural_actuator,
        "the NeuralActuator network, through differentiable simulation",
    ),
    "next": (_next, "NEXT: joint torques and contact, from contact-free motion alone"),
    "gean": (_gean, "GeAN: an actuator model for simulation, from positions and goals alone"),
}
