"""Shares batches of work among processes."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TypeVar

from gitmerge_lane.errors import Broken

Task = TypeVar("Task")
Result = TypeVar("Result")
_CANCEL = signal.SIGUSR1  # a worker hears it only while it works


def shared_out(
    work: Callable[[Task], Result], batches: list[Task], jobs: int, hints: Sequence[str] = ()
) -> Iterator[Result]:
    jobs = min(jobs, len(batches))
    if jobs <= 1:
        yield from map(work, batches)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor  # a hook has one batch, and need not load it
    from multiprocessing import get_context

    may_fork = sys.platform == "linux" and threading.active_count() == 1  # a fork would copy other threads' locks
    try:
        with ExitStack() as cleanup:
            with _safe_path():
                pool = ProcessPoolExecutor(jobs, get_context("fork" if may_fork else "spawn"), _start_worker)
                cleanup.callback(pool.shutdown, cancel_futures=True)
                cleanup.callback(_cancel_workers)
                with _masked(signal.SIG_BLOCK, signal.SIGINT, _CANCEL):  # workers start with this mask
                    results = pool.map(partial(_cancellable, work), batches)
            yield from results
    except BrokenExecutor:
        raise Broken("a worker process died, perhaps for lack of memory", list(hints)) from None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _safe_path() -> Iterator[None]:
    """Otherwise a new Python would import from the current folder, which holds the repository's files."""
    if sys.flags.safe_path:  # it is handed on
        yield
        return
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        del os.environ["PYTHONSAFEPATH"]


@contextmanager
def _masked(how: int, *signals: int) -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(how, signals)
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _cancel_workers() -> None:
    from multiprocessing import active_children

    for pid in filter(None, (worker.pid for worker in active_children())):
        with suppress(ProcessLookupError):
            os.kill(pid, _CANCEL)


def _cancellable(work: Callable[[Task], Result], batch: Task) -> Result:
    try:
        with _masked(signal.SIG_UNBLOCK, _CANCEL):
            return work(batch)
    except KeyboardInterrupt:
        signal.raise_signal(_CANCEL)  # it waits for the next batch, which may be queued already
        raise


def _start_worker() -> None:
    """A worker leaves Ctrl-C to its parent, so that it is interrupted once and cleans up. It never outlives that."""
    import multiprocessing

    for ending in (signal.SIGINT, signal.SIGHUP):
        signal.signal(ending, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(_CANCEL, signal.default_int_handler)
    gc.freeze()
    gc.set_threshold(50_000)  # as in the command, for a worker that was not forked from it

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
