"""`clash`: the sides together, or their resolution, repeat what must be unique."""

import re
from collections.abc import Iterator

from gitmerge_lane.classify.compare.breaks import as_evidence, flaws_of_files
from gitmerge_lane.classify.compare.comparison import Comparison
from gitmerge_lane.classify.compare.side_changes import SideChanges
from gitmerge_lane.classify.evidence import Evidence
from gitmerge_lane.git.trees import entry_at
from gitmerge_lane.languages.soundness import duplicates, ids, numbers, terms_in_file
from gitmerge_lane.languages.soundness.migrations import find_rival_migrations
from gitmerge_lane.languages.soundness.packages import find_rival_definitions
from gitmerge_lane.languages.soundness.project import BASE, OURS, RESULT, THEIRS, Break
from gitmerge_lane.languages.soundness.terms_in_project import find_rival_terms
from gitmerge_lane.text.markers import side_view


def detect(comparison: Comparison) -> Iterator[Evidence]:
    if sides := comparison.sides:
        checks = [duplicates.check_if_likely, terms_in_file.check_repeated, numbers.check, ids.check_repeated]
        across = [*find_rival_definitions(sides), *find_rival_terms(sides), *find_rival_migrations(sides)]
        within = [_with_its_cause(sides, found) for found in flaws_of_files(sides, checks)]
        yield from as_evidence("clash", comparison, [*within, *across])


def _with_its_cause(sides: SideChanges, found: Break) -> Break:
    """The sides are not to blame where the name stands more often than their changes, or git's merge, explain."""
    if not found.name:
        return found
    integration, name = sides.integration, re.compile(rb"(?<!\w)%s(?!\w)" % re.escape(found.name))
    texts = [sides.read(version, sides.path_in(version, found.path)) for version in (BASE, OURS, THEIRS, RESULT)]
    stock = integration.content(entry_at(integration.repo, integration.stock, found.path))
    base, ours, theirs, result, *by_git = (
        len(name.findall(text)) for text in (*texts, side_view(stock, "ours"), side_view(stock, "theirs"))
    )
    if result <= max(ours + theirs - base, *by_git):
        return found
    return found._replace(words=found.words.replace("the changes of {cause} and {effect}", "the resolution"))
