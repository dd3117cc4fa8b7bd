"""The file system as a job sees it: nothing, but for what is shown. The deepest rule for a path decides."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from gitmerge_lane.sandbox.host import real


class Access(IntEnum):
    """Where two rules name one path, the higher wins."""

    TOOL = 1
    CACHE = 2  # writes are allowed and thrown away
    PRIVATE = 3
    READ = 4
    WRITE = 5
    SECRET = 6

    @property
    def hides(self) -> bool:
        return self in (Access.PRIVATE, Access.SECRET)


@dataclass
class View:
    rules: dict[Path, Access] = field(default_factory=dict)  # by real path
    links: dict[Path, str] = field(default_factory=dict)  # the symbolic links that lead to those

    def add(self, access: Access, paths: Iterable[Path]) -> None:
        for path in paths:
            if os.path.exists(path):
                resolved = self._follow(path.absolute())
                self.rules[resolved] = max(access, self.rules.get(resolved, access))

    def _follow(self, path: Path) -> Path:
        resolved = real(path)
        if resolved != path:
            for step in (path, *path.parents):
                link = real(step.parent) / step.name
                if link not in self.links and link.is_symlink():
                    self.links[link] = os.readlink(link)
                    self._follow(link.parent / self.links[link])
        return resolved

    def needed_rules(self) -> dict[Path, Access]:
        """Outermost first, without those that repeat the rule around them."""
        needed: dict[Path, Access] = {}
        for path, access in sorted(self.rules.items()):
            if not _repeats(access, _around(path, needed), path):
                needed[path] = access
        return needed

    def needed_links(self) -> dict[Path, str]:
        """Those in a folder that is shown are there already."""
        return {link: to for link, to in self.links.items() if (_around(link, self.rules) or Access.PRIVATE).hides}

    def redirect(self, path: Path, target: Path) -> None:
        """Make `path` lead to `target`, except for what was asked for by name beneath it."""
        named = [rule for rule, access in self.rules.items() if access >= Access.PRIVATE and rule.is_relative_to(path)]
        if not named:
            self.rules = {rule: access for rule, access in self.rules.items() if not rule.is_relative_to(path)}
            self.links = {link: to for link, to in self.links.items() if not link.is_relative_to(path)}
            if not any(folder in self.links for folder in path.parents):
                self.links[path] = str(target)
        elif self.rules.get(path, Access.PRIVATE) == Access.PRIVATE and target.is_dir() and not target.is_symlink():
            for name in os.listdir(target):
                if name != ".git":
                    self.redirect(path / name, target / name)


def _around(path: Path, rules: dict[Path, Access]) -> Access | None:
    return next((rules[folder] for folder in path.parents if folder in rules), None)


def _repeats(access: Access, around: Access | None, path: Path) -> bool:
    if around is None and access.hides:
        # Unseen already. But /tmp is writable inside, and a write to such a folder should fail rather than vanish.
        return not (Path("/tmp") in path.parents and path.is_dir())
    if around is None or around.hides:
        return access.hides
    return access in (around, Access.TOOL) or (access, around) == (Access.READ, Access.TOOL)
