"""Right above the other's new use of a variable, one side may close, free or change it, or no longer checks it."""

from itertools import takewhile

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.merge.engine.meetings import hunks, uncommented, uses

# `free(a)`, `delete a`; `a.close()`, `a *= 2`, `a = f(a)`, `a = None`
_ACT = r"""(?xm)^([ \t]*+)(?!self\b|this\b|return\b|if\b|while\b|assert|print|log|console\b|puts\b)
    (?: (?:[\w.:]+\((?:std::move\()?|del\ |delete(?:\[\])?\ ) [&$]?([a-z_]\w*) \)*
      | \$?([a-z_]\w*) (?: (?:\.|->)\w+(?:\(\)|!)? | \+\+ | -- | \ [-+*/]=.*
        | \ =\ (?:.*\b\3\b.*|None|(?i:null)\w*|nil) ) );?\s*?$"""
_GUARD = r"""(?xm)^([ \t]*+)if\ \(?(?:!|not\ )?\$?(?!self\b|this\b|err\b)([a-z_]\w*)
    .*(?:\n.*)?\b(?:return|raise|throw|continue)\b"""


def find(base: Node, sides: list[Node], merged: bytes) -> bytes | None:
    for side, other in (sides, sides[::-1]) if base.language.tight else ():
        below = {hunk.gone.start: hunk for hunk in hunks(base.source, other.source)}
        for hunk in hunks(base.source, side.source):
            if not (user := below.get(hunk.gone.stop)):
                continue
            known = {line.strip() for line in hunk.old + user.new}
            acts = _variables(_ACT, [line for line in hunk.new if line.strip() not in known])
            unchecked = {
                name: indent for name, indent in _variables(_GUARD, hunk.old).items() if not uses(name, hunk.new)
            }
            for name, indent in (acts | unchecked).items():
                block = takewhile(lambda line: line.startswith(indent) or not line.strip(), user.new)  # noqa: B023
                old, new = uses(name, user.old), uses(name, list(block))
                if new.total() > old.total() or (name in unchecked and new - old):
                    return name
    return None


def _variables(pattern: str, lines: list[bytes]) -> dict[bytes, bytes]:
    """Each with its line's indentation."""
    return {b"".join(names): indent for indent, *names in regex(pattern).findall(uncommented(b"\n".join(lines)))}
