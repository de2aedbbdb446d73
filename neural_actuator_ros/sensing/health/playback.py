"""A recording's mechanics, without the cost of a force model."""

from collections.abc import Iterable, Iterator

from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.sensing.frame_check import FrameCheck, UnusableFrame
from neural_actuator_ros.sensing.mechanics import Mechanics


def play(
    parts: Iterable[Trajectory], profile: Profile
) -> Iterator[tuple[Frame, Mechanics | None, bool]]:
    """Yield each frame, its mechanics if it is usable, and whether the recording breaks there."""
    mechanics = None
    for part in parts:
        if mechanics is None:
            mechanics, check = Mechanics(part.arm, profile), FrameCheck(part.arm)
            if part.p_gain is not None:
                mechanics.servos = profile.servos.at_p_gain(part.p_gain)
        for frame in part.frames():
            try:
                mechanics.update(frame.time, frame.position, *check.channels(frame))
            except UnusableFrame as unusable:
                if unusable.forget:
                    check.reset()
                    mechanics.reset()
                yield frame, None, unusable.forget
            else:
                yield frame, mechanics, False
