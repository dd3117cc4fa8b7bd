"""Where the authority listens, and its messages: one line of JSON each way."""

import json
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypedDict

from gitmerge_lane.authority.landing import Landing
from gitmerge_lane.errors import BadInput, Broken, LaneError, Refused
from gitmerge_lane.git.repo import Repo

MAX_MESSAGE_BYTES = 8 << 20
_MAX_ADDRESS_BYTES = 100


class Details(TypedDict, total=False):
    envelope: str
    ref: str
    own_keys: list[str]  # whoever can reach the socket could as well run `keys add`, so these are trusted
    remote: str
    work_tree: str | None


class Request(Details, total=False):
    action: str
    program: str  # the sender's version
    environment: dict[str, str]  # the sender's, so that git finds the filters and settings that it would find there
    umask: int
    folder: str  # the sender's current one, which a landing must not remove


@dataclass(frozen=True)
class Reply:
    landing: Landing | None = None
    log_old: str | None = None  # these two clear a push: the remote's log of seals, before and after
    log_new: str | None = None
    pid: int = 0  # these three answer "status"
    seconds: int = 0
    requests: int = 0
    again: bool = False  # this authority is of another version, and ends


def authority_folder(repo: Repo) -> Path:
    """Made now if need be, for its owner alone."""
    folder = repo.lane_dir / "authority"
    repo.lane_dir.mkdir(exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def socket_file(repo: Repo) -> Path:
    return repo.lane_dir / "authority" / "socket"


@contextmanager
def address_of(path: Path) -> Iterator[str]:
    """A name for the socket that fits in an address, however deep the repository lies."""
    if len(bytes(path)) <= _MAX_ADDRESS_BYTES:
        yield str(path)
        return
    with tempfile.TemporaryDirectory(prefix="lane-", dir="/tmp") as shortcut:
        os.symlink(path.parent, f"{shortcut}/to")
        yield f"{shortcut}/to/{path.name}"


def send(connection: socket.socket, message: Request | Reply | LaneError) -> None:
    sent = {"error": vars(message) | {"exit_code": message.exit_code}} if isinstance(message, LaneError) else message
    connection.sendall(json.dumps(sent, default=asdict).encode() + b"\n")


def receive_reply(connection: socket.socket) -> Reply:
    fields = receive(connection, None)
    if error := fields.get("error"):
        kind = {kind.exit_code: kind for kind in (Refused, BadInput)}.get(error["exit_code"], Broken)
        raise kind(error["message"], error["hints"])
    landing = fields.pop("landing", None)
    return Reply(landing and Landing(**landing), **fields)


def receive(connection: socket.socket, seconds: float | None) -> dict[str, Any]:
    """Raises OSError when the other end goes or dawdles, and ValueError for a bad message."""
    deadline = None if seconds is None else time.monotonic() + seconds
    content = bytearray()
    while not content.endswith(b"\n"):
        connection.settimeout(deadline and max(deadline - time.monotonic(), 0.001))
        chunk = connection.recv(1 << 16)
        if not chunk:
            raise ConnectionResetError("the connection was closed")
        content += chunk
        if len(content) > MAX_MESSAGE_BYTES:
            raise ValueError("the message is larger than the limit of 8 MiB")
    message = json.loads(content)
    if not isinstance(message, dict):
        raise ValueError("the message is not a JSON object")
    return message
