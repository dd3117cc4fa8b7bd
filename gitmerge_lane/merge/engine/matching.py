"""Finds which item of a side is which item of the base."""

from collections.abc import Hashable

from gitmerge_lane.languages.members import Item
from gitmerge_lane.languages.nodes import same_content
from gitmerge_lane.merge.mechanisms import on
from gitmerge_lane.text.diffs import Pairs, best_pairs, common, gaps, rising, unique_pairs

_ALIKE = 0.5
_ALIKE_WHEN_RENAMED = 0.7
_MOST_COMPARISONS = 2_500


class Matching:
    """One side against the base. Both maps go from base positions to the side's."""

    def __init__(self, base: list[Item], items: list[Item]) -> None:
        self.base = base
        self.items = items
        self._edited: set[int] | None = None
        found = self._certain()
        in_order = rising(sorted(found))
        self.moved = dict(set(found) - set(in_order))
        self.kept = dict(in_order)
        self.origin = {j: i for i, j in found}
        strategies = {"equal": self._equal, "role": self._same_role, "alike": self._alike, "place": self._same_place}
        for strategy in (strategy for name, strategy in strategies.items() if on(f"match-{name}")):
            for old, new in list(gaps(sorted(self.kept.items()), range(len(base)), range(len(items)))):
                left, right = [i for i in old if i not in self.moved], [j for j in new if j not in self.origin]
                if left and right:
                    for i, j in strategy([base[i] for i in left], [items[j] for j in right]):
                        self.kept[left[i]], self.origin[right[j]] = right[j], left[i]

    def counterpart(self, index: int) -> Item | None:
        found = self.kept.get(index, self.moved.get(index))
        return None if found is None else self.items[found]

    def edited(self) -> set[int]:
        """The base's items that the side removed, or changed in more than layout."""
        if self._edited is None:
            versions = ((index, item, self.counterpart(index)) for index, item in enumerate(self.base))
            self._edited = {index for index, old, new in versions if not (new and same_content(old.node, new.node))}
        return self._edited

    def _certain(self) -> Pairs:
        """Items with a text or a key that no other has, wherever they are."""
        old, new = dict(enumerate(self.base)), dict(enumerate(self.items))
        found: Pairs = []
        identities = {"text": _text_if_named, "key": _key, "respaced": _squeezed_if_named}
        for identity in (identity for name, identity in identities.items() if on(f"match-{name}")):
            sides = [{i: mark for i, item in side.items() if (mark := identity(item))} for side in (old, new)]
            for i, j in unique_pairs(*sides):
                found.append((i, j))
                del old[i], new[j]
        return found

    @staticmethod
    def _equal(old: list[Item], new: list[Item]) -> Pairs:
        return common([item.text for item in old], [item.text for item in new])

    @staticmethod
    def _same_role(old: list[Item], new: list[Item]) -> Pairs:
        """The one body, the one condition, the one heading."""
        roles: list[dict[int, Hashable]] = [
            {i: item.node.field for i, item in enumerate(side) if item.node.field and not item.rule}
            for side in (old, new)
        ]
        return rising(unique_pairs(*roles))

    @staticmethod
    def _alike(old: list[Item], new: list[Item]) -> Pairs:
        if len(old) * len(new) <= _MOST_COMPARISONS:
            return best_pairs([[_score(one, other) for other in new] for one in old])
        return [(i, i) for i in range(len(old)) if _score(old[i], new[i])] if len(old) == len(new) else []

    @staticmethod
    def _same_place(old: list[Item], new: list[Item]) -> Pairs:
        """As many in as out, like for like: an edit in place, however little is left of the text."""
        if len(old) != len(new):
            return []
        for one, other in zip(old, new, strict=True):
            same_sort = one.node.kind == other.node.kind or b"\n" not in one.text + other.text
            if one.rule or other.rule or not same_sort or one.node.is_comment != other.node.is_comment:
                return []
        return [(i, i) for i in range(len(old))]


def _text_if_named(item: Item) -> bytes | None:
    return item.text if item.node.named else None


def _squeezed_if_named(item: Item) -> bytes | None:
    return b"".join(item.text.split()) if item.node.named else None


def _key(item: Item) -> bytes | None:
    return item.key


def _score(one: Item, other: Item) -> float:
    if one.node.kind != other.node.kind or not one.node.named:
        return 0
    least = _ALIKE
    if one.key != other.key:
        if len(one.names) + len(other.names) > 2 and not set(one.names).isdisjoint(other.names):
            return max(one.likeness(other), 0.1) if one.rule and other.rule and one.rule.joins else 0
        if not (one.rule and one.rule.renames and other.rule and other.rule.renames):
            return 0
        same_name = one.names[0].partition(b"(")[0] == other.names[0].partition(b"(")[0]
        least = _ALIKE if same_name or one.rule.repeats == "always" else _ALIKE_WHEN_RENAMED
    likeness = one.likeness(other)
    return likeness if likeness >= least else 0


def loose_comments(matching: Matching) -> set[bytes]:
    """Comments that the side has above another item than the base does: they head a group, not an item."""
    owners: list[dict[bytes, set[int | None]]] = [{}, {}]
    for side, items in enumerate((matching.base, matching.items)):
        for index, item in enumerate(items):
            if item.head or item.node.is_comment:
                owner = -1 if item.node.is_comment else matching.origin.get(index) if side else index
                for node in item.head or [item.node]:
                    if node.is_comment:
                        owners[side].setdefault(node.text, set()).add(owner)
    return {
        text
        for text, old in owners[0].items()
        if len(old) == 1 and len(new := owners[1].get(text, old)) == 1 and new != old
    }
