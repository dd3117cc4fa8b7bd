"""Hands a sealed descriptor to the authority, and keeps the run that made it, if it is here, in step."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmerge_lane.authority.target import hand_over_file
from gitmerge_lane.errors import LaneError
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.lane.commits import unpin
from gitmerge_lane.runs.store import holding, load_run, read_run, record_event, save_run
from gitmerge_lane.seal.envelope import parse_envelope, read_descriptor_file
from gitmerge_lane.seal.refusal import Refusal


def land_descriptor(repo: Repo, file: Path) -> tuple[dict[str, Any], list[str]]:
    """The run object that `--json` prints, and hints."""
    envelope = read_descriptor_file(file)
    summary: dict[str, Any] = dict.fromkeys(("run", "state", "target", "old", "commit", "descriptor", "escalation"))
    summary |= {"descriptor": str(file.absolute()), "findings": [], "state": "refused"}
    run = None
    with suppress(Refusal):  # the authority says what is wrong with it
        said = parse_envelope(envelope).descriptor
        summary |= {"run": said.run, "target": said.target, "old": said.old, "commit": said.commit}
        with suppress(LaneError):
            run = load_run(repo, said.run)
    if run and run.state == "aborted":
        return summary | {"reason": "aborted", "message": f"run {run.id} was given up, and that is final"}, []
    landing = hand_over_file(repo, envelope)
    summary |= {"reason": landing.reason, "message": landing.message}
    if landing.outcome == "refused":
        return summary, list(landing.hints)
    if run and run.commit == summary["commit"] and run.state in ("sealed", "refused", "failed"):
        with holding(run.folder):
            run = read_run(run.folder)
            run.state, run.message, run.hints = "landed", landing.message, []
            record_event(run, "state", state="landed")
            save_run(run)
            unpin(repo, run)
    return summary | {"state": "landed", "findings": run.findings if run else []}, list(landing.hints)
