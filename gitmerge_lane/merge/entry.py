"""The one way to merge a file, for the driver, the classifier and the lane. Nothing here raises on odd content."""

import os
from collections.abc import Collection
from typing import NamedTuple

from gitmerge_lane.git import line_merge
from gitmerge_lane.languages.definitions import globs_by_language, language_name, load_language
from gitmerge_lane.merge.mechanisms import SWITCHES, Clash, on, switched_off
from gitmerge_lane.merge.worker import Workers
from gitmerge_lane.text.encoding import Encoding
from gitmerge_lane.text.markers import USUAL_SIZE, Style

DEFAULT_SECONDS = 20

Applied = tuple[str, int, int]  # a rule, and its first and last line once any conflict is settled for our side
Doubt = tuple[str, str]  # its name, and its words for the user
Markers = tuple[str, int, tuple[str, str, str]]  # the style, or "" for the user's; the size; the labels


class FileMerge(NamedTuple):
    content: bytes
    clean: bool
    reason: str  # why it stays a conflict, or what was done
    rules: tuple[Applied, ...] = ()
    doubts: tuple[Doubt, ...] = ()  # a clean merge has one if it is git's and could not be checked


def merge_file(
    path: str,
    base: bytes,
    ours: bytes,
    theirs: bytes,
    *,
    by_git: tuple[bytes, bool] | None = None,
    markers: Markers = ("diff3", USUAL_SIZE, ("base", "ours", "theirs")),
    without: Collection[str] = (),
) -> FileMerge:
    """Git's line merge, checked if it is clean and improved if not. `without` names mechanisms to switch off."""
    if unknown := set(without).difference(SWITCHES):
        raise ValueError(f"no mechanism is named '{min(unknown)}'")
    if not (by_git := by_git or line_merge.merge_contents(base, ours, theirs)):
        return FileMerge(ours, False, "the file is binary")
    content, clean = by_git
    if not (language := language_name(path)):
        return FileMerge(content, clean, "merged by lines" if clean else "no driver knows this kind of file")
    try:
        seconds = float(os.environ.get("LANE_DRIVER_TIMEOUT") or DEFAULT_SECONDS)
        content, rules, doubts = workers.call(seconds, language, (base, ours, theirs), by_git, markers, set(without))
    except Exception as error:
        clash = Clash("time-limit" if isinstance(error, TimeoutError) else "failure", error)
        return FileMerge(content, clean, clash.reason, (), ((clash.name, clash.reason),))
    reason = doubts[0][1] if doubts else "merged by lines" if clean else f"merged as {language}"
    return FileMerge(content, not doubts, reason, tuple(rules), tuple(doubts))


def _resolve(
    name: str, texts: tuple[bytes, bytes, bytes], by_git: tuple[bytes, bool], markers: Markers, without: set[str]
) -> tuple[bytes, list[Applied], list[Doubt]]:
    """Runs in the worker. Most merges are clean, and those never import the engine."""
    from gitmerge_lane.languages.parsers import MAX_BYTES
    from gitmerge_lane.languages.soundness.entry import find_flaws

    switched_off.clear()
    switched_off.update(without)
    language, (content, clean) = load_language(name), by_git
    style = Style(lambda: markers[0] or line_merge.conflict_style(), *markers[1:])
    try:
        if max(map(len, texts)) > MAX_BYTES:
            raise Clash("too-large", f"the file is larger than {MAX_BYTES >> 20} MiB")
        if language.left_to_git and not clean:
            raise Clash("left-to-git", language.left_to_git)
        if not clean:
            from gitmerge_lane.merge.engine.structure import improve

            encoding = Encoding(*texts)
            return improve(language, list(map(encoding.strip, texts)), content, encoding, style)
    except Clash as clash:
        return content, [], [] if clean else [(clash.name, clash.reason)]
    if on("unsound") and (flaws := find_flaws(language, texts[0], texts[1:], content)):
        from gitmerge_lane.merge.flaw_markers import marked

        encoding = Encoding(*texts)
        pieces = marked((encoding.strip(texts[1]), encoding.strip(texts[2])), encoding.strip(content), flaws[0])
        return encoding.mark(pieces, style), [], [("unsound", flaws[0].words)]
    return content, [], []


workers = Workers(_resolve)


def may_merge_to(base: bytes, ours: bytes, theirs: bytes, result: bytes) -> bool:
    """A quick test that every conflict which the driver resolves passes."""
    from gitmerge_lane.merge.token_count import miscounted_token

    return miscounted_token(*map(Encoding(base, ours, theirs).strip, (base, ours, theirs, result))) is None


def covered_globs() -> dict[str, list[str]]:
    """Lock files are left to git, but its clean merges of them are checked."""
    languages = {load_language(name): globs for name, globs in globs_by_language().items()}
    return {each.name: list(globs) for each, globs in languages.items() if each.members or not each.left_to_git}
