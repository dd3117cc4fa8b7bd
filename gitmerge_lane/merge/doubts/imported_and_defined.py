"""One side imports a name that the other defines, so one would hide the other."""

from gitmerge_lane.languages.members import Item
from gitmerge_lane.merge.engine.matching import Matching
from gitmerge_lane.merge.engine.plan import Planner


def find(planner: Planner) -> bytes | None:
    for side, other in (planner.sides, planner.sides[::-1]):
        imported = _added(side, imports=True)
        if imported and (both := imported & _added(other, imports=False) - _added(other, imports=True)):
            return min(both)
    return None


def _added(side: Matching, *, imports: bool) -> set[bytes]:
    texts = {item.text for item in side.base}
    new = _names([item for item in side.items if item.text not in texts], imports)
    return new and new - _names(side.base, imports)


def _names(items: list[Item], imports: bool) -> set[bytes]:
    members = (item for item in items if item.rule and (item.rule.rank == 0 if imports else item.rule.renames))
    return {name.partition(b"\0")[0] for item in members for name in item.names}
