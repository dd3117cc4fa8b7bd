"""The `reference-transaction` hook's decisions, for the updates that its `sh` half could not wave through."""

import re
from collections.abc import Iterator

from gitmerge_lane.enforce import rules
from gitmerge_lane.enforce.protection import Governing, governing, policy_id
from gitmerge_lane.enforce.published import Published, fetched, published
from gitmerge_lane.enforce.recovery import UNTOUCHED, next_steps, restore_reflog, way_back
from gitmerge_lane.enforce.rules import Ruling, Update
from gitmerge_lane.git.caller import calling_command, merged_heads
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.seal.verifier import verify_update
from gitmerge_lane.text.display import count, short

_HOUSEKEEPING = ("pack-refs", "gc", "maintenance")
_FETCHING = ("fetch", "clone")
_MAY_NOT_FAST_FORWARD = ("--no-f", "--sq", "--str", "-s")


def judge_transaction(repo: Repo, lines: list[str]) -> Iterator[Ruling]:
    """Each line is `NEW REF`."""
    for line in lines if calling_command().name not in _HOUSEKEEPING else ():
        new, ref = line.split(" ")
        if ref == "ORIG_HEAD":
            yield from _before_merge(repo)
        elif not new.strip("0") and (refusal := _before_rename(repo, ref)):
            yield refusal
        elif (update := Update(ref, repo.resolve(ref), new if new.strip("0") else None)).old != update.new:
            ruling = _judge(repo, update)
            if ruling.ground:
                restore_reflog(repo, ref)
                ruling.hints = [*way_back(repo, ruling), *ruling.hints]
            yield ruling


def _judge(repo: Repo, update: Update) -> Ruling:
    if update.old is None or update.ref == "HEAD":
        return _observe(repo, update)
    in_force = governing(repo, update.old)
    ruling = _by_mode(repo, update, in_force)
    if in_force.fault:
        ruling.warnings.append(f"{in_force.fault.message}; the policy before it applies")
    return ruling


def _by_mode(repo: Repo, update: Update, in_force: Governing) -> Ruling:
    assert update.old
    mode = in_force.policy.mode(update.ref)
    if mode == "observe":
        return _observe(repo, update)
    unsealed = verify_update(repo, update.ref, update.old, update.new) if update.new else ""
    if unsealed is None:
        return Ruling(update)
    remote = published(repo, update.ref)
    is_private = mode == "guard" and not _is_served(repo)
    if refusal := _unpublishes(repo, update, remote) if is_private else rules.destructive(repo, update):
        return refusal
    if update.new is None or any(repo.is_ancestor(update.new, tip) for tip in remote.upstream):
        return Ruling(update)
    if mode == "sealed":
        return Ruling(update, "unsealed", f"it moves only to sealed commits, and {unsealed}")
    # Until a policy has been pushed, adopting it is still under way.
    is_draft = is_private and bool(remote.copies) and not any(policy_id(repo, tip) for tip in remote.copies.values())
    ruling = rules.guard(repo, update, in_force.policy, remote.upstream, is_policy_draft=is_draft)
    if ruling.verdicts and not ruling.ground:
        made_here = _made_here(repo, update)
        ruling.verdicts = {merge: verdict for merge, verdict in ruling.verdicts.items() if merge in made_here}
    return ruling


def _is_served(repo: Repo) -> bool:
    """Others fetch from such a repository, so all that it holds is published."""
    return repo.config("core.bare", "bool") == "true" or calling_command().name == "receive-pack"


def _unpublishes(repo: Repo, update: Update, remote: Published) -> Ruling | None:
    assert update.old
    if update.new is None:
        return rules.destructive(repo, update) if remote.has_namesake else None
    taken = set(repo.text("rev-list", update.old, f"^{update.new}", "--").split())
    for name, tip in remote.copies.items() if taken else ():
        if lost := taken.intersection(repo.text("rev-list", tip, f"^{update.new}", "--").split()):
            what = f"{count(len(lost), 'commit')} that '{name.removeprefix('refs/remotes/')}' has"
            return Ruling(update, "rewind", f"it is protected, and this would rewind it, taking away {what}")
    return None


def _seen_before(repo: Repo) -> list[str]:
    pulled = (commit for commit, not_for_merge, _ in fetched(repo) if not not_for_merge)
    return ["--all", *filter(None, map(repo.resolve, pulled))]


def _made_here(repo: Repo, update: Update) -> list[str]:
    is_fetch = calling_command().name in _FETCHING
    return [] if is_fetch or not update.new else rules.new_commits(repo, [update.new], _seen_before(repo), "--merges")


def _observe(repo: Repo, update: Update) -> Ruling:
    return Ruling(update) if calling_command().name in _FETCHING else rules.observe(repo, update, _seen_before(repo))


def _before_merge(repo: Repo) -> Iterator[Ruling]:
    """Refuse, before git touches a file, a merge that could not be allowed however it turned out."""
    ref, old = repo.head_ref(), repo.resolve("HEAD")
    named = merged_heads()
    heads = [commit for commit in map(repo.resolve, named) if commit and old and not repo.is_ancestor(commit, old)]
    if not (ref and old and heads) or calling_command().name not in ("merge", ""):
        return
    update, in_force = Update(ref, old, heads[0]), governing(repo, old)
    is_sealed = in_force.policy.mode(ref) == "sealed"
    could_fast_forward = len(heads) == 1 and repo.is_ancestor(old, heads[0])
    if is_sealed and not (could_fast_forward and _may_fast_forward(repo, update) is not False):
        ruling = Ruling(update, "unsealed", "it moves only to sealed commits, and 'git merge' cannot make one")
    elif could_fast_forward and (is_sealed or _may_fast_forward(repo, update)):
        ruling = _by_mode(repo, update, in_force)
    else:
        return
    if ruling.ground:
        source = named.get(heads[0], "")
        source = source if source and repo.resolve(source) == heads[0] else short(heads[0])
        ruling.hints = [UNTOUCHED, *next_steps(repo, ruling, source), *ruling.hints]
        yield ruling


def _may_fast_forward(repo: Repo, update: Update) -> bool | None:
    """True where this `git merge` surely fast-forwards if it can, False where it surely does not."""
    command = calling_command()
    if "--ff-only" in command.arguments and "--squash" not in command.arguments:
        return True
    if {"--no-ff", "--squash"} & set(command.arguments) and not {"--ff", "--no-squash"} & set(command.arguments):
        return False
    is_configured = repo.config("merge.ff") not in (None, "true", "only") or repo.config(
        f"branch.{update.name}.mergeOptions"
    )
    has_options = any(word.startswith(_MAY_NOT_FAST_FORWARD) for word in command.arguments)
    return None if is_configured or has_options or not command.name else True


def _before_rename(repo: Repo, ref: str) -> Ruling | None:
    """`git branch -M x main` deletes `x` first. Refusing only when it comes to `main` would lose `x`."""
    command = calling_command()
    names = [word for word in command.arguments if not word.startswith("-")]
    options = [word for word in command.arguments if re.fullmatch(r"-\w*[mM]\w*|--mov?e?", word)]
    if command.name != "branch" or not options or not names:
        return None
    onto = f"refs/heads/{names[-1]}"
    old = repo.resolve(onto)
    if onto == ref or old is None or (mode := governing(repo, old).policy.mode(onto)) == "observe":
        return None
    if mode == "guard" and not _is_served(repo) and not published(repo, onto).has_namesake:
        return None
    restore_reflog(repo, ref)
    return Ruling(Update(onto, old, None), "deletion", "it is protected, and may not be replaced", hints=[UNTOUCHED])
