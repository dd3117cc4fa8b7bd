"""The driver run as git runs it, and the example cases."""

from dataclasses import dataclass
from pathlib import Path

from tests.support.repo import execute

CASES = Path(__file__).parents[1] / "drivers" / "cases"


@dataclass(frozen=True)
class Case:
    name: str
    path: str
    texts: tuple[bytes, bytes, bytes]
    expected: bytes | None  # None: any clean merge is wrong
    may_conflict: bool


def read_case(folder):
    return Case(
        folder.name,
        (folder / "path").read_text().strip(),
        tuple((folder / side).read_bytes() for side in ("base", "ours", "theirs")),
        None if (folder / "conflict").exists() else (folder / "expected").read_bytes(),
        (folder / "may-conflict").exists(),
    )


def all_cases():
    return [read_case(folder) for folder in sorted(CASES.iterdir()) if folder.is_dir()]


def drive(folder, path, texts, size="7", env=None):
    """The outcome, and what the driver left in our file."""
    for side, text in zip(("base", "ours", "theirs"), texts, strict=True):
        (folder / side).write_bytes(text if isinstance(text, bytes) else text.encode())
    done = execute("git-lane-driver", "base", "ours", "theirs", size, path, cwd=folder, env=env)
    assert done.exit_code in (0, 1), done.stderr
    return done, (folder / "ours").read_bytes()
