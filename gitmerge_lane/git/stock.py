"""Git with nothing configured.

No option makes git ignore a repository's config or `info/attributes`, so commands run in a throwaway git
directory that shares only the objects. Its working tree holds nothing but the attribute files that apply.
"""

import os
import subprocess
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gitmerge_lane.git.repo import Repo, run_git
from gitmerge_lane.git.trees import FOLDER, entries_beyond, entry_at, read_blob, subfolder

AttributeFiles = tuple[tuple[str, str], ...]  # path and blob id

_CONFIG = """\
[core]
repositoryformatversion = 0
attributesFile = /dev/null
abbrev = 10
fsync = none
looseCompression = 1
[merge]
conflictStyle = diff3
"""


@dataclass(frozen=True)
class StockGit:
    folder: Path
    env: dict[str, str]

    def run(self, *args: str, stdin: bytes = b"", ok: Container[int] = (0,)) -> subprocess.CompletedProcess[bytes]:
        return run_git(*args, cwd=self.folder, env=self.env, stdin=stdin, ok=ok)

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        return os.fsdecode(self.run(*args, stdin=stdin).stdout).split("\0")[:-1]

    def name_commits(self, **commits: str) -> None:
        for name, commit in commits.items():
            (self.folder / ".git/refs" / name).write_text(commit + "\n")


@contextmanager
def stock_git(repo: Repo, attributes: AttributeFiles = ()) -> Iterator[StockGit]:
    with tempfile.TemporaryDirectory(prefix="lane-stock-") as name:
        folder = Path(name)
        git_dir = folder / ".git"
        (git_dir / "refs").mkdir(parents=True)
        (git_dir / "HEAD").write_text("ref: refs/heads/none\n")
        (git_dir / "config").write_text(_CONFIG)
        if repo.is_shallow():
            (git_dir / "shallow").symlink_to(repo.common_dir / "shallow")
        for path, blob in attributes:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(read_blob(repo, blob))
        yield StockGit(folder, _environment(repo, folder))


def _environment(repo: Repo, folder: Path) -> dict[str, str]:
    primary, *alternates = repo.object_dirs
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "LC_ALL": "C",
        "GIT_DIR": str(folder / ".git"),
        "GIT_WORK_TREE": str(folder),
        "GIT_OBJECT_DIRECTORY": str(primary),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(map(str, alternates)),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
    }


def attribute_files(repo: Repo, ours: str, theirs: str) -> AttributeFiles:
    """The `.gitattributes` of `ours` in the folders where the two differ, which are the only ones a merge opens."""

    def walk(prefix: str, folder: str, other: str | None) -> Iterator[tuple[str, str]]:
        if (found := entry_at(repo, folder, ".gitattributes")) and found.is_file:
            yield f"{prefix}.gitattributes", found.id
        for name, entry in entries_beyond(repo, folder, [other] if other else []).items():
            if entry.mode == FOLDER and _is_plain_name(name):
                yield from walk(f"{prefix}{name}/", entry.id, other and subfolder(repo, other, name))

    return tuple(walk("", ours, theirs))


def _is_plain_name(name: str) -> bool:
    """A pushed tree can name a folder anything, and these paths are written to disk."""
    return name.lower() not in ("", ".", "..", ".git", ".gitattributes") and "/" not in name
