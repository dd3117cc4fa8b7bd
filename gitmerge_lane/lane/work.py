"""The resolutions that agents and people have made in a run: which still apply, and the tree that they give."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from gitmerge_lane.git.trees import changed_entries, edit_tree, entry_at
from gitmerge_lane.lane.context import Lane
from gitmerge_lane.lane.memory import recall
from gitmerge_lane.lane.planning import Plan, entry_of, inputs_of, resolution_to
from gitmerge_lane.lane.rules import TEXT_KINDS
from gitmerge_lane.runs.model import Resolution, Run


def judged_work(run: Run) -> dict[str, Resolution]:
    """What took judgment, unlike a driver's or a rule's work."""
    return {path: item for path, item in run.resolutions.items() if item.by in ("agent", "person")}


def agent_work(run: Run) -> list[Resolution]:
    return [item for item in run.resolutions.values() if item.by == "agent"]


def carry_over(lane: Lane, plan: Plan) -> None:
    """Start from this plan, with every earlier resolution whose inputs are unchanged."""
    run = lane.run
    earlier = {path: item for path, item in run.resolutions.items() if item.inputs and path not in plan.settled}
    stale = {
        path for path, item in earlier.items() if item.by != "rule" and item.inputs != inputs_of(lane.repo, plan, path)
    }
    stale |= {path for path, item in earlier.items() if item.by == "rule" and path not in plan.regenerated}
    while more := {path for path, item in earlier.items() if stale.intersection(item.companions)} - stale:
        stale |= more
    run.resolutions = plan.settled | {path: item for path, item in earlier.items() if path not in stale}
    for path in plan.left_to("agent"):
        if path not in run.resolutions and (known := recall(lane.repo, inputs_of(lane.repo, plan, path))):
            run.resolutions[path] = known
            lane.progress.tell(f"{path}: reusing the resolution approved in run {known.remembered_from}")


def work_tree_id(lane: Lane, plan: Plan, without: Iterable[str] = ()) -> str:
    left_out = set(without)
    edits = {path: entry_of(item) for path, item in judged_work(lane.run).items() if path not in left_out}
    return edit_tree(lane.repo, plan.tree, edits)


def take_in(
    lane: Lane, plan: Plan, tree: str, attempted: Iterable[str], by: Literal["agent", "person"], author: str
) -> list[Resolution]:
    """Make the run's work equal to `tree`. An attempted conflict counts even if it was left as it was.

    Returns the resolutions that are new; the others keep their author and their approval.
    """
    run, before = lane.run, judged_work(lane.run)
    entries = {path: now for path, (_, now) in changed_entries(lane.repo, plan.tree, tree).items()}
    for path in (*attempted, *before):
        if plan.needs.get(path) in ("agent", "person"):
            entries.setdefault(path, entry_at(lane.repo, plan.tree, path))
    if by == "agent":  # running the project's tools may rewrite a lock file that is regenerated anyway
        entries = {path: entry for path, entry in entries.items() if path not in plan.regenerated or path in before}
    kept = {path: item for path, item in before.items() if path in entries and entries[path] == entry_of(item)}
    new = {
        path: replace(resolution_to(path, entry, by, inputs_of(lane.repo, plan, path)), author=author)
        for path, entry in entries.items()
        if path not in kept
    }
    # A ported edit belongs to the conflict that it was ported from: neither may be reused without the other.
    ported = {path for path in new if path not in plan.conflicts or plan.conflicts[path].kind not in TEXT_KINDS}
    together = {path for path in (*attempted, *new) if path in entries}
    work = kept | new
    for path in together:
        linked = together if path in ported else ported
        work[path].companions = sorted((linked | set(before[path].companions if path in before else ())) - {path})
    automatic = {path: item for path, item in run.resolutions.items() if item.by == "rule"}
    run.resolutions = dict(sorted((automatic | plan.settled | work).items()))
    return list(new.values())
