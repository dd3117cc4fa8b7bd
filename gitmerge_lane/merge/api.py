"""What the rest of Merge Lane asks of the drivers. Nothing here raises on odd content."""

from typing import NamedTuple

from gitmerge_lane.merge import stock
from gitmerge_lane.merge.audit import miscounted_token
from gitmerge_lane.merge.breakage import Inspection
from gitmerge_lane.merge.markers import Style
from gitmerge_lane.merge.profiles import globs_by_language, load_profile, profile_for
from gitmerge_lane.merge.resolving import Encoding, Outcome, obstacle, resolve


class FileMerge(NamedTuple):
    content: bytes  # with diff3 markers where not clean
    clean: bool
    reason: str  # why it stays a conflict, or what was done


def merge_file(path: str, base: bytes, ours: bytes, theirs: bytes) -> FileMerge:
    """What the driver makes of the file, whatever the user's configuration."""
    merged = stock.merge_contents(base, ours, theirs)
    if merged is None:
        return FileMerge(ours, False, "the file is binary")
    outcome = Outcome(*merged, "merged by lines" if merged[1] else "no driver knows this kind of file")
    if profile := profile_for(path):
        try:
            outcome = resolve(profile, (base, ours, theirs), outcome, Style())
        except Exception as error:
            outcome.reason = f"the driver failed: {error!r}"
    return FileMerge(outcome.content, outcome.clean, outcome.reason)


def may_merge_to(base: bytes, ours: bytes, theirs: bytes, result: bytes) -> bool:
    """A quick test that every conflict which the driver resolves passes."""
    return miscounted_token(*map(Encoding(base, ours, theirs).strip, (base, ours, theirs, result))) is None


def find_breakage(path: str, base: bytes, ours: bytes, theirs: bytes, merged: bytes) -> str | None:
    """What is wrong with `merged` that is wrong with neither side, such as a name defined twice."""
    profile = profile_for(path)
    texts = (base, ours, theirs, merged)
    if profile is None or obstacle(profile, texts) or any(map(stock.is_binary, texts)):
        return None
    base, ours, theirs, merged = map(Encoding(base, ours, theirs).strip, texts)
    try:
        breakage = Inspection(profile, base, (ours, theirs), merged).find()
    except RecursionError:
        return None
    return breakage.reason if breakage else None


def covered_globs() -> dict[str, list[str]]:
    return {name: list(globs) for name, globs in globs_by_language().items() if not load_profile(name).left_to_git}
