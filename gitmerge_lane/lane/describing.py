"""Turns a run into the descriptor that is sealed."""

import hashlib
from typing import Literal

from gitmerge_lane.agents.record import record_digest
from gitmerge_lane.authority.target import Target
from gitmerge_lane.lane.context import Lane
from gitmerge_lane.lane.resolving import Result
from gitmerge_lane.lane.work import judged_work
from gitmerge_lane.runs.model import Resolution, Run
from gitmerge_lane.seal.descriptor import CheckRecord, Descriptor, FileRecord, Party, repository_id

MAX_DETAIL = 300


def _file_record(run: Run, item: Resolution) -> FileRecord:
    # The side is what the trees show; a declaration that proved needless is not recorded.
    kept = sorted(
        {f["side"] for f in run.findings if (f["kind"], f["path"]) == ("side-taken", item.path) and f["side"]}
    )
    if item.by == "rule":
        kept = list(item.sides_taken)
    reasons = [item.sides_taken[side] for side in kept if item.sides_taken.get(side)] or [item.reason]
    origin = f"remembered from run {item.remembered_from}: " if item.remembered_from else ""
    return FileRecord(item.path, item.by, (origin + "; ".join(reasons))[:MAX_DETAIL], " and ".join(kept) or None)


def _parties(run: Run) -> tuple[Party | None, Party | None]:
    work = judged_work(run).values()
    agents = sorted({item.author or "" for item in work if item.by == "agent"})
    people = sorted({item.author or "" for item in work if item.by == "person"})
    resolver = Party("agent", ", ".join(agents)) if agents else Party("person", ", ".join(people)) if people else None
    if run.approver and (run.override or run.approved_policy):
        return resolver, Party("person", run.approver)
    # Where several approved different files, the seal claims no more than the weakest of them.
    weakest = min((item.approval for item in work if item.approval), default=None)
    return resolver, weakest and Party(*weakest)


def _conversation_digest(run: Run) -> str | None:
    digests = [record_digest(folder) for folder in run.conversations]
    return hashlib.sha256("\n".join(digests).encode()).hexdigest() if digests else None


def describe(
    lane: Lane,
    target: Target,
    policy: str | None,
    result: Result,
    kind: Literal["merge", "fast-forward", "revert", "rewind"],
) -> Descriptor:
    run = lane.run
    assert run.old and run.commit
    resolver, reviewer = _parties(run)
    return Descriptor(
        repository=repository_id(lane.user_repo, run.old),
        target=target.ref,
        remote=target.remote,
        old=run.old,
        source=run.source_commit,
        commit=run.commit,
        tree=result.tree,
        policy=policy,
        run=run.id,
        kind=kind,
        files=tuple(_file_record(run, item) for item in run.resolutions.values()),
        checks=tuple(CheckRecord(done.name, done.passed, done.granted) for done in result.checks),
        resolver=resolver,
        reviewer=Party("person", run.answers[-1].by) if kind == "rewind" else reviewer,
        answers=tuple(
            {
                name: getattr(answer, name)
                for name in ("by", "at", "to", "questions", "confirm", "allow", "text", "resolved")
            }
            for answer in run.answers
        ),
        override=run.override,
        conversation=_conversation_digest(run),
        sandbox=run.sandbox,
        accepted=tuple(result.inspection.accepted),
    )
