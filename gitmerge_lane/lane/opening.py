"""Takes hold of a run, so that one process at a time works on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gitmerge_lane.config.settings import Settings
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.lane.context import Lane, Progress
from gitmerge_lane.lane.operations import at_operation
from gitmerge_lane.runs.model import Run
from gitmerge_lane.runs.store import holding, read_run


@contextmanager
def open_lane(repo: Repo, settings: Settings, run: Run, progress: Progress, patience: float = 1) -> Iterator[Lane]:
    with holding(run.folder, patience):
        if (run.folder / "run.json").exists():  # another process may have moved it on before the lock was ours
            run = replace(read_run(run.folder), land=run.land, carry_on=run.carry_on)
        yield Lane(at_operation(repo, run.operation) if run.operation else repo, settings, run, progress)
