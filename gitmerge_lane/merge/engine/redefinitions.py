"""Whether a name's new definition may not suit a use that was written for the old one."""

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.names.suspects import words_in
from gitmerge_lane.merge.engine.meetings import Hunk, uncommented, uses
from gitmerge_lane.text.tokens import SHORT_STRING, tokens

_UNIT = r"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:sec(?:ond)?s|ms|milli|nano|minutes|hours|bytes|[km]i?b|cents)(?![a-rt-z])"
# Who may see a name does not change what it is.
_IDLE = r"\b(?:public|private|protected|internal|pub(?:\(\w+\))?|export)\b|@\w+ (?=\w)|[,;]\s*\Z"
_MUTABILITY = {b"var", b"let", b"val", b"const", b"final", b"readonly"}
_ASSIGNED = r"(?<![=!<>])=(?!=)|\+\+|--"
_NUMBER = r"\b\d[\d_]*(?:\.\d+)?"
_STRING = SHORT_STRING.decode()
_LEAST_RESCALING = 10


def is_redefined(name: bytes, before: bytes, after: bytes, is_near: bool, user: Hunk, own: list[Hunk]) -> bool:
    """`is_near` if `user`, which holds the use, touches the definition. `own` is all that the defining side did."""
    (kind, old), (new_kind, new) = _parts(before), _parts(after)
    if not (is_near or any(regex(_ASSIGNED).search(b"".join(use)) for use in uses(name, user.new))):
        kind, new_kind = ([word for word in words if word not in _MUTABILITY] for words in (kind, new_kind))
    is_typed_now = (b":" not in kind and new_kind[: len(kind) + 1] == [*kind, b":"]) or words_in(kind) == {name}
    if (kind != new_kind and (b"(" in new_kind or not is_typed_now)) or differ_in_unit(before, after):
        return True
    if tokens(old) == tokens(new) or _is_longer_list(old, new):
        return False
    if tokens(regex(_NUMBER).sub(b"0", old)) != tokens(regex(_NUMBER).sub(b"0", new)):
        return is_near or _is_another_literal(old, new)
    # A number that is only tuned suits new uses, unless a side also changed the old ones to fit.
    plain = (regex(_NUMBER).findall(regex(_STRING).sub(b"", value).replace(b"_", b"")) for value in (old, new))
    pairs = [sorted(map(float, pair)) for pair in zip(*plain, strict=False) if pair[0] != pair[1]]
    is_rescaled = any(high >= _LEAST_RESCALING * low for low, high in pairs)
    return is_rescaled or any(_refits(name, hunk, before) for hunk in (*own, user))


def differ_in_unit(before: bytes, after: bytes) -> bool:
    old, new = (set(regex(_UNIT).findall(text)) for text in (before, after))
    return bool(old and new) and old != new


def _parts(definition: bytes) -> tuple[list[bytes], bytes]:
    """What declares the name, and its value."""
    text = regex(_IDLE).sub(b"", uncommented(definition).partition(b" /*")[0]).replace(b"'", b'"')
    kind, *value = regex(r"=|(?<![\w\[<])(?=[\d\"])").split(text, 1)
    return tokens(kind), b"".join(value).strip()


def _is_longer_list(old: bytes, new: bytes) -> bool:
    """In brackets, or of a build's files and flags."""
    if old[:1] in (b"[", b"{"):
        return bool(old[1:-1]) and new.startswith(old[:-1])
    return set(old.split()) < set(new.split()) and all(map(regex(r"[\w/-]+\.\w+|-\w\S*").fullmatch, new.split()))


def _is_another_literal(old: bytes, new: bytes) -> bool:
    """Far from its use, a value that is worked out anew is taken for the same thing. So is a list or a sentence."""
    if old[:1] == new[:1] and (old[:1] in b"[{(" or (old[:1] == b'"' and b" " in old)):
        return len(regex(r"[%{]").findall(old)) != len(regex(r"[%{]").findall(new)) and old[:1] == b'"'
    return not regex(_STRING + r"|\b\d\w*|\W|(?i:true|false)").sub(b"", old)


def _refits(name: bytes, hunk: Hunk, definition: bytes) -> bool:
    """Whether a use gained or lost a sum."""
    old, new = (uses(name, [line for line in run if definition.strip() not in line]) for run in (hunk.old, hunk.new))
    return bool(old - new and new) and any({b"+", b"-", b"*", b"/"} & set(use) for use in (old - new) + (new - old))
