"""The authority's own look at what a landing's commits did, whatever the descriptor says of them."""

from gitmerge_lane.authority.daemon.rewrites import findings_of_picks, judge_rebase, rebase_rewrite
from gitmerge_lane.classify.classifier import findings_of
from gitmerge_lane.classify.history.audit import audit
from gitmerge_lane.classify.integration import Integration
from gitmerge_lane.classify.verdict import Finding
from gitmerge_lane.config.policy import Policy
from gitmerge_lane.git.merging import scratch_objects, stock_merge
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.seal.descriptor import Descriptor
from gitmerge_lane.seal.refusal import Refusal
from gitmerge_lane.seal.requirements import is_restoration
from gitmerge_lane.seal.verifier import Verifier
from gitmerge_lane.text.display import one_line, short


def incoming_alarms(
    repo: Repo,
    policy: Policy,
    ref: str,
    old: str,
    source: str,
    verifier: Verifier | None = None,
    *,
    alone: bool = False,
) -> list[tuple[str, Finding]]:
    """The alarms in the unsealed commits that the source brings to a ref, each with its commit.

    A commit that cannot be judged counts as an alarm of the kind `unjudged`, with its id as the path.
    """
    mode, incoming = policy.mode(ref), [source, f"^{old}"]
    seals = verifier or Verifier(repo)

    def is_sealed(commit: str) -> bool:
        return bool(seals.seals_trusted_now(commit, policy))

    alarms = []
    counts = is_sealed if mode == "sealed" else None
    for each in audit(repo, incoming, policy=policy, counts=counts, alone=alone):
        found = each.verdict.alarms if each.verdict else [Finding("unjudged", each.commit, str(each.refusal), True)]
        if found and not is_sealed(each.commit):
            alarms += [(each.commit, alarm) for alarm in found]
    return alarms


def require_no_alarm(verifier: Verifier, said: Descriptor, policy: Policy) -> None:
    repo, alarms = verifier.repo, []
    if said.kind in ("merge", "squash"):
        with scratch_objects(repo) as scratch:
            found = findings_of(Integration.of_stock(scratch, stock_merge(scratch, said.old, said.source), said.tree))
        alarms += [(said.commit, finding) for finding in found if finding.alarm]
    if said.kind == "pick":
        alarms += [(commit, finding) for commit, finding in findings_of_picks(repo, said) if finding.alarm]
    is_rebase = said.kind == "rebase" and not is_restoration(said)
    if is_rebase:
        rewrite = rebase_rewrite(repo, said.old, said.originals, said.source, said.commit)
        alarms += [(said.commit, alarm) for alarm in judge_rebase(repo, rewrite, policy, said.target).verdict.alarms]
    if said.kind in ("merge", "fast-forward") or (is_rebase and policy.mode(said.target) != "observe"):
        alarms += incoming_alarms(repo, policy, said.target, said.old, said.source, verifier)
    for commit, alarm in alarms:
        if (alarm.kind, alarm.path) not in said.accepted:
            raise Refusal(
                "alarm",
                one_line(f"commit {short(commit)} has an alarm that nobody accepted: {alarm.kind} in '{alarm.path}'"),
                [one_line(alarm.detail), f"Nothing was changed. To see it, run: git lane classify '{short(commit)}^!'"],
            )
