"""The sandbox on Linux."""

import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from gitmerge_lane.errors import Broken
from gitmerge_lane.sandbox.box import Finished, Job
from gitmerge_lane.sandbox.host import Host
from gitmerge_lane.sandbox.plan import Plan, planned
from gitmerge_lane.sandbox.process import Process, start, supervise
from gitmerge_lane.sandbox.view import Access

_OTHER_SANDBOX = (
    "Or use another sandbox: 'npm install -g @anthropic-ai/sandbox-runtime', and in your settings: sandbox = [\"srt\"]"
)
_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self, host: Host) -> None:
        program = shutil.which("bwrap")
        if program is None:
            raise Broken(
                "the sandbox cannot start: bubblewrap ('bwrap') is not installed",
                ["Install it, for example with 'sudo apt install bubblewrap'.", _OTHER_SANDBOX],
            )
        self._program = os.path.abspath(program)
        self._host = host
        options = subprocess.run([program, "--help"], capture_output=True, stdin=subprocess.DEVNULL).stdout
        self._isolation = [*_ISOLATION, *(["--disable-userns"] if b"--disable-userns" in options else [])]
        self._overlays = b"--tmp-overlay" in options

    def run(self, job: Job) -> Finished:
        if self._overlays:
            with suppress(Broken):  # some kernels and file systems refuse overlays; the job has not started then
                return self._run(job, overlays=True)
        finished = self._run(job, overlays=False)
        self._overlays = False
        return finished

    def _run(self, job: Job, overlays: bool) -> Finished:
        with planned(job, self._host, copy_on_write=overlays) as plan, tempfile.TemporaryFile() as options:
            # In a file, because a granted variable may be a password, and anyone can list a process's arguments.
            options.writelines(os.fsencode(word) + b"\0" for word in self._options(job, plan, overlays))
            options.seek(0)
            reading, writing = os.pipe()
            with open(reading, "rb") as status:
                with open(writing, "wb"):
                    descriptors = ["--args", str(options.fileno()), "--json-status-fd", str(writing)]
                    command = [self._program, *descriptors, "--", *plan.command]
                    process = start(command, {}, Path("/"), [options.fileno(), writing])
                finished = _supervise_namespace(process, job, status)
                if finished.ending == "exited" and b"exit-code" not in status.read():
                    cause = os.fsdecode(finished.stderr).strip()[-1000:] or f"exit status {finished.exit_code}"
                    hint = "Bubblewrap needs user namespaces, which a container or an AppArmor profile may forbid."
                    raise Broken(f"the sandbox cannot start: {cause}", [hint, _OTHER_SANDBOX])
                return finished

    def _options(self, job: Job, plan: Plan, overlays: bool) -> Iterator[str | Path]:
        yield from self._isolation
        if job.network:
            yield "--share-net"
        yield from ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", job.cwd)
        for name, value in plan.env.items():
            yield from ("--setenv", name, value)
        dependencies = job.clone.usable_dependencies(copy=not overlays) if job.clone else {}
        # A virtualenv's scripts and an editable install name the checkout; those names lead to the clone.
        for outside, inside in sorted((plan.editable | {path: place for place, path in dependencies.items()}).items()):
            plan.view.redirect(outside, inside)
        hidden = []
        for path, access in plan.view.needed_rules().items():
            yield from _mount(path, access)
            hidden += [path] if access.hides and path.is_dir() else []
        for place, folder in dependencies.items() if overlays else ():
            yield from ("--overlay-src", folder, "--tmp-overlay", place)
        for link, target in plan.view.needed_links().items():
            yield from ("--symlink", target, link)
        for path in (*hidden, "/proc", "/"):  # root needs no capability to write the kernel's settings in /proc
            yield from ("--remount-ro", path)


def _mount(path: Path, access: Access) -> tuple[str | Path, ...]:
    if access.hides:
        return ("--tmpfs", path) if path.is_dir() else ("--ro-bind", os.devnull, path)
    if access == Access.CACHE:
        return ("--overlay-src", path, "--tmp-overlay", path)
    return ("--bind" if access == Access.WRITE else "--ro-bind", path, path)


def _supervise_namespace(process: Process, job: Job, status: IO[bytes]) -> Finished:
    """Return only when the namespace's first process is gone, which the kernel allows only after all the others."""
    first: int | None = None

    def end() -> None:
        process.kill()
        if first is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(first, signal.SIGKILL)
            select.select([first], [], [], 30)
            os.close(first)

    with suppress(ValueError, OSError):
        first = os.pidfd_open(json.loads(status.readline())["child-pid"])
    return supervise(process, job, end)
