"""Uses a second core in a large `git merge`. Git asks for one file at a time, so a thread checks the later ones early.

It only remembers what given texts merge to. A file that git hands over in another form, or not at all, costs time.
"""

import os
import threading
from hashlib import sha256

from gitmerge_lane.git.process import quick_git
from gitmerge_lane.languages.definitions import language_name
from gitmerge_lane.merge.driver.options import git_text
from gitmerge_lane.merge.entry import merge_file

_FEWEST_FILES = 10  # that repay the start of another worker
_MOST_BYTES = 64 << 20

Texts = tuple[bytes, ...]  # base, ours and theirs


class Lookahead(threading.Thread):
    def __init__(self, theirs: str) -> None:
        super().__init__(daemon=True)
        self._theirs, self._is_wanted = theirs, True
        self._asked: set[str] = set()
        self._sound: dict[tuple[str, Texts], bytes] = {}

    def result(self, path: str, texts: Texts) -> bytes | None:
        """Git's own clean merge, if that has been found sound already."""
        self._asked.add(path)
        return self._sound.pop((path, _digests(texts)), None)

    def stop(self) -> None:
        """The file in hand is finished first, so that its temporary folders are removed."""
        self._is_wanted = False
        self.join()

    def run(self) -> None:
        files, room = _changed_by_both(self._theirs), _MOST_BYTES
        # Git starts with the last path, so the two meet in the middle.
        for path, blobs in sorted(files.items()) if len(files) >= _FEWEST_FILES else ():
            if path in self._asked or room < 0 or not self._is_wanted:
                break
            base, ours, theirs = texts = tuple(quick_git("cat-file", "blob", blob)[1] for blob in blobs)
            if (merged := merge_file(path, base, ours, theirs)).is_gits_own:
                self._sound[path, _digests(texts)] = merged.content
                room -= len(merged.content)


def _digests(texts: Texts) -> Texts:
    return tuple(sha256(text).digest() for text in texts)


def _changed_by_both(theirs: str) -> dict[str, tuple[str, str, str]]:
    """The blobs of each file in a known language."""
    base = git_text("merge-base", "HEAD", theirs)
    mine, others = (_edits(base, side) for side in ("HEAD", theirs))
    both = (path for path in mine.keys() & others.keys() if mine[path] != others[path] and language_name(path))
    return {path: (*mine[path], others[path][1]) for path in both}


def _edits(base: str, side: str) -> dict[str, tuple[str, str]]:
    fields = git_text("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=M", base, side, "--").split("\0")
    rows = zip(map(str.split, fields[::2]), fields[1::2], strict=False)
    return {path: (old, new) for (_, _, old, new, _), path in rows}


def start_lookahead() -> Lookahead | None:
    """None with one core, and where git has not said what it merges."""
    heads = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
    if len(heads) != 1 or len(os.sched_getaffinity(0)) < 2:
        return None
    (lookahead := Lookahead(heads[0])).start()
    return lookahead
