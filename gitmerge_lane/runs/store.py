"""Keeps runs under `lane/runs/`, and lets one process at a time work on each."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gitmerge_lane.errors import BadInput, Refused
from gitmerge_lane.files import write_json
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.runs.model import FINISHED, Answer, Approval, CheckRun, Escalation, Fault, Resolution, Run

VERSION = 1


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def runs_dir(repo: Repo) -> Path:
    return repo.lane_dir / "runs"


def create_run(repo: Repo, source: str, source_commit: str, target: str, target_name: str) -> Run:
    """Others see it only once it is saved."""
    folder = runs_dir(repo) / os.urandom(4).hex()
    (folder / "objects" / "pack").mkdir(parents=True)
    created = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return Run(folder, created, source, source_commit, target, target_name)


def with_run_objects(repo: Repo, run: Run) -> Repo:
    """New objects go to the run's folder: `git gc` cannot prune them, and rejected work never enters the repository."""
    place = {
        "GIT_OBJECT_DIRECTORY": str(run.folder / "objects"),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(repo.common_dir / "objects"),
    }
    return replace(repo, env=place)


def save_run(run: Run) -> None:
    run.updated = now()
    stored = asdict(run)
    del stored["folder"]
    write_json(run.folder / "run.json", {"version": VERSION, **stored})
    if run.state in FINISHED:
        (run.folder / "finished").touch()  # so that `open_runs` need not read it


def record_event(run: Run, kind: str, **facts: object) -> None:
    run.events.append({"at": now(), "kind": kind, **facts})


def parse_resolution(stored: dict[str, Any]) -> Resolution:
    return replace(Resolution(**stored), approval=Approval(*stored["approval"]) if stored["approval"] else None)


def read_run(folder: Path) -> Run:
    file = folder / "run.json"
    try:
        stored = json.loads(file.read_bytes())
        if (version := stored.pop("version")) != VERSION:
            raise BadInput(f"run {folder.name} is stored in format {version}", ["Upgrade Merge Lane to open it."])
        stored["resolutions"] = {path: parse_resolution(item) for path, item in stored["resolutions"].items()}
        stored["checks"] = [CheckRun(**item) for item in stored["checks"]]
        stored["answers"] = [Answer(**item) for item in stored["answers"]]
        stored["objections"] = {key: [Fault(**item) for item in items] for key, items in stored["objections"].items()}
        if escalation := stored["escalation"]:
            questions = [Fault(**item) for item in escalation["questions"]]
            stored["escalation"] = Escalation(**escalation | {"questions": questions})
        return Run(folder, **stored)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{file} is damaged: {error!r}", [f"To give that run up, remove {folder}"]) from None


def _as_it_stands(folder: Path) -> Run:
    run = read_run(folder)
    if run.state == "running" and not is_active(folder):
        run = read_run(folder)  # it may have ended in between
        if run.state == "running":
            run.state, run.message = "failed", "the process that ran it is gone"
            run.hints = [f"To go on, run: git lane resume {run.id}"]
    return run


def _folders(repo: Repo) -> list[Path]:
    return [file.parent for file in runs_dir(repo).glob("*/run.json")]


def all_runs(repo: Repo) -> list[Run]:
    """Oldest first."""
    return _read_all(_folders(repo))


def open_runs(repo: Repo) -> list[Run]:
    unfinished = _read_all([folder for folder in _folders(repo) if not (folder / "finished").exists()])
    return [run for run in unfinished if run.state not in FINISHED]


def _read_all(folders: list[Path]) -> list[Run]:
    runs = []
    for folder in folders:
        with suppress(FileNotFoundError):  # cleaned away meanwhile
            runs.append(_as_it_stands(folder))
    return sorted(runs, key=lambda run: run.created)


def load_run(repo: Repo, name: str) -> Run:
    matches = [folder for folder in _folders(repo) if name and folder.name.startswith(name)]
    if len(matches) != 1:
        problem = f"'{name}' is the start of several runs" if matches else f"no run '{name}' in this repository"
        raise BadInput(problem, ["To list the runs: git lane status --all"])
    return _as_it_stands(matches[0])


def is_active(folder: Path) -> bool:
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def holding(folder: Path, patience: float = 1) -> Iterator[None]:
    """Lock a run. Plain flock, because `status` probes it and cannot afford to import filelock."""
    deadline = time.monotonic() + patience
    with (folder / "lock").open("a") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    hints = [f"Wait for it, or end it with: git lane abort {folder.name}"]
                    raise Refused(f"another process is working on run {folder.name}", hints) from None
                time.sleep(0.02)
        yield
