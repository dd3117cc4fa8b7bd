"""Child processes for a program's merges, so that a grammar that crashes or hangs takes nothing with it."""

# `signal` and `threading` would cost the driver a millisecond each.
import _signal  # type: ignore[import-not-found]
import _thread
import atexit
import gc
import marshal
import os
import sys
from collections.abc import Callable
from typing import Any


class Workers:
    """As many as there are threads that call at once."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self._idle: list[Worker] = []

    def call(self, seconds: float, *arguments: Any) -> Any:
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = Worker(self._function)
        try:
            return worker.call(seconds, *arguments)
        finally:
            self._idle.append(worker)

    def stop(self) -> None:
        for worker in self._idle:
            worker.stop()


class Worker:
    """Calls a function of plain values. The child ends when its input closes, so it never outlives an idle parent."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function, self._pid = function, 0
        atexit.register(self.stop)
        os.register_at_fork(after_in_child=self._close)

    def call(self, seconds: float, *arguments: Any) -> Any:
        """Raises TimeoutError, or ChildProcessError for any other failure. The next call starts a new child."""
        try:
            if not self._pid:
                self._start()
            _send(self._requests, (seconds, arguments))
            with open(self._answers, "rb", closefd=False) as answers:
                answer, error = marshal.load(answers)
        except (EOFError, BrokenPipeError):
            if self.stop() == -_signal.SIGALRM:
                raise TimeoutError from None
            error = "its process crashed"
        except BaseException:
            self.stop()  # or the next call would get this one's answer
            raise
        if error:
            raise ChildProcessError(error)
        return answer

    def stop(self) -> int:
        """The child's exit code."""
        if not (pid := self._pid):
            return 0
        os.kill(pid, _signal.SIGKILL)
        self._close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _close(self) -> None:
        if self._pid:
            self._pid = 0
            os.close(self._requests)
            os.close(self._answers)

    def _start(self) -> None:
        (its_input, self._requests), (self._answers, its_output) = os.pipe(), os.pipe()
        if _thread._count():  # a fork would copy locks that other threads hold
            code = f"import {__name__} as w, {self._function.__module__} as m; w.serve(m.{self._function.__name__})"
            ends = [(os.POSIX_SPAWN_DUP2, its_input, 0), (os.POSIX_SPAWN_DUP2, its_output, 1)]
            pid = os.posix_spawn(sys.executable, [sys.executable, "-P", "-c", code], os.environ, file_actions=ends)
        elif (pid := os.fork()) == 0:
            os.dup2(its_input, 0)
            os.dup2(its_output, 1)
            serve(self._function)
        self._pid = pid
        os.close(its_input)
        os.close(its_output)


def _send(descriptor: int, value: Any) -> None:
    with open(descriptor, "wb", closefd=False) as stream:
        marshal.dump(value, stream)


def serve(function: Callable[..., object]) -> None:
    try:
        gc.freeze()  # the parent's objects are not ours to finalize
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # nor are its pipes and locks ours to hold
        _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGALRM])
        with open(0, "rb") as requests:
            while True:
                seconds, arguments = marshal.load(requests)
                _signal.setitimer(_signal.ITIMER_REAL, seconds)
                try:
                    answer = function(*arguments), ""
                except Exception as error:
                    answer = None, repr(error)
                _signal.setitimer(_signal.ITIMER_REAL, 0)
                _send(1, answer)
    finally:
        os._exit(0)
