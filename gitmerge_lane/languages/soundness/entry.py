"""Is a result as sound as its sides? A check is a file here whose `check(versions)` yields flaws."""

from collections.abc import Callable, Iterator, Sequence

from gitmerge_lane.languages.definitions import Language, language_for
from gitmerge_lane.languages.parsers import MAX_BYTES
from gitmerge_lane.languages.soundness import (
    anchors,
    counters,
    duplicates,
    hollow,
    ids,
    mixed_members,
    mixed_values,
    new_errors,
    numbers,
    one_file,
    slipped_entries,
    syntax,
    terms_in_file,
    unused_imports,
)
from gitmerge_lane.languages.soundness.versions import UNPARSABLE, Flaw, Versions
from gitmerge_lane.text.lines import is_binary

Checks = Sequence[Callable[[Versions], Iterator[Flaw]]]

SYNTAX: Checks = (syntax.check,)
ALL: Checks = (
    *SYNTAX,
    duplicates.check,
    numbers.check,
    one_file.check,
    unused_imports.check,
    slipped_entries.check,
    mixed_members.check,
    anchors.check,
    ids.check_lost,
    ids.check_repeated,
    terms_in_file.check_repeated,
    terms_in_file.check_renamed,
    terms_in_file.check_order,
    counters.check,
    hollow.check,
)
# For what the engine wrote, where a suspicion is enough. A strict parser runs before any tree takes up memory.
STRICT: Checks = (*SYNTAX, new_errors.check, *ALL[len(SYNTAX) :], mixed_values.check, terms_in_file.check_removed)


def find_flaws(
    file: str | Language, base: bytes, sides: Sequence[bytes], result: bytes, checks: Checks = ALL
) -> list[Flaw]:
    """`file` is a path or its language, and the texts are as saved. Flaws whose place is known come first."""
    language = language_for(file) if isinstance(file, str) else file
    if language is None or not sides:
        return []
    if language.left_to_git:  # nothing is known of such a file, except that a lock file's entries are unique
        is_asked = duplicates.check in checks or duplicates.check_if_likely in checks
        checks = [duplicates.check_if_likely] if language.members and is_asked else []
    if len(result) > 2 * MAX_BYTES or any(len(side) > MAX_BYTES or is_binary(side) for side in sides):
        return []
    versions = Versions(language, base, sides, result)
    flaws: list[Flaw] = []
    try:
        for check in checks:
            flaws += check(versions)
            if any(flaw.kind == UNPARSABLE and flaw.spans for flaw in flaws):
                break  # the tree that other checks would read is not to be trusted
    except RecursionError:
        if checks is STRICT:
            raise
    return sorted(flaws, key=lambda flaw: not flaw.spans)
