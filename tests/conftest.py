"""Every test runs in an emptied environment with a scratch HOME, so the machine's git config is never touched."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.repo import Scratch

REAL_HOME = Path.home()
# Toolchains that tests use, and what their package clients need to reach a registry.
KEPT = ("TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "PYTEST_CURRENT_TEST")
GIT_CONFIG = """\
[user]
    name = Test
    email = test@example.com
[init]
    defaultBranch = main
[gc]
    auto = 0
[maintenance]
    auto = false
"""


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    (folder / ".gitconfig").write_text(GIT_CONFIG)
    variables = {name: os.environ[name] for name in KEPT if name in os.environ} | {
        "HOME": str(folder),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "true",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")),
        "LANE_DEBUG": "1",
        "LANE_AUTHORITY_IDLE": "2",
    }
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def repo(tmp_path):
    return Scratch.create(tmp_path / "repo")
