"""The authority's process: one for each repository, serving one request at a time."""

import os
import select
import signal
import socket
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

from filelock import FileLock, Timeout

from gitmerge_lane import __version__
from gitmerge_lane.authority.daemon import requests, wire
from gitmerge_lane.authority.daemon.wire import Reply, Request
from gitmerge_lane.authority.update import transaction
from gitmerge_lane.errors import BadInput, Broken, LaneError, Refused
from gitmerge_lane.git.repo import GitFailed, Repo

DEFAULT_IDLE_SECONDS = 20
REQUEST_SECONDS = 5


def idle_seconds() -> float:
    setting = os.environ.get("LANE_AUTHORITY_IDLE") or DEFAULT_IDLE_SECONDS
    try:
        return float(setting)
    except ValueError:
        raise BadInput(f"LANE_AUTHORITY_IDLE is '{setting}', not a number of seconds") from None


class Server:
    def __init__(self, common_dir: Path, idle: float | None, starter: int | None = None) -> None:
        """With an `idle` of None it stays. If `starter` ends before anybody has asked anything, so does this."""
        self.common_dir, self.idle, self.starter = common_dir, idle, starter
        self.folder = wire.authority_folder(self._repo())
        self.socket_file = wire.socket_file(self._repo())
        self.started = self.last_asked = time.monotonic()
        self.requests = 0
        self.stopping = False

    def serve(self, listening: Callable[[], None] = lambda: None) -> None:
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, self._stop)
        try:
            with FileLock(self.folder / "lock", timeout=1), socket.socket(socket.AF_UNIX) as listener:
                self._listen(listener)
                listening()
                self._answer_until_done(listener)
        except Timeout:
            hint = "To end it, run: git lane authority stop"
            raise Refused("an authority is already serving this repository", [hint]) from None

    def _repo(self) -> Repo:
        """A fresh one for each request, so that no cache outlives a `git gc`."""
        return Repo(self.common_dir, self.common_dir, None)

    def _stop(self, *_: object) -> None:
        self.stopping = True

    def _listen(self, listener: socket.socket) -> None:
        self.folder.chmod(0o700)
        for draft in self.folder.glob(".*.json.*"):
            draft.unlink(missing_ok=True)
        self.socket_file.unlink(missing_ok=True)
        with wire.address_of(self.socket_file) as address:
            listener.bind(address)
        self.socket_file.chmod(0o600)
        listener.listen(socket.SOMAXCONN)
        self.identity = self._identity()

    def _identity(self) -> list[int] | None:
        """Changes when the repository is deleted, moved or replaced."""
        try:
            return [path.stat().st_ino for path in (self.socket_file, self.folder / "lock")]
        except OSError:
            return None

    def _answer_until_done(self, listener: socket.socket) -> None:
        with suppress(LaneError, OSError):  # it is tried again for each request, whose sender is told
            transaction.recover(self._repo())
        requests.preload()
        self.last_asked = time.monotonic()
        while not self.stopping:
            is_asked = select.select([listener], [], [], 0.1)[0]
            if self._identity() != self.identity:
                return
            if is_asked:
                with listener.accept()[0] as connection, suppress(OSError):
                    self._converse(connection)
            elif self._is_idle():
                break
        self.socket_file.unlink(missing_ok=True)

    def _is_idle(self) -> bool:
        if self.starter and not self.requests and os.getppid() != self.starter:
            return True
        return self.idle is not None and time.monotonic() - self.last_asked > self.idle

    def _converse(self, connection: socket.socket) -> None:
        try:
            request = cast(Request, wire.receive(connection, REQUEST_SECONDS))
        except (ValueError, RecursionError) as error:
            wire.send(connection, BadInput(f"the authority cannot read the request: {error}"))
            return
        reply = self._reply(request, is_wanted=lambda: not select.select([connection], [], [], 0)[0])
        # The cause may be what it has from its starter, such as limits or groups. The next sender starts its own.
        self.stopping |= bool(self.starter) and isinstance(reply, Broken)
        connection.settimeout(REQUEST_SECONDS)
        wire.send(connection, reply)

    def _reply(self, request: Request, is_wanted: Callable[[], bool]) -> Reply | LaneError:
        if request.get("action") in ("status", "stop"):
            self.stopping |= request.get("action") == "stop"
            return Reply(pid=os.getpid(), seconds=round(time.monotonic() - self.started), requests=self.requests)
        if request.get("program", __version__) != __version__:  # Merge Lane was upgraded meanwhile
            self.stopping = True
            return Reply(again=True)
        try:
            _act_as_sender(request)
            return requests.answer(self._repo(), request, is_wanted)
        except (GitFailed, OSError) as error:
            hint = "See whether the disk is full, then run the command again. A landing is never left half done."
            return Broken(f"the authority failed: {error}", [hint])
        except LaneError as error:
            return error
        except Exception as error:
            traceback.print_exc()
            return Broken(f"the authority failed: {error!r}", [f"See '{self.folder / 'log'}'."])
        finally:
            os.chdir("/")  # so that the sender's folder can be unmounted
            self.requests += 1
            self.last_asked = time.monotonic()


def _act_as_sender(request: Request) -> None:
    """Requests are served one at a time, so each can have the whole process."""
    if environment := request.get("environment"):
        os.environ.clear()
        os.environ.update(environment)
        os.umask(request["umask"])
        tempfile.tempdir = None
    with suppress(OSError):
        os.chdir(request.get("folder", "/"))


if __name__ == "__main__":
    try:
        Server(Path(sys.argv[1]), idle_seconds(), starter=int(sys.argv[2])).serve()
    except Refused:
        pass  # the starter reaches the one that serves
    except (LaneError, OSError) as failure:
        sys.exit(str(failure))
