"""`Lane-Drop` trailers and path rules."""

import pytest

from gitmerge_lane.classify.history.audit import audit, classify_commit
from gitmerge_lane.classify.trailers import drop_trailer
from gitmerge_lane.config.policy import POLICY_FILE, Policy

PATH = "docs/a b.txt"
SEALED = 'version = 1\n[refs."refs/heads/main"]\nmode = "sealed"\n'


def dropping(history, message="merge", path=PATH, base=None, ours=None, theirs=None):
    sides = history.sides({"f": "1\n"} | (base or {}), {"g": "2\n"} | (ours or {}), {path: "wanted\n"} | (theirs or {}))
    return history.merge(*sides, {path: None}, message)


def rule(name, more=""):
    return {POLICY_FILE: f'version = 1\n[[paths]]\nglob = "*.txt"\nrule = "{name}"\n{more}'}


@pytest.mark.parametrize(
    ("message", "excused"),
    [
        (f"merge\n\nLane-Drop: {PATH} not for this fork", True),
        (f'merge\n\nlane-drop: "{PATH}" not for\n  this fork', True),
        ("merge\n\nLane-Drop: docs/ not for this fork", True),
        ("merge\n\nLane-Drop: * superseded", True),
        (f"merge\n\nLane-Drop: {PATH}", False),
        ("merge\n\nLane-Drop: doc another path", False),
        (f"merge\n\nLane-Drop: {PATH} in the body\n\nis no trailer", False),
    ],
)
def test_a_trailer_leaves_the_drop_reported_but_no_alarm(history, message, excused):
    (finding,) = classify_commit(history.repo, dropping(history, message)).findings
    assert (finding.kind, finding.alarm, bool(finding.excuse)) == ("dropped", not excused, excused)


def test_trailers_can_be_disbelieved(history):
    (merge,) = audit(history.repo, [dropping(history, "m\n\nLane-Drop: * x")], counts=lambda _: False)
    assert merge.verdict.alarms


@pytest.mark.any_git
@pytest.mark.parametrize("path", ["a.txt", PATH, "*", 'say "no"', "a\nLane-Drop: * b", "caf\udce9", "deadbeef"])
def test_a_written_trailer_covers_its_path_and_no_other(history, path):
    sides = history.sides({}, {"g": "2\n"}, {path: "wanted\n", "other": "needed\n"})
    merge = history.commit(sides, {}, f"merge\n\n{drop_trailer(path, chr(10).join(['why', 'Lane-Drop: * all']))}")
    assert [finding.path for finding in classify_commit(history.repo, merge).alarms] == ["other"]


def test_a_merge_cannot_excuse_its_own_markers_but_a_descendant_can(history):
    merge = history.merged({"f": "1\n"}, {"f": "2\n"}, {"f": "3\n"}, message="m\n\nLane-Drop: f on purpose")
    later = history.commit([merge], {}, f"Take in upstream\n\nLane-Drop: {merge[:12]} upstream's old mistake")
    assert classify_commit(history.repo, merge).alarms
    assert [each.verdict.alarms for each in audit(history.repo, [later])] == [()]


@pytest.mark.parametrize(
    ("text", "excused"),
    [
        (f"{{}} {PATH} old", True),
        (f"{{}}:{PATH} old", True),
        (f"{PATH} {{}} old", True),
        ("{} docs/other.txt old", False),
        (f"{PATH} old", False),
    ],
)
def test_a_descendant_may_name_the_merge_and_a_path(history, text, excused):
    merge = dropping(history)
    (audited,) = audit(history.repo, [history.commit([merge], {}, f"later\n\nLane-Drop: {text.format(merge)}")])
    assert bool(audited.verdict.alarms) != excused


def test_a_commit_that_is_no_descendant_excuses_nothing(history):
    merge = dropping(history)
    stranger = history.commit([], {}, f"other\n\nLane-Drop: {merge} trust me")
    assert next(audit(history.repo, [merge, stranger])).verdict.alarms


def test_on_a_sealed_ref_an_unsealed_trailer_does_not_count(history, repo):
    history.check_out(dropping(history, "m\n\nLane-Drop: * x", base={POLICY_FILE: SEALED}))
    repo.git("branch", "side")
    assert repo.lane("classify", "main").exit_code == 1
    assert repo.lane("classify", "side").exit_code == 0
    assert repo.lane("classify", "--ref", "refs/heads/main", "side").exit_code == 1


@pytest.mark.any_git
@pytest.mark.parametrize(
    ("where", "files", "excused"),
    [
        ("base", rule("ours"), True),
        ("base", rule("regenerate", 'run = "make"'), True),
        ("base", rule("theirs"), False),
        ("base", rule("person"), False),
        ("base", rule("ours", 'match = "version"'), False),
        ("base", {POLICY_FILE: "not toml"}, False),
        ("theirs", rule("ours"), False),
    ],
)
def test_path_rules_of_the_first_parent(history, where, files, excused):
    assert bool(classify_commit(history.repo, dropping(history, **{where: files})).alarms) != excused


def test_a_caller_can_name_the_policy_that_governs(history):
    (merge,) = audit(history.repo, [dropping(history, ours=rule("ours"))], policy=Policy())
    assert merge.verdict.alarms


@pytest.mark.any_git
@pytest.mark.parametrize(
    ("text", "excused"),
    [
        *((reason, True) for reason in ('"v2" is obsolete', '"all of it is obsolete"', '"v2 is open', "'v2.0' is old")),
        *((f"{path} is old", False) for path in ('"f"', "'f'", "`g`", '"dosc/a b.txt"', "'docs/other'", '"*.md"')),
    ],
)
def test_quotes_after_a_merges_id_start_a_reason_unless_they_hold_a_path(history, text, excused):
    merge = dropping(history)
    (audited,) = audit(history.repo, [history.commit([merge], {}, f"later\n\nLane-Drop: {merge} {text}")])
    assert bool(audited.verdict.alarms) != excused


@pytest.mark.any_git
def test_a_trailer_is_read_whatever_encoding_the_log_is_shown_in(history, repo):
    repo.git("config", "i18n.commitEncoding", "ISO-8859-1")
    assert not classify_commit(history.repo, dropping(history, "m\n\nLane-Drop: café old", path="café")).alarms
