"""Installing Merge Lane changes nothing else. `tests.benchmarks.against_git` runs thousands of these seeds."""

import pytest

from tests.against_git.recipes import recipe
from tests.against_git.twins import DRIVER, NEEDS_AGENT, POLICY, SAME, UNNORMALIZED, compare_commands, compare_run


@pytest.mark.parametrize("seed", range(25))
def test_ordinary_commands_differ_only_where_a_driver_or_the_policy_acts(seed, tmp_path):
    assert compare_commands(recipe(seed), tmp_path) in (SAME, DRIVER, POLICY)


@pytest.mark.parametrize("seed", range(15))
def test_a_run_that_needs_no_agent_has_the_tree_of_git_merge(seed, tmp_path):
    assert compare_run(recipe(seed), tmp_path) in (SAME, NEEDS_AGENT, UNNORMALIZED)
