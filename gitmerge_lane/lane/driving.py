"""Takes a run as far as it can go, and records the state in which it comes to rest."""

from collections.abc import Sequence

from gitmerge_lane.errors import BadInput, Broken, LaneError, Refused
from gitmerge_lane.lane.commits import pin
from gitmerge_lane.lane.context import Escalate, Lane, Stop
from gitmerge_lane.lane.interrupts import abort_requested, watching_for_abort
from gitmerge_lane.lane.landing import land_on_target
from gitmerge_lane.lane.memory import forget, remember
from gitmerge_lane.lane.staging import stage_resolution
from gitmerge_lane.lane.stopping import escalate, rest
from gitmerge_lane.runs.model import State

_JUDGED = ("landed", "sealed", "staged", "review", "escalated")


def drive(lane: Lane) -> None:
    """The caller holds the run. Bad input and Ctrl-C are recorded and then raised again."""
    run = lane.run
    run.state, run.message, run.hints = "running", None, []
    # What made a check fail may have been mended outside the tree since.
    run.checks = [done for done in run.checks if done.passed or done.name in run.overridden]
    again = f"To go on, run: git lane resume {run.id}"
    try:
        with watching_for_abort(run):
            lane.step("starting")
            _advance(lane)
    except Stop as stop:
        _finish(lane, stop.state, stop.message, stop.hints)
    except KeyboardInterrupt:
        if not abort_requested(run):
            _finish(lane, "failed", f"interrupted; {run.target_name} is untouched", [again])
            raise
        _finish(lane, "aborted", f"given up; {run.target_name} is untouched")
    except (BadInput, Refused) as error:
        _finish(lane, "refused", error.message, error.hints)
        if isinstance(error, BadInput):
            raise
    except Broken as error:
        _finish(lane, "failed", error.message, [*error.hints, again])
    except OSError as error:
        _finish(lane, "failed", str(error), [again])


def _advance(lane: Lane) -> None:
    run = lane.run
    try:
        if run.operation:
            stage_resolution(lane)
        if lane.user_repo.resolve(run.source_commit) is None:
            raise Refused(f"the commit that '{run.source}' named is no longer in this repository")
        if run.commit is None:
            pin(lane.user_repo, run, run.source_commit)
        land_on_target(lane)
    except Escalate as escalation:
        raise escalate(lane, escalation.questions) from None


def _finish(lane: Lane, state: State, message: str, hints: Sequence[str] = ()) -> None:
    run = lane.run
    rest(lane, state, message, hints)
    if state in ("landed", "sealed", "staged") and not run.revert:
        remember(lane.repo, run)
    if state == "landed" and run.revert and "run" in run.revert:
        forget(lane.user_repo, run.revert["run"])
    if run.conversations and (lane.settings.judge.runs or lane.settings.judge.otlp) and state in _JUDGED:
        _judge(lane)


def _judge(lane: Lane) -> None:
    from gitmerge_lane.judge.lane_runs import judge_run  # most runs are not judged

    lane.progress.step("judging the conversation")
    try:
        judge_run(lane.user_repo, lane.run, lane.settings, lane.progress)
    except LaneError as error:
        lane.progress.warn(f"the run could not be judged: {error.message}")
