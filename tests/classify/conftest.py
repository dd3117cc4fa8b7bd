import pytest

from tests.support.merges import History


@pytest.fixture
def history(repo):
    return History(repo)
