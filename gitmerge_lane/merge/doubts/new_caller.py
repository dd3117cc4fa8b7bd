"""One side changed what a function takes or gives, and the other wrote a call for the old one."""

from gitmerge_lane.languages.definitions import Language, Names, regex
from gitmerge_lane.languages.names.suspects import headers, places_of
from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.text.tokens import tokens

_MODIFIERS = r"\b(?:public|private|protected|internal|static|final|pub(?:\(\w+\))?|export|const|inline|override|mut)\b"
_BIND_CALLERS = {b"async", b"suspend", b"throws"}


def find(base: Node, sides: list[Node], merged: bytes) -> bytes | None:
    language = base.language
    old, *new = (headers(language, tree.source) for tree in (base, *sides))
    for own, others, other in ((new[0], new[1], sides[1]), (new[1], new[0], sides[0])):
        for name in sorted(old.keys() & own.keys()):
            gone, come = (old[name] - own[name]) & others.get(name, set()), own[name] - old[name]
            if not (gone and come):
                continue
            is_called = _calls(name, other, others) > _calls(name, base, old)
            if is_called and not all(any(_serves(language, one, two) for two in own[name]) for one in gone):
                return name
    return None


def _calls(name: bytes, tree: Node, declared: dict[bytes, set[bytes]]) -> int:
    text, opener = tree.source, b"" if tree.language.names.bare_calls else b"("
    return sum(text.startswith(opener, at + len(name)) for at in places_of(name, text)) - len(declared[name])


def _serves(language: Language, old: bytes, new: bytes) -> bool:
    """Where parameters may be optional, a header that only grew is left to the check that counts arguments."""
    before, after = (tokens(regex(_MODIFIERS).sub(b"", header)) for header in (old, new))
    if language.names.optional == Names.optional or _BIND_CALLERS.intersection(after).difference(before):
        return before == after
    rest, (given, gives) = iter(after), (tokens(header.rpartition(b")")[2].rstrip(b": ")) for header in (old, new))
    keeps_places = _parameters(new)[: len(_parameters(old))] == _parameters(old)
    return all(token in rest for token in before) and given in ([], gives) and keeps_places


def _parameters(header: bytes) -> list[bytes]:
    """How each starts. Commas within square or angle brackets belong to a type."""
    return regex(r"[(,]\s*(\w+|[{\[])").findall(regex(r"(?<=\w)[\[<][^()]*?[\]>]").sub(b"", header))
