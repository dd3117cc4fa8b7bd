"""Makes many merges on all cores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from gitmerge_lane.errors import LaneError
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.pool import cores, shared_out

Task = TypeVar("Task")
Result = TypeVar("Result")
_MERGES_FOR_A_PROCESS = 6  # fewer do not pay for its start


def each_of(repo: Repo, merge: Callable[[Repo, Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """The results in the order of the tasks. A partial clone fetches as it merges, so it has one process."""
    jobs = min(cores(), len(tasks) // _MERGES_FOR_A_PROCESS)
    if jobs < 2 or repo.is_partial:
        return [merge(repo, task) for task in tasks]
    attempt = partial(_attempt, replace(repo), merge)  # the copy has no open object store, so it pickles
    answers = list(shared_out(attempt, list(tasks), jobs))
    return [answer[0] if answer else merge(repo, task) for task, answer in zip(tasks, answers, strict=True)]


def _attempt(repo: Repo, merge: Callable[[Repo, Task], Result], task: Task) -> list[Result]:
    """Empty after an error. Not every error pickles, so the caller meets it again by itself."""
    try:
        return [merge(repo, task)]
    except LaneError:
        return []
