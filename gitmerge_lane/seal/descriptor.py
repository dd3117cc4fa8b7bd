"""What a seal says about one landing, and its form as an in-toto statement."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from gitmerge_lane.config.documents import schema
from gitmerge_lane.errors import BadInput
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.seal.refusal import Refusal

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:gitmerge-lane:landing:v1"

# Commits whose first-parent root is known. A commit's ancestry never changes, so this holds in any repository.
_roots: dict[str, str] = {}


@dataclass(frozen=True)
class Party:
    kind: Literal["agent", "person"]
    name: str


@dataclass(frozen=True)
class FileRecord:
    path: str
    by: Literal["driver", "rule", "agent", "person"]
    detail: str = ""
    side_taken: str | None = None


@dataclass(frozen=True)
class CheckRecord:
    name: str
    passed: bool
    granted: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Descriptor:
    repository: str
    target: str
    old: str
    source: str  # of a revert: the landed commit that it takes back; of a rewind: `old`
    commit: str
    tree: str
    policy: str | None
    run: str
    kind: Literal["merge", "fast-forward", "revert", "rewind"]
    files: tuple[FileRecord, ...] = ()
    checks: tuple[CheckRecord, ...] = ()
    resolver: Party | None = None
    reviewer: Party | None = None
    answers: tuple[dict[str, Any], ...] = ()
    override: str | None = None
    conversation: str | None = None
    sandbox: str | None = None
    accepted: tuple[tuple[str, str], ...] = ()  # (finding kind, path)
    remote: str | None = None  # the sealer's name for the remote that holds the target
    issued: int | None = None  # Unix time; `seal` fills in both
    expires: int | None = None


def repository_id(repo: Repo, commit: str) -> str:
    """The first-parent root commit."""
    if commit not in _roots:
        require_whole_history(repo)
        known = list(_roots)[-1:]
        hidden = [f"^{recent}" for recent in known]
        # After a landing, the walk from the new tip ends at the previous one.
        walk = (
            repo.text("rev-list", "--first-parent", "--parents", "--ignore-missing", commit, *hidden) if known else ""
        )
        if known and walk.rpartition("\n")[2].split()[1:2] == known:
            _roots[commit] = _roots[known[0]]
        else:
            _roots[commit] = repo.text("rev-list", "--first-parent", "--max-parents=0", commit)
    return _roots[commit]


def require_whole_history(repo: Repo) -> None:
    if repo.is_shallow():
        raise BadInput(
            "this clone is shallow, and a seal names the repository by its root commit",
            ["To get the whole history, run: git fetch --unshallow"],
        )


def to_statement(descriptor: Descriptor) -> bytes:
    predicate = asdict(descriptor)
    digest = {"gitCommit": predicate.pop("commit"), "gitTree": predicate.pop("tree")}
    subject = {"name": predicate.pop("target"), "digest": digest}
    statement = {"_type": STATEMENT_TYPE, "subject": [subject], "predicateType": PREDICATE_TYPE, "predicate": predicate}
    return json.dumps(statement, separators=(",", ":")).encode()


@cache
def statement_validator() -> "Draft202012Validator":
    import jsonschema  # sealing does not pay for this import

    return jsonschema.Draft202012Validator(schema("descriptor"))


def from_statement(payload: bytes) -> Descriptor:
    try:
        statement = json.loads(payload)
        fault = next(statement_validator().iter_errors(statement), None)
    except (ValueError, RecursionError):
        raise Refusal("malformed", "the descriptor is not JSON", ["Use the file exactly as it was sealed."]) from None
    if fault and isinstance(statement, dict) and statement.get("predicateType", PREDICATE_TYPE) != PREDICATE_TYPE:
        message = f"the descriptor is not of the type that this Merge Lane reads, {PREDICATE_TYPE}"
        raise Refusal("malformed", message, ["If a newer Merge Lane sealed it, upgrade."])
    if fault:
        message = f"the descriptor does not fit its schema at {fault.json_path}: {fault.message[:200]}"
        raise Refusal("malformed", message, ["Use the file exactly as it was sealed."])
    (subject,), said = statement["subject"], statement["predicate"]
    typed = {
        "target": subject["name"],
        "commit": subject["digest"]["gitCommit"],
        "tree": subject["digest"]["gitTree"],
        "files": tuple(FileRecord(**record) for record in said["files"]),
        "checks": tuple(CheckRecord(**record) for record in said["checks"]),
        "resolver": said["resolver"] and Party(**said["resolver"]),
        "reviewer": said["reviewer"] and Party(**said["reviewer"]),
        "answers": tuple(said["answers"]),
        "accepted": tuple(map(tuple, said["accepted"])),
    }
    return Descriptor(**said | typed)
