"""Reads and removes folders that a sandboxed program has had its way with."""

import os
import stat
import subprocess
import tempfile
from collections.abc import Container, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

# Unlike `shutil.rmtree`, `rm` copes with any depth.
_REMOVE = ("/bin/sh", "-c", 'rm -rf -- "$1" || { chmod -R u+rwX "$1"; rm -rf -- "$1"; }', "sh")


def read_plain_file(folder: Path, name: str, limit: int) -> bytes | None:
    """None unless it is a regular file of at most `limit` bytes, reached from `folder` through no link."""
    parts = PurePosixPath(name).parts
    if not parts or parts[0].startswith("/") or ".." in parts:
        return None
    with ExitStack() as opened:
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            opened.callback(os.close, descriptor)
            for part in parts:
                descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
                opened.callback(os.close, descriptor)
        except (OSError, ValueError):
            return None
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            return None
        with open(descriptor, "rb", closefd=False) as stream:
            return stream.read(status.st_size)


def walk(folder: Path, skipped: Container[str] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything but folders, by relative name. It enters no link and no `.git`. An entry is valid until the next."""
    pending = [""]
    while pending:
        prefix = pending.pop()
        current = f"{folder}/{prefix}"
        if not os.access(current, os.R_OK | os.X_OK):
            os.chmod(current, 0o700)
        descriptor = os.open(current, os.O_RDONLY)  # so that each `stat` looks up one name, not a whole path
        try:
            for entry in list(os.scandir(descriptor)):
                name = prefix + entry.name
                if entry.name.lower() == ".git" or name in skipped:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(name + "/")
                else:
                    yield name, entry
        finally:
            os.close(descriptor)


def remove_folder(folder: Path) -> None:
    subprocess.run([*_REMOVE, folder], capture_output=True)


def remove_in_background(folder: Path) -> None:
    """The folder is gone at once; its files go after this process may have ended."""
    trash = Path(tempfile.mkdtemp(prefix="lane-trash-"))
    try:
        folder.rename(trash / "clone")
    except OSError:  # another file system
        remove_folder(folder)
    detached = ["/bin/sh", "-c", '"$@" >/dev/null 2>&1 &', "sh", *_REMOVE, str(trash)]
    subprocess.run(detached, cwd="/", stdin=subprocess.DEVNULL, start_new_session=True)
