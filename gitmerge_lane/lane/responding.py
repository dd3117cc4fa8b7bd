"""What a person says to a resting run: an answer, an approval, or giving up. The caller holds the run."""

import posixpath
from collections.abc import Sequence

from gitmerge_lane.errors import BadInput, Refused
from gitmerge_lane.escalation.surfacing import acknowledge
from gitmerge_lane.lane.by_hand import take_hand_resolution
from gitmerge_lane.lane.commits import person
from gitmerge_lane.lane.context import Lane
from gitmerge_lane.lane.memory import forget
from gitmerge_lane.lane.staging import bring_conflicts_back
from gitmerge_lane.lane.steps import plan_on
from gitmerge_lane.lane.stopping import rest
from gitmerge_lane.lane.work import agent_work
from gitmerge_lane.runs.model import Answer, Approval, Escalation, Run
from gitmerge_lane.runs.store import now, record_event, save_run
from gitmerge_lane.secrets import mask


def _escalation_of(run: Run) -> Escalation:
    if run.state != "escalated" or run.escalation is None:
        raise BadInput(f"run {run.id} is {run.state}, and has no question to answer", [f"See: git lane show {run.id}"])
    return run.escalation


def answer(
    lane: Lane, *, confirm: bool = False, allow: Sequence[str] = (), text: str | None = None, resolved: bool = False
) -> None:
    run, escalation = lane.run, _escalation_of(lane.run)
    questions, by = escalation.questions, person(lane.user_repo)
    paths = [_allowed_path(lane, path, [fault.path for fault in questions]) for path in allow]
    if resolved:
        take_hand_resolution(lane, plan_on(lane, run.old or ""), escalation, by)
    asked_by_resolver = any(fault.code == "agent" and fault.subject in ("", "agent") for fault in questions)
    run.answers.append(
        Answer(
            by=by,
            at=now(),
            to=escalation.kind,
            questions=[f"{fault.path}: {fault.detail}" if fault.path else fault.detail for fault in questions],
            confirm=confirm,
            allow=paths,
            text=text and mask(text),
            resolved=resolved,
            confirmed=[fault.subject for fault in questions if confirm and fault.subject],
            delivered=not (text or (asked_by_resolver and not resolved)),
        )
    )
    escalation.answered, run.step, run.message = True, "", f"answered by {by}"
    said = [confirm and "confirmed", paths and f"allowed {', '.join(paths)}", resolved and "resolved by hand", text]
    record_event(run, "answer", by=by, said=mask("; ".join(str(part) for part in said if part)))
    save_run(run)
    acknowledge(lane.user_repo, lane.settings, run)


def _allowed_path(lane: Lane, path: str, asked: list[str | None]) -> str:
    """Paths are from the top of the repository, as the escalation names them."""
    name = posixpath.normpath(path)
    if name not in asked and (name == "." or name.startswith(("/", "../")) or path.endswith("/")):
        hints = ["Name each file from the top of the repository, as the escalation does."]
        raise BadInput(f"'{path}' is not a file's path in this repository", hints)
    if name not in asked:
        lane.progress.warn(f"the escalation does not mention '{name}'; it is allowed all the same")
    return name


def approve(lane: Lane, override: str | None) -> None:
    """Covers the work as it is now. Whatever an agent does after this needs a review of its own."""
    run = lane.run
    run.approver = person(lane.user_repo)
    # Work that stopped half-way was never put to anyone for review.
    if run.reached_review or override:
        for item in agent_work(run):
            if item.approval is None or run.state == "review":
                item.approval = Approval("person", run.approver)
        run.approved_policy = run.policy_change
    if override is not None:
        if not override.strip():
            raise BadInput("--override needs a reason", ["It is sealed with the merge, for whoever looks later."])
        run.override = mask(override)
        run.overridden = sorted({*run.overridden, *(done.name for done in run.final_checks if not done.passed)})
    record_event(
        run, "review", by=run.approver, verdict="approve", said=f"overrode: {run.override}" if override else "approved"
    )


def deny(lane: Lane) -> None:
    _escalation_of(lane.run)
    give_up(lane)


def give_up(lane: Lane) -> None:
    run = lane.run
    if run.state == "aborted":
        return
    if run.state in ("landed", "up-to-date"):
        hints = [f"To take it back, run: git lane undo {run.id}"] if run.state == "landed" else []
        raise Refused(f"run {run.id} is {run.state} already", hints)
    message = f"given up; {run.target_name} is untouched"
    if run.operation and "before" in run.operation:
        bring_conflicts_back(lane)
        message = "given up; the conflicts are back as they were"
    forget(lane.user_repo, run.id)
    rest(lane, "aborted", message)
