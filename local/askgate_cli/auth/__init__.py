"""Signing in from a terminal, the stdio bridge, and ending a user's access."""


class CommandFailed(Exception):
    """The message tells the command's user what to do."""
