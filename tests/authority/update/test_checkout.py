"""A checked-out target's files come along, and nobody's work is touched."""

import os

import pytest

from gitmerge_lane.authority.target import find_target
from gitmerge_lane.authority.update.worktrees import checkouts_of
from gitmerge_lane.errors import BadInput
from gitmerge_lane.git.repo import Repo, git_version
from gitmerge_lane.git.trees import EXECUTABLE, SUBMODULE, SYMLINK, Entry, write_blob
from gitmerge_lane.seal.refusal import Refusal
from tests.support.hooked import script
from tests.support.repo import Scratch
from tests.support.sealing import describe, is_sealed, land, snapshot

pytestmark = pytest.mark.usefixtures("in_process")

MAIN = "refs/heads/main"
BASE = {"a": "1\n", "b": "1\n", "c": "1\n", "dir/x": "1\n", ".gitignore": "*.log\nbuild\n"}


def test_files_come_along_and_other_work_stays(repo):
    repo.commit(BASE | {"gone": "1\n", "file": "1\n"})
    repo.write({"b": "staged\n"})
    repo.git("add", "b")
    repo.write({"b": "staged, then edited\n", "c": "edited\n", "new/mine": "untracked\n", "new/x.log": "ignored\n"})
    os.utime(repo.path / "a", (1, 1))
    before = repo.git("status", "--porcelain", "--ignored", "-uall")
    blob = write_blob(repo.open(), b"a")
    odd = os.fsdecode(b"new/caf\xe9 \n*")
    change = {"a": "2\n", "gone": None, odd: "1\n", "file": None, "file/in": "1\n", "dir/x": None, "dir": "file\n"}
    change |= {"link": Entry(SYMLINK, blob), "tool": Entry(EXECUTABLE, blob), "sub": Entry(SUBMODULE, "1" * 40)}

    assert land(repo, describe(repo, change)).outcome == "landed"

    assert repo.git("status", "--porcelain", "--ignored", "-uall") == before
    assert [repo.read(name) for name in ("a", "b", odd, "link")] == ["2\n", "staged, then edited\n", "1\n", "2\n"]
    assert repo.git("show", ":b") == "staged"
    assert repo.git("reflog", "-1", "--format=%gs") == "lane: land test-run"
    assert sorted(path.name for path in (repo.path / ".git").glob("index*")) == ["index"]


@pytest.mark.parametrize(
    ("mine", "command", "change", "named"),
    [
        ({"a": "mine\n"}, (), {"a": "2\n"}, "a"),
        ({"a": "mine\n"}, ("add", "a"), {"a": None}, "a"),
        ({"a": None}, (), {"a": "2\n"}, "a"),
        ({"a": "mine\n"}, ("update-index", "--assume-unchanged", "a"), {"a": "2\n"}, "a"),
        ({"a": "mine\n"}, ("update-index", "--skip-worktree", "a"), {"a": "2\n"}, "a"),
        ({}, ("rm", "--cached", "a"), {"a": "2\n"}, "a"),
        ({"n": "mine\n"}, (), {"n": "2\n"}, "n"),
        ({"n": "mine\n"}, ("add", "-N", "n"), {"n": "2\n"}, "n"),
        ({"n.log": "mine\n"}, (), {"n.log": "2\n"}, "n.log"),
        ({"build": "mine\n"}, (), {"build/deep/n": "2\n"}, "build"),
        ({"build/deep/n": "mine\n"}, (), {"build": "2\n"}, "build/deep/n"),
        ({"dir/n.log": "mine\n"}, (), {"dir/x": None, "dir": "2\n"}, "dir/n.log"),
    ],
)
def test_work_in_the_way_refuses_the_landing(repo, mine, command, change, named):
    old = repo.commit(BASE)
    repo.write(mine)
    if command:
        repo.git(*command)
    before = snapshot(repo)

    landing = land(repo, describe(repo, change | {"c": "2\n"}))

    assert landing.reason == "uncommitted-work"
    assert f"'{named}'" in landing.message
    assert (repo.tip(), snapshot(repo)) == (old, before)


def test_what_is_already_staged_as_it_lands_is_not_in_the_way(repo):
    repo.commit(BASE)
    repo.write({"a": "2\n", "n": "2\n"})
    repo.git("add", "a", "n")
    assert land(repo, describe(repo, {"a": "2\n", "n": "2\n"})).outcome == "landed"
    assert repo.is_clean()


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_a_stopped_operation_on_the_target_refuses_the_landing(repo, operation):
    old = repo.diverge(BASE, {"a": "ours\n"}, {"a": "theirs\n"})
    assert repo.try_git(operation, "topic").exit_code == 1
    assert land(repo, describe(repo)).reason == "checkout-busy"
    repo.git(operation, "--abort")
    assert repo.tip() == old


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_somebody_elses_lock_is_left_alone(repo, lock):
    old = repo.commit(BASE)
    repo.write({f".git/{lock}": ""})
    os.utime(repo.path / ".git" / lock, (1, 1))
    landing = land(repo, describe(repo))
    assert (landing.reason, repo.tip()) == ("locked", old)
    assert lock in landing.message
    assert (repo.path / ".git" / lock).exists()


def test_a_hooks_refusal_is_passed_on(repo):
    repo.commit(BASE)
    repo.write({".git/hooks/reference-transaction": '#!/bin/sh\necho frozen >&2\n[ "$1" != prepared ]\n'})
    (repo.path / ".git/hooks/reference-transaction").chmod(0o755)
    landing = land(repo, describe(repo))
    assert landing.reason == "hook"
    assert "frozen" in landing.message
    assert repo.is_clean()


def test_a_prune_in_the_middle_of_a_landing_loses_no_seal(repo):
    repo.commit(BASE)
    said = describe(repo)
    repo.git("branch", "topic", said.commit)
    repo.write({".git/hooks/post-index-change": "#!/bin/sh\n[ ! -e .git/index.lane-writing ] || git prune\n"})
    (repo.path / ".git/hooks/post-index-change").chmod(0o755)
    assert land(repo, said).outcome == "landed"
    repo.git("fsck")
    assert is_sealed(repo.open(), said.commit)


def test_the_worktree_that_has_the_target_follows_and_no_other(repo, tmp_path):
    repo.commit(BASE)
    repo.git("switch", "-qc", "side")
    assert land(repo, describe(repo, {"a": "2\n"})).outcome == "landed"
    repo.git("worktree", "add", "-q", tmp_path / "linked", "main")
    linked = Scratch(tmp_path / "linked")
    linked.git("sparse-checkout", "set", "--sparse-index", "elsewhere")

    assert land(repo, describe(repo, {"a": "3\n", "dir/y": "3\n"})).outcome == "landed"

    assert (repo.read("a"), linked.read("a")) == ("1\n", "3\n")
    assert not (linked.path / "dir").exists()
    assert repo.is_clean()
    assert linked.is_clean()


@pytest.mark.parametrize("layout", ["separate", "submodule", "split-index", "reftable"])
def test_other_layouts(tmp_path, layout):
    if layout == "reftable" and git_version() < (2, 45):
        pytest.skip("this git has no reftable")
    options = {"separate": [f"--separate-git-dir={tmp_path / 'apart'}"], "reftable": ["--ref-format=reftable"]}
    repo = Scratch.create(tmp_path / "repo", *options.get(layout, []))
    repo.commit(BASE)
    if layout == "split-index":
        repo.git("update-index", "--split-index")
    if layout == "submodule":
        outer = Scratch.create(tmp_path / "outer")
        outer.git("-c", "protocol.file.allow=always", "submodule", "add", repo.path, "inner")
        repo = Scratch(outer.path / "inner")
        repo.git("config", "--global", "safe.bareRepository", "explicit")
    assert land(repo, describe(repo, {"a": "2\n"})).outcome == "landed"
    assert repo.read("a") == "2\n"
    assert repo.is_clean()


def test_targets_are_branches_here_or_on_a_remote(repo, tmp_path):
    repo.commit(BASE)
    repo.git("tag", "v1")
    repo.git("branch", "team/x")
    clone = repo.clone(tmp_path / "clone")
    clone.git("symbolic-ref", "refs/heads/master", "refs/heads/main")
    found = {name: find_target(clone.open(), name).name for name in (None, "master", "origin/HEAD", "origin/team/x")}
    assert list(found.values()) == ["main", "main", "origin/main", "origin/team/x"]
    for name in ("v1", "absent", "refs/tags/v1", "refs/heads/absent", "ma*", "origin/*", "origin/a b", "--all", ""):
        with pytest.raises(BadInput):
            find_target(clone.open(), name)
    with pytest.raises(BadInput, match="has no branch"):
        find_target(clone.open(), "origin/absent").tip()


def test_a_working_tree_that_only_the_caller_names_comes_along(repo, tmp_path):
    repo.commit(BASE)
    repo.git("config", "core.bare", "true")
    git_dir = (repo.path / ".git").rename(tmp_path / "dotfiles.git")
    bare = Repo(git_dir, git_dir, None)

    assert [each.work_tree for each in checkouts_of(bare, MAIN, repo.path)] == [repo.path]
    assert checkouts_of(bare, "refs/heads/other", repo.path) == []


def test_a_branch_that_a_rebase_carries_along_is_busy(repo):
    repo.diverge({"a": "1\n"}, {"a": "2\n"}, {"a": "3\n"})
    repo.git("switch", "-qc", "top")
    repo.commit({"b": ""})
    assert repo.try_git("rebase", "--update-refs", "topic").exit_code

    with pytest.raises(Refusal, match="'git rebase' is in progress"):
        checkouts_of(repo.open(), MAIN, None)


def test_a_refusal_leaves_a_split_index_whole(repo):
    for key, value in (("core.splitIndex", "1"), ("splitIndex.maxPercentChange", "0")):
        repo.git("config", key, value)
    repo.git("config", "splitIndex.sharedIndexExpire", "now")
    repo.commit(BASE)
    repo.write({"a": "mine\n"})
    os.utime(repo.path / "b", (1, 1))

    assert land(repo, describe(repo, {"a": "2\n"})).outcome == "refused"
    assert repo.git("diff", "--name-only") == "a"


def test_the_callers_folder_stays_as_with_git(repo):
    repo.diverge(BASE | {"other/x": "1\n"}, {"a": "2\n"}, {"dir/x": None, "other/x": None})
    done = repo.lane("run", "topic", cwd=repo.path / "dir")
    assert done.exit_code == 0, done.stderr
    assert (os.listdir(repo.path / "dir"), (repo.path / "other").exists()) == ([], False)


@pytest.mark.parametrize(
    ("when", "path"), [("hook", "a"), ("hook", "new.log"), ("hook", "c"), ("filter", "c"), ("filter", "dir/x")]
)
def test_an_edit_made_during_the_landing_refuses_it(repo, when, path):
    """Git has checked every file by the time that it runs the filter of `b`."""
    old, edit = repo.commit(BASE), f"echo 3 >{path}"
    said = describe(repo, dict.fromkeys(("a", "b", "c", "dir/x", "new.log"), "2\n"))
    repo.git("update-index", "--assume-unchanged", "c")
    if when == "hook":
        script(repo.path / ".git/hooks/reference-transaction", f'[ "$1" != prepared ] || {edit}')
    else:
        repo.write({".git/info/attributes": "b filter=slow\n"})
        repo.git("config", "filter.slow.smudge", f"{edit}; cat")
    index, files = snapshot(repo)

    landing = land(repo, said)

    assert (landing.reason, f"'{path}'" in landing.message) == ("uncommitted-work", True)
    assert (repo.tip(), snapshot(repo)) == (old, (index, files | {path: b"3\n"}))
