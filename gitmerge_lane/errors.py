"""Failures that a user can act on. The library raises them; only the command line prints them."""

from collections.abc import Iterable


class LaneError(Exception):
    """What happened, in git's style (lower case, no full stop), with hints that say what to do next."""

    exit_code = 4

    def __init__(self, message: str, hints: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.hints = list(hints)


class Refused(LaneError):
    """A negative verdict."""

    exit_code = 1


class BadInput(LaneError):
    """Bad usage or input."""

    exit_code = 2


class Broken(LaneError):
    """The agent, the sandbox, git or the machine failed."""
