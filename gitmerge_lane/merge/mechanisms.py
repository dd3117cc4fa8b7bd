"""Every rule, step and doubt of the engine, by a name that stays. docs/architecture.md says how they fit."""

from collections.abc import Callable
from functools import cache

# What settles a conflict.
RULES = {
    "neighbouring-edits": "the sides changed different parts of one construct",
    "same-change": "both sides made one change, laid out differently",
    "same-addition": "both sides added the same member",
    "both-added": "both sides added members whose order does not matter",
    "beside-deletion": "one side added something beside what the other deleted",
    "reordered": "one side moved a member among its neighbours",
    "moved-edit": "an edit followed the code that the other side moved",
    "wrapped-edit": "an edit went into the code that the other side wrapped",
    "word-merge": "the sides changed different words of one text",
    "line-merge": "the sides changed different lines of one text",
    "requoted": "one side changed only the quotes of a string",
}
# How items are matched, ordered and laid out on the way.
STEPS = (
    *("match-text", "match-key", "match-respaced", "match-equal", "match-role", "match-alike", "match-place"),
    *("loose-comments", "order-by-rank", "order-by-group", "order-sorted", "order-newest", "order-by-place"),
    *("reindent", "spacing", "commas", "one-per-line", "near-copy", "abridge"),
)

_BOTH_CHANGED = "both sides changed the same thing, differently"
_SAME_PLACE = "both sides added or rewrote something at the same place"
_EDIT_AND_DELETION = "one side changed what the other deleted"
_REWRITE = "one side added to what the other moved or rewrote"

# Each doubt in these five tables is the function `find` in the file of its name in doubts/. It returns something
# true if it applies: the text for `{}`, where its words have one. The doubts of one table share a signature.
OF_A_CONTAINER = {
    "outgrown-format": "one side changed the quotes or commas of something that the other laid out anew",
    "renumbered-release": "one side renumbered a release, and the other opened one",
    "one-condition": "both sides changed one condition or expression",
    "turned-condition": "one side turned a condition round, and the other changed what depends on it",
    "one-value": "the sides changed different parts of one value",
    "outgrown-count": "both sides changed the length of a list, and the number {} beside it counts one change only",
    "outgrown-type": "both sides changed the length of a value, and its type counts one change only",
    "governing-key": "one side changed '{}', and the other what belongs to it",
}
OF_A_PLAN = {
    "entangled": _BOTH_CHANGED,
    "one-list": "both sides changed a list whose items are known by their place",
    "one-line": "the sides changed different parts of one line",
    "changed-exit": "one side changed how a block ends, and the other added to it",
    "moved-definition": "one side moved '{}' below a place where the other began to use it",
    "rival-arms": "both sides changed which cases a choice tells apart",
    "imported-and-defined": "one side imports '{}', which the other defines",
    "changed-promise": "one side changed '{}' in a function's header, and the other added to its body",
    "rival-values": "the sides gave '{}' to different names",
}
OF_A_MEMBER = {
    "stale-description": "one side changed a definition's signature, and the other what is written above it",
    "stale-note": "one side added a linter's or a version's note to code that the other changed",
}
OF_ADDITIONS = {
    "two-releases": _SAME_PLACE,
    "similar-entries": _SAME_PLACE,
    "similar-definitions": _SAME_PLACE,
    "rival-claims": "both sides added something with '{}', under different names",
}
OF_A_RESULT = {
    "broken-reference": "{}",
    "new-caller": "one side changed the signature of '{}', and the other added a call of it",
    "changed-result": "one side changed the scale or the result of '{}', and the other added a call of it",
    "turned-directive": OF_A_CONTAINER["turned-condition"],
    "version-parts": "the sides changed different parts of one version or date",
    "buried-header": "'{}' would no longer be the first line",
    "reworked": "both sides reworked the same stretch of code",
    "added-twice": "both sides added '{}' to one line, in different places",
    "missed-replacement": "one side replaced '{}' where the other wrote more of it",
    "copied-spelling": "one side replaced '{}' where the other wrote more of it",
    "changed-meaning": "one side changed what '{}' stands for, and the other how it is used",
    "used-up": "one side changed what is done to '{}' right above the other's new use of it",
    "changed-fields": "one side changed the members of '{}', and the other wrote out the old ones",
}
# Doubts of a line or two, which stand where the engine meets them.
IN_PASSING = {
    "order-matters": _SAME_PLACE,
    "rival-additions": "both sides added '{}', differently",
    "added-apart": "both sides added the same thing at different places",
    "both-replaced": "both sides replaced the same thing, differently",
    "added-to-rewrite": _REWRITE,
    "left-behind": _REWRITE,
    "edited-and-deleted": _EDIT_AND_DELETION,
    "added-in-deletion": _EDIT_AND_DELETION,
    "moved-and-deleted": "one side moved what the other deleted",
    "moved-apart": "the sides moved the same thing to different places",
    "line-beside-edit": _BOTH_CHANGED,
    "word-added-twice": _BOTH_CHANGED,
    "reindented-string": "one side changed the indentation around a string that the other changed",
    "swallowing-comment": "a comment would swallow what the other side put after it",
    "changed-kind": "what is left of the {} after both changes would be another kind of thing",
    "edited-operand": "one side changed an expression that the other made part of a larger one",
    "word-removed-twice": _BOTH_CHANGED,
    "generated": "the file is generated, so make it again from its merged source",
    "holds-markers": "a version already holds conflict markers",
    "unparsable": "a version of the file does not parse",
    "miscounted-token": "the merge would lose or double '{}'",
    "unsound": "{}",
}
DOUBTS = OF_A_CONTAINER | OF_A_PLAN | OF_A_MEMBER | OF_ADDITIONS | OF_A_RESULT | IN_PASSING
# Where the engine has no result to go on with, so there is nothing to switch off.
DEAD_ENDS = {
    "both-changed": _BOTH_CHANGED,
    "added-differently": "both sides added the same thing, differently",
    "unknown-indentation": "one side changed the indentation around the other's change",
    "left-to-git": "{}",
    "too-large": "{}",
    "too-deep": "the changes are nested more than {} levels deep",
    "time-limit": "the driver ran out of time",
    "failure": "the driver failed: {}",
}
SWITCHES = (*RULES, *STEPS, *DOUBTS)

switched_off: set[str] = set()  # `merge_file` fills it for one merge, in the process that does the work


class Clash(Exception):
    """A conflict stands: around the smallest construct that catches this, or else as git left it."""

    def __init__(self, name: str, subject: object = "", reason: str = "") -> None:
        text = subject.decode(errors="replace") if isinstance(subject, bytes) else subject
        self.name, self.reason = name, reason or (DOUBTS.get(name) or DEAD_ENDS[name]).format(text)


def on(name: str) -> bool:
    return name not in switched_off


def doubt(name: str, subject: object = "") -> None:
    if on(name):
        raise Clash(name, subject)


def ask(doubts: dict[str, str], *about: object) -> None:
    for name in doubts:
        if on(name) and (subject := _finder(name)(*about)):
            raise Clash(name, subject)


@cache
def _finder(name: str) -> Callable[..., object]:
    find: Callable[..., object] = __import__(f"{__package__}.doubts.{name.replace('-', '_')}", fromlist=["find"]).find
    return find
