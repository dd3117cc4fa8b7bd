"""Writes what could not be merged between git's conflict markers."""

from collections.abc import Callable, Iterator


class Conflict:
    __slots__ = ("base", "ours", "reason", "theirs")

    def __init__(self, base: bytes, ours: bytes, theirs: bytes, reason: str) -> None:
        self.base, self.ours, self.theirs, self.reason = base, ours, theirs, reason


Piece = bytes | Conflict


class Style:
    """`name` gives a value of merge.conflictStyle. Finding it out starts git, so that waits until it is needed."""

    def __init__(
        self,
        name: Callable[[], str] = lambda: "diff3",
        size: int = 7,
        labels: tuple[str, str, str] = ("base", "ours", "theirs"),
    ) -> None:
        self.name, self.size, self.labels = name, size, labels


def taking(side: str, pieces: list[Piece]) -> bytes:
    """The text with every conflict settled for "base", "ours" or "theirs"."""
    return b"".join(piece if isinstance(piece, bytes) else getattr(piece, side) for piece in pieces)


def whole_lines(pieces: list[Piece]) -> Iterator[Piece]:
    """Widen conflicts to the lines they touch, which may join some, and drop the lines that all versions share."""
    settled: list[bytes] = []
    pending: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, Conflict):
            if not pending:
                done, newline, rest = b"".join(settled).rpartition(b"\n")
                yield done + newline
                pending, settled = [rest], []
            pending.append(piece)
        elif pending:
            line, newline, rest = piece.partition(b"\n")
            pending.append(line + newline)
            if newline:
                yield from _narrowed(pending)
                pending, settled = [], [rest]
        else:
            settled.append(piece)
    yield from _narrowed(pending) if pending else settled


def _narrowed(pieces: list[Piece]) -> list[Piece]:
    reason = next(piece.reason for piece in pieces if isinstance(piece, Conflict))
    before, (base, ours, theirs), after = _trim([taking(side, pieces) for side in ("base", "ours", "theirs")])
    return [before, Conflict(base, ours, theirs, reason), after]


def _trim(texts: list[bytes]) -> tuple[bytes, list[bytes], bytes]:
    """The lines that all texts start with, what lies between, and the lines that all end with."""
    lines = [text.splitlines(keepends=True) for text in texts]
    size = min(map(len, lines))
    front = next((n for n in range(size) if any(side[n] != lines[0][n] for side in lines)), size)
    back = next(
        (n for n in range(size - front) if any(side[-1 - n] != lines[0][-1 - n] for side in lines)), size - front
    )
    middles = [b"".join(side[front : len(side) - back]) for side in lines]
    return b"".join(lines[0][:front]), middles, b"".join(lines[0][len(lines[0]) - back :])


def render(pieces: list[Piece], style: Style) -> bytes:
    def marker(sign: bytes, label: str = "") -> bytes:
        return sign * style.size + (b" " + label.encode(errors="surrogateescape") if label else b"") + b"\n"

    def ended(text: bytes) -> bytes:
        return text if not text or text.endswith(b"\n") else text + b"\n"

    name = style.name()
    parts = []
    for piece in whole_lines(pieces):
        if isinstance(piece, bytes):
            parts.append(piece)
            continue
        before, (ours, theirs), after = b"", (piece.ours, piece.theirs), b""
        if name != "diff3":
            before, (ours, theirs), after = _trim([ours, theirs])
        parts += [before, marker(b"<", style.labels[1]), ended(ours)]
        if name in ("diff3", "zdiff3"):
            parts += [marker(b"|", style.labels[0]), ended(piece.base)]
        parts += [marker(b"="), ended(theirs), marker(b">", style.labels[2]), after]
    return b"".join(parts)


def marked_lines(content: bytes, size: int) -> int:
    """How many lines a person has to read between markers."""
    total, start = 0, content.find(b"<" * size)
    while start >= 0 and (end := content.find(b"\n" + b">" * size, start)) >= 0:
        total += content.count(b"\n", start, end)
        start = content.find(b"\n" + b"<" * size, end)
    return total
