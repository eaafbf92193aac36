"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Bad input, or input past a limit. The message is one line naming the file, field and cause."""
