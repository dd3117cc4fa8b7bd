"""The changes that merged cleanly into one file, whose they are, and which of their lines the result undoes."""

from collections import Counter
from dataclasses import dataclass

from gitmerge_lane.classify.comparison import ComparedFile
from gitmerge_lane.classify.lines import Hunk, cut, diff, key, keys, matches


@dataclass(frozen=True)
class CleanChange:
    at: int  # in git's file
    added: tuple[int, ...]  # lines of git's file
    deleted: range  # lines of the base
    sides: tuple[int, ...]  # the parents that made it
    gone: tuple[int, ...]  # those of `added` that the result lacks in that place
    back: tuple[int, ...]  # lines of the result that are `deleted` ones


def touched_changes(file: ComparedFile) -> list[CleanChange]:
    """The clean changes of which the result lacks an added line or has a deleted one."""
    if not file.is_text or (file.conflict and not file.conflicts_as_a_whole and not file.is_altered):
        return []
    # With each conflict's base in its place, git's file differs from the base by the clean changes alone.
    conflicted = {at for region in file.regions for at in region.whole}
    left_out = conflicted - {at for region in file.regions for at in region.base}
    places = [at for at in range(len(file.stock)) if at not in left_out]
    skeleton = [file.stock[at] for at in places]
    removed = {at for edit in file.edits for at in edit.removed}
    returned = _Returns(file)
    touched = []
    hunks = diff(file.base, skeleton)
    for hunk in hunks:
        added = tuple(places[at] for at in hunk.new if places[at] not in conflicted)
        gone, back = tuple(at for at in added if at in removed), returned.of(hunk.old)
        if gone or back:
            touched.append((hunk, added, gone, back))
    if returned.survivors:
        # Of two lines that changed places, either may be read as the deleted one. A diff backwards reads the other.
        deleted = {at for hunk in hunks for at in hunk.old}
        for new, old in diff(skeleton, file.base):
            if not new and deleted.isdisjoint(old) and (back := returned.of(old)):
                touched.append((Hunk(old, new), (), (), back))
    views = [(matches(file.base, parent), matches(skeleton, parent)) for parent in file.parents] if touched else []
    changes = []
    for hunk, added, gone, back in touched:
        votes = [sum(at not in kept for at in hunk.old) + sum(at in has for at in hunk.new) for kept, has in views]
        sides = tuple(index for index, vote in enumerate(votes) if vote == max(votes))
        at = places[hunk.new.start] if hunk.new.start < len(places) else len(file.stock)
        changes.append(CleanChange(at, added, hunk.old, sides, gone, back))
    return changes


class _Returns:
    """Finds lines of the base among those that the merge itself put in."""

    def __init__(self, file: ComparedFile) -> None:
        self.file = file
        novel = [at for edit in file.edits for at in edit.novel]
        self.novel_text = {file.result[at].rstrip(b"\r\n") for at in novel}
        self.novel_keys = {key(file.result[at]): at for at in novel}
        self.survivors = matches(file.base, file.result) if novel else {}
        self.stock_keys = Counter(keys(file.stock)) if novel else Counter()

    def of(self, deleted: range) -> tuple[int, ...]:
        in_place = tuple(
            self.survivors[at]
            for at in deleted
            if at in self.survivors and self.file.base[at].rstrip(b"\r\n") in self.novel_text
        )
        if any(key(self.file.result[at]) for at in in_place):
            return in_place
        # Back in another place or with other indentation: all of them, and not just copies of lines that stayed.
        lines = keys(cut(self.file.base, deleted))
        if all(line in self.novel_keys for line in lines) and any(not self.stock_keys[line] for line in lines):
            return tuple(self.novel_keys[line] for line in lines)
        return in_place
