"""The merge as this repository's git would make it, with its settings, its own drivers and ours."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from gitmerge_lane.classify.compare.drivers import with_drivers
from gitmerge_lane.classify.integration import Integration
from gitmerge_lane.git.configured import configured_git, configured_merge, uncommitted_attribute_files
from gitmerge_lane.git.merge_settings import MergeSettings, is_on
from gitmerge_lane.git.merging import Merge
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.git.stock import AttributeFiles, attribute_files, attribute_files_above, attributes_of, stock_git
from gitmerge_lane.git.trees import changed_entries, edit_tree, entry_at
from gitmerge_lane.languages.definitions import language_name

# With any other value, git's merge may not be the stock one.
_USUAL = {
    "merge.renames": "true",
    "merge.renamelimit": "",
    "merge.directoryrenames": "conflict",
    "diff.renames": "true",
    "diff.renamelimit": "",
    "diff.algorithm": "histogram",
    "core.bigfilethreshold": "",
}
_LEFT_TO_GIT = ("ours", "theirs", "ignore-", "patience", "histogram", "diff-algorithm=")
_UNSPECIFIED = "unspecified"


@dataclass(frozen=True)
class GitMerge:
    plain: Merge  # without our drivers
    driven: Merge
    configured: frozenset[str]  # the paths where `plain` is not the stock merge
    filtered: frozenset[str]  # the conflicted paths that are stored through a filter


def git_merge(repo: Repo, stock: Merge, settings: MergeSettings, *, is_made: bool, keep: Collection[str]) -> GitMerge:
    """`is_made`: git has stopped in this merge, so it has run its drivers. Ours leave the paths in `keep` alone."""
    if stock.bases in ((stock.ours,), (stock.theirs,)) and not stock.conflicts:
        return GitMerge(stock, stock, frozenset(), frozenset())
    contested = _contested(repo, stock)
    tracked = attribute_files_above(repo, stock.ours, contested)
    uncommitted = () if is_made else uncommitted_attribute_files(repo, stock.ours, contested)
    with configured_git(repo, settings, tracked + uncommitted) as git:
        attributes = attributes_of(git, contested, "merge", "filter")
    default = settings.get("merge.default", "lane")
    drivers = {path: default if name == _UNSPECIFIED else name for path, name in attributes["merge"].items()}
    plain = stock
    if not is_made and (
        any(settings.get(key, usual) != usual for key, usual in _USUAL.items())
        or settings.strategy_options
        or settings.renormalizes
        or settings.replaces_our_driver
        or any(name != "lane" for name in drivers.values())
        or _names_a_driver(repo, tracked, contested)
    ):
        files = attribute_files(repo, stock.ours, stock.theirs) + uncommitted
        with configured_git(repo, for_one_merge(settings), files, stock.ours) as git:
            plain = configured_merge(repo, git, stock, settings.strategy_options)
    configured = changed_entries(repo, stock.tree, plain.tree).keys() | {
        conflict.path for conflict in {*stock.conflicts} ^ {*plain.conflicts}
    }
    ours = {path for path, name in drivers.items() if name == "lane" and is_driven(path, settings)}
    ours -= {*keep, *configured}
    filtered = frozenset(path for path, name in attributes["filter"].items() if settings.has_filter(name))
    return GitMerge(plain, _driven(repo, stock, plain, ours), frozenset(configured), filtered)


def _names_a_driver(repo: Repo, tracked: AttributeFiles, paths: list[str]) -> bool:
    """The stock merge has followed the tracked attributes, even where the user's own take them back."""
    if not tracked:
        return False
    with stock_git(repo, tracked) as git:
        return bool({*attributes_of(git, paths, "merge")["merge"].values()} - {_UNSPECIFIED, "lane"})


def _contested(repo: Repo, stock: Merge) -> list[str]:
    """The paths that git may have merged by content."""
    both: set[str] = set()
    for base in stock.bases:
        both |= changed_entries(repo, base, stock.ours).keys() & changed_entries(repo, base, stock.theirs).keys()
    renamed = Integration.of_stock(repo, stock, stock.tree).combined_files(stock.tree)
    return sorted({*both, *renamed, *(conflict.path for conflict in stock.conflicts)})


def for_one_merge(settings: MergeSettings) -> MergeSettings:
    """Filters bear on a merge only where it renormalizes. Only then does our driver need git to hand it the files."""
    if settings.renormalizes:
        return settings
    idle = ("filter.",) if settings.replaces_our_driver else ("filter.", "merge.lane.")
    kept = {key: value for key, value in settings.values.items() if not key.startswith(idle)}
    return replace(settings, values=kept)


def is_driven(path: str, settings: MergeSettings) -> bool:
    if settings.replaces_our_driver or not is_on(os.environ.get("LANE_DRIVER") or "on"):
        return False
    if any(option.startswith(_LEFT_TO_GIT) for option in settings.strategy_options):
        return False
    installed = re.search(r"LANE_DRIVER_ONLY=(\S+)", settings.get("merge.lane.driver"))
    only = installed[1].strip("'") if installed else os.environ.get("LANE_DRIVER_ONLY")
    language = language_name(path)
    return language is not None and (not only or language in only.split(","))


def _driven(repo: Repo, stock: Merge, plain: Merge, paths: set[str]) -> Merge:
    driven = with_drivers(repo, stock, paths)
    conflicts = [each for each in plain.conflicts if each.path not in paths]
    conflicts += [each for each in driven.conflicts if each.path in paths]
    tree = edit_tree(repo, plain.tree, {path: entry_at(repo, driven.tree, path) for path in paths})
    return replace(plain, tree=tree, conflicts=tuple(sorted(conflicts, key=lambda conflict: conflict.path)))
