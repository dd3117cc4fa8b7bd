"""A run, as `run.json` holds it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

State = Literal[
    "running", "landed", "up-to-date", "sealed", "staged", "review", "escalated", "refused", "aborted", "failed"
]
Kind = Literal["destructive", "out-of-scope", "ambiguity", "security", "self-review"]

EXIT_CODES: dict[State, int] = {
    "landed": 0,
    "up-to-date": 0,
    "sealed": 0,
    "staged": 0,
    "refused": 1,
    "aborted": 1,
    "running": 3,
    "review": 3,
    "escalated": 3,
    "failed": 4,
}
FINISHED: tuple[State, ...] = ("landed", "up-to-date", "staged", "aborted")
# The escalation tree, in the order in which it is asked, with whom each kind is for.
ADDRESSEES: dict[Kind, str] = {
    "destructive": "user",
    "out-of-scope": "orchestrator",
    "ambiguity": "architect",
    "security": "orchestrator",
    "self-review": "orchestrator",
}


class Approval(NamedTuple):
    kind: Literal["agent", "person"]
    name: str


@dataclass
class Resolution:
    """One path that is not as git's merge left it."""

    path: str
    by: Literal["driver", "rule", "agent", "person"]
    inputs: str  # digest of what it was made from; it is reused only while that is the same
    mode: int | None  # with `blob`, None where the path is deleted
    blob: str | None
    author: str | None = None
    reason: str = ""
    sides_taken: dict[str, str] = field(default_factory=dict)  # the side kept -> the declared reason
    companions: list[str] = field(default_factory=list)  # edits without which this one may not be whole
    approval: Approval | None = None
    remembered_from: str | None = None


@dataclass
class Fault:
    """Something that keeps a tree from landing: feedback while it can be mended, then a question for a person."""

    kind: Kind
    code: str  # a finding's kind, or: deleted-file, outside-scope, injection, failed-check ...
    path: str | None
    detail: str
    line: int | None = None
    side: str | None = None
    evidence: str = ""
    subject: str = ""  # what a confirmation is bound to, so that it covers nothing else


@dataclass
class Answer:
    by: str
    at: str
    to: Kind
    questions: list[str]
    confirm: bool = False
    allow: list[str] = field(default_factory=list)
    text: str | None = None
    resolved: bool = False
    confirmed: list[str] = field(default_factory=list)  # subjects of the faults that it settled
    delivered: bool = True  # False until the resolver has heard what it needs to


@dataclass
class Escalation:
    at: str
    questions: list[Fault]  # in the tree's order
    old: str | None  # the target's tip at the time
    checkout: str | None = None
    checkout_tree: str | None = None  # what the lane put there
    answered: bool = False

    @property
    def kind(self) -> Kind:
        return self.questions[0].kind

    @property
    def concerns_resolver(self) -> bool:
        return any(fault.code not in ("needs-person", "no-agent", "self-review", "rewind") for fault in self.questions)

    def summary(self) -> dict[str, Any]:
        first = self.questions[0]
        return {
            "kind": self.kind,
            "to": ADDRESSEES[self.kind],
            "reason": f"{first.path}: {first.detail}" if first.path else first.detail,
            "questions": [
                {"kind": q.kind, "code": q.code, "path": q.path, "line": q.line, "detail": q.detail}
                for q in self.questions
            ],
            "checkout": self.checkout,
            "answered": self.answered,
        }


@dataclass
class CheckRun:
    name: str
    run: str
    tree: str
    passed: bool
    output: str = ""
    seconds: float = 0
    granted: dict[str, Any] = field(default_factory=dict)
    started: bool = True
    fails_on_target: bool = False

    @property
    def outcome(self) -> str:
        if self.passed or not self.started:
            return "passed" if self.passed else "could not start"
        return "failed, on the target too" if self.fails_on_target else "failed"


@dataclass
class Run:
    folder: Path
    created: str
    source: str  # as the user named it
    source_commit: str
    target: str  # the ref
    target_name: str
    operation: dict[str, Any] | None = None  # a stopped operation as it was found
    revert: dict[str, Any] | None = None  # for an undo: the range `before`..`after`, its `name`, and `how`
    land: bool = True
    carry_on: bool = False  # once staged, let git continue, and take its next stop too
    state: State = "running"
    step: str = ""
    message: str | None = None  # why it is in this state
    hints: list[str] = field(default_factory=list)
    updated: str = ""
    scratch: str | None = None
    old: str | None = None
    sides: dict[str, str] = field(default_factory=dict)  # what ours and theirs are, in words
    merged: str | None = None  # git's own tree, with its markers
    tree: str | None = None
    commit: str | None = None
    conflicts: list[dict[str, Any]] = field(default_factory=list)  # path, kind, and the blobs base, ours and theirs
    resolutions: dict[str, Resolution] = field(default_factory=dict)
    findings: list[dict[str, Any]] = field(default_factory=list)
    checks: list[CheckRun] = field(default_factory=list)
    objections: dict[str, list[Fault]] = field(default_factory=dict)  # a reviewer's, by the digest of the work
    escalation: Escalation | None = None
    answers: list[Answer] = field(default_factory=list)
    policy_change: str | None = None  # digest of a changed policy that waits for a person
    approved_policy: str | None = None
    reached_review: bool = False  # the present work has passed the guards and the checks
    approver: str | None = None  # the person who said `land`
    override: str | None = None
    overridden: list[str] = field(default_factory=list)  # names of the checks that the override passes
    sandbox: str | None = None
    events: list[dict[str, Any]] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def descriptor_path(self) -> Path:
        return self.folder / "descriptor.json"

    @property
    def conversations(self) -> list[Path]:
        return sorted((self.folder / "conversations").glob("[0-9]*"))

    @property
    def has_open_escalation(self) -> bool:
        return self.state == "escalated" and self.escalation is not None and not self.escalation.answered

    @property
    def final_checks(self) -> list[CheckRun]:
        return [done for done in self.checks if done.tree == self.tree]

    @property
    def decisions(self) -> list[str]:
        """What reviewers and people said, in order."""
        return [f"{event['by']}: {event['said']}" for event in self.events if event["kind"] in ("review", "answer")]

    def declared_reason(self, finding: dict[str, Any]) -> str | None:
        item = self.resolutions.get(finding["path"])
        return item.sides_taken.get(finding["side"]) if item and finding["kind"] == "side-taken" else None

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "run": self.id,
            "state": self.state,
            "target": self.target,
            "old": self.old,
            "commit": self.commit,
            "descriptor": str(self.descriptor_path) if self.descriptor_path.exists() else None,
            "escalation": self.escalation.summary() if self.escalation and self.state == "escalated" else None,
            "findings": self.findings,
            "source": self.source,
            "message": self.message,
        }
