"""A small crowd of real runs; tests/benchmarks/authority_load.py has the large ones."""

import pytest

from tests.support.crowd import run_crowd


@pytest.mark.any_git
@pytest.mark.parametrize("remote", [False, True], ids=["one repository", "clones of a server"])
def test_runs_started_at_once_all_land(tmp_path, remote):
    crowd = run_crowd(tmp_path, 3, remote=remote)
    assert (crowd.errors, crowd.landed, crowd.lost, crowd.verifies) == ([], 3, [], True)
    assert 3 <= crowd.check_runs <= 4
    assert crowd.resolutions == 1
