import os

import pytest

from tests.support.agent_bench import loopback_env
from tests.support.environment import isolated_environment
from tests.support.repo import Scratch
from tests.support.scripted_model import serve


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    variables = isolated_environment(folder)
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def model(tmp_path, monkeypatch):
    with serve({}, tmp_path / "model") as served:
        for name, value in loopback_env(served).items():
            monkeypatch.setenv(name, value)
        yield served


@pytest.fixture
def repo(tmp_path):
    return Scratch.create(tmp_path / "repo")
