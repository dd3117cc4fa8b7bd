"""What the checks that look across files are given, and what they yield."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from gitmerge_lane.languages.definitions import conventions_for

OURS, THEIRS, BASE, RESULT = range(4)


class Project(Protocol):
    """Two sides, their base and a result. A version is one of the four numbers above."""

    def changed(self, side: int) -> Collection[str]:
        """The paths that differ between the base and that side."""

    def read(self, version: int, path: str) -> bytes:
        """With LF line ends. Empty where there is no such file, or it is no text."""

    def has(self, version: int, path: str) -> bool: ...

    def path_in(self, version: int, path: str) -> str:
        """Where that version has the file, which a side may have renamed."""

    def lost_words(self, side: int, path: str) -> Collection[bytes]: ...

    def written_words(self, side: int, path: str) -> Collection[bytes]: ...

    def search(self, words: Collection[bytes], globs: Collection[str]) -> Sequence[str] | None:
        """The result's files that hold any of the words. None where the rest of the project cannot be seen."""

    def paths(self, version: int, folder: str = "") -> Sequence[str]:
        """All files in and under the folder."""


def successor(project: Project, side: int, path: str) -> str:
    """The side's file that stands for this one. Only names that the whole project sees survive a move."""
    language = conventions_for(path)
    moved = project.path_in(side, path) if language.names.reach == "project" else path
    return moved if conventions_for(moved) is language else path


class Break(NamedTuple):
    """Something that keeps the result from building or running, though each side does."""

    path: str
    line: int | None  # in the result, counted from 0
    words: str  # may hold {cause} and {effect}, for the two sides
    name: bytes  # what to look for in the sides' histories
    cause: tuple[int, str]  # the side that took the name away, and where
    related: tuple[str, ...] = ()


def literal(text: str) -> str:
    """For a place in a break's words, which are formatted."""
    return text.replace("{", "{{").replace("}", "}}")
