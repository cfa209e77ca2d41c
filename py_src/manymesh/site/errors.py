"""The one exception that the command line shows without a traceback."""


class CommandError(Exception):
    """A failure that the user can mend; the message says how."""
