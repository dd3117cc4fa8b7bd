"""What `guard` and `sealed` refuse on a laptop, and what they must leave working."""

import pytest

from gitmerge_lane.config.policy import POLICY_FILE
from gitmerge_lane.install.installation import install_in_repository
from tests.support.hooked import hooked, lossy_merge, project, publish, start_work, unhooked
from tests.support.merges import numbered
from tests.support.repo import Scratch
from tests.support.sealing import PERSON, commit_on, describe, describe_merge, land, policy


def refusal(repo, *args, **options):
    before = repo.tip("main")
    done = repo.try_git(*args, **options)
    assert done.exit_code != 0, done.stderr
    assert repo.tip("main") == before
    return done.stderr


def test_guard_takes_commits_good_merges_and_deliberate_drops(repo):
    hooked(repo, "guard").commit({"plain.txt": "plain\n"})
    assert "dropped theirs.txt" in refusal(repo, "update-ref", "refs/heads/main", lossy_merge(repo))

    meant = lossy_merge(repo, message="merge\n\nLane-Drop: theirs.txt not wanted here")
    repo.git("update-ref", "refs/heads/main", meant)

    assert repo.tip() == meant


def test_a_fork_takes_in_an_old_alarm_by_naming_its_merge(repo):
    project(repo, "guard").git("branch", "incoming", old := lossy_merge(repo))
    install_in_repository(repo.open())
    said = refusal(repo, "merge", "incoming")
    (trailer,) = [line.removeprefix("hint:").strip() for line in said.splitlines() if "Lane-Drop" in line]

    repo.git("merge", "--no-ff", "-m", f"Take it in\n\n{trailer}", "incoming")

    assert repo.tip("HEAD^2") == old


def test_rewinds_are_seen_where_git_reports_no_old_value(repo):
    publish(hooked(repo, "guard")).git("switch", "-q", "topic")

    assert "taking away 1 commit" in refusal(repo, "branch", "-f", "main", "topic")
    assert "rewind" in refusal(repo, "update-ref", "refs/heads/main", "main^")


@pytest.mark.parametrize("packed", [False, True])
def test_deletion_is_refused_and_housekeeping_is_not(repo, packed):
    hooked(repo, "sealed").git("switch", "-q", "topic")
    if packed:
        repo.git("pack-refs", "--all")
        assert not (repo.path / ".git/refs/heads/main").exists()

    assert "may not be deleted" in refusal(repo, "branch", "-D", "main")
    repo.git("update-ref", "--stdin", stdin=f"verify refs/heads/main {repo.tip('main')}\n")
    repo.git("gc", "-q")


def test_sealed_leaves_stash_worktrees_and_other_branches_working(repo, tmp_path):
    start_work(hooked(repo, "sealed"))
    before = repo.git("status", "--porcelain")

    repo.git("stash")
    repo.git("reset", "--hard")
    repo.git("merge", "main^")
    repo.git("stash", "pop", "--index")
    repo.git("worktree", "add", "-q", tmp_path / "linked", "topic")
    linked = Scratch(tmp_path / "linked")
    linked.commit({"more.txt": "more\n"})
    repo.git("symbolic-ref", "refs/heads/alias", "refs/heads/topic")

    assert repo.git("status", "--porcelain") == before
    assert "only to sealed commits" in refusal(linked, "update-ref", "refs/heads/main", commit_on(repo, "main", {}))


def test_the_policy_in_force_judges_its_own_change(repo):
    hooked(repo, "guard")
    for change in (policy("observe"), {POLICY_FILE: None}):
        commit = commit_on(repo, "main", change)
        assert "needs a seal with a person's review" in refusal(repo, "update-ref", "refs/heads/main", commit)

    assert land(repo, describe(repo, policy("observe"), reviewer=PERSON)).outcome == "landed"
    repo.git("reset", "--hard", "HEAD^")


def test_a_broken_policy_leaves_the_one_before_it_in_force(repo):
    project(repo, "guard").commit({POLICY_FILE: "not toml ["})
    install_in_repository(publish(repo).open())

    said = refusal(repo, "reset", "--soft", "HEAD^")

    assert "not valid TOML" in said
    assert "rewind" in said


def test_the_authority_is_known_by_its_seal_and_its_landings_can_be_pulled(repo, tmp_path):
    clone = hooked(repo, "sealed").clone(tmp_path / "clone")
    install_in_repository(clone.open())
    clone.git("branch", "--unset-upstream")
    assert land(repo, describe_merge(repo, "topic")).outcome == "landed"

    clone.git("fetch")
    clone.git("pull", "--ff-only", "origin", "main")

    assert clone.tip() == repo.tip()
    assert clone.is_clean()


@pytest.mark.parametrize("mode", ["guard", "sealed"])
def test_a_fast_forward_to_the_upstream_is_always_accepted_in_silence(repo, tmp_path, mode):
    clone = project(repo, mode).clone(tmp_path / "clone")
    install_in_repository(clone.open())
    repo.git("merge", "-s", "ours", "--no-edit", "topic")

    pulled = clone.try_git("pull", "-q")
    assert (pulled.exit_code, pulled.stderr) == (0, "")

    repo.commit(policy(mode, top='review = "person"'))
    clone.git("switch", "-q", "--detach")
    clone.git("fetch", "origin", "main:main")
    assert clone.tip("main") == repo.tip()


def test_guard_lets_a_pull_merge_the_upstreams_alarms_and_policy(repo, tmp_path):
    clone = project(repo, "guard").clone(tmp_path / "clone")
    install_in_repository(clone.open())
    clone.commit({"local.txt": "local\n"})
    repo.git("merge", "-s", "ours", "--no-edit", "topic")
    repo.commit(policy("guard", top='review = "person"'))

    pulled = clone.try_git("pull", "-q", "--no-rebase", "--no-edit")

    assert pulled.stderr == f"lane: merge {clone.tip()[:10]} is clean: what git makes alone\n"


def test_a_local_branch_is_no_upstream(repo):
    hooked(repo, "sealed").git("branch", "ahead", commit_on(repo, "main", {"a": "a\n"}))
    repo.git("branch", "--set-upstream-to", "ahead")

    assert "only to sealed commits" in refusal(repo, "pull")


def test_a_move_that_no_hook_sees_is_reported_by_doctor(repo):
    assert land(hooked(repo, "sealed"), describe(repo)).outcome == "landed"
    unhooked(repo, "commit", "--allow-empty", "-m", "around")

    assert [line["status"] for line in repo.lane("doctor", "--json").json_lines if line["check"] == "authority"] == [
        "warning"
    ]


@pytest.mark.any_git
@pytest.mark.parametrize("file", [".gitattributes", ".git/info/attributes"])
def test_only_a_committed_attribute_excuses_what_a_driver_drops(repo, file):
    """No server and no other clone could excuse the merge, so the refusal comes while it is easily made again."""
    repo.git("config", "merge.ours.driver", "true")
    repo.write({file: "f merge=ours\n"})
    repo.diverge(policy("guard") | {"f": numbered()}, {"f": numbered({1: "ours"})}, {"f": numbered({20: "theirs"})})
    install_in_repository(repo.open())
    if file == ".gitattributes":
        repo.git("merge", "topic")
    else:
        assert "Lane-Drop: f REASON" in refusal(repo, "merge", "topic")
        repo.git("merge", "--abort")
        assert repo.lane("run", "topic").exit_code == 0
    assert (repo.read("f"), repo.lane("classify", "main").exit_code) == (numbered({1: "ours"}), 0)
