"""`neural-actuator train next`."""

from typing import Annotated

from tyro.conf import arg

from neural_actuator_ros.learning.extra import require_train_extra
from neural_actuator_ros.learning.next.job import Job


def main(job: Annotated[Job, arg(name="")]) -> None:
    """Learn the effort of a free arm, so that what is left over shows external torque and contact.

    It needs no labels. Where a recording has no duty, the effort is rebuilt from goal and position.
    """
    require_train_extra()
    from neural_actuator_ros.learning.next.training import train

    train(job)
