"""`neural-actuator train gean`."""

from typing import Annotated

from tyro.conf import arg

from neural_actuator_ros.learning.extra import require_train_extra
from neural_actuator_ros.learning.gean.job import Job


def main(job: Annotated[Job, arg(name="")]) -> None:
    """Learn an arm's actuators from its positions and goals alone, to simulate it.

    The model drives `neural-actuator simulate` and the Gymnasium environment.
    """
    require_train_extra()
    from neural_actuator_ros.learning.gean.training import train

    train(job)
