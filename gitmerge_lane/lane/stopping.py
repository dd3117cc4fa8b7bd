"""Brings a run to rest: surfaces an escalation, saves the state and frees what is no longer needed."""

from collections.abc import Sequence
from pathlib import Path

from gitmerge_lane.errors import LaneError
from gitmerge_lane.escalation.surfacing import acknowledge, surface
from gitmerge_lane.lane.by_hand import prepare_checkout, remove_untouched_checkout
from gitmerge_lane.lane.commits import unpin
from gitmerge_lane.lane.context import Lane, Stop
from gitmerge_lane.runs.model import ADDRESSEES, FINISHED, Escalation, Fault, State
from gitmerge_lane.runs.store import now, record_event, save_run
from gitmerge_lane.sandbox.folders import remove_folder


def escalate(lane: Lane, questions: list[Fault]) -> Stop:
    run, order = lane.run, list(ADDRESSEES)
    escalation = Escalation(now(), sorted(questions, key=lambda fault: order.index(fault.kind)), run.old)
    if lane.plan:
        try:
            prepare_checkout(lane, lane.plan, escalation)
        except (LaneError, OSError) as error:
            lane.progress.warn(f"there is no checkout to resolve by hand in: {error}")
    # From here on the escalation is open, whatever happens to this process.
    run.escalation, run.state, run.commit = escalation, "escalated", None
    record_event(run, "escalation", escalation=escalation.summary())
    save_run(run)
    talks = [event["agent"] for event in run.events if event["kind"] == "conversation" and event["role"] == "resolver"]
    actor = talks[-1] if talks else lane.settings.resolver or "lane"
    if problem := surface(lane.user_repo, lane.settings, run, escalation, actor):
        lane.progress.warn(problem)
    return Stop("escalated", escalation.summary()["reason"])


def rest(lane: Lane, state: State, message: str, hints: Sequence[str] = ()) -> None:
    run = lane.run
    if run.scratch:
        remove_folder(Path(run.scratch))
    if run.has_open_escalation and state not in ("escalated", "aborted"):
        # Surfacing was interrupted or failed, which must not close the question.
        lane.progress.warn(message)
        state = "escalated"
    run.state, run.message, run.hints, run.step, run.scratch = state, message, list(hints), "", None
    record_event(run, "state", state=state)
    if state == "aborted":
        run.descriptor_path.unlink(missing_ok=True)
    # A failed run keeps no ref, so that it leaves the repository as it found it.
    if not run.operation and (state in FINISHED or (state in ("failed", "refused") and run.commit is None)):
        unpin(lane.user_repo, run)
    save_run(run)
    if state in FINISHED and run.escalation:
        acknowledge(lane.user_repo, lane.settings, run)
        remove_untouched_checkout(run)
