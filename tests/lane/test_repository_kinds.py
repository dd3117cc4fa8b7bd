"""The lane from end to end, with an agent in the sandbox, in repositories that are stored or placed otherwise."""

import pytest

from gitmerge_lane.git.repo import git_version
from tests.support.lane import BOTH, LaneUser, check, policy
from tests.support.repo import Scratch


@pytest.mark.parametrize("options", [["--object-format=sha256"], ["--ref-format=reftable"]])
def test_a_landing_its_undoing_and_a_pick(tmp_path, home, options):
    if "reftable" in options[0] and git_version() < (2, 45):
        pytest.skip("this git has no reftable")
    repo = Scratch.create(tmp_path / "backup\n12:30", *options)
    repo.git("config", "--global", "safe.bareRepository", "explicit")
    repo.git("config", "merge.keep.driver", "true")
    lane = LaneUser(repo, home)
    base = {".gitattributes": "kept merge=keep\n", "kept": "1\n", **policy(checks=[check("git rev-parse HEAD")])}
    before = lane.conflict(base, {"kept": "2\n"}, {"kept": "3\n"})
    lane.resolver(f"git diff --quiet ours theirs || printf '{BOTH}' >client.py")
    lane.reviewer()

    lane.expect("landed", "undo", lane.expect("landed", "run", "-")["run"])
    assert repo.git("diff", before) == ""

    repo.try_git("cherry-pick", "topic")
    head = repo.tip()
    lane.expect("staged", "run", "--continue")
    assert (repo.tip("HEAD^"), repo.read("client.py"), repo.read("kept")) == (head, BOTH, "2\n")


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 1}', '{"version": 99}', "\0" * 9])
def test_one_damaged_run_or_remembered_resolution_holds_up_nothing_else(repo, lane, damage):
    lane.conflict()
    damaged = lane.escalates("ambiguity")["run"]
    for name in (f"runs/{damaged}/run.json", "resolutions/0123.json"):
        repo.write({lane.state_file(name): damage})

    assert lane.escalates("ambiguity")["run"] != damaged
    for command in (["status"], ["log"]):
        done = lane(*command)
        assert done.exit_code == 0 and damaged in done.stderr
    assert lane("resolutions", "list").exit_code == 0
    assert lane("show", damaged).exit_code == 2
