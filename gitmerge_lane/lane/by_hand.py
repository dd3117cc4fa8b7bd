"""The fresh checkout in which a person can resolve. Nothing that an agent could have planted gets into it."""

import shutil
from pathlib import Path

from gitmerge_lane.errors import BadInput
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.git.trees import SUBMODULE, changed_entries, edit_tree, read_blob, write_blob
from gitmerge_lane.lane import briefing
from gitmerge_lane.lane.context import Lane
from gitmerge_lane.lane.planning import Plan
from gitmerge_lane.lane.work import take_in, work_tree_id
from gitmerge_lane.runs.model import Escalation, Run
from gitmerge_lane.sandbox.checkout import checkout


def prepare_checkout(lane: Lane, plan: Plan, escalation: Escalation) -> None:
    run, earlier = lane.run, lane.run.escalation
    if earlier and earlier.checkout and Path(earlier.checkout).is_dir():
        if run.answers and run.answers[-1].resolved and earlier.old == run.old:
            escalation.checkout, escalation.checkout_tree = earlier.checkout, earlier.checkout_tree
            return
        remove_untouched_checkout(run)
    withheld = {fault.path for fault in escalation.questions if fault.code in ("outside-scope", "secret", "injection")}
    tree = work_tree_id(lane, plan, without=filter(None, withheld))
    lane.keep(plan.stock.tree, plan.tree, tree)
    # A checkout with somebody's edits in it is never written over.
    folder = next(path for n in range(1, 10_000) if not (path := run.folder / f"checkout-{n}").exists())
    unmerged = [plan.conflicts[path] for path in plan.unsettled if path not in run.resolutions or path in withheld]
    checkout(
        lane.repo,
        folder,
        tree=tree,
        head=plan.stock.ours,
        merge_head=plan.stock.theirs,
        conflicts=unmerged,
        refs=briefing.refs(plan),
        include=list(plan.conflicts),
    )
    escalation.checkout, escalation.checkout_tree = str(folder), tree


def _edited_tree(folder: Path) -> tuple[Repo, str]:
    theirs = Repo(folder / ".git", folder / ".git", folder)
    index = {"GIT_INDEX_FILE": str(theirs.git_dir / "lane-index")}
    shutil.copy2(theirs.git_dir / "index", index["GIT_INDEX_FILE"])
    unmerged = {line.split("\t", 1)[1] for line in theirs.fields("ls-files", "-z", "-u") if line.startswith("160000")}
    if unmerged:
        path = min(unmerged)
        hints = [f"In {folder}, choose its commit with: git update-index --cacheinfo 160000,COMMIT,{path}"]
        raise BadInput(f"the submodule '{path}' is still unresolved", hints)
    theirs.run("add", "--all", "--sparse", env=index)
    return theirs, theirs.text("write-tree", "--missing-ok", env=index)


def has_edits(escalation: Escalation | None) -> bool:
    if not (escalation and escalation.checkout and Path(escalation.checkout, ".git").is_dir()):
        return False
    try:
        return _edited_tree(Path(escalation.checkout))[1] != escalation.checkout_tree
    except BadInput:
        return True


def remove_untouched_checkout(run: Run) -> None:
    if run.escalation and run.escalation.checkout and not has_edits(run.escalation):
        shutil.rmtree(run.escalation.checkout, ignore_errors=True)


def take_hand_resolution(lane: Lane, plan: Plan, escalation: Escalation, person: str) -> None:
    if not (escalation.checkout and escalation.checkout_tree and Path(escalation.checkout, ".git").is_dir()):
        raise BadInput(
            "this escalation has no checkout to take a resolution from", [f"See: git lane show {lane.run.id}"]
        )
    theirs, edited = _edited_tree(Path(escalation.checkout))
    changes = {path: entry for path, (_, entry) in changed_entries(theirs, escalation.checkout_tree, edited).items()}
    for entry in changes.values():
        if entry and entry.mode != SUBMODULE:
            write_blob(lane.repo, read_blob(theirs, entry.id))
    tree = edit_tree(lane.repo, escalation.checkout_tree, changes)
    asked = [fault.path for fault in escalation.questions if fault.code == "needs-person" and fault.path]
    take_in(lane, plan, tree, [*plan.unsettled, *asked], "person", person)
    lane.keep(tree)
