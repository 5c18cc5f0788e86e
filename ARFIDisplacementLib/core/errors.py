"""The errors that a user can cure. Every interface shows them without a traceback."""


class ArfiError(ValueError):
    """Bad input or settings. The message names the file, the cause and the cure."""
