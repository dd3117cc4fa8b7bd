"""What the hooks say after a rebase, a pick, a squash and a forced push, and when they say nothing."""

import re

import pytest

from gitmerge_lane.install.installation import install_in_repository
from tests.support.hooked import project, publish, replace_python, served, watch_python
from tests.support.repo import Scratch

BOTH = {"limit.txt": "20\n45\n"}
COLLEAGUE = {"GIT_AUTHOR_NAME": "Colleague", "GIT_AUTHOR_EMAIL": "colleague@example.org"}


@pytest.fixture
def work(repo):
    """On `topic`, whose middle commit conflicts with `main` in one of its two files."""
    repo.commit({"limit.txt": "30\n"}, "Start")
    repo.git("branch", "topic")
    repo.commit({"limit.txt": "20\n"}, "Fail sooner")
    repo.git("switch", "-q", "topic")
    repo.commit({"first.txt": "the first step\n"}, "Begin")
    repo.commit({"limit.txt": "45\n", "backoff.py": "def delay(n):\n    return 2**n\n"}, "Back off")
    repo.commit({"notes.md": "Calls are tried again.\n"}, "Describe")
    install_in_repository(repo.open())
    return repo


def said(repo, *args, **options):
    done = repo.try_git(*args, **options)
    assert done.exit_code == 0, done.stderr
    return done.stderr if re.search("lane:|Merge Lane", done.stderr) else ""


def stop(repo, *args, **options):
    assert repo.try_git(*args, **options).exit_code == 1


def resolve(repo, files):
    repo.write(files)
    repo.git("add", "-A")


def todo(script):
    return {"GIT_SEQUENCE_EDITOR": f"sed -i.old '{script}'"}


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
@pytest.mark.parametrize("start", [["topic"], ["--detach", "topic"]])
def test_a_skipped_commit_is_named_once_and_the_way_back_works(work, backend, start):
    work.git("switch", "-q", *start)
    before = work.tip()
    stop(work, "rebase", backend, "main")

    report = said(work, "rebase", "--skip")

    assert report.count("lane: this rebase") == 1
    assert "dropped backoff.py" in report and re.search("skipped .*: Back off", report)
    work.git(*re.search(r"git (reset .*)", report)[1].split())
    assert work.tip() == before


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_whose_only_commit_is_skipped(work, backend):
    work.git("reset", "--hard", "HEAD^")
    stop(work, "rebase", backend, "--onto", "main", "HEAD^")

    report = said(work, "rebase", "--skip")

    assert "Back off" in report and "first.txt" not in report


def test_pull_rebase_is_judged_even_where_post_rewrite_was_replaced(work):
    (work.path / ".git/hooks/post-rewrite").unlink()
    stop(work, "pull", "--rebase", ".", "main")
    resolve(work, BOTH | {"backoff.py": None})

    assert "dropped backoff.py" in said(work, "rebase", "--continue")


@pytest.mark.parametrize("choice", ["", "1s/pick/drop/", "3d", "3s/pick/fixup/"])
def test_an_honest_resolution_and_the_users_choices_are_quiet(work, choice):
    stop(work, "rebase", "-i", "main", env=todo(choice))
    resolve(work, BOTH)

    assert said(work, "rebase", "--continue") == ""
    assert work.tip() in work.read(".git/lane/rewrites")


def test_what_is_taken_out_at_an_edit_is_quiet(work):
    stop(work, "rebase", "-i", "main", env=todo("3s/pick/edit/"))
    resolve(work, BOTH)
    work.git("rebase", "--continue")
    resolve(work, {"notes.md": None, "other.md": "Something else.\n"})

    assert said(work, "commit", "--amend", "--no-edit") + said(work, "rebase", "--continue") == ""


@pytest.mark.parametrize("options", [[], ["--rebase-merges"]])
def test_what_was_written_in_a_merge_commit_is_missed_though_git_never_stopped(work, options):
    work.git("switch", "-qc", "side", "topic~2")
    work.commit({"side.txt": "aside\n"})
    work.git("switch", "-qc", "base", "main^")
    work.commit({"base.txt": "newer\n"})
    work.git("switch", "-q", "topic")
    work.git("merge", "--no-commit", "side")
    work.commit({"notes.md": "Calls are tried again.\nSo are the side's.\n"}, "Merge the side")

    assert "dropped notes.md" in said(work, "rebase", *options, "base")


def test_a_commit_that_a_strategy_empties_is_named_and_one_that_it_keeps_is_quiet(work):
    before = work.tip()
    assert not said(work, "rebase", "-Xours", "main")
    work.git("reset", "--hard", before)

    assert re.search("skipped .*: Describe", said(work, "rebase", "--strategy=ours", "main"))


def test_daily_work_starts_no_python(work):
    started = watch_python(publish(work, branch="topic"))
    for backend in ("--merge", "--apply"):
        stop(work, "rebase", backend, "main")
        work.git("rebase", "--abort")
        work.git("rebase", backend, "--force-rebase", "HEAD~3")
    work.git("rebase", "-i", "HEAD~3", env=todo("1s/pick/edit/; 3s/pick/drop/"))
    work.git("commit", "--amend", "-m", "Edited")
    work.git("rebase", "--continue")
    work.git("reset", "--soft", "HEAD~2")
    work.git("commit", "-m", "Folded")
    work.git("reset", "--hard", "origin/topic")
    work.commit({"more.txt": "more\n"})
    work.git("commit", "--amend", "-m", "Amended")
    work.git("push", "origin", "topic", "main")
    work.git("switch", "-q", "main")
    work.git("cherry-pick", "topic")
    work.git("push", "--force", "origin", "main", ":topic")

    assert not started.exists(), started.read_text()
    assert work.read(".git/lane/rewrites") == f"1 pick - {work.tip('topic')} - {work.tip()}\n"


@pytest.mark.parametrize("start", [["main"], ["--detach", "main"]])
@pytest.mark.parametrize(
    ("begin", "end", "kind"),
    [("cherry-pick topic^", "cherry-pick --continue", "pick"), ("merge --squash topic", "commit -m All", "squash")],
)
def test_a_pick_or_a_squash_speaks_only_of_a_loss(work, start, begin, end, kind):
    work.git("switch", "-q", *start)
    stop(work, *begin.split())
    resolve(work, BOTH | {"backoff.py": None})

    report = said(work, *end.split())

    assert report.count(f"lane: this {kind} has 1 alarm") == 1 and "dropped backoff.py" in report
    work.git(*re.search(r"git (reset .*)", report)[1].split())
    stop(work, *begin.split())
    resolve(work, BOTH)
    assert said(work, *end.split()) == ""


@pytest.mark.parametrize("commits", ["topic^", "main..topic"])
def test_a_skipped_pick_is_a_loss_and_an_aborted_one_is_not(work, commits):
    work.git("switch", "-q", "main")
    stop(work, "cherry-pick", commits)
    assert said(work, "cherry-pick", "--abort") == "" and work.lane("check").exit_code == 0
    stop(work, "cherry-pick", commits)

    assert re.search("skipped .*: Back off", said(work, "cherry-pick", "--skip"))
    assert [each["subject"] for each in work.lane("check", "--json").json["skipped"]] == ["Back off"]


def test_a_pick_of_a_merge_is_read_by_the_parent_that_fits(work):
    merge = work.git("commit-tree", "-p", "main", "-p", "topic~2", "-m", "Merge", "topic^^{tree}")
    work.git("switch", "-q", "main")
    stop(work, "cherry-pick", "--mainline=2", merge)
    resolve(work, BOTH)

    assert said(work, "cherry-pick", "--continue") == ""


def test_a_squash_by_reset_that_undoes_newer_work_is_reported(work):
    work.git("switch", "-q", "main")
    work.commit({"fix.py": "def net(gross, rate):\n    assert rate > 0\n    return gross / rate\n"}, "Refuse zero")
    work.git("switch", "-q", "topic")
    work.git("reset", "--soft", "main")

    assert "stale fix.py" in said(work, "commit", "-m", "Retry")


def test_markers_that_a_pick_without_a_commit_left_are_reported(work):
    work.git("switch", "-q", "main")
    stop(work, "cherry-pick", "--no-commit", "topic^")

    assert "markers limit.txt" in said(work, "commit", "-am", "Back off")


def test_a_broken_installation_costs_a_rebase_one_line(work):
    for hook in ("reference-transaction", "post-rewrite"):
        replace_python(work.path / ".git/hooks" / hook, "echo Traceback >&2; exit 1")
    stop(work, "rebase", "main")

    report = said(work, "rebase", "--skip", env={"LANE_DEBUG": ""})

    assert report.count("Merge Lane could not run") == 1 and "Traceback" not in report


def share_topic(repo, server, tmp_path):
    repo.git("switch", "-q", "topic")
    repo.git("push", "-q", "-u", "origin", "topic")
    other = server.clone(tmp_path / "other", "--branch=topic")
    other.write({"advice.txt": "Measure twice.\n"})
    other.git("add", "-A")
    other.git("commit", "-m", "Add advice", env=COLLEAGUE)
    other.git("push", "-q")
    return other


@pytest.fixture(params=["laptop", "server"])
def server(request, repo, tmp_path):
    """One of the two ends has the hooks."""
    if request.param == "server":
        return served(project(repo), tmp_path, None)
    install_in_repository(publish(project(repo)).open())
    return Scratch(tmp_path / "origin.git")


def test_a_forced_push_names_a_colleagues_commit_and_the_way_back_works(repo, server, tmp_path):
    share_topic(repo, server, tmp_path)
    repo.git("rebase", "main")
    repo.git("fetch")

    report = said(repo, "push", "--force-with-lease")

    assert "by Colleague: Add advice" in report and "their change" not in report
    repo.git(*re.search(r"git (cherry-pick .*)", report)[1].split())
    assert repo.read("advice.txt") == "Measure twice.\n"


def test_copying_one_of_a_colleagues_commits_does_not_excuse_losing_another(repo, server, tmp_path):
    other = share_topic(repo, server, tmp_path)
    other.write({"advice.txt": "Measure twice.\nCut once.\n"})
    other.git("commit", "-am", "Add more", env=COLLEAGUE | {"GIT_COMMITTER_EMAIL": "colleague@example.org"})
    other.git("push", "-q")
    repo.git("pull", "--ff-only")
    repo.git("reset", "--hard", "HEAD^")
    repo.git("rebase", "main")

    assert "by Colleague: Add more" in said(repo, "push", "--force")


def test_a_forced_push_that_keeps_others_work_and_amends_ones_own_is_quiet(repo, server, tmp_path):
    share_topic(repo, server, tmp_path)
    repo.git("pull", "--ff-only")
    repo.commit({"mine.txt": "a first attempt\n"})
    repo.git("push")
    resolve(repo, {"mine.txt": None, "better.txt": "something else\n"})
    repo.git("commit", "--amend", "-m", "Better")
    repo.git("rebase", "main")

    assert said(repo, "push", "--force") == ""


@pytest.mark.parametrize("force", [["-uf", "origin", "topic"], ["origin", "+topic"]])
def test_a_tip_that_was_never_fetched_is_mentioned_only_to_who_forces(repo, tmp_path, force):
    install_in_repository(publish(project(repo)).open())
    other = share_topic(repo, Scratch(tmp_path / "origin.git"), tmp_path)
    started = watch_python(repo)

    assert "lane:" not in repo.try_git("push", "--follow-tags").stderr
    report = said(repo, "push", *force)

    assert "never fetched" in report and other.tip() in report
    assert not started.exists()


def test_a_refused_rewind_names_what_it_would_remove(repo, tmp_path):
    served(project(repo, "guard"), tmp_path, "guard")

    report = repo.try_git("push", "--force", "origin", "main^:main").stderr

    assert "would remove" in report and "our change" in report and "refusing" in report
