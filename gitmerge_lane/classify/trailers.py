"""Deliberate drops: `Lane-Drop` trailers and path rules, which leave a finding reported but no alarm."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

from gitmerge_lane.classify.compare.drivers import with_project_drivers
from gitmerge_lane.classify.integration import Integration, parents_of
from gitmerge_lane.classify.verdict import Finding, Verdict
from gitmerge_lane.config.policy import Policy, governing_policy
from gitmerge_lane.errors import BadInput
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.git.trees import entry_at, subfolder
from gitmerge_lane.secrets import mask
from gitmerge_lane.text.display import one_line, short

TRAILER = "Lane-Drop"
_DROPS = ("dropped", "vanished-test", "side-taken")
_OWN_DROPS = (*_DROPS, "disabled", "stale", "dangling", "clash")  # what a commit's own trailer excuses
_COMMIT_ID = re.compile(r"(?<!\S)([0-9a-f]{7,64})(?:[: ]\s*|$)")
_QUOTED = re.compile(r"""(["'`])(.*?)(?:\1|$)""")
_PLAIN_PATH = re.compile(r"(?![0-9a-f]{7,64}$)[\w./+@=-]+")


@dataclass(frozen=True)
class Drop:
    carrier: str  # the commit that has the trailer
    merge: str  # the commit that it speaks of: the carrier, or an ancestor
    text: str  # the path and the reason
    is_whole: bool = False  # the path may be left out, to mean every path

    def covers(self, finding: Finding, paths: Sequence[str], integration: Integration) -> bool:
        """`paths` are those of all the commit's findings. A named ancestor with no path is taken in whole."""
        if self.merge != self.carrier:
            is_whole = self.is_whole and bool(self.text) and not self._starts_with_a_path(paths, integration)
            return is_whole or self._names(finding.path)
        # A commit may add a sample of a conflict. A merge adds no files of its own.
        is_sample = finding.kind == "markers" and len(parents_of(integration.repo, self.carrier)) == 1
        return (is_sample or finding.kind in _OWN_DROPS) and self._names(finding.path)

    def _starts_with_a_path(self, paths: Sequence[str], integration: Integration) -> bool:
        """A reason may start with `v2.0`, `CI/CD` or `"v2"`. A mistyped path must not excuse everything."""
        quoted = _QUOTED.match(self.text)
        word = quoted[2] if quoted else self.text.partition(" ")[0]
        if "*" in word or (quoted and "\\" in word) or any(map(self._names, paths)):
            return True
        if not quoted and "/" not in word and "." not in word.rstrip("."):
            return False
        repo, top = integration.repo, word.removeprefix("./").lstrip("/").partition("/")[0] or "."
        trees = (*integration.parents, integration.result)
        is_there = any(entry_at(repo, tree, top) or subfolder(repo, tree, top) for tree in trees)
        names = [name for path in paths for name in (path, path.rpartition("/")[2])]
        return is_there or bool(get_close_matches(word, names, cutoff=0.75))

    def _names(self, path: str) -> bool:
        if self.text.startswith('"'):
            try:
                name, end = json.JSONDecoder().raw_decode(self.text)
            except ValueError:
                return False
            return name == path and bool(self.text[end:].strip())
        word, _, reason = self.text.partition(" ")
        inside = path.startswith(word.rstrip("/") + "/")
        return bool(reason) and (self.text.startswith(path + " ") or inside or fnmatchcase(path, word))


def drop_trailer(path: str, reason: str, merge: str | None = None) -> str:
    """The trailer's line for exactly this path. With `merge`, it speaks of that ancestor."""
    name = path if _PLAIN_PATH.fullmatch(path) else json.dumps(path)
    return f"{TRAILER}: {merge + ' ' if merge else ''}{name} {one_line(reason).strip() or 'confirmed'}"


def recorded_drops(repo: Repo, revisions: Sequence[str], counts: Callable[[str], bool] | None = None) -> list[Drop]:
    """The trailers in the commits that `git rev-list` gives. `counts` says whether a commit's are to be believed."""
    only_ours = (f"--grep=^{TRAILER} *:", "--regexp-ignore-case")
    layout = f"--format=%x00%H%n%(trailers:key={TRAILER},valueonly,unfold)"
    listing = repo.text("rev-list", "--no-commit-header", *only_ours, layout, *revisions, "--")
    drops = []
    for record in listing.split("\0")[1:]:
        carrier, *values = filter(None, record.split("\n"))
        if values and (counts is None or counts(carrier)):
            drops += [drop for value in values for drop in _read(repo, carrier, value)]
    return drops


def needs_a_seal(repo: Repo, commit: str, refs: Sequence[str]) -> bool:
    """Whether one of these refs was `sealed` by the policy that the commit was made under."""
    parents = parents_of(repo, commit)
    try:
        return any(governing_policy(repo, parent).mode(ref) == "sealed" for parent in parents for ref in refs)
    except BadInput:
        return True  # a policy that cannot be read may say so


def _read(repo: Repo, carrier: str, value: str) -> Iterator[Drop]:
    """An ancestor's id may stand before the path or after it."""
    named = _COMMIT_ID.search(value)
    merge = repo.resolve(named[1]) if named else None
    if named and merge and merge.startswith(named[1]) and repo.is_ancestor(merge, carrier):
        yield Drop(carrier, merge, value if named.start() else value[named.end() :], is_whole=not named.start())
    yield Drop(carrier, carrier, value)


def excuse(verdict: Verdict, integration: Integration, drops: Sequence[Drop], policy: Policy | None) -> Verdict:
    if not verdict.alarms:
        return verdict
    try:
        rules = policy or governing_policy(integration.repo, integration.parents[0])
    except BadInput:
        rules = Policy()  # a broken policy excuses nothing
    drops = [drop for drop in drops if drop.merge == integration.result]
    paths = [finding.path for finding in verdict.findings]
    lost = [finding.path for finding in verdict.alarms if finding.kind == "dropped"]
    drivers = with_project_drivers(integration, lost) if lost else {}

    def reason(finding: Finding) -> str | None:
        if drop := next((drop for drop in drops if drop.covers(finding, paths, integration)), None):
            return f"{TRAILER} in {short(drop.carrier)}: {mask(drop.text)}"
        if finding.kind == "dropped" and finding.path in drivers:
            return f"the project's merge driver '{drivers[finding.path]}'"
        return _excusing_rule(finding, rules)

    findings = (
        replace(finding, alarm=False, excuse=why) if finding.alarm and (why := reason(finding)) else finding
        for finding in verdict.findings
    )
    return replace(verdict, findings=tuple(findings))


def _excusing_rule(finding: Finding, policy: Policy) -> str | None:
    """A rule that takes one side excuses the loss of the other's work only. With `match` it settles only conflicts."""
    rule = policy.rule_for(finding.path) if finding.kind in _DROPS else None
    if rule is None or rule.rule in ("person", "higher") or rule.match is not None:
        return None
    if rule.rule == "regenerate" or finding.side not in (rule.rule, None):
        return f"the path rule '{rule.rule}' for {rule.glob}"
    return None
