import json
from contextlib import contextmanager

import pytest

from gitmerge_lane.authority import client, service
from gitmerge_lane.config.settings import Settings
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.seal.keys import public_key


@pytest.fixture
def in_process(monkeypatch):
    """Serve requests here, to save an interpreter's start in tests that are not about the process."""

    def ask(repo, action, **details):
        request = json.loads(json.dumps({"action": action, **details}))
        return service.answer(Repo(repo.common_dir, repo.common_dir, None), request)

    monkeypatch.setattr(client, "ask", ask)


@pytest.fixture
def stranger(tmp_path, monkeypatch):
    """Within `with stranger() as key`, seals are made by another user."""

    @contextmanager
    def acting():
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CONFIG_HOME", str(tmp_path / "stranger"))
            yield public_key(Settings()).line

    return acting
