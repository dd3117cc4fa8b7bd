"""Keeps judge runs: a folder each, with one file for each stage. A file is written once, and verified when read."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gitmerge_lane.errors import BadInput, Broken, Refused
from gitmerge_lane.files import write_json

VERSION = 1
STAGES = ("ledger", "targets", "achievement", "subtasks", "efficiency", "close")
Json = dict[str, Any]


class Damaged(BadInput):
    pass


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


@dataclass
class Judgment:
    """One judge run, with its whole stages in order."""

    folder: Path
    stages: dict[str, Json] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def finished(self) -> bool:
        return len(self.stages) == len(STAGES)

    @property
    def results(self) -> dict[str, Json]:
        return {stage: document["result"] for stage, document in self.stages.items()}

    @property
    def digest(self) -> str:
        return digest_of(self._earlier())

    def file(self, stage: str) -> Path:
        return self.folder / f"{STAGES.index(stage) + 1}-{stage}.json"

    def records(self, stage: str) -> list[Path]:
        """The evaluator's conversations for a stage, interrupted attempts included."""
        return sorted((self.folder / "evaluators").glob(f"{stage}-*"))

    def new_record(self, stage: str) -> Path:
        folder = self.folder / "evaluators" / f"{stage}-{len(self.records(stage)) + 1:04}"
        folder.mkdir(parents=True)
        return folder

    def _earlier(self) -> dict[str, str]:
        return {stage: document["digest"] for stage, document in self.stages.items()}

    def _frame(self, stage: str, body: Json) -> Json:
        head = digest_of(self.stages.get("ledger", body)["result"]["head"])
        return {"version": VERSION, "judgment": self.id, "stage": stage, "head": head, "earlier": self._earlier()}

    def write(self, stage: str, body: Json) -> None:
        document = self._frame(stage, body) | body
        document["digest"] = digest_of(document)
        draft = self.folder / ".draft"
        draft.unlink(missing_ok=True)
        write_json(draft, document)
        try:
            os.link(draft, self.file(stage))  # unlike a rename, this never replaces a file
        finally:
            draft.unlink()
        self.stages[stage] = document

    def _read(self, stage: str) -> None:
        file = self.file(stage)
        try:
            document = json.loads(file.read_bytes())
            if document["version"] != VERSION:
                problem = f"{file} is of version {document['version']!r}, and this Merge Lane reads {VERSION}"
                raise Damaged(problem, ["Upgrade Merge Lane."])
            if document["digest"] != digest_of({key: document[key] for key in document if key != "digest"}):
                raise self._damaged(f"{file.name} was changed after it was written")
            if any(document[key] != value for key, value in self._frame(stage, document).items()):
                raise self._damaged(f"{file.name} does not follow from the files before it")
        except (ValueError, KeyError, TypeError, RecursionError):
            raise self._damaged(f"{file.name} is not a stage file") from None
        self.stages[stage] = document

    def _damaged(self, problem: str) -> Damaged:
        return Damaged(f"judge run {self.id} cannot be trusted: {problem}", [f"Judge again, or remove {self.folder}"])

    @classmethod
    def load(cls, folder: Path) -> "Judgment":
        judgment = cls(folder)
        for stage in STAGES:
            if judgment.file(stage).exists():
                judgment._read(stage)
        return judgment


@dataclass(frozen=True)
class Store:
    """The judge runs of one conversation."""

    folder: Path

    @classmethod
    def of_run(cls, run_folder: Path) -> "Store":
        return cls(run_folder / "judgments")

    @classmethod
    def of_transcript(cls, program: str, conversation: str) -> "Store":
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        return cls(state / "gitmerge-lane" / "judgments" / f"{program}-{digest_of(conversation)[:16]}")

    def folders(self) -> list[Path]:
        """Oldest first."""
        return sorted({file.parent for file in self.folder.glob("*/[1-9]-*.json")})

    def find(self, name: str) -> Path:
        folders = self.folders()
        matches = folders[-1:] if name == "last" else [folder for folder in folders if folder.name.startswith(name)]
        if len(matches) != 1:
            problem = f"'{name}' is the start of several judge runs" if matches else f"no judge run '{name}'"
            raise BadInput(problem, ["To list this conversation's judge runs, use --list."])
        return matches[0]

    def begin(self) -> Judgment:
        """Under the lock. Names sort by age, and the time keeps a removed run's name from coming back."""
        number = max((int(folder.name[:4]) for folder in self.folder.glob("[0-9]" * 4 + "-*")), default=0) + 1
        folder = self.folder / f"{number:04}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}"
        folder.mkdir()
        return Judgment(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout  # not paid by `log`

        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock", timeout=0):
                yield
        except Timeout:
            raise Refused("another process is judging this conversation", ["Wait for it to end."]) from None
        except OSError as error:
            hint = "Check the space and the permissions there. Judging again goes on from the last whole stage."
            raise Broken(f"cannot keep the judge run in '{self.folder}': {error}", [hint]) from None
