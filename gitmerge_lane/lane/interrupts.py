"""How a running run is ended from outside, and the moments when it must not be."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gitmerge_lane.runs.model import Run

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_POLL_SECONDS = 0.1


def request_abort(run: Run) -> None:
    """A file, not a signal: a process id may belong to another program by now, or to another container."""
    (run.folder / "abort").touch()


def abort_requested(run: Run) -> bool:
    return (run.folder / "abort").exists()


@contextmanager
def watching_for_abort(run: Run) -> Iterator[None]:
    """Turns a request into the KeyboardInterrupt that Ctrl-C would raise."""
    done, worker = threading.Event(), threading.get_ident()

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            if abort_requested(run):
                signal.pthread_kill(worker, signal.SIGTERM)
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


@contextmanager
def uninterrupted(run: Run) -> Iterator[None]:
    """Once the authority has a seal, or the index is being written, the outcome has to be heard and recorded."""
    # A handler that does nothing, since SIG_IGN would be inherited by an authority started meanwhile.
    handlers = {ending: signal.signal(ending, lambda *_: None) for ending in _ENDINGS}
    try:
        if abort_requested(run):
            raise KeyboardInterrupt
        yield
    finally:
        for ending, handler in handlers.items():
            signal.signal(ending, handler)
