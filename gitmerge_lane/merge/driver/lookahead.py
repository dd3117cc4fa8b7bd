"""Uses a second core in a large `git merge`. Git asks for one file at a time, so a thread checks the later ones early.

It only remembers what given texts merge to. A file that git hands over in another form, or not at all, costs time.
"""

import threading
from collections.abc import Iterator
from hashlib import sha256

from gitmerge_lane.git.caller import merged_heads
from gitmerge_lane.git.line_merge import merge_contents
from gitmerge_lane.languages.definitions import language_name
from gitmerge_lane.merge.driver.options import git_text
from gitmerge_lane.merge.entry import merge_file
from gitmerge_lane.pool import cores

_FEWEST_FILES = 20  # that repay the start of another worker
_MOST_BYTES = 64 << 20

Texts = tuple[bytes, bytes, bytes]  # base, ours and theirs


class Lookahead(threading.Thread):
    def __init__(self, source: str) -> None:
        super().__init__(daemon=True)
        self._source, self._is_wanted = source, True
        self._asked: set[str] = set()
        self._sound: dict[tuple[str, tuple[bytes, ...]], bytes] = {}

    def result(self, path: str, texts: Texts) -> bytes | None:
        """Git's own clean merge, if that has been found sound already."""
        self._asked.add(path)
        return self._sound.pop((path, _digests(texts)), None)

    def stop(self) -> None:
        """The file in hand is finished first, so that its temporary folders are removed."""
        self._is_wanted = False
        self.join()

    def run(self) -> None:
        room = _MOST_BYTES
        for path, texts in _changed_by_both(self._source):
            if path in self._asked or room < 0 or not self._is_wanted:
                break
            by_git = merge_contents(*texts)
            if by_git and by_git[1] and not merge_file(path, *texts, by_git=by_git).doubts:
                self._sound[path, _digests(texts)] = by_git[0]
                room -= len(by_git[0])


def _digests(texts: Texts) -> tuple[bytes, ...]:
    return tuple(sha256(text).digest() for text in texts)


def _changed_by_both(source: str) -> Iterator[tuple[str, Texts]]:
    """In the order of their paths. Git starts with the last, so the two meet in the middle."""
    commits = git_text("merge-base", "HEAD", source), *git_text("rev-parse", "HEAD", source).split()
    changed = (git_text("diff-tree", "-r", "-z", "--name-only", commits[0], side, "--") for side in commits[1:])
    paths = sorted(filter(language_name, set.intersection(*(set(names.split("\0")) for names in changed))))
    if len(paths) < _FEWEST_FILES:
        return
    from gitmerge_lane.git.repo import Repo
    from gitmerge_lane.git.trees import read_file

    repo = Repo.discover()
    for path in paths:
        base, ours, theirs = (read_file(repo, commit, path) for commit in commits)
        if base and ours and theirs and ours != theirs:
            yield path, (base, ours, theirs)


def start_lookahead() -> Lookahead | None:
    """None with one core, and where git has not said what it merges."""
    heads = list(merged_heads())
    if len(heads) != 1 or cores() < 2:
        return None
    (lookahead := Lookahead(heads[0])).start()
    return lookahead
