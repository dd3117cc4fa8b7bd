"""The authority's own look at what a landing's merges did, whatever the descriptor says of them."""

from gitmerge_lane.classify.verdict import Finding
from gitmerge_lane.config.policy import Policy
from gitmerge_lane.git.merging import scratch_objects, stock_merge
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.seal.descriptor import Descriptor
from gitmerge_lane.seal.refusal import Refusal
from gitmerge_lane.seal.verifying import Verifier
from gitmerge_lane.text import one_line, short


def incoming_alarms(
    repo: Repo, policy: Policy, ref: str, old: str, source: str, verifier: Verifier | None = None
) -> list[tuple[str, Finding]]:
    """The alarms in unsealed merges that the source brings to a protected ref, each with its merge."""
    mode = policy.mode(ref)
    if mode == "observe":
        return []
    verifier = verifier or Verifier(repo)
    merges = repo.text("rev-list", "--merges", source, f"^{old}").split()
    if not merges:
        return []
    from gitmerge_lane.classify.judging import classify_commit

    return [
        (merge, alarm)
        for merge in merges
        if not verifier.trusted_seal(merge)
        for alarm in classify_commit(repo, merge, honour_trailers=mode == "guard").alarms
    ]


def require_no_alarm(verifier: Verifier, said: Descriptor, policy: Policy) -> None:
    repo, alarms = verifier.repo, []
    if said.kind == "merge":
        from gitmerge_lane.classify.judging import classify_tree

        with scratch_objects(repo) as scratch:
            verdict = classify_tree(scratch, stock_merge(scratch, said.old, said.source), said.tree)
        alarms += [(said.commit, alarm) for alarm in verdict.alarms]
    if said.kind in ("merge", "fast-forward"):
        alarms += incoming_alarms(repo, policy, said.target, said.old, said.source, verifier)
    for merge, alarm in alarms:
        if (alarm.kind, alarm.path) not in said.accepted:
            raise Refusal(
                "alarm",
                one_line(f"merge {short(merge)} has an alarm that nobody accepted: {alarm.kind} in '{alarm.path}'"),
                [one_line(alarm.detail), f"Nothing was changed. To see it, run: git lane classify '{short(merge)}^!'"],
            )
