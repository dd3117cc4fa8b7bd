"""`dangling`: one side removed, renamed or reshaped a name, and the other began to use it.

Each side is taken to be sound by itself. So a use counts only if it had a definition on its own side, has none that
fits in the result, and the other side has no such use either.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from gitmerge_lane.languages.definitions import Language, globs_by_language, language_for, load_language, regex
from gitmerge_lane.languages.names.mentions import File, Mention
from gitmerge_lane.languages.names.references import could_replace, in_scope, surely_means
from gitmerge_lane.languages.names.suspects import declarations, displaced_words, holds, places_of, words_in
from gitmerge_lane.languages.soundness.project import BASE, RESULT, Break, Project, literal, successor
from gitmerge_lane.text.diffs import line_changes
from gitmerge_lane.text.markers import has_markers, settled_text, side_view

_MOST_FILES = 150  # that hold one word. A name so common is not judged.
_MOST_PLACES = 500  # of one word in one file, likewise
_MOST_SUSPECTS = 500  # of one side
_REMOVED = "{cause} removed or renamed '%s'%s, and {effect} began to use it"
_RESHAPED = "{cause} changed the signature of '%s'%s, and {effect} added a use that no longer fits"
_MOVED = "{cause} moved the definition of '%s'%s below the place where {effect} began to use it"


class _Suspect(NamedTuple):
    use: Mention  # in the result
    meant: list[Mention]  # what it referred to on its own side


def find_dangling(project: Project) -> list[Break]:
    searches = [_Search(project, side) for side in (0, 1)]
    suspects = [(search, suspect) for search in searches for suspect in islice(search.suspects(), _MOST_SUSPECTS)]
    if not suspects:
        return []
    families = {suspect.use.file.names.family for _, suspect in suspects}
    globs = {
        glob
        for name, globs in globs_by_language().items()
        for glob in globs
        if load_language(name).names.family in families
    }
    paths = project.search({suspect.use.word for _, suspect in suspects}, globs)
    found: dict[tuple[str, bytes], Break] = {}
    for search, suspect in suspects:
        key = suspect.use.file.path, suspect.use.word
        if key not in found and (broken := search.judge(suspect, paths)):
            found[key] = broken
    return list(found.values())


def _named_language(path: str) -> Language | None:
    language = language_for(path)
    return language if language and language.names.words and not language.left_to_git else None


class _Search:
    """For what one side, the remover, took from under the other, the user."""

    def __init__(self, project: Project, remover: int) -> None:
        self.project, self.remover, self.user = project, remover, 1 - remover
        self.file = cache(self._file)
        self.users_lines = cache(self._users_lines)

    def _file(self, version: int, path: str) -> File:
        source = self.project.read(version, path)
        if version == RESULT and has_markers(source):
            source = side_view(source, ("ours", "theirs")[self.user])
        language = language_for(path)
        assert language
        return File(language, path, source)

    def counterpart(self, version: int, path: str) -> File:
        moved = self.project.path_in(version, path)
        return self.file(version, moved if language_for(moved) else path)

    def _users_lines(self, path: str) -> set[int]:
        """The lines of the result that the remover does not have."""
        changes = line_changes(self.counterpart(self.remover, path).source, self.file(RESULT, path).source)
        return {line for _, new in changes for line in new}

    @cached_property
    def _written(self) -> list[str]:
        return [path for path in self.project.changed(self.user) if _named_language(path)]

    def suspects(self) -> Iterator[_Suspect]:
        project = self.project
        lost: dict[bytes, list[str]] = defaultdict(list)
        families = {language.names.family for path in self._written if (language := _named_language(path))}
        edited = {
            path: language
            for path in project.changed(self.remover)
            if (language := _named_language(path)) and language.names.family in families and project.has(BASE, path)
        }
        for path in edited:
            for word in project.lost_words(self.remover, path):
                lost[word].append(path)
        lost_definitions = cache(lambda word: [each for path in lost.get(word, ()) for each in self._lost(word, path)])
        for path in self._written:
            if not (lost or path in edited):
                continue
            written, displaced = project.written_words(self.user, path), set()
            if path in edited and written and project.has(RESULT, here := project.path_in(RESULT, path)):
                mine = self.counterpart(self.remover, here).source
                displaced = displaced_words(
                    edited[path], project.read(BASE, path), mine, self.file(self.user, path).source
                )
            needed = {word for word in lost.keys() & written if self._may_need(path, word, lost[word])}
            for word in sorted(needed | displaced):
                if self._is_too_common(word, path, lost.get(word, [])):
                    continue
                # Whichever needs fewer files parsed is asked first.
                if word not in displaced and len(lost[word]) == 1 and not lost_definitions(word):
                    continue
                for use in self._new_uses(word, path):
                    if word not in displaced and not lost_definitions(word):
                        break
                    if suspect := self._suspect(use, path, lost_definitions):
                        yield suspect

    def _is_too_common(self, word: bytes, path: str, sources: list[str]) -> bool:
        return len(sources) > _MOST_FILES or any(
            _abounds(word, self.file(version, each))
            for each in (path, *sources)
            for version in (BASE, self.user, self.remover)
        )

    def _may_need(self, path: str, word: bytes, sources: list[str]) -> bool:
        """By the text alone: the user wrote the word once more, in a way that can reach one of those files."""
        file = self.file(self.user, path)
        if file.source.count(word) <= self.file(BASE, path).source.count(word):
            return False
        if path in sources or any(dot.encode() + word in file.source for dot in file.names.dots):
            return True
        if file.names.reach == "folder":
            return word + b":" in file.source or any(each.rpartition("/")[0] == file.folder for each in sources)
        if file.names.reach != "file" or file.has_wildcard or file.names.keys:
            return True
        paragraphs = (part for part in file.source.split(b"\n\n") if word in part)
        return any(map(regex(file.language.imports).search, paragraphs))

    def _lost(self, word: bytes, path: str) -> list[Mention]:
        """The user's definitions in this file, if the remover took one away or changed its shape."""

        def shapes(file: File, other: File) -> set[object]:
            # A class takes its signature from a constructor, which may stand in another paragraph.
            changed = (part for part in file.paragraphs if part not in other.paragraphs or b"class " + word in part)
            found = file.definitions_in(word, changed)
            return {(each.is_member and each.owner, each.signature) for each in found if not each.is_local}

        old, new = self.file(BASE, path), self.file(self.remover, successor(self.project, self.remover, path))
        if not (before := shapes(old, new)) or before <= shapes(new, old):
            return []
        return [each for each in self.file(self.user, path).definitions(word) if not each.is_local]

    def _new_uses(self, word: bytes, path: str) -> Iterator[Mention]:
        here = self.project.path_in(RESULT, path)
        if not _named_language(here):
            return
        saved = self.project.read(RESULT, here)
        settled = settled_text(saved) if has_markers(saved) else saved
        for use in self.file(RESULT, here).mentions_on(word, self.users_lines(here)):
            if use.uses and use.line in settled and not use.is_misread:
                yield use

    def _suspect(self, use: Mention, path: str, lost: Callable[[bytes], list[Mention]]) -> _Suspect | None:
        now = in_scope(use)
        if now and not all(each.statement for each in now):
            if not (_is_early(use, now) or _may_not_fit(use, now)):
                return None
        elif now and not lost(use.word):
            return None
        twins = [each for each in self.file(self.user, path).mentions(use.word) if each.line == use.line and each.uses]
        twins = [each for each in twins if each.qualifier == use.qualifier]
        if not twins:
            return None
        before = [in_scope(twin) for twin in twins]
        if all(before) and not (now and all(each.statement for each in now)):
            if now and any(_is_early(twin, found) for twin, found in zip(twins, before, strict=True)):
                return None
            return _Suspect(use, before[0])
        if any(not each.statement for found in (now, *before) for each in found):
            return None
        family = use.file.names.family
        meant = [each for each in lost(use.word) if each.file.names.family == family and surely_means(twins[0], each)]
        return _Suspect(use, meant) if meant else None

    def judge(self, suspect: _Suspect, paths: Sequence[str] | None) -> Break | None:
        use, meant = suspect
        files = self._holders(use, [use.file.path] if paths is None else paths)
        if len(files) > _MOST_FILES or (paths is None and meant[0].file.path != use.file.path):
            return None
        if any(_abounds(use.word, file) for file in files):
            return None
        now = [each for each in in_scope(use) if not each.statement]
        if now and _is_early(use, now):
            words = _MOVED
        elif not (words := self._fault(suspect, now, files)) or self._remover_does_so_too(suspect, words, files):
            return None
        if paths is None and not self._shows_in_one_file(suspect, words):
            return None
        if words == _REMOVED and any(each.overrides for each in meant) and not self._rewrote_uses(meant[0]):
            return None
        source = self.project.path_in(RESULT, meant[0].file.path)
        is_elsewhere = source != use.file.path
        place = " in " + literal(source) if is_elsewhere else ""
        words %= (use.word.decode(errors="replace"), place)
        cause = self.remover, meant[0].file.path
        return Break(use.file.path, self._line(use), words, use.word, cause, (source,) * is_elsewhere)

    def _holders(self, use: Mention, paths: Iterable[str]) -> list[File]:
        family = use.file.names.family
        alike = (path for path in paths if (language := language_for(path)) and language.names.family == family)
        return [file for path in alike if holds((file := self.file(RESULT, path)).source, use.word)]

    def _fault(self, suspect: _Suspect, now: list[Mention], files: list[File]) -> str:
        use, meant = suspect
        names = use.file.names
        if not now or names.overloads or (now[0].is_member and regex(names.inherits).search(now[0].type_header)):
            reexports = any(self.file(RESULT, each.file.path).reexports for each in meant)
            for file in sorted(files, key=lambda file: not _may_declare(file, use.word)):
                now = now + [
                    other
                    for other in file.definitions(use.word)
                    if any(could_replace(other, lost, use, reexports=reexports) for lost in meant)
                ]
                if now and not any(each.names_a_type for each in now) and not _stopped_fitting(use, meant, now):
                    return ""  # no further definition could make it a fault, so the other files are not parsed
        if not now:
            return "" if use.qualifier is None and regex(names.builtins).fullmatch(use.word) else _REMOVED
        return _RESHAPED if _stopped_fitting(use, meant, now) else ""

    def _remover_does_so_too(self, suspect: _Suspect, words: str, files: list[File]) -> bool:
        """Then the name has a definition that is out of sight: in a library, a macro or generated code."""
        use, meant = suspect
        is_private = meant[0].is_local or (meant[0].statement and meant[0].file.path == use.file.path)
        for file in [use.file] if is_private else files:
            for other in file.mentions(use.word):
                if not other.uses or other.line_number in self.users_lines(file.path):
                    continue
                if words == _RESHAPED and other.call != use.call:
                    continue
                if bound := in_scope(other):
                    if words == _RESHAPED and not any(each.is_local for each in bound if not meant[0].is_local):
                        return True
                    continue
                is_untyped = meant[0].is_member and all(_has_unknown_type(each, meant[0]) for each in (use, other))
                if is_untyped or _both_bare(other, use) or any(surely_means(other, lost) for lost in meant):
                    return True
        return False

    def _shows_in_one_file(self, suspect: _Suspect, words: str) -> bool:
        """Whether the definition cannot simply have gone to another file, which the driver does not see."""
        use, (lost, *_) = suspect
        names = use.file.names
        inherits = lost.is_member and regex(names.inherits).search(lost.type_header)
        if words != _REMOVED:
            return not (inherits and names.overloads) or self._was_replaced(use.file.path, lost)
        if lost.is_member and use.qualifier is not None and not use.is_on_self:
            return self._was_replaced(use.file.path, lost)
        if lost.is_local or regex(names.private).match(lost.line):
            return True
        is_shared = names.reach != "file" and not lost.statement and not (lost.is_member and lost.type_header)
        return not (is_shared or inherits or use.file.has_wildcard) or self._was_replaced(use.file.path, lost)

    def _rewrote_uses(self, lost: Mention) -> bool:
        """Taking an override away leaves the inherited member, and so gives no reason to touch its callers."""
        read = self.project.read
        others = (
            path for path in self.project.changed(self.remover) if path != lost.file.path and _named_language(path)
        )
        return self._was_replaced(lost.file.path, lost, apart_from=lost.line) or any(
            holds(read(BASE, path), lost.word) and (new := read(self.remover, path)) and not holds(new, lost.word)
            for path in others
        )

    def _was_replaced(self, path: str, lost: Mention, apart_from: bytes | None = None) -> bool:
        """Whether the remover rewrote a line that defined or used the name, as a rename does."""
        old, new = (self.project.read(version, path) for version in (BASE, self.remover))
        if lost.word not in old:
            return False
        before, after = old.split(b"\n"), new.split(b"\n")
        for gone, come in line_changes(old, new):
            written = [words_in([line]) for line in after[come.start : come.stop]]
            for line in before[gone.start : gone.stop]:
                rest = (words := words_in([line])) - {lost.word}
                if (
                    lost.word in words
                    and line.strip() != apart_from
                    and any(rest <= other and len(other - rest) <= 2 and other for other in written)
                ):
                    return True
        return False

    def _line(self, use: Mention) -> int:
        saved = self.project.read(RESULT, use.file.path)
        return use.line_number if saved == use.file.source else saved.count(b"\n", 0, saved.find(use.line))


def _abounds(word: bytes, file: File) -> bool:
    return file.source.count(word) > _MOST_PLACES and any(islice(places_of(word, file.source), _MOST_PLACES, None))


def _may_declare(file: File, word: bytes) -> bool:
    source = file.source
    lines = (
        source[source.rfind(b"\n", 0, at) + 1 : source.find(b"\n", at) + 1 or None] for at in places_of(word, source)
    )
    return any(word in names for names in declarations(file.language, b"".join(lines)))


def _both_bare(one: Mention, other: Mention) -> bool:
    return one.file is other.file and one.qualifier is None and other.qualifier is None


def _has_unknown_type(use: Mention, member: Mention) -> bool:
    return use.qualifier not in (None, member.owner) and not use.is_on_self


def _is_early(use: Mention, definitions: list[Mention]) -> bool:
    names = use.file.names
    is_below = all(each.start > use.start and each.line != use.line and each.is_global for each in definitions)
    if not is_below or regex(names.builtins).fullmatch(use.word):
        return False
    if names.declared_first and all(regex(names.declared_first).match(each.line) for each in definitions):
        return True
    return (
        names.runs_in_order
        and not any(regex(names.hoisted).match(each.line) for each in definitions)
        and use.runs_at_load
    )


def _may_not_fit(use: Mention, definitions: list[Mention]) -> bool:
    if use.call is None:
        return all(each.signature and each.is_member for each in definitions)
    return any(each.signature or each.is_getter for each in definitions) and not _fits(use, definitions)


def _fits(use: Mention, definitions: list[Mention]) -> bool:
    return any(each.signature and use.call and each.signature.fits(use.call) for each in definitions)


def _stopped_fitting(use: Mention, before: list[Mention], now: list[Mention]) -> bool:
    if use.call is None:
        was_field = all(each.is_member and not each.signature and not each.names_a_type for each in before)
        return was_field and not use.statement and all(each.signature and not each.names_a_type for each in now)
    if any(each.signature for each in now):
        now = [each for each in now if not each.names_a_type or each.signature]  # its constructors speak for a type
    return _fits(use, before) and all(each.signature or each.is_getter for each in now) and not _fits(use, now)
