"""The names in conflict markers. Git before 2.44 does not give them to a driver, so they are worked out as it does."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial

from gitmerge_lane.git.caller import merged_heads
from gitmerge_lane.git.line_merge import Three
from gitmerge_lane.git.process import quick_git
from gitmerge_lane.merge.driver.arguments import Arguments
from gitmerge_lane.merge.driver.options import checks_out_files, git_text, remote_branch, saved_text

PLAIN = ("base", "ours", "theirs")
_INDEX = "--cached"
_UNKNOWN = ("", "", "")
_remerged: set[tuple[str, ...]] = set()  # each file is merged once for each merge that is shown

Sides = tuple[Three, Three]  # the labels, and the commits that they name where those are known


def find_labels(arguments: Arguments, path: str, texts: tuple[bytes, bytes, bytes]) -> Three:
    find = _FINDERS.get(arguments.command)
    if arguments.command in ("log", "show", "diff-tree", "whatchanged"):
        find = partial(_of_remerge, path=path, texts=texts[1:])
    labels, commits = (find and find(arguments)) or (PLAIN, _UNKNOWN)
    if not (texts[0] and all(commits)):
        return labels
    paths = _paths(commits, path, follows_folders=arguments.command != "am")
    # Git's older strategy, which these commands use, names the paths even if both sides renamed the file alike.
    if len(set(paths if arguments.command in ("am", "checkout", "switch") else paths[1:])) == 1:
        return labels
    return f"{labels[0]}:{paths[0]}", f"{labels[1]}:{paths[1]}", f"{labels[2]}:{paths[2]}"


def _paths(commits: Three, path: str, follows_folders: bool) -> Three:
    """Where each version of a renamed file lies."""
    base, ours, theirs = commits
    if git_text("rev-parse", *(f"{'' if commit == _INDEX else commit}:{path}" for commit in commits), "--"):
        return path, path, path
    here, there = _renames(base, ours), _renames(base, theirs)
    if follows_folders and git_text("config", "--type=bool", "merge.directoryRenames") != "false":
        here, there = _into_moved_folders(base, ours, theirs), _into_moved_folders(base, theirs, ours)
    old = next((old for renames in (here, there) for old, new in renames.items() if new == path), path)
    return old, here.get(old, old), there.get(old, old)


@cache
def _into_moved_folders(base: str, side: str, other: str) -> dict[str, str]:
    """The side's renames. A folder that the other side has emptied is taken to be where most of its files went."""
    went: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for paths in _renames(base, other).items():
        old, new = map(os.path.dirname, paths)
        while old:
            went[old][new] += 1
            if os.path.basename(old) != os.path.basename(new):
                break
            old, new = os.path.dirname(old), os.path.dirname(new)

    @cache
    def moved(folder: str) -> str:
        (place, most), (_, fewer), *_ = [*went[folder].most_common(2), ("", 0), ("", 0)]
        listing = ("ls-files", "--cached") if other == _INDEX else ("ls-tree", other)
        if most > fewer and not git_text("--literal-pathspecs", *listing, "--", f"{folder}/"):
            return place
        return folder and followed(folder)

    def followed(path: str) -> str:
        return os.path.join(moved(os.path.dirname(path)), os.path.basename(path))

    return {old: followed(new) for old, new in _renames(base, side).items()}


@cache
def _renames(base: str, side: str) -> dict[str, str]:
    command = ("diff-index", _INDEX, base) if side == _INDEX else ("diff-tree", "-r", base, side)
    fields = git_text(*command, "-z", "-M", "-l7000", "--name-status", "--diff-filter=R", "--").split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def _commit(name: str) -> str:
    # The suffix would become part of a search such as `:/fix`, so the name is resolved first.
    found = git_text("rev-parse", "--quiet", "--verify", "--end-of-options", "@{-1}" if name == "-" else name)
    return found and git_text("rev-parse", "--quiet", "--verify", f"{found}^{{commit}}")


def _short(commit: str) -> str:
    return git_text("rev-parse", "--short", commit)


def _described(commit: str) -> str:
    encoding = git_text("config", "i18n.commitEncoding") or "UTF-8"
    text = git_text("log", "-1", "--no-show-signature", f"--encoding={encoding}", "--format=%h%n%B", commit, "--")
    short, _, message = text.partition("\n")
    return "{} ({})".format(short, message.lstrip("\n").partition("\n")[0])


@cache
def _of_merging(our_label: str, their_label: str, ours: str, theirs: str) -> Sides:
    bases = git_text("merge-base", "--all", ours, theirs).split()
    label = _short(bases[0]) if len(bases) == 1 else "merged common ancestors" if bases else "empty tree"
    return (label, our_label, their_label), (bases[0] if bases else "", ours, theirs)


def _of_merge(_: Arguments) -> Sides | None:
    heads = list(merged_heads().items())
    return _of_merging("HEAD", heads[-1][1], "HEAD", heads[-1][0]) if heads else None


def _of_merge_tree(arguments: Arguments) -> Sides | None:
    names = arguments.names
    if len(names) == 3:  # its older form
        return ("", ".our", ".their"), _UNKNOWN
    return _of_merging(*names, *names) if len(names) == 2 else None


def _of_notes(arguments: Arguments) -> Sides:
    local = git_text("notes", *(f"--ref={ref}" for ref in arguments.values("ref")), "get-ref")
    remote = arguments.names[-1]
    return ("", local, remote if _commit(remote) else git_text("notes", f"--ref={remote}", "get-ref")), _UNKNOWN


def _of_remerge(arguments: Arguments, path: str, texts: tuple[bytes, bytes]) -> Sides | None:
    """Git does not say which merge it is showing. It is the next whose parents have these versions of the file."""
    from gitmerge_lane.git.repo import Repo
    from gitmerge_lane.git.trees import entry_at

    repo = Repo.discover()
    blobs = list(map(repo.blob_id, texts))
    for limit in (100, -1):  # a whole history takes long to list
        for parents in (merges := _merges_shown(arguments, limit)):
            found = [entry_at(repo, parent, path) for parent in parents]
            same = sum(entry.id == blob for entry, blob in zip(found, blobs, strict=True) if entry)
            # A side that renamed the file lacks the path.
            if (path, *parents) not in _remerged and (same >= 2 - (None in found) or len(merges) == 1):
                _remerged.add((path, *parents))
                labels = (git_text("log", "-1", "--no-show-signature", "--format=%h (%s)", p, "--") for p in parents)
                return _of_merging(*labels, *parents)
    return None


@cache
def _merges_shown(arguments: Arguments, limit: int) -> list[list[str]]:
    """The parents of those merges at least that the command shows, in its order."""
    refs = ("all", "branches", "tags", "remotes", "glob")
    words = [f"--{name}{value and '='}{value}" for name, value in arguments.options if name in refs] + arguments.names
    revisions = [found for word in words for found in git_text("rev-parse", "--revs-only", "--no-flags", word).split()]
    order = [f"--{flag}" for flag in arguments.flags("reverse", "first-parent", "topo-order", "date-order")]
    order += ["--no-walk=unsorted"] * (arguments.command in ("show", "diff-tree"))
    options = ("--parents", "--min-parents=2", "--max-parents=2", f"--max-count={limit}", *order)
    return [line.split()[1:] for line in git_text("rev-list", *options, *(revisions or ["HEAD"]), "--").splitlines()]


def _of_picking(commit: str, mainline: str, reverts: bool) -> Sides | None:
    if not commit:
        return None
    label, parent = _described(commit), _commit(f"{commit}^{mainline}")
    parent_label = f"parent of {label}" if parent else "(empty tree)"
    if reverts:
        return (label, "HEAD", parent_label), (commit, _commit("HEAD"), parent)
    return (parent_label, "HEAD", label), (parent, _commit("HEAD"), commit)


def _of_pick(arguments: Arguments) -> Sides | None:
    """One commit is picked without a list, even while a list is stopped."""
    is_single = len(arguments.names) == 1 and not arguments.flags("stdin")
    commit = _commit(arguments.names[0]) if is_single else ""
    commit = commit or _commit([*saved_text("sequencer/todo").split(), "", ""][1])
    mainline = [
        *arguments.values("m", "mainline"),
        *saved_text("sequencer/opts").partition("mainline =")[2].split(),
        "1",
    ]
    return _of_picking(commit, mainline[0], arguments.command == "revert")


def _of_rebase(_: Arguments) -> Sides | None:
    """Git moves a step to `done` before it starts on it."""
    step, *words = saved_text("rebase-merge/done").rstrip("\n").rpartition("\n")[2].split() or [""]
    if step not in ("merge", "m"):
        return _of_picking(_commit(next((word for word in words if word[0] != "-"), "")), "1", reverts=False)
    name = words[2] if words[0] in ("-C", "-c") else words[0]
    name = f"refs/rewritten/{name}" if _commit(f"refs/rewritten/{name}") else name
    return _of_merging("HEAD", name, _commit("HEAD"), _commit(name))


def _of_am(_: Arguments) -> Sides:
    """It merges two trees of only the patch's files. It keeps the patched one, and the other is made again."""
    import shlex

    labels = ("constructed merge base", "HEAD", saved_text("rebase-apply/final-commit").partition("\n")[0])
    folder = git_text("rev-parse", "--path-format=absolute", "--git-path", "rebase-apply")
    options = shlex.split(saved_text("rebase-apply/apply-opt"))
    git_text("apply", *options, f"--build-fake-ancestor={folder}/lane-index", f"{folder}/patch")
    indexes = ({**os.environ, "GIT_INDEX_FILE": f"{folder}/{name}-index"} for name in ("lane", "patch-merge"))
    base, theirs = (quick_git("write-tree", environment=index)[1].decode().strip() for index in indexes)
    return labels, (base, _commit("HEAD"), theirs)


def _of_stash(arguments: Arguments) -> Sides:
    name = [*arguments.names[2 if arguments.names[:1] == ["branch"] else 1 :], "0"][0]
    stash = _commit(f"refs/stash@{{{name}}}" if name.isdecimal() else name)
    return ("Stash base", "Updated upstream", "Stashed changes"), (f"{stash}^", _INDEX, stash)


def _of_checkout(arguments: Arguments) -> Sides | None:
    if checks_out_files(arguments):
        return None
    name = (arguments.names or ["HEAD"])[0]
    if name == "-" or name.startswith("@{"):
        name = git_text("rev-parse", "--abbrev-ref", "@{-1}" if name == "-" else name) or _commit(name)
    start = name if _commit(name) else remote_branch(name)
    old = git_text("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/") or _short("HEAD")
    return (old, start or name, "local"), ("HEAD", start, _INDEX)


_FINDERS: dict[str, Callable[[Arguments], Sides | None]] = {
    "merge": _of_merge,
    "merge-tree": _of_merge_tree,
    "notes": _of_notes,
    "rebase": _of_rebase,
    "am": _of_am,
    "cherry-pick": _of_pick,
    "revert": _of_pick,
    "stash": _of_stash,
    "checkout": _of_checkout,
    "switch": _of_checkout,
}
