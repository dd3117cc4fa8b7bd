"""Rewrites a moved package's old name to its new one. The paths suggest a name; the side's own imports confirm it."""

import os
import re
from collections import defaultdict
from functools import cached_property
from posixpath import splitext

from gitmerge_lane.classify.moves.folders import FolderMoves
from gitmerge_lane.languages.definitions import conventions_for, language_name, regex
from gitmerge_lane.text.encoding import BOM
from gitmerge_lane.text.lines import split_lines

Parts = tuple[bytes, ...]

_WORD = rb"[\w\x80-\xff]+"
_NAME = re.compile(rb"%s(?:[-.]%s)*(?:/%s(?:[-.]%s)*)+|%s(?:\.%s)*" % ((_WORD,) * 6))
_STATEMENT = re.compile(rb"\s*(from|import|package)\s+([\w.\x80-\xff]+)\s*(?:;|#|//|$|import\b|as\b)")
_QUOTED_PATH = re.compile(rb'\s*(?:[\w.]+\s+)?"[^"\s]+/[^"\s]+"\s*(?://|$)')  # in a block of imports


def _split(name: bytes) -> tuple[bytes, Parts]:
    separator = b"/" if b"/" in name else b"."
    return separator, tuple(name.split(separator))


def _is_import(path: str, line: bytes) -> bool:
    line = line.removeprefix(BOM)
    return bool(_STATEMENT.match(line) or _QUOTED_PATH.match(line) or regex(conventions_for(path).imports).match(line))


def _head(keyword: bytes, name: Parts) -> tuple[bool, bytes]:
    return keyword == b"package", name[0]


class PackageNames:
    def __init__(self, moves: FolderMoves) -> None:
        self._moves = moves

    def rewritten(self, path: str, line: bytes, moved_file: bytes) -> tuple[bytes, list[bytes]]:
        """The line, and the old names in it that have no certain new one. `moved_file` is the moving side's version."""
        if not language_name(path):
            return line, []
        is_import, doubts = _is_import(path, line), []

        def new_name(found: re.Match[bytes]) -> bytes:
            separator, parts = _split(found[0])
            names = self._new_names(parts, is_path=separator == b"/")
            if not names or (len(parts) == 1 and not is_import):
                return found[0]
            if len(names) == 1 and (new := names.pop()):
                if separator == b"/" or self._length(parts, 0) > 1:
                    return separator.join(new)
                # One word may name a library too, so the side must start such a statement with the new one.
                statement = _STATEMENT.match(found.string)
                if statement and statement.span(2) == found.span() and _head(statement[1], new) in self._heads:
                    return separator.join(new)
                # A first word alone may as well be a variable, so the side must have rewritten it in this very file.
                had, has = (re.search(rb"(?<![\w.])%s\." % re.escape(each[0]), moved_file) for each in (parts, new))
                if (had or has) and not is_import:
                    return found[0] if had else separator.join(new)
            doubts.append(found[0])
            return found[0]

        start = len(BOM) if line.startswith(BOM) else 0
        return line[:start] + _NAME.sub(new_name, line[start:]), doubts

    def _length(self, parts: Parts, start: int) -> int:
        """How many of the parts from there on name something that moved."""
        return next((end - start for end in range(len(parts), start, -1) if parts[start:end] in self._endings), 0)

    def _new_names(self, parts: Parts, *, is_path: bool) -> set[Parts]:
        """Empty where the name stays. An empty name stands for one that cannot be told."""
        # A dotted name starts at a source root; a path may have a module's name before it.
        start = next((at for at in range(len(parts) if is_path else 1) if self._length(parts, at)), None)
        if start is None:
            return set()
        end = start + self._length(parts, start)
        old, names = parts[start:end], set()
        for root, place in self._endings[old]:
            new = place[len(root) :] if place[: len(root)] == root else ()
            is_in_use = parts[:end] in self._imported
            if new and self._is_confirmed(parts[:start], old, new):
                names.add(() if is_in_use else (*parts[:start], *new, *parts[end:]))
            else:
                names.add(parts if is_in_use or place[-len(old) :] == old else ())
        return set() if names == {parts} else names

    def _is_confirmed(self, module: Parts, old: Parts, new: Parts) -> bool:
        same = next((at for at, (one, two) in enumerate(zip(old, new, strict=False)) if one != two), len(old))
        return (*module, *(new[: same + 1] if len(old) > 1 else new)) in self._imported

    @cached_property
    def _endings(self) -> dict[Parts, set[tuple[Parts, Parts]]]:
        """Each way to end an old path, with what comes before it and the whole new path."""
        moves, endings = self._moves, defaultdict(set)
        pairs = [(old, new) for old, places in moves.folders.items() for new in places]
        pairs += [(splitext(old)[0], splitext(new)[0]) for old, new in moves.files.items() if language_name(old)]
        for pair in pairs:
            old, new = (tuple(os.fsencode(path).split(b"/")) for path in pair)
            for at in range(len(old) if old != new else 0):
                endings[old[at:]].add((old[:at], new))
        return dict(endings)

    @cached_property
    def _imported(self) -> set[Parts]:
        """How the names start that the side imports or declares, in the files that it changed."""
        names = {_split(name)[1] for line in self._import_lines for name in _NAME.findall(line)}
        return {parts[:end] for parts in names for end in range(1, len(parts) + 1)}

    @cached_property
    def _heads(self) -> set[tuple[bool, bytes]]:
        statements = filter(None, map(_STATEMENT.match, self._import_lines))
        return {_head(each[1], _split(each[2])[1]) for each in statements}

    @cached_property
    def _import_lines(self) -> set[bytes]:
        content = self._moves.integration.content
        return {
            line
            for path, (_, now) in self._moves.changes.items()
            if language_name(path)
            for line in set(split_lines(content(now).removeprefix(BOM)))
            if _is_import(path, line)
        }
