"""The errors that users are meant to read."""


class InputError(ValueError):
    """A file, argument or frame cannot be used. The message names the cause and the remedy."""
