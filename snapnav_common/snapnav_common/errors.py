"""The one exception that means a user's mistake and not a bug."""


class SnapNavError(Exception):
    """Bad input or set-up. The message names the cause and is shown without a traceback."""
