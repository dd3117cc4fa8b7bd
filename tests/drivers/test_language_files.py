"""A language file that names something which does not exist would be silently ignored."""

import pytest

from gitmerge_lane.merge.grammar import _language
from gitmerge_lane.merge.profiles import _read, globs_by_language, load_profile, regex

pytestmark = pytest.mark.any_git


@pytest.mark.parametrize("name", globs_by_language())
def test_patterns_compile_and_node_kinds_exist(name):
    profile = load_profile(name)
    for rule in profile.members:
        for pattern in (rule.after, rule.not_after, rule.when, rule.unless, rule.pattern, rule.variant):
            regex(pattern)
        assert rule.order in ("free", "kept", "fixed", "newest") and rule.repeats in ("never", "same", "always")
    assert set(profile.checks) <= {"moves", "names", "whole-members", "anchors"}
    if profile.grammar and "extends" not in _read(name):
        language = _language(profile.grammar)
        known = {language.node_kind_for_id(number) for number in range(language.node_kind_count)}
        known |= {"text", "public_field_definition"}  # what no node covers, and what TypeScript inherits
        lists = [profile.comments, profile.prefixes, profile.atoms, profile.prose, profile.tight, profile.chains]
        lists += [kinds for rule in profile.members for kinds in (rule.within, rule.kinds)]
        assert {kind for kinds in lists for path in kinds for kind in path.split(">")} - known == set()
