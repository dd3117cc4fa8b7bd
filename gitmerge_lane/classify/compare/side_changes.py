"""An integration's two sides, file by file, for the checks that follow names across files."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property, lru_cache

from gitmerge_lane.classify.integration import Integration
from gitmerge_lane.git.stock import stock_git
from gitmerge_lane.git.trees import FOLDER, Entry, changed_entries, entries_beyond, entry_at, subfolder, tree_id
from gitmerge_lane.languages.definitions import conventions_for, language_name
from gitmerge_lane.languages.names import suspects
from gitmerge_lane.languages.parsers import MAX_BYTES
from gitmerge_lane.languages.soundness.project import BASE, OURS, RESULT, THEIRS, successor
from gitmerge_lane.text.encoding import BOM
from gitmerge_lane.text.lines import is_binary

_KEPT_TEXTS = 64  # each check reads the same few
_REMEMBERED_CHANGES = 20_000
# The merges of one history meet the same change of a file again and again.
_words: dict[tuple[bool, str, Entry | None, Entry | None], Collection[bytes]] = {}


class SideChanges:
    def __init__(self, integration: Integration) -> None:
        self.integration = integration
        self._trees = (*integration.parents, integration.base, integration.result)
        self._changes = [changed_entries(integration.repo, integration.base, side) for side in integration.parents]
        self.entry = cache(self._entry)
        self._text = lru_cache(_KEPT_TEXTS)(self._read)
        self.paths = cache(self._paths)

    def changed(self, side: int) -> Collection[str]:
        return self._changes[side]

    def combined(self) -> Iterator[tuple[str, list[bytes]]]:
        """The files of a known language that the result has as neither side does: base, ours, theirs and result."""
        for path in self._combined:
            yield path, [self.read(version, self.path_in(version, path)) for version in (BASE, OURS, THEIRS, RESULT)]

    @cached_property
    def _combined(self) -> list[str]:
        files = self.integration.combined_files(self.integration.result)
        paths = (path for path in sorted(files) if language_name(path))
        return [path for path in paths if all(self.has(side, self.path_in(side, path)) for side in (OURS, THEIRS))]

    def _entry(self, version: int, path: str) -> Entry | None:
        if version != RESULT:
            for side, changes in enumerate(self._changes):
                if path in changes and (version in (side, BASE) or path not in self._changes[version]):
                    return changes[path][version == side]
        return entry_at(self.integration.repo, self._trees[version], path)

    def has(self, version: int, path: str) -> bool:
        return self.entry(version, path) is not None

    def read(self, version: int, path: str) -> bytes:
        return self._text(self.entry(version, path))

    def _read(self, entry: Entry | None) -> bytes:
        content = self.integration.content(entry)
        if len(content) > MAX_BYTES or is_binary(content):
            return b""
        content = content.removeprefix(BOM)
        return content.replace(b"\r\n", b"\n") if b"\r" in content else content

    def path_in(self, version: int, path: str) -> str:
        integration = self.integration
        if self.has(version, path):
            return path
        if version != RESULT:
            return integration.path_in(self._trees[version], path)
        movers = (side for side in (0, 1) if self.has(BASE, path) and not self.has(side, path))
        return next((integration.renames(self._trees[side]).get(path, path) for side in movers), path)

    def lost_words(self, side: int, path: str) -> Collection[bytes]:
        return self._remembered(True, side, path)

    def written_words(self, side: int, path: str) -> Collection[bytes]:
        return self._remembered(False, side, path)

    def _remembered(self, lost: bool, side: int, path: str) -> Collection[bytes]:
        language, now = conventions_for(path), successor(self, side, path) if lost else path
        if (key := (lost, language.name, self.entry(BASE, path), self.entry(side, now))) not in _words:
            if len(_words) > _REMEMBERED_CHANGES:
                _words.clear()
            old, new = self.read(BASE, path), self.read(side, now)
            _words[key] = tuple(suspects.lost_words(language, old, new) if lost else suspects.written_words(old, new))
        return _words[key]

    def search(self, words: Collection[bytes], globs: Collection[str]) -> Sequence[str] | None:
        tree = tree_id(self.integration.repo, self.integration.result)
        specs = [f":(icase)*{glob.lstrip('*')}" for glob in sorted(globs)]
        with stock_git(self.integration.repo) as git:
            options = ("-l", "-z", "-I", "-F", "--threads=1", "-f", "-")
            whole = ("-w",) if all(map(suspects.NAME.fullmatch, words)) else ()
            done = git.run("grep", *options, *whole, tree, "--", *specs, stdin=b"\n".join(words), ok=(0, 1, 128))
        if done.stderr:  # a partial clone lacks some files
            return None
        return [name[len(tree) + 1 :].decode(errors="surrogateescape") for name in done.stdout.split(b"\0")[:-1]]

    def _paths(self, version: int, folder: str = "") -> Sequence[str]:
        repo = self.integration.repo
        tree: str | None = tree_id(repo, self._trees[version])
        for name in filter(None, folder.split("/")):
            tree = tree and subfolder(repo, tree, name)
        paths, pending = [], [(folder + "/" * bool(folder), tree)] if tree else []
        while pending:
            prefix, inner = pending.pop()
            for name, entry in entries_beyond(repo, inner, ()).items():
                if entry.mode == FOLDER:
                    pending.append((f"{prefix}{name}/", entry.id))
                else:
                    paths.append(prefix + name)
        return sorted(paths)
