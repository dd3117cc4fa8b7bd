"""`dropped`: a change of one side that merged cleanly is undone."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gitmerge_lane.classify.alignment import Edit
from gitmerge_lane.classify.changes import CleanChange
from gitmerge_lane.classify.comparison import ComparedFile
from gitmerge_lane.classify.evidence import Evidence, Splice, spanning
from gitmerge_lane.classify.lines import cut, key, keys, share, tokens, words
from gitmerge_lane.classify.whereabouts import Whereabouts
from gitmerge_lane.text import count

_STILL_THERE = 0.5  # share of a line's words that its replacement must keep for it to count as edited


@dataclass(frozen=True)
class _Loss:
    sides: tuple[int, ...]
    gone: Sequence[int]
    back: Sequence[int]


def dropped_lines(file: ComparedFile, changes: list[CleanChange], whereabouts: Whereabouts) -> Iterator[Evidence]:
    """One finding for each side that lost something in this file."""
    judge = _Judge(file, whereabouts)
    losses = defaultdict(list)
    for change in changes:
        if loss := judge.loss(change):
            losses[loss.sides].append(loss)
    for sides, lost in sorted(losses.items()):
        gone, back = [at for loss in lost for at in loss.gone], [at for loss in lost for at in loss.back]
        touched = [judge.edit_of_old[at] for at in gone] + [judge.edit_of_new.get(at) for at in back]
        edits = sorted({id(edit): edit for edit in touched if edit}.values(), key=lambda edit: edit.old.start)
        yield Evidence(
            kind="dropped",
            path=file.path,
            detail=_describe(file, who(file, sides), len(gone), len(back), edits),
            place=spanning(edit.new for edit in edits) if file.entry else None,
            side=side_of(file, sides),
            missing=[file.stock[at] for at in gone],
            unwanted=[file.result[at] for at in back],
            loser=sides[-1],
            source_path=file.stock_path,
            splices=tuple(splice for edit in edits for splice in undo(file, edit, back)),
            entries={} if file.entry and file.stock_entry else {file.path: file.stock_entry},
        )


def side_of(file: ComparedFile, sides: Sequence[int]) -> str | None:
    return None if len(sides) == len(file.inputs.parents) else file.inputs.side_name(sides[-1])


def who(file: ComparedFile, sides: Sequence[int]) -> str:
    if len(file.inputs.parents) > 2:
        return f"parent {sides[-1] + 1}"
    return side_of(file, sides) or "both sides"


def undo(file: ComparedFile, edit: Edit, back: Sequence[int] = ()) -> Iterator[Splice]:
    """Put git's own lines back, but leave the resolution of any conflict among them."""
    if not edit.regions:
        yield Splice(edit.new, cut(file.stock, edit.old))
        return
    first = edit.regions[0].whole.start
    yield Splice(range(edit.new.start, edit.new.start), [file.stock[at] for at in edit.removed if at < first])
    yield from (Splice(range(at, at + 1), ()) for at in back if at in edit.new)
    yield Splice(range(edit.new.stop, edit.new.stop), [file.stock[at] for at in edit.removed if at > first])


def _describe(file: ComparedFile, name: str, gone: int, back: int, edits: Sequence[Edit]) -> str:
    if file.stock_entry is None:
        return f"the file that {name} deleted is back"
    if file.entry is None:
        return f"the file is gone, with {count(gone, 'line')} that {name} added"
    parts = [
        f"{count(number, 'line')} that {name} {verb} {'is' if number == 1 else 'are'} {state}"
        for number, verb, state in ((gone, "added", "gone"), (back, "deleted", "back"))
        if number
    ]
    places = [str(edit.new.start + 1) for edit in edits]
    where = f" (at lines {', '.join(places[:8])}{' and on' * (len(places) > 8)})" if len(places) > 1 else ""
    return ", and ".join(parts) + where


class _Judge:
    def __init__(self, file: ComparedFile, whereabouts: Whereabouts) -> None:
        self.file = file
        self.whereabouts = whereabouts
        self.edit_of_old = {at: edit for edit in file.edits for at in edit.removed}
        self.edit_of_new = {at: edit for edit in file.edits for at in edit.new}
        self._replacements: dict[int, set[bytes]] = {}

    def loss(self, change: CleanChange) -> _Loss | None:
        if self._is_reverted(change):
            return _Loss(change.sides, change.gone, change.back)
        gone = self._unexplained(change)
        # Blank lines and brackets go with the lines around them.
        lost = [at for at in change.gone if at in gone or not key(self.file.stock[at])]
        return _Loss(change.sides, lost, ()) if gone else None

    def _is_reverted(self, change: CleanChange) -> bool:
        file = self.file
        deleted, added = cut(file.base, change.deleted), [file.stock[at] for at in change.added]
        back = [at for at in change.back if key(file.result[at])]
        if back:
            # One common line in a stretch of new code is chance.
            edits = {id(edit): edit for at in back if (edit := self.edit_of_new.get(at))}.values()
            written = keys(file.result[at] for edit in edits for at in edit.novel)
            return 2 * len(back) >= min(len(keys(deleted)), len(written))
        if not keys(deleted) and not keys(added):
            return self._is_undone_exactly(change)
        if not deleted or len(change.gone) < len(added) or not added:
            return False
        # The old line with something else changed in it.
        was, became = set(tokens(deleted)), set(tokens(added))
        now = set(tokens(file.result[at] for at in self.edit_of_old[change.gone[0]].novel[:200]))
        is_moved = all(map(self.whereabouts.is_moved, added))
        return bool(was - became and became - was) and was <= now and not (became - was) & now and not is_moved

    def _is_undone_exactly(self, change: CleanChange) -> bool:
        edits = [self.edit_of_old[at] for at in change.gone] + [self.edit_of_new.get(at) for at in change.back]
        edit = edits[0]
        return (
            edit is not None
            and list(cut(self.file.stock, edit.old)) == [self.file.stock[at] for at in change.added]
            and cut(self.file.result, edit.new) == cut(self.file.base, change.deleted)
        )

    def _unexplained(self, change: CleanChange) -> set[int]:
        stock, whereabouts = self.file.stock, self.whereabouts
        gone = [at for at in change.gone if key(stock[at]) and not whereabouts.is_moved(stock[at])]
        gone = [at for at in gone if not whereabouts.was_deleted_in_a_conflict(stock[at])]
        if not gone or self._is_second_copy([stock[at] for at in gone]):
            return set()
        by_edit = defaultdict(list)
        for at in gone:
            by_edit[self.edit_of_old[at].old.start].append(at)
        return {at for lines in by_edit.values() for at in self._not_edited(lines)}

    def _not_edited(self, gone: list[int]) -> list[int]:
        stock = self.file.stock
        replacement = self._replacement(self.edit_of_old[gone[0]])
        if share(words(stock[at] for at in gone), replacement) >= _STILL_THERE:
            return []
        rest = [at for at in gone if share(words([stock[at]]), replacement) < _STILL_THERE]
        return [at for at in rest if not self.whereabouts.is_moved_and_edited(stock[at])]

    def _replacement(self, edit: Edit) -> set[bytes]:
        if edit.old.start not in self._replacements:
            self._replacements[edit.old.start] = words(self.file.result[at] for at in edit.novel)
        return self._replacements[edit.old.start]

    def _is_second_copy(self, gone: list[bytes]) -> bool:
        """Both sides added these lines, in different places, and the result keeps them once."""
        base, result, parents = self._counts
        lines = keys(gone)
        by_both = all(sum(parent[line] > base[line] for parent in parents) > 1 for line in lines)
        kept = all(result[line] >= max(parent[line] for parent in parents) for line in lines)
        return by_both and kept and any(not base[line] for line in lines)

    @cached_property
    def _counts(self) -> tuple[Counter[bytes], Counter[bytes], list[Counter[bytes]]]:
        file = self.file
        return Counter(keys(file.base)), Counter(keys(file.result)), [Counter(keys(lines)) for lines in file.parents]


def dropped_whole(file: ComparedFile) -> Iterator[Evidence]:
    """What lines do not show: a name, a mode, a binary file, a link, a submodule, an empty file, line endings."""
    if file.conflicts_as_a_whole or not (what := _undone_whole(file)):
        return
    base, parents = file.versions
    moved = (
        [index for index, parent in enumerate(file.inputs.parents) if file.path in file.inputs.renames(parent)]
        if (file.path != file.stock_path)
        else []
    )
    if what == "change of mode":
        moved = [index for index, entry in enumerate(parents) if entry and base and entry.mode != base.mode]
    sides = moved or [index for index, entry in enumerate(parents) if entry not in (base, file.entry)] or [1]
    entries = {file.path: None, file.stock_path: file.stock_entry}
    if file.entry and file.stock_entry and what in ("rename", "change of mode"):
        entries[file.stock_path] = type(file.entry)(file.stock_entry.mode, file.entry.id)
    target = f" to '{file.stock_path}'" if what == "rename" else ""
    yield Evidence(
        kind="dropped",
        path=file.path,
        detail=f"the {what}{target} by {who(file, sides)} is undone",
        side=side_of(file, sides),
        loser=sides[-1],
        source_path=file.stock_path,
        entries=entries,
    )


def _undone_whole(file: ComparedFile) -> str | None:
    stock, result = file.stock_entry, file.entry
    base, parents = file.versions
    if stock is None:
        is_back = base is not None and not all(parents) and (result == base or not file.is_text)
        return "deletion" if is_back and file.conflict is None else None
    if result is None:
        is_opaque = not file.is_text or not keys(file.stock)
        if file.conflict or stock == base or not is_opaque:
            return None
        return "change" if base else "addition of the file"
    if file.path != file.stock_path and not file.conflict and file.inputs.base_path(file.stock_path) == file.path:
        return "rename"
    if base and result.mode == base.mode != stock.mode:
        return "change of mode"
    if base and result.id != stock.id != base.id and not file.conflict:
        if not file.is_text:
            return "change" if result == base or result in parents else None
        if result.id == base.id and not file.edits:
            return "change of line endings"
    return None
