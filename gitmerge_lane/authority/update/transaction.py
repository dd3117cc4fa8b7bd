"""Moves a target, its seal and its checkout together, and finishes or undoes a move that a crash cut short.

The plan is on disk before anything else changes. The target moves last, so it alone decides: if it has moved, the
rest is finished; if not, the rest is undone.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace

from gitmerge_lane.authority.landing import branch_name
from gitmerge_lane.authority.update.checkout import Checkout
from gitmerge_lane.authority.update.journal import Journal
from gitmerge_lane.authority.update.refs import ref_transaction, remove_stale_locks
from gitmerge_lane.config.stored import is_held, read_stored
from gitmerge_lane.errors import LaneError
from gitmerge_lane.files import write_json
from gitmerge_lane.git.repo import GitFailed, Repo
from gitmerge_lane.seal import store
from gitmerge_lane.seal.envelope import Envelope
from gitmerge_lane.seal.in_flight import landing_file
from gitmerge_lane.seal.refusal import Refusal

ORPHAN_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Plan:
    envelope: str
    seal: str  # the descriptor's digest
    run: str
    ref: str
    old: str
    new: str
    log: str
    log_old: str
    log_new: str
    log_time: int
    checkouts: list[list[str]]  # each one's git directory and working tree, from the common one, which may be moved
    protected: bool
    version: int = 1


def land(
    repo: Repo, envelope: Envelope, log: str, log_tip: str | None, checkouts: list[Repo], protected: bool
) -> list[str]:
    """Returns warnings. When it raises, nothing has moved."""
    said, content, now = envelope.descriptor, envelope.to_bytes(), int(time.time())
    plan = Plan(
        envelope=content.decode(),
        seal=envelope.digest,
        run=said.run,
        ref=said.target,
        old=said.old,
        new=said.commit,
        log=log,
        log_old=log_tip or repo.null_id,
        log_new=store.extend_log(repo, log_tip, said.commit, content, now),
        log_time=now,
        checkouts=[
            [os.path.relpath(str(path), repo.common_dir) for path in (c.git_dir, c.work_tree)] for c in checkouts
        ],
        protected=protected,
    )
    write_json(landing_file(repo), asdict(plan))
    with _Move.leased(repo, plan) as move:
        try:
            move.make()
        except (LaneError, OSError) as error:
            if not isinstance(error, Refusal):  # git may have been killed
                move.unlock_refs()
            if not move.settle():
                raise
            return []
        try:
            move.write_log()
            move.finish()
        except (LaneError, OSError) as error:
            return [f"The landing holds, but tidying up failed ({error}). The next command finishes it."]
    return []


def recover(repo: Repo) -> None:
    path = landing_file(repo)
    way_out = "move that record of an unfinished landing away, and look at 'git status'."
    if (plan := read_stored(path, lambda stored: Plan(**stored), way_out)) is None:
        return
    deadline = time.monotonic() + ORPHAN_PATIENCE_SECONDS
    while is_held(path) and time.monotonic() < deadline:  # git may be finishing the dead authority's last step
        time.sleep(0.02)
    with _Move.leased(repo, plan) as move:
        move.unlock_refs()
        if not move.settle():
            Journal(repo).record("undone", plan.ref, run=plan.run, seal=plan.seal)


class _Move:
    def __init__(self, repo: Repo, plan: Plan, lease: int) -> None:
        self.repo, self.plan, self.lease = repo, plan, lease
        folders = [[(repo.common_dir / path).resolve() for path in pair] for pair in plan.checkouts]
        places = [Repo(git_dir, repo.common_dir, root) for git_dir, root in folders]
        self.checkouts = [Checkout(place, plan.old, plan.new, lease) for place in places if place.git_dir.is_dir()]
        # From a checkout, git also writes its HEAD's reflog and finds hooks that are given by a relative path.
        self.place = next((checkout.repo for checkout in self.checkouts if checkout.root.is_dir()), repo)

    @classmethod
    @contextmanager
    def leased(cls, repo: Repo, plan: Plan) -> Iterator["_Move"]:
        with landing_file(repo).open("rb") as lease:
            if not is_held(landing_file(repo)):
                fcntl.flock(lease, fcntl.LOCK_EX)
            yield cls(repo, plan, lease.fileno())

    def make(self) -> None:
        plan = self.plan
        for checkout in self.checkouts:
            checkout.take_index()
            if not self._is_on_target(checkout):
                raise Refusal("checkout-busy", f"{checkout.root} has just switched branches", ["Land again."])
        moves = [(plan.log, plan.log_old, plan.log_new), (plan.ref, plan.old, plan.new)]
        try:
            with ref_transaction(self.place, moves, f"lane: land {plan.run}", self.lease):
                for checkout in self.checkouts:  # only now, since a hook may have taken its time
                    checkout.write_files()
        except GitFailed as error:
            raise _explained(error, branch_name(plan.ref)) from None

    def write_log(self) -> None:
        """Write the log's new objects again: until the refs move, `git gc --prune=now` may remove them."""
        plan = self.plan
        earlier = None if plan.log_old == self.repo.null_id else plan.log_old
        store.extend_log(self.repo, earlier, plan.new, plan.envelope.encode(), plan.log_time)

    def finish(self) -> None:
        for checkout in self.checkouts:
            checkout.keep()
        journal, plan = Journal(self.repo), self.plan
        if (journal.last.get("event"), journal.last.get("seal")) != ("landed", plan.seal):
            about = {"run": plan.run, "seal": plan.seal, "protected": plan.protected}
            journal.record("landed", plan.ref, old=plan.old, new=plan.new, **about)
        landing_file(self.repo).unlink()

    def unlock_refs(self) -> None:
        began = landing_file(self.repo).stat().st_mtime
        remove_stale_locks(self.place, self.plan.ref, self.plan.new, self.plan.log, began)

    def settle(self) -> bool:
        """Finish or undo, from any point. True if the target has moved."""
        repo, plan = self.repo, self.plan
        if plan.log_new not in repo.objects:
            self.write_log()
        refs = repo.refs(plan.ref, plan.log)
        tip, log_tip = refs.get(plan.ref), refs.get(plan.log, repo.null_id)
        has_landed = tip == plan.new or (tip is not None and self._built_on_it(tip))
        # Whoever went on working after the crash has the checkout as they want it.
        for checkout in [c for c in self.checkouts if tip not in (plan.old, plan.new) or not self._is_on_target(c)]:
            checkout.release()
        if has_landed:
            if log_tip == plan.log_old:
                self._move_log(log_tip, plan.log_new)
            self.finish()
            return True
        for checkout in self.checkouts:
            checkout.put_back()
        if log_tip == plan.log_new:
            self._move_log(
                log_tip, store.write_note(repo, "No seals", {}) if plan.log_old == repo.null_id else plan.log_old
            )
        landing_file(repo).unlink()
        return False

    def _built_on_it(self, tip: str) -> bool:
        repo, plan = self.repo, self.plan
        if tip == plan.old or repo.resolve(plan.new) is None:
            return False
        return repo.is_ancestor(plan.new, tip) and not repo.is_ancestor(plan.new, plan.old)

    def _is_on_target(self, checkout: Checkout) -> bool:
        return replace(checkout.repo, work_tree=None).head_ref() == self.plan.ref  # its folder may be gone

    def _move_log(self, old: str, new: str) -> None:
        with ref_transaction(self.place, [(self.plan.log, old, new)], "lane: recover", self.lease):
            pass


def _explained(error: GitFailed, name: str) -> LaneError:
    if "but expected" in error.stderr:
        return Refusal("stale", f"the seal is stale: '{name}' has just moved", ["Run the lane again."])
    if "File exists" in error.stderr or "cannot lock references" in error.stderr:
        cause = error.stderr.partition("\n")[0].removeprefix("fatal: ")
        hint = "Land again when the other git command has ended. If none is running, remove that lock file."
        return Refusal("locked", cause, [hint])
    if "aborted by" in error.stderr:
        return Refusal("hook", f"a reference-transaction hook refused to move '{name}':\n{error.stderr}")
    return error
