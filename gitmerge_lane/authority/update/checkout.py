"""Brings a working tree along with its branch, in steps that can be undone after a crash.

Git works on a draft of the index, which replaces the index once the ref has moved. Meanwhile `index.lock` is a link
to that draft: it keeps other commands out, and after a crash it cannot be mistaken for somebody else's lock.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from subprocess import CompletedProcess

from gitmerge_lane.errors import Broken
from gitmerge_lane.git.obstacles import STATUS, Changes, blocking_parent, current_folder, hidden_edits, work_in_the_way
from gitmerge_lane.git.repo import GitFailed, Repo, run_git
from gitmerge_lane.git.saved_files import SavedFiles, link_or_copy
from gitmerge_lane.git.trees import Entry, changed_entries
from gitmerge_lane.seal.refusal import Refusal
from gitmerge_lane.text.display import one_line

LOCK_PATIENCE_SECONDS = 2
_LAND_LATER = "Nothing was changed. Commit, stash or move that work, then land again."
# The file monitor's daemon would keep the lease, and the real index still needs its shared part.
_ON_THE_DRAFT = ("-c", "core.fsmonitor=false", "-c", "splitIndex.sharedIndexExpire=never")


class Checkout:
    def __init__(self, repo: Repo, old: str, new: str, lease: int) -> None:
        """Every git process inherits the file descriptor `lease`, so recovery can wait for those that outlive us."""
        assert repo.work_tree
        self.repo, self.root, self.old, self.new, self.lease = repo, repo.work_tree, old, new, lease
        self.index = repo.git_dir / "index"
        self.lock = repo.git_dir / "index.lock"
        self.draft = repo.git_dir / "index.lane"
        self.writing = repo.git_dir / "index.lane-writing"  # exists from before the first file is touched
        self.saved = SavedFiles(repo, self.root, repo.git_dir / "index.lane-saved")

    @cached_property
    def changes(self) -> Changes:
        return changed_entries(self.repo, self.old, self.new)

    def write_files(self) -> None:
        """Refuses if work is in the way. The caller has taken the index."""
        with self._explaining():
            status = self._git(*STATUS)
            self._refuse(work_in_the_way(self.root, self.changes, status) or hidden_edits(self.repo, self.changes))
            self._read_tree("-u", "--dry-run")
            self.saved.save(self.changes)
            stamps = self._saved_stamps()
            self.writing.touch()
            # Saving a file changes its ctime. The dry run has just compared that.
            done = self._read_tree("-u", config=("-c", "core.trustCtime=false"))
            if b"unable to unlink" in done.stderr:  # git only warns of a file that it cannot remove
                raise GitFailed(done)
            # Git looks at every file before it writes the first. An edit made since has gone into the saved link.
            self._refuse([path for path, stamp in self._saved_stamps().items() if stamp != stamps[path]])

    def _saved_stamps(self) -> dict[str, tuple[int, int]]:
        found = {}
        for path in self.changes:
            with suppress(FileNotFoundError, NotADirectoryError):
                about = (self.saved.folder / path).lstat()
                found[path] = about.st_size, about.st_mtime_ns
        return found

    def _refuse(self, paths: list[str]) -> None:
        if paths:
            listed = ", ".join(f"'{one_line(path)}'" for path in paths[:10]) + (" and more" if paths[10:] else "")
            hints = [_LAND_LATER]
            if self.repo.config("merge.autoStash", "bool") == "true":
                hints.append("The lane does not follow merge.autoStash, since putting the work back could conflict.")
            raise Refusal("uncommitted-work", f"uncommitted work in {self.root} is in the way: {listed}", hints)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except GitFailed as error:
            cause = error.stderr.removeprefix("error: ") or error.message
            if re.search("not uptodate|would be (overwritten|removed)|would lose|resolve your current index", cause):
                message = f"uncommitted work in {self.root} is in the way: {cause}"
                raise Refusal("uncommitted-work", message, [_LAND_LATER]) from None
            hint = "Nothing has landed, and your files are as they were. Mend what git names, then land again."
            raise Broken(f"git cannot update the files in {self.root}: {cause}", [hint]) from None

    def keep(self) -> None:
        """The ref has moved, so every file was written."""
        # Somebody may have removed the lock, and staged since.
        if self.writing.exists() and not self._holds_index() and self.root.is_dir():
            self.take_index()
            with suppress(GitFailed):
                self._read_tree("-i")
        if self._holds_index() and self.draft.exists():
            self.draft.replace(self.index)
        self.release()

    def put_back(self) -> None:
        """The ref has not moved. A file that somebody edited since the crash stays as it is."""
        if self.writing.exists() and self.root.is_dir():
            self.take_index()
            self._restore_files()
            self.draft.replace(self.index)
        self.release()

    def release(self) -> None:
        for leftover in (self.writing, self.draft, Path(f"{self.draft}.lock")):
            leftover.unlink(missing_ok=True)
        if self._holds_index():
            self.lock.unlink()
        self.saved.discard()

    def _holds_index(self) -> bool:
        return self.lock.is_symlink() and os.readlink(self.lock) == self.draft.name

    def take_index(self) -> None:
        deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
        while not self._holds_index():
            try:
                self.lock.symlink_to(self.draft.name)
            except FileExistsError:
                if time.monotonic() > deadline:
                    hint = "Land again when that command has ended. If none is running, remove the file."
                    raise Refusal("locked", f"another git command holds '{self.lock}'", [hint]) from None
                time.sleep(0.02)
        Path(f"{self.draft}.lock").unlink(missing_ok=True)
        self.draft.unlink(missing_ok=True)
        link_or_copy(self.index, self.draft)  # git never writes an index in place

    def _restore_files(self) -> None:
        staged: dict[str, Entry] = {}
        outside_sparse_cone = set()
        for record in self._git("ls-files", "-t", "--stage", "-z"):
            about, path = record.split("\t", 1)
            tag, mode, blob, _ = about.split()
            staged[path] = Entry(int(mode, 8), blob)
            if tag == "S":
                outside_sparse_cone.add(path)
        touched = {path: pair for path, pair in self.changes.items() if staged.get(path) == pair[0]}
        self.saved.put_back(touched)
        # A submodule's empty folder is not saved, and a power cut may have taken the saved files.
        missing = [
            os.fsencode(path) + b"\0"
            for path in touched.keys() & staged.keys() - outside_sparse_cone
            if not os.path.lexists(self.root / path) and not blocking_parent(self.root, path)
        ]
        with suppress(GitFailed):  # they are all committed, and a failing filter must not keep the index locked
            self._git("checkout-index", "--index", "-z", "--stdin", stdin=b"".join(missing))

    def _read_tree(self, *options: str, config: tuple[str, ...] = ()) -> CompletedProcess[bytes]:
        """Git never removes the folder that it is started in."""
        here = current_folder()
        command = (*config, "read-tree", "-m", *options, "--no-recurse-submodules", self.old, self.new)
        return self._run(*command, cwd=here if here.is_relative_to(self.root) else None)

    def _run(self, *args: str, stdin: bytes = b"", cwd: Path | None = None) -> CompletedProcess[bytes]:
        env = self.repo.environment({"GIT_INDEX_FILE": str(self.draft), "GIT_OPTIONAL_LOCKS": "1", "LANGUAGE": "en"})
        return run_git(*_ON_THE_DRAFT, *args, cwd=cwd or self.root, env=env, stdin=stdin, lease=self.lease)

    def _git(self, *args: str, stdin: bytes = b"") -> list[str]:
        return os.fsdecode(self._run(*args, stdin=stdin).stdout).split("\0")[:-1]
