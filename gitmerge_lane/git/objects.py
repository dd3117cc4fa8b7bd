"""Reads and writes objects: in process with pygit2, and through git where pygit2 cannot, as with SHA-256."""

import hashlib
import os
import re
import stat
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen
from typing import TYPE_CHECKING

from gitmerge_lane.errors import BadInput, Broken
from gitmerge_lane.git.process import start_git

if TYPE_CHECKING:
    import pygit2

FILE, EXECUTABLE, SYMLINK, SUBMODULE, FOLDER = 0o100644, 0o100755, 0o120000, 0o160000, 0o040000
Record = tuple[bytes, bytes, bytes]  # one line of a tree as it is stored: mode, name and id
_RECORDS = {size: re.compile(rb"([0-7]+) ([^\0]*)\0(.{%d})" % (size // 2), re.DOTALL) for size in (40, 64)}
_MOST_OPEN_FOLDERS = 512
_LIBGIT2_KINDS = {"commit": 1, "tree": 2, "blob": 3}


@dataclass(frozen=True, slots=True)
class Entry:
    """What a tree holds at one path."""

    mode: int
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode in (FILE, EXECUTABLE)


class MissingObject(BadInput):
    def __init__(self, object_id: str) -> None:
        super().__init__(
            f"object {object_id} is not in this repository",
            ["In a partial clone, 'git fetch --refetch --no-filter' brings it; otherwise run 'git fsck'."],
        )
        self.id = object_id


class DamagedObject(BadInput):
    def __init__(self, object_id: str, cause: object) -> None:
        super().__init__(
            f"object {object_id} is damaged or cannot be read: {cause}",
            ["'git fsck' shows all that is damaged. Another clone may have a sound copy."],
        )


class WrongKind(BadInput):
    pass


def _unwritten(cause: object) -> Broken:
    return Broken(f"cannot write an object: {cause}", ["See whether the disk is full."])


def hash_object(object_format: str, content: bytes, kind: str = "blob") -> str:
    """The id that it would have. Nothing is written."""
    return hashlib.new(object_format, b"%b %d\0%b" % (kind.encode(), len(content), content)).hexdigest()


def entries_of(records: Iterable[Record]) -> dict[str, Entry]:
    in_order = sorted(records, key=lambda record: record[1])
    return {os.fsdecode(name): Entry(_canonical(int(mode, 8)), raw_id.hex()) for mode, name, raw_id in in_order}


def _canonical(mode: int) -> int:
    """Old trees hold other permissions, which git reads as these."""
    return (EXECUTABLE if mode & 0o100 else FILE) if stat.S_ISREG(mode) else stat.S_IFMT(mode)


class Objects(ABC):
    """The objects alone, with no refs or index, so reftable and sparse indexes do not matter. Nothing is fetched."""

    @abstractmethod
    def __contains__(self, object_id: str) -> bool: ...

    @abstractmethod
    def read(self, object_id: str) -> tuple[str, bytes]:
        """Its kind and its content."""

    @abstractmethod
    def write(self, kind: str, content: bytes) -> str: ...

    @abstractmethod
    def child(self, treeish: str, name: str) -> Entry | None:
        """What the top folder of a tree or a commit holds under one name."""

    def peel(self, object_id: str, *wanted: str) -> tuple[str, str, bytes]:
        """Follow tags and commits to an object of a wanted kind. Returns its id, kind and content."""
        kind, content = self.read(object_id)
        if kind in wanted:
            return object_id, kind, content
        if kind not in ("tag", "commit"):
            raise WrongKind(f"object {object_id} is a {kind}, not a {wanted[0]}")
        return self.peel(content[: content.index(b"\n")].split()[1].decode(), *wanted)

    def records(self, treeish: str) -> list[Record]:
        return _RECORDS[len(treeish)].findall(self.peel(treeish, "tree")[2])


class InProcess(Objects):
    def __init__(self, folders: list[Path]) -> None:
        import pygit2  # 130 ms, which `status` and `--version` must not pay

        # libgit2 caches no blobs by default, and the classifier reads each several times, through long delta chains.
        pygit2.settings.cache_object_limit(pygit2.enums.ObjectType.BLOB, 1 << 19)
        pygit2.settings.cache_max_size(32 << 20)
        self._failures = (pygit2.GitError, OSError, ValueError)
        self._blob, self._tree, self._commit = pygit2.Blob, pygit2.Tree, pygit2.Commit
        primary, *alternates = folders
        self._odb = pygit2.Odb(str(primary))
        for folder in alternates:
            self._odb.add_disk_alternate(str(folder))
        self._store = pygit2.Repository()
        self._store.set_odb(self._odb)
        self._raw: dict[str, bytes] = {}  # libgit2 keeps a tree parsed, and would unpack it again each time

    def __contains__(self, object_id: str) -> bool:
        return len(object_id) == 40 and self._odb.exists(object_id)

    def _get(self, object_id: str) -> "pygit2.Object":
        try:
            found = self._store.git_object_lookup_prefix(object_id) if len(object_id) == 40 else None
        except self._failures as error:
            raise DamagedObject(object_id, str(error).removeprefix(f"{object_id}: ")) from None
        if found is None:
            raise MissingObject(object_id)
        return found

    def read(self, object_id: str) -> tuple[str, bytes]:
        if isinstance(found := self._get(object_id), self._blob):
            return "blob", found.data
        if (raw := self._raw.get(object_id)) is None:
            if len(self._raw) >= _MOST_OPEN_FOLDERS:
                self._raw.clear()
            raw = self._raw[object_id] = found.read_raw()
        return found.type_str, raw

    def write(self, kind: str, content: bytes) -> str:
        try:
            return str(self._odb.write(_LIBGIT2_KINDS[kind], content))
        except self._failures as error:
            raise _unwritten(error) from None

    def child(self, treeish: str, name: str) -> Entry | None:
        folder = self._get(treeish)
        if not isinstance(folder, self._tree):
            tree = str(folder.tree_id) if isinstance(folder, self._commit) else self.peel(treeish, "tree")[0]
            return self.child(tree, name)
        try:
            found = folder[name]
        except KeyError:
            return None
        return Entry(int(found.filemode), str(found.id))


class ThroughGit(Objects):
    """One `git cat-file` answers all of a process's reads."""

    def __init__(self, folders: list[Path], env: dict[str, str], is_partial: bool) -> None:
        self._folders, self._is_partial, self._turn = folders, is_partial, threading.Lock()
        # Older versions of git know no way to leave a missing object unfetched but to allow no protocol.
        self._env = env | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
        self._readers: dict[int, Popen[bytes]] = {}  # by process id: a forked worker must not use its parent's
        self._opened: dict[str, dict[str, Entry]] = {}
        weakref.finalize(self, _end_reader, self._readers)

    def _ask(self, command: str, object_id: str) -> tuple[str, bytes]:
        if not re.fullmatch("[0-9a-f]{64}", object_id):
            raise MissingObject(object_id)
        with self._turn:
            git = self._readers.get(os.getpid()) or self._readers.setdefault(os.getpid(), self._start())
            assert git.stdin and git.stdout
            try:
                git.stdin.write(f"{command} {object_id}\n".encode())
                git.stdin.flush()
                _, kind, *size = git.stdout.readline().decode().split()
                content = git.stdout.read(int(size[0]) + 1) if size and command == "contents" else b"\n"
                if size and command == "contents" and len(content) <= int(size[0]):
                    raise ValueError
            except (ValueError, BrokenPipeError):  # git has ended
                _end_reader(self._readers)
                kind = "missing" if self._is_partial else "damaged"
            except BaseException:  # half an answer would be taken for the next one
                _end_reader(self._readers)
                raise
        if kind == "damaged" or (kind == "missing" and self._is_loose(object_id)):
            raise DamagedObject(object_id, "git cannot unpack it")
        if kind == "missing":
            raise MissingObject(object_id)
        return kind, content[:-1]

    def _is_loose(self, object_id: str) -> bool:
        return any((folder / object_id[:2] / object_id[2:]).exists() for folder in self._folders)

    def _start(self) -> Popen[bytes]:
        with open(os.devnull, "wb") as errors:
            return start_git("cat-file", "--batch-command", cwd=Path("/"), env=self._env, errors=errors)

    def __contains__(self, object_id: str) -> bool:
        with suppress(MissingObject, DamagedObject):
            return bool(self._ask("info", object_id))
        return False

    def read(self, object_id: str) -> tuple[str, bytes]:
        return self._ask("contents", object_id)

    def write(self, kind: str, content: bytes) -> str:
        if (object_id := hash_object("sha256", content, kind)) not in self or not content:  # git feigns an empty tree
            git = start_git("hash-object", "-w", "--literally", "-t", kind, "--stdin", cwd=Path("/"), env=self._env)
            errors = git.communicate(content)[1]
            if git.returncode:
                raise _unwritten(os.fsdecode(errors).strip())
        return object_id

    def child(self, treeish: str, name: str) -> Entry | None:
        if (folder := self._opened.get(treeish)) is None:
            if len(self._opened) >= _MOST_OPEN_FOLDERS:
                self._opened.clear()
            folder = self._opened[treeish] = entries_of(self.records(treeish))
        return folder.get(name)


def _end_reader(readers: dict[int, Popen[bytes]]) -> None:
    if git := readers.pop(os.getpid(), None):
        with suppress(BrokenPipeError), git:
            git.terminate()
