"""A repository, and the git command run in it."""

import os
import re
import subprocess
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gitmerge_lane.errors import BadInput, Broken
from gitmerge_lane.git.process import start_git

if TYPE_CHECKING:
    from gitmerge_lane.git.objects import Objects

# Git exports these to hooks and aliases. Left in, they would point a command at the caller's repository,
# or change what its paths mean.
_LOCATION_VARIABLES = frozenset(
    "GIT_" + name
    for name in (
        "DIR",
        "COMMON_DIR",
        "WORK_TREE",
        "IMPLICIT_WORK_TREE",
        "INDEX_FILE",
        "PREFIX",
        "OBJECT_DIRECTORY",
        "ALTERNATE_OBJECT_DIRECTORIES",
        "QUARANTINE_PATH",
        *(f"{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
    )
)
_ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"
_QUARANTINE_VARIABLES = ("GIT_OBJECT_DIRECTORY", _ALTERNATES, "GIT_QUARANTINE_PATH")


class GitFailed(Broken):
    def __init__(self, done: subprocess.CompletedProcess[bytes]) -> None:
        self.stderr = os.fsdecode(done.stderr).strip()
        words = [str(word) for word in done.args[1:]]
        command = next((word for word in words if not word.startswith("-") and "=" not in word), "")
        super().__init__(f"'git {command}' failed: {self.stderr or f'exit status {done.returncode}'}")


def neutral_environment() -> dict[str, str]:
    """This process's environment, without the variables that tie git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}


def run_git(
    *args: str | Path,
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes = b"",
    ok: Container[int] = (0,),
    apart: bool = False,
    lease: int | None = None,
) -> subprocess.CompletedProcess[bytes]:
    try:
        git = start_git(*args, cwd=cwd, env=env, apart=apart, lease=lease)
    except FileNotFoundError as error:
        raise Broken(f"cannot start git: '{error.filename}' was not found", ["Git 2.39 or later is needed."]) from None
    with git:
        try:
            output, errors = git.communicate(stdin)
        finally:
            git.terminate()  # if we were interrupted; unlike a kill, this lets git remove its locks
    done = subprocess.CompletedProcess(git.args, git.returncode, output, errors)
    if done.returncode not in ok:
        raise GitFailed(done)
    return done


def _split_folders(listing: str) -> list[str]:
    """Git parts folders with colons, and quotes one that holds a colon as C would."""
    found = re.findall(rb'"((?:[^"\\]|\\.)*)"|([^:]+)', os.fsencode(listing))
    return [os.fsdecode(plain or quoted.decode("unicode_escape").encode("latin-1")) for quoted, plain in found]


def _join_folders(folders: Iterable[str | Path]) -> str:
    return ":".join('"' + re.sub(r'(["\\])', r"\\\1", os.path.abspath(folder)) + '"' for folder in folders)


@cache
def git_version() -> tuple[int, int]:
    number = run_git("version", cwd=Path("/"), env=neutral_environment()).stdout.split()[2]
    major, minor = number.split(b".")[:2]
    return int(major), int(minor)


@dataclass(frozen=True)
class Repo:
    """Object ids are hex strings. Paths and git's output are decoded with `os.fsdecode`, so any bytes round-trip."""

    git_dir: Path
    common_dir: Path
    work_tree: Path | None
    # Added to every command: a push's quarantine, or a scratch object folder.
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def discover(cls, start: Path | None = None, *, may_be_bare: bool = False) -> "Repo":
        """The repository around `start`; with no `start`, the one that git itself would use here.

        `may_be_bare` is for a folder that was named on purpose, which `safe.bareRepository` does not forbid.
        """
        env = dict(os.environ) if start is None else neutral_environment()
        folder = start or Path.cwd()
        questions = ("--git-dir", "--git-common-dir", "--show-toplevel")
        # Without a working tree the last question fails, after the others are answered.
        named = ("-c", "safe.bareRepository=all") if may_be_bare else ()
        ask = partial(run_git, *named, "rev-parse", "--path-format=absolute", cwd=folder, env=env, ok=(0, 128))
        done = ask(*questions)
        answers = os.fsdecode(done.stdout).split("\n")[:-1]
        if len(answers) > (answered := 2 if done.returncode else 3):  # a path holds a newline
            answers = [os.fsdecode(ask(question).stdout)[:-1] for question in questions[:answered]]
        if len(answers) < 2:
            cause = os.fsdecode(done.stderr).strip().removeprefix("fatal: ")
            raise BadInput(cause, ["Run this inside a git repository."])
        git_dir, common_dir, *top = answers
        quarantine = {name: env[name] for name in _QUARANTINE_VARIABLES if name in env}
        if _ALTERNATES in quarantine:  # commands run in other folders
            quarantine[_ALTERNATES] = _join_folders(_split_folders(quarantine[_ALTERNATES]))
        return cls(Path(git_dir), Path(common_dir), Path(top[0]) if top else None, quarantine)

    @property
    def lane_dir(self) -> Path:
        return self.common_dir / "lane"

    @cached_property
    def object_format(self) -> str:
        """`sha1` or `sha256`. Git is asked only where the configuration speaks of it."""
        config = self.common_dir / "config"
        is_named = config.exists() and b"objectformat" in config.read_bytes().lower()
        return self.text("rev-parse", "--show-object-format") if is_named else "sha1"

    @property
    def null_id(self) -> str:
        """How git writes "no object"."""
        return "0" * (40 if self.object_format == "sha1" else 64)

    @property
    def format_config(self) -> str:
        """The start of the configuration of another git directory that is to read these objects."""
        if self.object_format == "sha1":
            return "[core]\nrepositoryformatversion = 0\n"
        return f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectFormat = {self.object_format}\n"

    @cached_property
    def is_partial(self) -> bool:
        return any((self.common_dir / "objects/pack").glob("*.promisor"))

    @property
    def object_dirs(self) -> list[Path]:
        """Where new objects go, then the folders that the environment adds for reading."""
        primary = self.env.get("GIT_OBJECT_DIRECTORY", self.common_dir / "objects")
        return [Path(folder).absolute() for folder in (primary, *_split_folders(self.env.get(_ALTERNATES, "")))]

    def writing_to(self, folder: Path) -> "Repo":
        """The same repository, but new objects go to this folder."""
        place = {"GIT_OBJECT_DIRECTORY": str(folder), _ALTERNATES: _join_folders(self.object_dirs)}
        return replace(self, env={**self.env, **place})

    @cached_property
    def objects(self) -> "Objects":
        from gitmerge_lane.git.objects import InProcess, ThroughGit

        if self.object_format == "sha1":
            return InProcess(self.object_dirs)
        return ThroughGit(self.object_dirs, self.environment(), self.is_partial)

    def blob_id(self, content: bytes) -> str:
        """Nothing is written."""
        from gitmerge_lane.git.objects import hash_object

        return hash_object(self.object_format, content)

    def environment(self, extra: Mapping[str, str] | None = None) -> dict[str, str]:
        # Replace refs would show git other commits than the ones that pygit2 reads and a seal names.
        place = {"GIT_DIR": str(self.git_dir), "GIT_NO_REPLACE_OBJECTS": "1"}
        if self.work_tree:
            place["GIT_WORK_TREE"] = str(self.work_tree)
        return neutral_environment() | place | dict(self.env) | dict(extra or {})

    def run(
        self,
        *args: str | Path,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Container[int] = (0,),
        apart: bool = False,
    ) -> subprocess.CompletedProcess[bytes]:
        folder = self.work_tree or self.git_dir
        if "pack-objects" in args and "GIT_QUARANTINE_PATH" not in self.env and self.is_partial:
            self._keep_fetched()
        if "log" in args or "rev-list" in args:
            args = ("-c", "i18n.logOutputEncoding=UTF-8", *args)
        return run_git(*args, cwd=folder, env=self.environment(env), stdin=stdin, ok=ok, apart=apart)

    def _keep_fetched(self) -> None:
        """Before objects are packed to leave a scratch folder, give the partial clone what git fetched into it.

        Only a pack that is marked as the remote's excuses the objects that its trees lack. Copied in any other way,
        those trees would break `git fsck` and `git gc`.
        """
        own = Repo(self.git_dir, self.common_dir, self.work_tree)
        for mark in self.object_dirs[0].glob("pack/*.promisor") if self.object_dirs[0] != own.object_dirs[0] else ():
            with suppress(FileNotFoundError):  # another worker has done it
                own.run("index-pack", "--stdin", "--promisor", stdin=mark.with_suffix(".pack").read_bytes())
                mark.unlink()

    def text(
        self, *args: str | Path, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Container[int] = (0,)
    ) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, env=env, ok=ok).stdout).removesuffix("\n")

    def fields(
        self, *args: str | Path, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Container[int] = (0,)
    ) -> list[str]:
        """The output of a command given `-z`."""
        return os.fsdecode(self.run(*args, stdin=stdin, env=env, ok=ok).stdout).split("\0")[:-1]

    def config(self, key: str, kind: str | None = None) -> str | None:
        """`kind` is one of git's value types, such as `bool` or `path`."""
        return self.text("config", *([f"--type={kind}"] if kind else []), "--get", key, ok=(0, 1)) or None

    def resolve(self, revision: str, kind: str = "commit") -> str | None:
        query = f"{revision}^{{{kind}}}"
        done = self.run("rev-parse", "--verify", "--quiet", "--end-of-options", query, ok=(0, 1, 128))
        return None if done.returncode else done.stdout.decode().strip()  # it prints a range's ends before it fails

    def refs(self, *patterns: str) -> dict[str, str]:
        """The commits that refs point to; symbolic refs are left out."""
        listing = self.text("for-each-ref", "--format=%(objecttype)%(symref) %(objectname) %(refname)", *patterns)
        rows = (line.split(" ") for line in listing.split("\n") if line)
        return {name: commit for kind, commit, name in rows if kind == "commit"}

    def head_ref(self) -> str:
        """The branch that HEAD names; empty where it is detached."""
        return self.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.run("merge-base", "--is-ancestor", ancestor, descendant, ok=(0, 1)).returncode == 0

    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()
