"""The emptied environment of tests and benchmarks, which never touch the machine's own git config."""

import os
import sys
from pathlib import Path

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


def isolated_environment(folder):
    folder.mkdir(exist_ok=True)
    (folder / ".gitconfig").write_text(GIT_CONFIG)
    return {name: os.environ[name] for name in KEPT if name in os.environ} | {
        "HOME": str(folder),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "true",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")),
        "LANE_DEBUG": "1",
        "LANE_AUTHORITY_IDLE": "2",
    }
