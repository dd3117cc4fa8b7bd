"""Finds the uncommitted, untracked and ignored work that an update of a working tree would overwrite."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gitmerge_lane.git.repo import Repo
from gitmerge_lane.git.trees import SUBMODULE, Entry
from gitmerge_lane.text.paths import folders_above

Changes = Mapping[str, tuple[Entry | None, Entry | None]]
STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")


def current_folder() -> Path:
    """The top of the file system, where it has been removed."""
    try:
        return Path.cwd()
    except OSError:
        return Path("/")


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def blocking_parent(root: Path, path: str) -> str | None:
    """The file or link that stands where one of the path's folders should."""
    parent = next((parent for parent in reversed([*folders_above(path)]) if not is_folder(root / parent)), None)
    return parent if parent and os.path.lexists(root / parent) else None


def work_in_the_way(root: Path, changes: Changes, status: list[str]) -> list[str]:
    """`status` is the output of git given `STATUS`."""
    staged = dict(_staged_entry(record) for record in status if record.startswith("1 "))
    # Git leaves a path alone when the index already holds what is coming.
    coming = {path: pair for path, pair in changes.items() if path not in staged or staged[path] != pair[1]}
    added = {path: after for path, (before, after) in coming.items() if after and _needs_room(before, after)}
    folders = {parent for path in added for parent in folders_above(path)}
    in_the_way = {
        path
        for path, entry in staged.items()
        if path in coming or (entry and (path in folders or any(parent in added for parent in folders_above(path))))
    }
    leaving = {path for path, (before, _) in coming.items() if before and before.mode != SUBMODULE}
    for path, entry in added.items():
        in_the_way.update(other for other in _occupants(root, path, entry) if not _is_among(root, other, leaving))
    return sorted(in_the_way)


def hidden_edits(repo: Repo, changes: Changes) -> list[str]:
    """The changing files that are edited behind `--skip-worktree` or `--assume-unchanged`.

    Git goes by their size and time alone, and misses an edit made in the second in which the index was written.
    """
    assert repo.work_tree
    root, listing = repo.work_tree, repo.run("ls-files", "-v", "--sparse", "-z").stdout
    hidden = map(os.fsdecode, re.findall(rb"\0[Sa-z] ([^\0]+)", b"\0" + listing))
    present = [path for path in hidden if path in changes and is_present(root, path)]
    return [path for path in present if not holds(repo, path, changes[path])]


def is_present(root: Path, path: str) -> bool:
    """As a file or a link, and not by way of a linked folder."""
    return os.path.lexists(root / path) and not is_folder(root / path) and not blocking_parent(root, path)


def content_of(file: Path) -> bytes:
    return os.readlink(os.fsencode(file)) if file.is_symlink() else file.read_bytes()


def holds(repo: Repo, path: str, versions: Iterable[Entry | None]) -> bool:
    """Whether the working tree's file is one of these, as it is or as `git add` would store it."""
    assert repo.work_tree
    file, blobs = repo.work_tree / path, {entry.id for entry in versions if entry}
    if repo.blob_id(content_of(file)) in blobs:
        return True
    return not file.is_symlink() and repo.text("hash-object", "--", path, ok=(0, 128)) in blobs


def _staged_entry(record: str) -> tuple[str, Entry | None]:
    _, _, _, _, mode, _, _, blob, path = record.split(" ", 8)
    return path, Entry(int(mode, 8), blob) if int(mode, 8) else None


def _needs_room(before: Entry | None, after: Entry) -> bool:
    return before is None or (before.mode == SUBMODULE and after.mode != SUBMODULE)


def _occupants(root: Path, path: str, entry: Entry) -> Iterator[str]:
    if parent := blocking_parent(root, path):
        yield parent
    elif not is_folder(root / path):
        if os.path.lexists(root / path):
            yield path
    elif entry.mode != SUBMODULE:
        for folder, folders, files in os.walk(root / path):
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            yield from (os.path.relpath(os.path.join(folder, name), root) for name in files + links)


def _is_among(root: Path, path: str, tracked: set[str]) -> bool:
    """On a file system that ignores case, a tracked file also answers to another spelling."""
    if path in tracked:
        return True
    spellings = (root / other for other in tracked if other.casefold() == path.casefold())
    return any(os.path.lexists(other) and os.path.samestat(other.lstat(), (root / path).lstat()) for other in spellings)
