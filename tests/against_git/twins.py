"""Follows one recipe in two clones, with Merge Lane and without, and says where they part."""

import os
import shutil
import subprocess
from pathlib import Path
from unittest import mock

from gitmerge_lane.git.repo import git_version
from gitmerge_lane.merge.driver.review import read_records
from gitmerge_lane.text.markers import marked_lines
from tests.against_git.recipes import FILE
from tests.support.lane import LaneUser
from tests.support.repo import Scratch

SAME, DRIVER, POLICY, NEEDS_AGENT = "the same", "a driver acted", "the policy refused", "needs an agent"
UNNORMALIZED = "git does not start: a file committed against its attributes looks edited"
DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "1700000000 +0000")
GUARD = b'version = 1\n[refs."refs/heads/main"]\nmode = "guard"\n'
STOPS = {"rebase-merge": "rebase", "rebase-apply/applying": "am", "rebase-apply": "rebase", "MERGE_HEAD": "merge"}
STOPS |= {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


def _commit(branch, parent, tree, number):
    head = f"commit refs/heads/{branch}\ncommitter Test <test@example.com> {1600000000 + number} +0000\n"
    head += f"data <<END\nChange {number} of {branch}\nEND\n" + (f"from refs/heads/{parent}\n" if parent else "")
    files = (
        b"M %s inline %s\ndata %d\n%s\n" % (mode.encode(), path.encode(), len(content), content)
        for path, (mode, content) in tree.items()
    )
    return f"{head}deleteall\n".encode() + b"".join(files)


def make_origin(recipe, folder):
    """Its main is at the base, so a clone's main is two commits ahead: those have not been published."""
    origin = Scratch.create(folder, "--bare", "--template=", f"--object-format={recipe.object_format}")
    policy = {".gitmerge-lane.toml": (FILE, GUARD)} if recipe.guarded else {}
    stream = _commit("main", None, recipe.base | policy, 0)
    for branch, trees in (("topic", recipe.sides["topic"]), ("draft", recipe.sides["main"])):
        stream += b"".join(_commit(branch, None if n else "main", tree | policy, n + 1) for n, tree in enumerate(trees))
    subprocess.run(["git", "--git-dir", folder, "fast-import", "--quiet"], input=stream, check=True)
    with open(folder / "config", "a") as config:
        config.write("[uploadpack]\nallowFilter = true\n")
    return origin


def check_out(recipe, origin, folder):
    options = ["--no-checkout", "--template=", *(f"--config={key}={value}" for key, value in recipe.settings.items())]
    options += {"blobless": ["--filter=blob:none"], "treeless": ["--filter=tree:0"]}.get(recipe.layout, [])
    options += ["--ref-format=reftable"] if recipe.reftable and git_version() >= (2, 45) else []
    clone = origin.clone(folder / "clone", *options)
    moves = "update refs/heads/main origin/draft\ncreate refs/heads/topic origin/topic\n"
    clone.git("update-ref", "--stdin", stdin=moves + "delete refs/remotes/origin/draft\n")
    if recipe.layout == "worktree":
        clone.git("update-ref", "--no-deref", "HEAD", "main")
        clone.git("worktree", "add", "-q", folder / "linked", "main")
        clone = Scratch(folder / "linked")
    elif recipe.layout == "sparse":
        clone.git("sparse-checkout", "set", "lib")
    clone.git("reset", "-q", "--hard")
    return clone


def soil(recipe, clone):
    for path, how in recipe.dirty:
        if how == "untracked":
            clone.write({f"{Path(path).name}.draft": "not yet added\n"})
        elif (clone.path / path).is_file():
            clone.write({path: clone.read(path) + "\n"})
            if how == "staged":
                clone.git("add", "--", path)


def state(clone):
    files = {
        str(path.relative_to(clone.path)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for entry in clone.path.iterdir()
        if entry.name != ".git"
        for path in (entry.rglob("*") if entry.is_dir() and not entry.is_symlink() else [entry])
        if path.is_symlink() or path.is_file()
    }
    runnable = {path for path in files if os.lstat(clone.path / path).st_mode & 0o100}
    refs = [line for line in clone.git("show-ref", "--head").split("\n") if " refs/lane/" not in line]
    index = clone.git("ls-files", "-z", "--stage", "-t").replace("\0", "\n")
    return {"refs": refs, "index": index, "executable": runnable, **files}


def _steps(clone, command):
    if command not in ("abort", "continue"):
        return [step.split() for step in command.split("; ")]
    folder = Path(clone.git("rev-parse", "--absolute-git-dir"))
    for sign, name in STOPS.items():
        if (folder / sign).exists() or (
            sign.isupper() and not clone.try_git("rev-parse", "-q", "--verify", sign).exit_code
        ):
            # Ours, so that no markers are committed: a guard would refuse those.
            settle = [["checkout", "--ours", "."], ["add", "-u"]] if command == "continue" else []
            return [*settle, [name, f"--{command}"]]
    return []


def _driver_accounts_for(records, by_git, expected, found):
    """The driver keeps a record whenever it writes anything but git's own result. These are of one step."""
    for record in records:
        before, after = (marked_lines((record.folder / name).read_bytes(), 7) for name in ("git", "merged"))
        has_git_stopped = by_git.exit_code or any(line.startswith("M") for line in expected["index"].split("\n"))
        if record.doubts != ["unsound"] and not (has_git_stopped and after < before):
            return False
    if expected["refs"] != found["refs"]:
        return bool(records)  # one of the two went on to commit, so any file may differ
    paths = {record.path for record in records}
    entries = set(expected["index"].split("\n")) ^ set(found["index"].split("\n"))
    differing = {key for key in (*expected, *found) if expected.get(key) != found.get(key)} - {"exit", "index"}
    return bool(records) and differing | {entry.partition("\t")[2] for entry in entries} <= paths


def _is_rightly_refused(plain, old):
    """Judged by what git alone made of main: it lost a published commit, or gained markers or a one-sided merge."""
    if plain.try_git("merge-base", "--is-ancestor", "origin/main", "main").exit_code:
        return True
    for commit in plain.git("rev-list", "main", f"^{old}", "^topic").split():
        if not plain.try_git("grep", "-q", "-E", "^<{7,} ", commit).exit_code:
            return True
        if len(parents := plain.git("rev-parse", f"{commit}^@").split()) == 2:
            by_itself = plain.try_git("merge-tree", "--write-tree", *parents)
            if by_itself.exit_code or by_itself.stdout.strip() != plain.tip(f"{commit}^{{tree}}"):
                return True
    return False


def _difference(plain, ours):
    key = next(key for key in (*plain, *ours) if plain.get(key) != ours.get(key))
    return f"{key}:\n  git:  {plain.get(key)!r}\n  lane: {ours.get(key)!r}"


def _twins(recipe, folder):
    origin = make_origin(recipe, folder / "origin")
    plain, ours = (check_out(recipe, origin, folder / name) for name in ("plain", "ours"))
    installed = LaneUser(ours, os.environ["HOME"])("install")
    assert installed.exit_code == 0, installed.stderr
    return plain, ours


@mock.patch.dict(os.environ, DATES)
def compare_commands(recipe, folder):
    """Raises AssertionError at a difference that neither a driver nor the policy accounts for."""
    plain, ours = _twins(recipe, folder)
    lane_dir = folder / "ours/clone/.git/lane"
    for clone in (plain, ours):
        soil(recipe, clone)
    for command in recipe.commands:
        for step in _steps(plain, command):
            shutil.rmtree(lane_dir / "driver", ignore_errors=True)
            old = plain.tip("main") if recipe.guarded else None
            by_git, by_us = plain.try_git(*step), ours.try_git(*step)
            expected, found = (
                {"exit": done.exit_code} | state(clone) for done, clone in ((by_git, plain), (by_us, ours))
            )
            if expected == found:
                assert not any(word in by_us.stderr for word in ("could not run", "failed on")), by_us.stderr
            elif _driver_accounts_for(read_records(lane_dir), by_git, expected, found):
                return DRIVER
            elif recipe.guarded and "refusing to update" in by_us.stderr and _is_rightly_refused(plain, old):
                assert "cannot be judged" not in by_us.stderr, by_us.stderr
                return POLICY
            else:
                raise AssertionError(f"git {' '.join(step)}: {_difference(expected, found)}\n{by_us.stderr}")
    return SAME


@mock.patch.dict(os.environ, DATES)
def compare_run(recipe, folder):
    """A run that needs no agent has the tree of `git merge` in the same installation."""
    origin = make_origin(recipe, folder / "origin")
    clone = check_out(recipe, origin, folder / "ours")
    lane = LaneUser(clone, os.environ["HOME"])
    assert lane("install").exit_code == 0
    run = lane("run", "topic", "--no-land", "--json")
    assert run.exit_code in (0, 3), run.stderr
    merged = clone.try_git("-c", "core.hooksPath=/dev/null", "merge", "--no-commit", "topic")
    if "Your local changes" in merged.stderr:  # a run that does not land never looks at the files
        return UNNORMALIZED
    if run.exit_code:
        codes = {question["code"] for question in run.json["escalation"]["questions"]}
        assert merged.exit_code or not codes & {"no-agent", "needs-person"}, f"git merges it:\n{run.stderr}"
        return NEEDS_AGENT
    assert merged.exit_code == 0, f"the lane sealed what git stops at:\n{merged.stdout}{merged.stderr}"
    differing = clone.git("diff", "--cached", "--stat", run.json["commit"])
    assert not differing, f"the lane's tree is not git's:\n{differing}"
    return SAME
