import pytest

from tests.support.lane import LaneUser


@pytest.fixture
def lane(repo, home):
    return LaneUser(repo, home)
