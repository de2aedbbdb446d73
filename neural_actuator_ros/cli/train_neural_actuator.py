"""`neural-actuator train neural-actuator`."""

from typing import Annotated

from tyro.conf import arg

from neural_actuator_ros.learning.extra import require_train_extra
from neural_actuator_ros.learning.neural_actuator.job import Job


def main(job: Annotated[Job, arg(name="")]) -> None:
    """Train the NeuralActuator network on poses and force labels. It needs no torque labels.

    After a kill, the same command resumes. For several processes or machines, start it as
    `torchrun ... -m neural_actuator_ros train neural-actuator ...`.
    """
    require_train_extra()
    from neural_actuator_ros.learning.neural_actuator.training import train

    train(job)
