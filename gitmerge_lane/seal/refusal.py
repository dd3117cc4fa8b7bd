"""Why a seal is not accepted."""

from collections.abc import Iterable

from gitmerge_lane.errors import Refused


class Refusal(Refused):
    """`reason` is a code for programs; docs/authority.md lists them."""

    def __init__(self, reason: str, message: str, hints: Iterable[str] = ()) -> None:
        super().__init__(message, hints)
        self.reason = reason
