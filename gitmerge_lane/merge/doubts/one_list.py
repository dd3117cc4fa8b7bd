"""Arguments and a tuple's parts mean what they do by their place, which the other side's edit may shift."""

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.members import Item
from gitmerge_lane.merge.engine.matching import Matching
from gitmerge_lane.merge.engine.plan import Planner, is_listed

_TEMPLATE = r"""(?s)["'`].*(?:%[-+.\d]*[a-z]|\{\d*[:}]|[ (]\?|\$\d)"""


def find(planner: Planner) -> bool:
    base = planner.nodes[0]
    if base is None or not base.language.grammar:
        return False
    if base.text.startswith(b"(") and any(_reformats(*pair) for pair in (planner.sides, planner.sides[::-1])):
        return True
    mine, other = (_shifts(side) for side in planner.sides)
    for side, rest in (planner.sides, planner.sides[::-1]):
        is_reordered = any(is_listed(item := side.base[index]) and _is_placed(item) for index in side.moved)
        if is_reordered and rest.edited() and b"\n" not in base.text:
            return True
    if not (mine and other) or mine == other:
        return False
    # Rows in square or curly brackets are separate things.
    return base.text.startswith(b"(") or not any(b"\n" in item.before for item in planner.base)


def _reformats(side: Matching, other: Matching) -> bool:
    """Whether one side changed a template, and the other what fills it."""
    templates = [index for index in side.edited() - other.edited() if regex(_TEMPLATE).match(side.base[index].text)]
    return bool(templates) and any(index > min(templates) for index in other.edited() - side.edited())


def _shifts(side: Matching) -> list[bytes]:
    """What the side put in, took out or moved, of the items that are known by their place alone."""
    kept = set(side.kept.values())
    gone = [item for index, item in enumerate(side.base) if index not in side.kept]
    come = [item for index, item in enumerate(side.items) if index not in kept]
    is_list = any(map(is_listed, side.base + side.items))
    return [item.text for item in gone + come if is_list and _is_placed(item)]


def _is_placed(item: Item) -> bool:
    return item.node.named and not (item.node.is_comment or item.is_free)
