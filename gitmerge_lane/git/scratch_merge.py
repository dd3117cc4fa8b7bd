"""The text merge of `git merge` itself, in a repository made for one file: `git merge-file` can do only part of it."""

import os
import zlib
from hashlib import sha1

from gitmerge_lane.git.process import quick_git

_NAME = b"file"


def scratch_merge(
    texts: tuple[bytes, bytes, bytes], options: list[str], style: str, marker_size: int, labels: tuple[str, str, str]
) -> tuple[bytes, bool]:
    """`options` are those of `git merge -X`, or "union". Raises OSError if the temporary folder cannot hold it all."""
    size = 40  # of markers that no version holds, so that git's own can be found and relabelled
    while any(bytes([sign]) * size in text for sign in b"<|=>" for text in texts):
        size *= 2
    chosen = os.environ.get("TMPDIR")
    try:  # on a disk, the folders cost a third as much as the merge
        content, clean = _merge_under(chosen or "/dev/shm", texts, options, style, size)
    except OSError:
        if chosen:
            raise
        content, clean = _merge_under("/tmp", texts, options, style, size)
    if clean:
        return content, True
    base, ours, theirs = (b" " + os.fsencode(label) for label in labels)
    markers = {sign * size: sign * marker_size + label for sign, label in ((b"<", ours), (b"|", base), (b">", theirs))}
    markers[b"=" * size] = b"=" * marker_size
    lines = content.split(b"\n")
    for at, line in enumerate(lines):
        if marker := markers.get(line[:size]):
            lines[at] = marker + (b"\r" if line.endswith(b"\r") else b"")
    return b"\n".join(lines), False


def _merge_under(
    root: str, texts: tuple[bytes, bytes, bytes], options: list[str], style: str, size: int
) -> tuple[bytes, bool]:
    # Importing `tempfile` would take longer than the merge.
    folder = os.path.abspath(f"{root}/lane-merge-{os.urandom(8).hex()}")
    os.mkdir(folder, 0o700)
    try:
        return _merge(folder, texts, options, style, size)
    finally:
        for parent, _, files in os.walk(folder, topdown=False):
            for name in files:
                os.unlink(f"{parent}/{name}")
            os.rmdir(parent)


def _merge(
    folder: str, texts: tuple[bytes, bytes, bytes], options: list[str], style: str, size: int
) -> tuple[bytes, bool]:
    for name in ("objects", "refs", "work"):
        os.mkdir(f"{folder}/{name}")
    blobs = [_store(folder, b"blob", text) for text in texts]
    base, ours, theirs = (_store(folder, b"tree", b"100644 %s\0%s" % (_NAME, blob)).hex() for blob in blobs)
    # One entry: empty file times, the mode, an empty owner and size, our blob, the name, and padding.
    index = b"DIRC\0\0\0\2\0\0\0\1" + bytes(24) + (0o100644).to_bytes(4) + bytes(12) + blobs[1]
    index += len(_NAME).to_bytes(2) + _NAME + bytes(6)
    _write(f"{folder}/index", index + _name(index))
    _write(f"{folder}/HEAD", b"ref: refs/heads/none\n")
    driver = b"union" if "union" in options else b"text"
    _write(f"{folder}/attributes", b"* conflict-marker-size=%d merge=%s\n" % (size, driver))
    environment = {"GIT_DIR": folder, "GIT_WORK_TREE": f"{folder}/work"}
    environment |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
    environment |= {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    settings = (f"merge.conflictStyle={style}", f"core.attributesFile={folder}/attributes", "core.compression=0")
    code, _ = quick_git(
        *("-C", f"{folder}/work", *(word for setting in settings for word in ("-c", setting))),
        *("merge-recursive", *(f"--{option}" for option in options if option != "union"), base, "--", ours, theirs),
        environment=environment,
    )
    result = f"{folder}/work/{_NAME.decode()}"
    content = _read(result) if os.path.exists(result) else texts[1]  # git need not write what it has not changed
    # Git checks that it wrote its objects and its index whole, but not always the working file.
    blob = _name(_object(b"blob", content))
    if code == 0 and blob in _read(f"{folder}/index"):
        return content, True
    if code == 1 and blob not in blobs and os.path.exists(_place(folder, blob)):
        return content, False
    raise OSError(f"git could not merge in {folder}")


def _object(kind: bytes, content: bytes) -> bytes:
    return b"%s %d\0%s" % (kind, len(content), content)


def _name(data: bytes) -> bytes:
    return sha1(data, usedforsecurity=False).digest()


def _place(folder: str, name: bytes) -> str:
    return f"{folder}/objects/{name[:1].hex()}/{name[1:].hex()}"


def _store(folder: str, kind: bytes, content: bytes) -> bytes:
    data = _object(kind, content)
    name = _name(data)
    os.makedirs(os.path.dirname(_place(folder, name)), exist_ok=True)
    _write(_place(folder, name), zlib.compress(data, 0))
    return name


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)
