"""Keeps files of a working tree aside while they are replaced, so that a write that fails can be taken back.

A file is kept as a hard link, so putting it back needs no filter and no free space. Whoever writes must therefore
replace each file, as git does, and never write into one.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitmerge_lane.git.obstacles import Changes, blocking_parent, content_of, current_folder, holds, is_present
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.git.trees import SUBMODULE, Entry
from gitmerge_lane.text.paths import folders_above


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:  # another file system, or one without links
        shutil.copy2(source, target, follow_symlinks=False)


@dataclass(frozen=True)
class SavedFiles:
    repo: Repo
    root: Path  # the working tree
    folder: Path

    def save(self, paths: Iterable[str]) -> None:
        self.discard()
        for path in paths:
            if is_present(self.root, path):
                (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
                link_or_copy(self.root / path, self.folder / path)

    def put_back(self, changes: Changes) -> None:
        """Take back as much of `changes` as was written. A file that somebody has edited since stays as it is.

        If this is cut short, it can be repeated.
        """
        for path, versions in changes.items():
            self._remove_if_written(path, [entry for entry in versions if entry and entry.mode != SUBMODULE])
        for path in changes:
            file = self.root / path
            if is_present(self.folder, path) and not os.path.lexists(file) and not blocking_parent(self.root, path):
                file.parent.mkdir(parents=True, exist_ok=True)
                link_or_copy(self.folder / path, file)

    def discard(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def _remove_if_written(self, path: str, versions: list[Entry]) -> None:
        if blocking_parent(self.root, path):
            return
        if is_present(self.root, path) and not self._is_as_saved(path) and self._was_written(path, versions):
            (self.root / path).unlink()
        for folder in (path, *folders_above(path)):
            if not (self.folder / folder).is_dir() and self.root / folder != current_folder():
                with suppress(OSError):
                    (self.root / folder).rmdir()

    def _is_as_saved(self, path: str) -> bool:
        file, saved = self.root / path, self.folder / path
        if not is_present(self.folder, path) or file.lstat().st_mode != saved.lstat().st_mode:
            return False
        return os.path.samestat(file.lstat(), saved.lstat()) or content_of(file) == content_of(saved)

    def _was_written(self, path: str, versions: list[Entry]) -> bool:
        if holds(self.repo, path, versions):
            return True
        content = content_of(self.root / path)
        # A write that was cut short ends at a block or in mid-line; an edit that removes the last lines does neither.
        may_be_cut = len(content) % 512 == 0 or not content.endswith(b"\n")
        forms = ((*form, entry.id) for form in (("blob",), ("--filters", f"--path={path}")) for entry in versions)
        wholes = (self.repo.run("cat-file", *form, ok=(0, 128)).stdout for form in forms)
        return any(whole == content or (may_be_cut and whole.startswith(content)) for whole in wholes)
