"""Reaches a repository's authority, and starts it when it is not running."""

import fcntl
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import Unpack

from gitmerge_lane import __version__
from gitmerge_lane.authority.daemon import wire
from gitmerge_lane.authority.daemon.wire import Details, Reply, Request
from gitmerge_lane.authority.landing import Landing
from gitmerge_lane.config.stored import is_held
from gitmerge_lane.errors import Broken
from gitmerge_lane.git.obstacles import current_folder
from gitmerge_lane.git.repo import Repo, neutral_environment
from gitmerge_lane.seal.in_flight import landing_file

START_SECONDS = 120
ATTEMPTS = 4
# What git sets for the command or the push that we run under is not meant for a landing.
_ONE_COMMAND = ("GIT_REFLOG_ACTION", "GITHEAD_", "GIT_PUSH_", "GIT_NAMESPACE", "GIT_TRACE")
_started: list["subprocess.Popen[bytes]"] = []


def _environment() -> dict[str, str]:
    return {name: value for name, value in neutral_environment().items() if not name.startswith(_ONE_COMMAND)}


def start(repo: Repo) -> "subprocess.Popen[bytes] | None":
    """None where one is already running or starting."""
    _started[:] = [process for process in _started if process.poll() is None]
    folder = wire.authority_folder(repo)
    # The process inherits this lock, so that fifty runs at once start one interpreter, not fifty.
    with (folder / "started").open("ab") as started:
        try:
            fcntl.flock(started, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.server", repo.common_dir, str(os.getpid())],
                cwd="/",
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[started.fileno()],
                start_new_session=True,
            )
    _started.append(process)
    return process


def ask(repo: Repo, action: str, **details: Unpack[Details]) -> Reply:
    """Every request can be repeated safely, so one that a dying authority dropped goes to the next."""
    os.umask(umask := os.umask(0o077))
    request: Request = {"action": action, "program": __version__, "environment": _environment(), "umask": umask}
    request["folder"] = str(current_folder())
    for _ in range(ATTEMPTS):
        with _connect_or_start(repo) as connection, suppress(ConnectionError):
            wire.send(connection, {**request, **details})
            if not (reply := wire.receive_reply(connection)).again:
                return reply
    raise _failure(repo, "the authority keeps ending before it answers")


def land(repo: Repo, envelope: str, ref: str, own_keys: list[str], work_tree: str | None = None) -> Landing:
    reply = ask(repo, "land", envelope=envelope, ref=ref, own_keys=own_keys, work_tree=work_tree)
    assert reply.landing
    return reply.landing


def ask_if_running(repo: Repo, action: str) -> Reply | None:
    deadline = time.monotonic() + START_SECONDS
    while not (connection := _connect(repo)):
        if not is_held(repo.lane_dir / "authority" / "started") or time.monotonic() > deadline:
            return None
        time.sleep(0.02)
    with connection, suppress(ConnectionError):
        wire.send(connection, {"action": action})
        return wire.receive_reply(connection)
    return None


def stop(repo: Repo) -> bool:
    """Returns when it has gone. False if none was running."""
    if ask_if_running(repo, "stop") is None:
        return False
    deadline = time.monotonic() + 5  # unless another has started meanwhile
    while time.monotonic() < deadline and any(is_held(repo.lane_dir / "authority" / n) for n in ("lock", "started")):
        time.sleep(0.01)
    return True


def recover(repo: Repo) -> None:
    """Have a landing that a crash cut short finished or undone, or wait for one that is under way."""
    if os.path.exists(landing_file(repo)):
        ask(repo, "recover")


def _connect(repo: Repo) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        with wire.address_of(wire.socket_file(repo)) as address:
            connection.connect(address)
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    except PermissionError:
        connection.close()
        message = f"the authority of '{repo.common_dir}' belongs to another account"
        raise Broken(message, ["Land from that account, or push to it over SSH or HTTP."]) from None
    return connection


def _connect_or_start(repo: Repo) -> socket.socket:
    deadline = time.monotonic() + START_SECONDS
    process = None
    while not (connection := _connect(repo)):
        if process and (process.poll() or 0) > 0:
            raise _failure(repo, "the authority cannot start")
        if time.monotonic() > deadline:
            raise _failure(repo, f"the authority did not start within {START_SECONDS} seconds")
        if process is None or process.returncode is not None:
            process = start(repo)
        time.sleep(0.01)
    return connection


def _failure(repo: Repo, what: str) -> Broken:
    cause = (wire.authority_folder(repo) / "log").read_text(errors="replace").strip().rpartition("\n")[2]
    hint = "See whether the disk is full, then run the command again. 'git lane authority serve' shows its errors."
    return Broken(f"{what}: {cause}" if cause else what, [hint])
