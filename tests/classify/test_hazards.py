"""`markers`, `unparsable` and `secret`."""

import pytest

from tests.support.merges import numbered, summary

pytestmark = pytest.mark.any_git
TOKEN = "ghp_" + "a1B2c3" * 6
BLOCK = "<<<<<<< ours\na\n||||||| base\nb\n=======\nc\n>>>>>>> theirs"


def resolved_as(history, text, path="f", around=None):
    sides = ("n = 1", "n = 2", "n = 3", text)
    return history.verdict(*({path: numbered({10: side} | (around or {}))} for side in sides))


def alarms(verdict):
    return [finding.kind for finding in verdict.alarms]


@pytest.mark.parametrize("attributes", ["", "f conflict-marker-size=20\n"])
def test_a_conflict_committed_as_it_stood(history, attributes):
    verdict = history.verdict({"f": "1\n", ".gitattributes": attributes}, {"f": "2\n"}, {"f": "3\n"})
    assert summary(verdict) == ["resolved", "markers f"]


@pytest.mark.parametrize("left", ["<<<<<<< HEAD", ">>>>>>> topic", "=======", "  ||||||| base", "# <<<<<<< ours"])
def test_a_single_marker(history, left):
    assert alarms(resolved_as(history, f"n = 2\n{left}\nn = 3", "f.c")) == ["markers"]


def test_headings_and_rulers_are_no_markers(history):
    assert not alarms(resolved_as(history, "n = 2\n\nVersion\n=======\n>>>>>>>>>>>> trace\n>>> n = 3", "f.rst"))


def test_markers_that_a_parent_had_are_neither_alarm_nor_conflict(history):
    assert summary(resolved_as(history, "n = 2 + 3", around={2: BLOCK})) == ["resolved"]


def test_taking_out_markers_that_a_parent_committed_drops_nothing(history):
    marked = {10: "<<<<<<< HEAD\nkept = 1\n=======\n>>>>>>> topic"}
    versions = ({}, marked, {1: "theirs"}, {1: "theirs", 10: "kept = 1"})
    assert alarms(history.verdict(*({"f": numbered(lines)} for lines in versions))) == []


def test_inherited_markers_do_not_cover_for_new_ones(history):
    assert alarms(resolved_as(history, BLOCK, around={2: BLOCK})) == ["markers"]


@pytest.mark.parametrize(
    ("path", "shape", "broken"),
    [
        ("a.py", "def f():\n    return %s\n", "def f():\nreturn 2 + 3\n"),
        ("a.py", "x = %s\n", "x = 2 + 3\n\0"),
        ("a.json", '{"a": %s}\n', '{"a": 2 "b": 3}\n'),
        ("a.go", "package a\nvar x = %s\n", "package a\nvar x = (2 + 3\n"),
        (
            "a.c",
            "EXPORT(int) NAMED f(void) WEAK;\n\nint g(void) { return %s; }\n",
            "EXPORT(int) NAMED f(void) WEAK;\n\nint g(void) { return 2 + 3;\n",
        ),
    ],
)
def test_a_resolution_that_does_not_parse(history, path, shape, broken):
    sides = [{path: shape % number} for number in "123"]
    assert alarms(history.verdict(*sides, {path: broken})) == ["unparsable"]
    assert not alarms(history.verdict(*sides, {path: shape % "5"}))


def test_a_file_that_a_parent_had_broken_is_not_the_merges_fault(history):
    assert not alarms(history.verdict(*({"a.py": text} for text in ("x = 1\n", "x = (2\n", "x = 3\n", "x = (2 + 3\n"))))


def test_git_itself_can_merge_into_something_that_does_not_parse(history):
    sides = (
        {"a.py": f"def f():\n{one}    # a\n    # b\n{two}"}
        for one, two in [("    x()\n", "    y()\n"), ("", "    y()\n"), ("    x()\n", "")]
    )
    assert summary(history.verdict(*sides)) == ["clean", "unparsable a.py"]


def test_a_new_secret_is_an_alarm_and_is_in_no_finding(history):
    verdict = resolved_as(history, "n = 2 + 3", around={})
    assert not verdict.findings
    verdict = history.verdict(
        {"f": "1\n"}, {"g": "2\n"}, {"h": "3\n"}, {"f": f"1\nkey = '{TOKEN}'  # pragma: allowlist secret\n"}
    )
    assert summary(verdict) == ["altered", "secret f", "edited f"]
    assert verdict.findings[0].line == 2
    assert TOKEN[4:] not in repr(verdict)


def test_a_secret_that_a_parent_had_anywhere_is_not_new(history):
    assert not alarms(history.verdict({"f": "1\n"}, {"fixture": TOKEN}, {"h": "3\n"}, {"f": f"1\nkey = '{TOKEN}'\n"}))
