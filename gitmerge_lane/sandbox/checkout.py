"""Makes a repository of its own that borrows the user's objects and holds one tree, byte for byte."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gitmerge_lane.errors import Broken
from gitmerge_lane.git.merging import Conflict
from gitmerge_lane.git.repo import Repo, run_git
from gitmerge_lane.git.trees import tree_id
from gitmerge_lane.sandbox.extent import Extent

_CONFIG = """\
[core]
    bare = false
    autocrlf = false
[merge]
    conflictStyle = diff3
[checkout]
    workers = 0
[gc]
    auto = 0
[maintenance]
    auto = false
"""
# Lets git commit although the files outside a sparse checkout are not here.
_PROMISOR = '[remote "absent"]\n    promisor = true\n    url = /dev/null\n'
_NO_CONVERSION = "* -text -eol -filter -ident -working-tree-encoding\n"


def object_folders(repo: Repo) -> list[Path]:
    """The repository's own, and those that it borrows from in turn."""
    folders = [folder.resolve() for folder in repo.object_dirs]
    for folder in folders:
        listing = folder / "info" / "alternates"
        for line in os.fsdecode(listing.read_bytes()).splitlines() if listing.exists() else ():
            if line and not line.startswith("#") and (borrowed := (folder / line).resolve()) not in folders:
                folders.append(borrowed)
    return [folder for folder in folders if folder.is_dir()]


def _alternate(folder: Path) -> str:
    """Quoted only where it must be, since libgit2 reads no quotes."""
    return json.dumps(str(folder), ensure_ascii=False) if "\n" in str(folder) else str(folder)


def checkout(
    repo: Repo,
    folder: Path,
    *,
    tree: str,
    head: str,
    merge_head: str | None = None,
    conflicts: Sequence[Conflict] = (),
    refs: Mapping[str, str] = {},
    include: Iterable[str] = (),
) -> None:
    """With `merge_head` the merge is stopped. The conflicts and `include` are there even outside a sparse checkout."""
    extent = Extent.of(repo)
    tree = tree_id(repo, tree)
    wanted = sorted({*include, *(path for conflict in conflicts for path in (conflict.path, *conflict.related))})
    if extent.promisors:
        extent.fetch_missing(tree, wanted, [head, merge_head, *refs.values()] if merge_head else [])
    files = {
        "HEAD": f"{head}\n",
        "config": repo.format_config + _CONFIG + (_PROMISOR if extent.promisors else ""),
        "info/attributes": _NO_CONVERSION,
        "objects/info/alternates": "".join(f"{_alternate(path)}\n" for path in object_folders(repo)),
        "packed-refs": "".join(f"{commit} {_full_name(name)}\n" for name, commit in refs.items()),
    }
    if merge_head:
        files |= {"MERGE_HEAD": f"{merge_head}\n", "MERGE_MSG": "Merge\n", "ORIG_HEAD": f"{head}\n"}
    _lay_out(repo, folder / ".git", files)
    if extent.sparse_patterns:
        _read_sparsely(folder, tree, extent, wanted)
    else:
        git_in_fresh(folder, "read-tree", "--reset", "-u", tree)
    if conflicts:
        git_in_fresh(folder, "update-index", "-z", "--index-info", lines=_unmerged(repo, conflicts))


def _lay_out(repo: Repo, git_dir: Path, files: Mapping[str, str]) -> None:
    git_dir.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("refs/heads", "info", "objects/info"):
        (git_dir / name).mkdir(parents=True)
    for name, content in files.items():
        (git_dir / name).write_bytes(os.fsencode(content))
    for name in ("shallow", "info/exclude"):
        if (repo.common_dir / name).is_file():
            shutil.copyfile(repo.common_dir / name, git_dir / name)


def _read_sparsely(folder: Path, tree: str, extent: Extent, wanted: Sequence[str]) -> None:
    (folder / ".git/info/sparse-checkout").write_bytes(extent.sparse_patterns)
    options = ["-c", "core.sparseCheckout=true", "-c", f"core.sparseCheckoutCone={extent.cone}"]
    git_in_fresh(folder, *options, "read-tree", "--reset", "-u", tree)
    absent = [path for path in wanted if not os.path.lexists(folder / path) and extent.holds(tree, path)]
    if absent:
        git_in_fresh(folder, "update-index", "--no-skip-worktree", "-z", "--stdin", lines=absent)
        git_in_fresh(folder, "checkout-index", "-u", "-z", "--stdin", lines=absent)


def _unmerged(repo: Repo, conflicts: Sequence[Conflict]) -> Iterable[str]:
    for conflict in conflicts:
        stages = enumerate((conflict.base, conflict.ours, conflict.theirs), 1)
        if lines := [f"{entry.mode:o} {entry.id} {stage}\t{conflict.path}" for stage, entry in stages if entry]:
            yield f"0 {repo.null_id}\t{conflict.path}"
            yield from lines


def _full_name(ref: str) -> str:
    return ref if ref.startswith("refs/") else f"refs/heads/{ref}"


def git_in_fresh(folder: Path, *args: str, lines: Iterable[str] = ()) -> list[str]:
    """Only while the folder is being made: once anything has run in it, its `.git` is not to be trusted."""
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_DIR": ".git",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
    }
    done = run_git(*args, cwd=folder, env=env, stdin=b"".join(os.fsencode(line) + b"\0" for line in lines))
    if b"error:" in done.stderr:
        raise Broken(f"cannot check out the merge: {os.fsdecode(done.stderr).strip()[:1000]}", ["Run 'git fsck'."])
    return os.fsdecode(done.stdout).split("\0")[:-1]
