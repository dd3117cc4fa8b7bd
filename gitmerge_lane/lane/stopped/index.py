"""Puts a resolution into the user's index and files, and takes it out again.

Both states are recorded, byte for byte, before anything is touched. Each file is then replaced by a rename, and the
index is written last, in one step. So after a failure or a kill, a file that is in neither state holds an edit.
"""

import os
import stat
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from msgspec.structs import replace

from gitmerge_lane.errors import LaneError, Refused
from gitmerge_lane.git.obstacles import (
    Changes,
    blocking_parent,
    content_of,
    current_folder,
    holds,
    is_folder,
    is_present,
    work_in_the_way,
)
from gitmerge_lane.git.operations import in_progress
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.git.trees import (
    EXECUTABLE,
    FILE,
    SUBMODULE,
    SYMLINK,
    Entry,
    changed_entries,
    edit_tree,
    entry_at,
    read_blob,
    write_blob,
)
from gitmerge_lane.lane.plan.plan import Plan
from gitmerge_lane.lane.stopped.hand_work import ON_A_COPY, index_stages, listing, with_index_copy
from gitmerge_lane.lane.stopped.operation import CONTINUABLE
from gitmerge_lane.lane.tools import Tools, pack
from gitmerge_lane.runs.request import Operation
from gitmerge_lane.runs.states import Staged
from gitmerge_lane.runs.work import PathSnapshot, Work
from gitmerge_lane.text.display import count
from gitmerge_lane.text.paths import folders_above

Snapshot = dict[str, PathSnapshot]
Stored = tuple[int, str] | None  # a mode and a blob


def stage(
    operation: Operation, plan: Plan, work: Work, tree: str, tools: Tools, uninterrupted: AbstractContextManager[None]
) -> Staged:
    repo, recorder, on_disk = tools.repo, tools.recorder, plan.sides.on_disk
    staged = edit_tree(repo, plan.stock.ours, {p: entry for p, entry in plan.sides.by_hand.items() if p not in on_disk})
    others = {path: pair for path, pair in changed_entries(repo, staged, tree).items() if path not in on_disk}
    entries = {path: entry_at(repo, tree, path) for path in (*on_disk, *others)}
    before = _snapshot(repo, entries)
    _require_room(repo, others, {path: (on_disk[path], entries[path]) for path in on_disk}, tools.run_id)
    as_they_are = {path: before[path].file for path in on_disk if entries[path] == on_disk[path]}
    after = _as_checked_out(repo, entries, as_they_are)
    recorder.keep(tree, *(was.file[1] for each in (before, after) for was in each.values() if was.file))
    with uninterrupted:
        recorder.note(replace(work, before_staging=before, after_staging=after))
        recorder.save()
        _change_whole(before, after, tools)
    return _staged(operation, after, tools.run_id)


def _staged(operation: Operation, after: Snapshot, run_id: str) -> Staged:
    kind = operation.kind
    onward = f"To go on, run: git {kind} --continue" if kind in CONTINUABLE else "To see it, run: git diff --cached"
    back = f"To get the conflicts back, run: git lane abort {run_id}"
    return Staged(f"resolved and staged {count(len(after), 'file')}", [onward, back])


def recover_staging(operation: Operation, work: Work, tools: Tools) -> Staged | None:
    """After a staging that was cut short. It counts if the index has it; otherwise its files are taken back."""
    before, after = work.before_staging, work.after_staging
    if before and after and _is_still_stopped(tools.repo, operation):
        now = _snapshot(tools.repo, before)
        if all(now[path].stages == after[path].stages for path in before):
            return _staged(operation, after, tools.run_id)
        _change_files(after, before, tools)
    tools.recorder.note(replace(work, before_staging=None, after_staging=None))
    return None


def bring_conflicts_back(operation: Operation, work: Work, tools: Tools) -> None:
    before = work.before_staging or {}
    after = work.after_staging or before
    if not _is_still_stopped(tools.repo, operation):
        raise Refused(f"the {operation.kind} has gone on since, so its conflicts cannot be brought back")
    now = _snapshot(tools.repo, before)
    for path, found in now.items():
        ends = before[path], after[path]
        if found.stages not in (end.stages for end in ends) or found.file not in (end.file for end in ends):
            hint = "Nothing was changed. To discard your edit and see that conflict again: git checkout --merge -- PATH"
            raise Refused(f"'{path}' has changed since it was staged, and that work would be lost", [hint])
    _change_whole(now, before, tools)


def _is_still_stopped(repo: Repo, operation: Operation) -> bool:
    is_going = operation.kind not in CONTINUABLE or in_progress(repo) == operation.kind
    return is_going and repo.resolve("HEAD") == operation.head


def _require_room(repo: Repo, others: Changes, unmerged: Changes, run_id: str) -> None:
    """Files are compared by content, since the index can be told to overlook an edit."""
    assert repo.work_tree
    root = repo.work_tree
    edited = [path for path, pair in others.items() if is_present(root, path) and not holds(repo, path, pair)]
    if in_the_way := edited or work_in_the_way(root, {**others, **unmerged}, []):
        hints = [f"Move your changes aside, then run: git lane land {run_id}"]
        raise Refused(f"the resolution changes '{in_the_way[0]}', where you have uncommitted work", hints)


def _stored(entry: Entry | None) -> Stored:
    return (entry.mode, entry.id) if entry else None


def _file(repo: Repo, root: Path, path: str) -> Stored:
    """The file exactly as it is, stored in `repo`."""
    if not is_present(root, path):
        return None
    mode = (root / path).lstat().st_mode
    kind = SYMLINK if stat.S_ISLNK(mode) else EXECUTABLE if mode & stat.S_IXUSR else FILE
    return kind, write_blob(repo, content_of(root / path))


def _snapshot(repo: Repo, paths: Iterable[str]) -> Snapshot:
    assert repo.work_tree
    index = index_stages(repo)
    return {
        path: PathSnapshot(list(map(_stored, index.get(path, [None] * 4))), _file(repo, repo.work_tree, path))
        for path in paths
    }


def _as_checked_out(repo: Repo, entries: Mapping[str, Entry | None], as_they_are: Mapping[str, Stored]) -> Snapshot:
    """Git writes the files to a temporary folder, so a filter that fails has touched nothing."""
    stages = {path: [_stored(entry), None, None, None] for path, entry in entries.items()}
    wanted = [path for path, entry in entries.items() if entry and entry.mode != SUBMODULE and path not in as_they_are]
    with with_index_copy(repo) as copy, tempfile.TemporaryDirectory(prefix="lane-files-") as folder:
        copy.run(*ON_A_COPY, "update-index", "-z", "--index-info", stdin=_index_info(repo, stages))
        copy.run(*ON_A_COPY, "checkout-index", f"--prefix={folder}/", "-z", "--stdin", stdin=listing(wanted))
        files = {path: _file(repo, Path(folder), path) for path in wanted} | dict(as_they_are)
    return {path: PathSnapshot(stages[path], files.get(path)) for path in entries}


def _index_info(repo: Repo, stages: Mapping[str, list[Stored]]) -> bytes:
    lines = [f"0 {repo.null_id}\t{path}" for path in stages]
    for path, entries in stages.items():
        lines += [f"{entry[0]:o} {entry[1]} {stage}\t{path}" for stage, entry in enumerate(entries) if entry]
    return listing(lines)


def _change_whole(old: Snapshot, new: Snapshot, tools: Tools) -> None:
    repo, stages = tools.user_repo, {path: each.stages for path, each in new.items()}
    blobs = {entry[1] for each in stages.values() for entry in each if entry and entry[0] != SUBMODULE}
    if absent := sorted(blob for blob in blobs if blob not in repo.objects):
        repo.run("unpack-objects", "-q", stdin=pack(tools.repo, absent, []))
    try:
        if edited := _change_files(old, new, tools):
            raise Refused(f"'{edited[0]}' was edited just now, so nothing was changed", ["Run the command again."])
        repo.run("update-index", "-z", "--index-info", stdin=_index_info(repo, stages), apart=True)
    except (LaneError, OSError):
        now = _snapshot(tools.repo, new)
        if any(now[path].stages != stages[path] or now[path].file != new[path].file for path in new):
            _change_files(new, old, tools)
            raise
    with suppress(LaneError):  # it only saves the next command some time
        repo.run("update-index", "-q", "--unmerged", "--refresh", ok=(0, 1), apart=True)


def _change_files(old: Snapshot, new: Snapshot, tools: Tools) -> list[str]:
    """Returns the files that were left alone, because they are neither old nor new. It can be repeated."""
    assert tools.repo.work_tree
    repo, root, edited = tools.repo, tools.repo.work_tree, []
    # Removals come first: a file and a folder may be trading places.
    for path in sorted(new, key=lambda path: new[path].file is not None):
        wanted, draft = new[path].file, (root / path).with_name(f".lane-{tools.run_id}")
        if not blocking_parent(root, path) and os.path.lexists(draft):
            draft.unlink()
        if old[path].file == wanted or (found := _file(repo, root, path)) == wanted:
            continue
        if found != old[path].file or blocking_parent(root, path):
            edited.append(path)
        elif wanted:
            _replace(root / path, draft, wanted[0], read_blob(repo, wanted[1]))
        else:
            (root / path).unlink()
            with suppress(OSError):
                for folder in folders_above(path):
                    if root / folder != current_folder():
                        (root / folder).rmdir()
    return edited


def _replace(file: Path, draft: Path, mode: int, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if mode == SYMLINK:
        draft.symlink_to(os.fsdecode(content))
    else:
        with open(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if mode == EXECUTABLE else 0o666), "wb"
        ) as stream:
            if file.is_file() and not file.is_symlink():  # a private file stays so
                was = file.stat().st_mode & 0o777
                if bool(was & stat.S_IXUSR) == (mode == EXECUTABLE):
                    with suppress(OSError):  # not every file system has modes
                        draft.chmod(was)
            stream.write(content)
    if is_folder(file):
        file.rmdir()
    draft.replace(file)
