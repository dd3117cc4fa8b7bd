"""What a merge would need. Nothing is written to the repository."""

from dataclasses import dataclass

from gitmerge_lane.authority.target import find_target
from gitmerge_lane.config.policy import governing_policy
from gitmerge_lane.git.merging import scratch_objects
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.lane.memory import is_remembered
from gitmerge_lane.lane.planning import inputs_of, make_plan
from gitmerge_lane.lane.sides import find_source, merge_sides, revert_sides
from gitmerge_lane.lane.undoing import redo_needed


@dataclass(frozen=True)
class Preview:
    merge_class: str
    target: str
    files: list[dict[str, object]]


def preview(repo: Repo, source: str, into: str | None) -> Preview:
    target = find_target(repo, into)
    old = (repo.resolve(f"refs/remotes/{target.name}") if target.remote else None) or target.tip()
    commit = find_source(repo, source, target.name, old)
    policy, redo = governing_policy(repo, old), redo_needed(repo, old, source, commit)
    if not redo and repo.is_ancestor(commit, old):
        return Preview("up-to-date", target.name, [])
    if not redo and repo.is_ancestor(old, commit):
        return Preview("fast-forward", target.name, [])
    with scratch_objects(repo) as scratch:
        if redo:
            sides = revert_sides(scratch, target.name, old, redo["before"], redo["after"])
        else:
            sides = merge_sides(target.name, old, source, commit)
        plan = make_plan(scratch, sides, policy)
        files: list[dict[str, object]] = [
            {
                "path": path,
                "needs": needs,
                "kind": plan.conflicts[path].kind,
                "remembered": needs == "agent" and is_remembered(repo, inputs_of(scratch, plan, path)),
            }
            for path, needs in plan.needs.items()
        ]
    merge_class = "conflicted" if plan.left_to("rule", "agent", "person") else "structured" if files else "clean"
    return Preview(merge_class, target.name, files)
