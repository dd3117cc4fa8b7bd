"""Classifies the commits of a whole history, in batches and on several cores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, groupby
from math import ceil

from gitmerge_lane.classify.history.batch import Batch, Listed, judge_batch
from gitmerge_lane.classify.history.commits import Audited as Audited
from gitmerge_lane.classify.history.commits import list_commits
from gitmerge_lane.classify.history.originals import Originals
from gitmerge_lane.classify.trailers import recorded_drops
from gitmerge_lane.classify.verdict import NOT_A_MERGE, Verdict
from gitmerge_lane.config.policy import Policy
from gitmerge_lane.git.merging import scratch_objects
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.pool import cores, shared_out

_SMALLEST_BATCH, _LARGEST_BATCH = 20, 100  # commits that are replayed
_BATCHES_FOR_A_JOB = 4  # so that one slow batch leaves no core idle for long
_PLAIN_FOR_ONE = 20  # commits that are not, and take as long as one that is


def audit(
    repo: Repo,
    revisions: Sequence[str],
    *,
    policy: Policy | None = None,
    counts: Callable[[str], bool] | None = None,
    jobs: int | None = None,
    merges_only: bool = False,
    alone: bool = False,
    on_start: Callable[[Sequence[Audited]], None] | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Audited]:
    """Judges what `git log` shows for `revisions`, newest first. Nothing is written to the repository.

    Every merge is given, but a commit with one parent only if it has a finding, a known original or a refusal.
    The range's `Lane-Drop` trailers apply, from the commits that `counts` believes. Path rules come from `policy`,
    or else from each commit's first parent. `jobs` processes share the work, one a core by default.
    `on_start` is given the commits, and `on_progress` how many of them are done.
    With `alone`, merges are left out, and no commit is compared with its original.
    """
    commits = list_commits(repo, revisions, merges_only=merges_only)
    if on_start:
        on_start(commits)
    listed = [(each, None) for each in commits if each.kind != "merge"] if alone else _with_leads(repo, commits)
    drops = recorded_drops(repo, revisions, counts) if listed else []
    work = partial(judge_batch, replace(repo), drops, policy)  # the copy has no open object store, so it pickles
    jobs = jobs or cores()
    batches = shared_out(work, list(_batches(listed, jobs)), jobs, ["Try again with --jobs 1."])
    for done, judged in enumerate(chain.from_iterable(batches), 1):
        if judged.is_worth_telling:
            yield judged
        if on_progress:
            on_progress(done)


def judge_commit(repo: Repo, commit: str, *, with_original: bool = True) -> Audited | None:
    """One commit under its own trailers; None for a root commit. Nothing is written to the repository."""
    alone = ["--no-walk", commit]
    listed = _with_leads(repo, list_commits(repo, alone))
    listed = [(each, lead if with_original else None) for each, lead in listed]
    with scratch_objects(repo) as scratch:
        return Batch(scratch, listed, recorded_drops(repo, alone)).judge(*listed[0]) if listed else None


def classify_commit(repo: Repo, commit: str) -> Verdict:
    judged = judge_commit(repo, commit)
    return (judged and judged.verdict) or Verdict(NOT_A_MERGE)


def restoring_patch_for(repo: Repo, commit: str, name: str) -> bytes | None:
    """`name` is a finding's kind, or its kind and path with a colon between. None where no such finding has one."""
    listed = _with_leads(repo, list_commits(repo, ["--no-walk", commit]))
    with scratch_objects(repo) as scratch:
        return Batch(scratch, listed).patch_to_restore(*listed[0], name) if listed else None


def _with_leads(repo: Repo, commits: Sequence[Audited]) -> list[Listed]:
    originals = Originals(repo)
    return [(each, None if each.kind == "merge" else originals.lead(each.commit)) for each in commits]


def _batches(listed: Sequence[Listed], jobs: int) -> Iterator[list[Listed]]:
    weights = [1 if lead or commit.kind == "merge" else 1 / _PLAIN_FOR_ONE for commit, lead in listed]
    size = min(max(sum(weights) / jobs / _BATCHES_FOR_A_JOB, _SMALLEST_BATCH), _LARGEST_BATCH)
    places = zip(accumulate(weights), listed, strict=True)
    for _, batch in groupby(places, key=lambda place: ceil(place[0] / size)):
        yield [each for _, each in batch]
