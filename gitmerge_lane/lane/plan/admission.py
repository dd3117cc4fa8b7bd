"""Refuses the merges that this repository's git would refuse, or would make from other commits than a seal names."""

import os
from dataclasses import replace

from gitmerge_lane.errors import BadInput, Refused
from gitmerge_lane.git.merge_settings import MergeSettings, merge_settings, require_usual_strategy
from gitmerge_lane.git.repo import Repo, run_git
from gitmerge_lane.git.trees import changed_entries
from gitmerge_lane.runs.request import MergeRequest, PickRequest, RebaseRequest, Request, RevertRequest
from gitmerge_lane.text.display import short


def admitted_settings(repo: Repo, request: Request, tip: str) -> MergeSettings:
    """A revert or a stopped operation is no `git merge`, so the branch's options do not apply to it."""
    if not isinstance(request, MergeRequest) or repo.is_ancestor(request.source_commit, tip):
        settings = merge_settings(repo)
        if isinstance(request, PickRequest | RebaseRequest | RevertRequest):
            require_usual_strategy(settings.values, "pull.twohead", "pull.twohead=ort")
        return settings
    branch, commit = request.target.removeprefix("refs/heads/"), request.source_commit
    settings = merge_settings(repo, branch)
    require_true_history(repo, settings, tip, commit)
    if settings.is_on("merge.verifysignatures"):
        _require_signature(repo, settings, request)
    if settings.get("merge.ff") == "only" and not repo.is_ancestor(tip, commit):
        raise Refused(
            f"'{request.source}' is no fast-forward of {request.target_name}, and merge.ff or --ff-only asks for one",
            [f"Rebase it, or run: git -c branch.{branch}.mergeOptions=--ff lane ..."],
        )
    if settings.get("merge.ff") != "only" and _is_throwaway_tag(repo, request):
        return replace(settings, values={**settings.values, "merge.ff": "false"})
    return settings


def _is_throwaway_tag(repo: Repo, request: MergeRequest) -> bool:
    """Git makes a merge commit for an annotated tag that is not kept under its own name in refs/tags."""
    tag = repo.resolve(request.source, "tag")
    if tag is None or repo.resolve(tag) != request.source_commit:
        return False
    name = repo.text("cat-file", "tag", tag).split("\n")[2].removeprefix("tag ")
    return repo.resolve(f"refs/tags/{name}", "tag") != tag


def _require_signature(repo: Repo, settings: MergeSettings, request: MergeRequest) -> None:
    trust = f"gpg.minTrustLevel={settings.get('gpg.mintrustlevel', 'marginal')}"  # as `git merge` asks
    if (done := repo.run("-c", trust, "verify-commit", request.source_commit, ok=(0, 1, 128))).returncode:
        commit = f"{short(request.source_commit)}, the tip of '{request.source}',"
        hints = [
            *os.fsdecode(done.stderr).splitlines(),
            "Have it signed with a key that you trust, then run this again.",
        ]
        raise Refused(f"{commit} has no trusted signature, and merge.verifySignatures asks for one", hints)


def require_true_history(repo: Repo, settings: MergeSettings, tip: str, commit: str) -> None:
    folder = os.environ.get("GIT_REPLACE_REF_BASE", "refs/replace/")
    are_used = settings.is_on("core.usereplacerefs", "true") and "GIT_NO_REPLACE_OBJECTS" not in os.environ
    replaced = set(repo.text("for-each-ref", "--format=%(refname:lstrip=-1)", folder).split()) if are_used else set()
    if not (replaced or (repo.common_dir / "info/grafts").exists() or os.environ.get("GIT_GRAFT_FILE")):
        return
    query, env = ("merge-base", "--all", tip, commit), repo.environment()
    if are_used:
        del env["GIT_NO_REPLACE_OBJECTS"]
    seen = run_git(*query, cwd=repo.git_dir, env=env, ok=(0, 1)).stdout.decode().split()
    bases = repo.text(*query, env={"GIT_GRAFT_FILE": os.devnull}, ok=(0, 1)).split()
    pairs = (pair for base in bases for side in (tip, commit) for pair in changed_entries(repo, base, side).values())
    if seen != bases or replaced & {tip, commit, *bases, *(entry.id for pair in pairs for entry in pair if entry)}:
        raise BadInput(
            "replace refs or grafts change this merge, and a seal holds only for the history as it is stored",
            ["To merge without replace refs: git --no-replace-objects lane ...", "Or merge with git itself."],
        )
