"""What git makes with the drivers, worked out in process from the stock merge."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

from gitmerge_lane.classify.compare.files import ComparedFile
from gitmerge_lane.classify.integration import Integration, Versions
from gitmerge_lane.git.merging import Conflict, Merge
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.git.stock import attribute_files_above, attributes_of, stock_git
from gitmerge_lane.git.trees import Entry, edit_tree, entry_at, read_blob, write_blob
from gitmerge_lane.merge.entry import FileMerge, may_merge_to, merge_file
from gitmerge_lane.pool import cores
from gitmerge_lane.text.lines import is_binary

_MERGED_BY_CONTENT = ("content", "add/add")
_WORDS_ONLY = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_FILES_FOR_A_WORKER = 20  # fewer do not pay for its start
_SMALL_BYTES, _REMEMBERED_BYTES = 1 << 13, 1 << 18

# The lane asks about the same files when it merges and again at each guard.
_small_merge, _remembered_merge = lru_cache(maxsize=1024)(merge_file), lru_cache(maxsize=32)(merge_file)


def with_drivers(repo: Repo, stock: Merge, only: Collection[str] | None = None) -> Merge:
    """Solved conflicts are gone; a file that git merges into something broken is a conflict of kind `broken`.

    `only` names the files that git would hand to our driver, where more than the tracked attributes is known.
    """
    integration = Integration.of_stock(repo, stock, stock.tree)
    conflicts, edits = dict(integration.conflicts), {}
    paths = sorted(conflicts.keys() | integration.combined_files(stock.tree))
    inputs = (
        _driver_inputs(integration, paths)
        if only is None
        else _mergeable(integration, filter(only.__contains__, paths))
    )
    for (path, versions), merged in zip(inputs.items(), _driver_results(integration, inputs), strict=True):
        if merged is None or (entry := entry_at(repo, stock.tree, path)) is None:
            continue
        edits[path] = Entry(entry.mode, write_blob(repo, merged.content))
        if not merged.clean:
            base, (ours, theirs) = versions
            conflicts.setdefault(path, Conflict(path, "broken", base, ours, theirs, message=merged.reason))
        elif _modes_merge(versions):
            conflicts.pop(path, None)
    ordered = tuple(conflicts[path] for path in sorted(conflicts))
    return replace(stock, tree=edit_tree(repo, stock.tree, edits), conflicts=ordered)


class DriversWork:
    """Tells whether the result holds a file exactly as a driver merges it, running as few drivers as it can."""

    def __init__(self, integration: Integration, files: Sequence[ComparedFile]) -> None:
        in_place = {file.path: file for file in files if file.path == file.stock_path and _keeps_its_mode(file)}
        self._candidates = {
            path: versions
            for path, versions in _driver_inputs(integration, in_place).items()
            if _modes_merge(versions) and _has_both_sides([*_texts(integration, versions), in_place[path].content])
        }
        self._is_solved = cache(
            lambda path: _merges_to(integration, path, self._candidates[path], in_place[path].content)
        )

    def solved(self, *paths: str) -> bool:
        return all(path in self._candidates for path in paths) and all(map(self._is_solved, paths))


def _keeps_its_mode(file: ComparedFile) -> bool:
    return bool(file.entry and file.stock_entry and file.entry.mode == file.stock_entry.mode)


def _modes_merge(versions: Versions) -> bool:
    return versions.base is not None or len({entry.mode for entry in versions.parents if entry}) == 1


def _has_both_sides(texts: Sequence[bytes]) -> bool:
    """A driver loses no word that a side brought, and makes none up."""
    base, ours, theirs, result = (set(text.translate(_WORDS_ONLY).split()) for text in texts)
    return (ours | theirs) - base <= result <= ours | theirs


def _merges_to(integration: Integration, path: str, versions: Versions, result: bytes) -> bool:
    base, ours, theirs = _texts(integration, versions)
    merged = _driver_result(integration, path, versions) if may_merge_to(base, ours, theirs, result) else None
    return merged is not None and merged.clean and merged.content == result


def _driver_results(integration: Integration, inputs: dict[str, Versions]) -> list[FileMerge | None]:
    """The merging is done in child processes, so threads are enough to use all cores."""
    merge, jobs = partial(_driver_result, integration), min(cores(), len(inputs) // _FILES_FOR_A_WORKER)
    if jobs < 2:
        return list(map(merge, inputs, inputs.values()))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(jobs) as threads:
        return list(threads.map(merge, inputs, inputs.values()))


def _driver_result(integration: Integration, path: str, versions: Versions) -> FileMerge | None:
    """From the stock merge's own lines, which saves a process for each file. None for a binary file."""
    base, ours, theirs = texts = _texts(integration, versions)
    if any(map(is_binary, texts)):
        return None
    size = max(map(len, texts))
    merge = _small_merge if size < _SMALL_BYTES else _remembered_merge if size < _REMEMBERED_BYTES else merge_file
    content = integration.content(entry_at(integration.repo, integration.stock, path))
    return merge(path, base, ours, theirs, by_git=(content, path not in integration.conflicts))


def _texts(integration: Integration, versions: Versions) -> list[bytes]:
    return [integration.content(entry) for entry in (versions.base, *versions.parents)]


def _driver_inputs(integration: Integration, paths: Iterable[str]) -> dict[str, Versions]:
    """Those of the files that git would hand to our driver."""
    found = _mergeable(integration, paths)
    others = _merge_attributes(integration, list(found))
    return {path: versions for path, versions in found.items() if path not in others}


def _mergeable(integration: Integration, paths: Iterable[str]) -> dict[str, Versions]:
    found = {}
    for path in paths if len(integration.parents) == 2 else ():  # an octopus calls no driver
        conflict = integration.conflicts.get(path)
        if conflict is None or conflict.kind in _MERGED_BY_CONTENT:
            base, (ours, theirs) = versions = integration.versions(path)
            if ours and theirs and ours.is_file and theirs.is_file and len({base and base.id, ours.id, theirs.id}) == 3:
                found[path] = versions
    return found


def with_project_drivers(integration: Integration, paths: Sequence[str]) -> dict[str, str]:
    """Those of the files that git would hand to a driver of the project's own, with its name.

    Git calls a driver only where both sides changed a file, so an attribute explains no loss in any other.
    """
    named = _merge_attributes(integration, list(_mergeable(integration, paths)))
    return {path: name for path, name in named.items() if name not in ("set", "unset", "text", "binary", "union")}


def _merge_attributes(integration: Integration, paths: Sequence[str]) -> dict[str, str]:
    """Where the first parent's attributes ask for no merge, for one of git's own, or for the project's own driver."""
    repo = integration.repo
    attributes = attribute_files_above(repo, integration.parents[0], paths)
    if not any(word in read_blob(repo, blob) for _, blob in attributes for word in (b"merge", b"binary")):
        return {}
    with stock_git(repo, attributes) as git:
        values = attributes_of(git, paths, "merge")["merge"]
    return {path: value for path, value in values.items() if value not in ("unspecified", "lane")}
