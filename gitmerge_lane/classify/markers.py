"""Conflict markers: reads the ones that git wrote, and finds the ones that somebody left."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gitmerge_lane.classify.lines import Lines, cut

_OPENING = re.compile(rb"(<+) ours(?::.*)?\r?\n")
_MARKER = re.compile(rb"\s*(?P<comment>(?:#|//|--|/?\*) ?)?(?P<run><{3,}|\|{3,}|={3,}|>{3,})(?: (?P<label>.*?))?\s*")
_USUAL_SIZE = 7
_PROSE = (".md", ".markdown", ".rst", ".txt", ".adoc", ".rdoc")


@dataclass(frozen=True)
class Region:
    """The lines of one conflict: all of them, markers included, and those of each part."""

    whole: range
    ours: range
    base: range
    theirs: range


def is_marker(line: bytes) -> bool:
    """One that a parent committed by mistake is nobody's work."""
    return line.startswith((b"<" * _USUAL_SIZE + b" ", b">" * _USUAL_SIZE + b" "))


def find_regions(lines: Lines, ours: bytes, theirs: bytes) -> list[Region]:
    """The conflicts of a stock merge. The sides' own text tells git's markers from lines that only look like them."""
    regions: list[Region] = []
    for start, line in enumerate(lines):
        if (opening := _OPENING.fullmatch(line)) and not (regions and start < regions[-1].whole.stop):
            real = (r for r in _readings(lines, start, len(opening[1])) if _is_real(lines, r, ours, theirs))
            if region := next(real, None):
                regions.append(region)
    return regions


def _readings(lines: Lines, start: int, size: int) -> Iterator[Region]:
    """Every way to read a conflict from `start`, shortest first: `=======` also underlines headings."""
    bars, rules = [], []
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if line.startswith(b"|" * size + b" "):
            bars.append(at)
        elif line.rstrip(b"\r\n") == b"=" * size:
            rules.append(at)
        elif line.startswith(b">" * size + b" theirs"):
            for bar in bars:
                for rule in (rule for rule in rules if rule > bar):
                    yield Region(range(start, at + 1), range(start + 1, bar), range(bar + 1, rule), range(rule + 1, at))


def _is_real(lines: Lines, region: Region, ours: bytes, theirs: bytes) -> bool:
    def text(span: range) -> bytes:
        return b"".join(cut(lines, span)).rstrip(b"\r\n")  # git ends a part's last line itself

    is_committed = any(text(region.whole) in side for side in (ours, theirs))
    return not is_committed and text(region.ours) in ours and text(region.theirs) in theirs


def leftover_markers(
    path: str, result: Lines, base: Lines, parents: Sequence[Lines], conflict_size: int | None
) -> list[int]:
    """Indexes of marker lines beyond those that the parents hold. `conflict_size` is None where git wrote none."""
    candidates = {at: match for at, line in enumerate(result) if (match := _MARKER.fullmatch(line))}
    if not candidates:
        return []
    runs = {match["run"] for match in candidates.values()}
    sizes = {_USUAL_SIZE, conflict_size} | {
        len(run) for run in runs if len(run) > _USUAL_SIZE and all(c * len(run) in runs for c in (b"<", b"=", b">"))
    }
    inherited = _inherited(base, parents)
    found = []
    for at, match in candidates.items():
        if len(match["run"]) not in sizes:
            continue
        if match["run"].startswith(b"="):
            if conflict_size and _is_stray_rule(path, result, at, inherited):
                found.append(at)
        elif match["label"] or not match["comment"]:
            inherited[result[at].strip()] -= 1
            if inherited[result[at].strip()] < 0:
                found.append(at)
    return found


def _inherited(base: Lines, parents: Sequence[Lines]) -> Counter[bytes]:
    """How often each line may stand in the result: as in the base, plus what each side added."""
    old, *sides = (Counter(line.strip() for line in lines) for lines in (base, *parents))
    kept = Counter({line: min(number, max(side[line] for side in sides)) for line, number in old.items()})
    return sum((side - old for side in sides), kept)


def _is_stray_rule(path: str, result: Lines, at: int, inherited: Counter[bytes]) -> bool:
    rule = result[at].rstrip()
    if rule.strip(b"="):
        return False
    above = result[at - 1].strip() if at else b""
    below = result[at + 2].rstrip() if at + 2 < len(result) else b""
    if (path.endswith(_PROSE) or "." not in path) and (0 < len(above) <= len(rule) or below == rule):
        return False  # a heading
    return sum(line.rstrip() == rule for line in result) > inherited[rule]
