"""Whatever fails, a landing is whole or leaves everything as it was."""

import errno
import os
import random
import shutil
import stat

import pytest

from gitmerge_lane.errors import Broken
from tests.support.crashing import set_up_work
from tests.support.failures import fail_a_landing
from tests.support.repo import Scratch, execute
from tests.support.sealing import describe, land, signed, snapshot

OLD = {"a": "old\n", "m.dat": "old\n", "n.dat": "old\n", "sub/gone": "old\n", "z": "old\n"}
NEW = dict.fromkeys(OLD, "new\n") | {"added/file": "new\n", "sub/gone": None}


def leftovers(repo):
    return [path.name for path in (repo.path / ".git").glob("index.*")]


def use_filter(repo, smudge, clean="cat"):
    repo.write({".git/info/attributes": "*.dat filter=big\n"})
    for key, value in {"smudge": smudge, "clean": clean, "required": "true"}.items():
        repo.git("config", f"filter.big.{key}", value)


def test_a_seeded_sample_of_failing_steps(repo):
    set_up_work(repo)
    chance = random.Random(0)
    results = [fail_a_landing(repo, chance, step, files=2) for step in range(0, 72, 3)]
    assert [result for result in results if result[1]] == []
    assert {"before", "after", "os.link", "os.rename"} <= {failed.partition(" ")[0] for failed, _ in results}


@pytest.mark.parametrize("smudge", ["false", "no-such-program", "test %f != n.dat && mkdir .git/once && tr a-z A-Z"])
def test_a_failing_filter_leaves_every_byte(repo, in_process, smudge):
    """The clean filter drops comments, so git itself could not bring the files back."""
    use_filter(repo, smudge, clean="grep -v '^#' | tr A-Z a-z")
    old = repo.commit(OLD | {"m.dat": "OLD\n# my note\n"})
    before, written = snapshot(repo), (repo.path / "a").stat().st_mtime_ns

    with pytest.raises(Broken, match="filter"):
        land(repo, describe(repo, NEW))

    assert (repo.tip(), snapshot(repo), leftovers(repo)) == (old, before, [])
    assert (repo.path / "a").stat().st_mtime_ns == written
    assert not (repo.path / "added").exists()
    assert repo.is_clean()


def test_what_is_saved_while_a_slow_filter_fails_is_kept(repo, in_process):
    repo.commit(OLD)
    use_filter(repo, "echo mine >a; echo mine >z; false")
    with pytest.raises(Broken):
        land(repo, describe(repo, NEW))
    assert [repo.read(name) for name in ("a", "m.dat", "z")] == ["mine\n", "old\n", "mine\n"]


@pytest.mark.parametrize("change", [{"sub/gone": None}, {"sub/gone": "new\n"}, {"sub/more/new": "new\n"}])
def test_a_folder_that_cannot_be_written(repo, tmp_path, change):
    bound = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    old = repo.commit(OLD)
    (tmp_path / "seal.json").write_bytes(signed(repo, describe(repo, change | {"a": "new\n", "z": "new\n"})))
    before = snapshot(repo)
    (repo.path / "sub").chmod(0o555)
    if execute("sh", "-c", '"$@" test ! -w sub', "sh", *bound, cwd=repo.path).exit_code:
        pytest.skip("permissions do not bind here")

    done = execute(*bound, "git-lane", "land", "--descriptor", tmp_path / "seal.json", cwd=repo.path)

    (repo.path / "sub").chmod(0o755)
    assert (done.exit_code, "Permission denied" in done.stdout + done.stderr) == (4, True), done.stderr
    assert (repo.tip(), snapshot(repo), leftovers(repo)) == (old, before, [])


def test_each_request_has_its_senders_environment(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("LANE_AUTHORITY_IDLE", "60")
    repo.commit(OLD)
    assert land(repo, describe(repo)).outcome == "landed"
    use_filter(repo, 'sed "s/$/$SUFFIX/"', clean="sed s/!//")
    monkeypatch.setenv("SUFFIX", "!")
    umask = os.umask(0o077)
    try:
        assert land(repo, describe(repo, NEW)).outcome == "landed"
    finally:
        os.umask(umask)
        repo.lane("authority", "stop")
    assert repo.read("m.dat") == "new!\n"
    assert stat.S_IMODE((repo.path / "a").stat().st_mode) == 0o600


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
@pytest.mark.parametrize(("content", "reason"), [("MY!\n", "uncommitted-work"), ("old\n", "")])
def test_a_hidden_edit_that_no_time_stamp_shows(repo, in_process, flag, content, reason):
    repo.git("config", "core.trustCtime", "false")
    repo.commit(OLD)
    os.utime(repo.path / "a", (1e9, 1e9))
    repo.git("update-index", "--refresh")
    repo.git("update-index", flag, "a")
    repo.write({"a": content})
    os.utime(repo.path / "a", (1e9, 1e9))
    assert land(repo, describe(repo, NEW)).reason == reason
    assert repo.read("a") == (content if reason else "new\n")


@pytest.mark.parametrize("fate", ["moved", "unmounted", "replaced"])
def test_a_worktree_that_is_not_where_git_has_it(repo, in_process, tmp_path, fate):
    old = repo.commit(OLD)
    repo.git("switch", "-qc", "side")
    repo.git("worktree", "add", "-q", "linked", "main")
    moved = Scratch((repo.path / "linked").rename(tmp_path / "moved"))
    if fate == "unmounted":
        (repo.path / "linked").mkdir()
    if fate == "replaced":
        Scratch.create(repo.path / "linked")

    landing = land(repo, describe(repo, NEW))
    assert (landing.reason, repo.tip("main")) == ("checkout-busy", old)
    assert "git worktree repair" in landing.hints[0]

    assert land(moved, describe(moved, NEW)).outcome == "landed"
    assert (moved.read("a"), moved.is_clean(), repo.read("a")) == ("new\n", True, "old\n")


def test_a_deleted_worktree_is_in_the_way_until_it_is_pruned(repo, in_process, tmp_path):
    repo.commit(OLD)
    repo.git("switch", "-qc", "side")
    repo.git("worktree", "add", "-q", tmp_path / "linked", "main")
    shutil.rmtree(tmp_path / "linked")
    assert "git worktree prune" in land(repo, describe(repo)).hints[-1]
    repo.git("worktree", "prune")
    assert land(repo, describe(repo)).outcome == "landed"


def test_where_nothing_can_be_linked_files_are_copied(repo, in_process, monkeypatch):
    def link(*_, **__):
        raise OSError(errno.EXDEV, "another file system")

    repo.commit(OLD)
    assert land(repo, describe(repo)).outcome == "landed"  # this makes the key, which needs a link
    use_filter(repo, "false")
    before = snapshot(repo)
    monkeypatch.setattr(os, "link", link)
    with pytest.raises(Broken, match="filter"):
        land(repo, describe(repo, NEW))
    assert (snapshot(repo), leftovers(repo)) == (before, [])


def test_a_worktree_that_goes_away_as_the_branch_moves_has_no_reversal_staged(repo, in_process, tmp_path):
    repo.commit(OLD)
    repo.git("switch", "-qc", "side")
    repo.git("worktree", "add", "-q", tmp_path / "linked", "main")
    hook = repo.path / ".git/hooks/reference-transaction"
    hook.write_text(f'#!/bin/sh\n[ "$1" = committed ] || exit 0\nmv "$PWD" "{tmp_path}/away"\nkill -9 $PPID\n')
    hook.chmod(0o755)
    assert land(repo, describe(repo, NEW)).outcome == "landed"
    away = Scratch(tmp_path / "away")
    assert (away.read("a"), away.is_clean()) == ("new\n", True)


@pytest.mark.any_git
def test_the_first_callers_limits_do_not_bind_the_next(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("LANE_AUTHORITY_IDLE", "60")
    repo.commit(OLD)
    (tmp_path / "seal.json").write_bytes(signed(repo, describe(repo, {"big": "line\n" * 400_000})))
    command, before = ("git-lane", "land", "--descriptor", tmp_path / "seal.json"), snapshot(repo)
    try:
        assert execute("sh", "-c", 'ulimit -f 1000; "$@"', "sh", *command, cwd=repo.path).exit_code == 4
        assert snapshot(repo) == before
        assert execute(*command, cwd=repo.path).exit_code == 0
    finally:
        repo.lane("authority", "stop")


@pytest.mark.any_git
def test_a_failed_landing_leaves_the_callers_empty_folder(repo, in_process, monkeypatch):
    repo.commit(OLD)
    use_filter(repo, "false")
    (repo.path / "added").mkdir()
    monkeypatch.chdir(repo.path / "added")
    with pytest.raises(Broken):
        land(repo, describe(repo, NEW))
    assert os.listdir(repo.path / "added") == []
