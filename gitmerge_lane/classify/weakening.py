"""Tests that are still in the file but no longer run."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from gitmerge_lane.classify.conventions import Case, Suite, read_suite

WHOLE_FILE = "every test in the file"


def newly_skipped_tests(path: str, parents: list[bytes], result: bytes) -> list[str]:
    """Names of the tests that the result skips or disables and no parent did."""
    found = new_skips([read_suite(path, parent) for parent in parents], read_suite(path, result))
    return list(dict.fromkeys(os.fsdecode(case.name) if case else WHOLE_FILE for _, case in found))


def new_skips(parents: Sequence[Suite], result: Suite) -> Iterator[tuple[int, Case | None]]:
    """Each line that switches off a test which ran before, with that test; None for more than one."""
    if not result.skips or not any(parent.cases for parent in parents):
        return
    known = {case.name for parent in parents for case in parent.cases}
    before = [_tally(parent) for parent in parents]
    by_test, by_text = _tally(result)
    for at in result.skips:
        case = result.owner(at)
        name, text = case.name if case else b"", result.lines[at].strip()
        # A reworded skip adds none to its test, and one that followed a renamed test adds none to the file.
        is_new = all(by_test[name] > tests[name] and by_text[text] > texts[text] for tests, texts in before)
        if is_new and (case is None or name in known):
            yield at, case


def _tally(suite: Suite) -> tuple[Counter[bytes], Counter[bytes]]:
    owners = (suite.owner(at) for at in suite.skips)
    texts = (suite.lines[at].strip() for at in suite.skips)
    return Counter(case.name if case else b"" for case in owners), Counter(texts)
