"""The errors that users are meant to read."""


class InputError(ValueError):
    """A file, argument or frame cannot be used. The message names the cause and the remedy."""


class MotionRefused(InputError):
    """The arm does not take a motion, and has not moved. It may take another, or this one later."""


class TelemetryLost(InputError):
    """The arm has fallen silent. The driver keeps trying to reach it."""
