"""Sets a real merge up again: its first parent as the branch `target`, its second as `source`."""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import tomli_w

from tests.benchmarks.common import git, timed
from tests.support.repo import Scratch

AGENT = Path(__file__).with_name("replay_agent.py").resolve()
APPROVER = {
    "kind": "command",
    "command": ["sh", "-c", """echo '{"verdict": "approve", "reason": "-"}' > $LANE_ANSWER"""],
}


def persons_agent(merge, extent="files"):
    return {
        "kind": "command",
        "command": [sys.executable, "-I", str(AGENT), merge.commit, extent],
        "read": [str(AGENT)],
    }


def configure(repo, resolver, **settings):
    agents = {"resolver": resolver} | ({"reviewer": APPROVER} if "reviewer" in settings else {})
    folder = repo.open().lane_dir
    folder.mkdir(exist_ok=True)
    (folder / "config.toml").write_text(tomli_w.dumps({"resolver": "resolver", "agents": agents, **settings}))


@contextmanager
def before_the_merge(merge, scratch, *, checkout=True):
    repo = Scratch.create(scratch / "replay", *([] if checkout else ["--bare"]))
    (repo.open().common_dir / "objects/info/alternates").write_text(f"{merge.git_dir / 'objects'}\n")
    try:
        for branch, parent in (("target", "^1"), ("source", "^2")):
            git(repo.path, "branch", branch, merge.commit + parent)
        if checkout:
            git(repo.path, "switch", "-q", "target")
        yield repo
    finally:
        if (repo.open().lane_dir / "authority").exists():
            timed("git-lane", "authority", "stop", cwd=repo.path)
        shutil.rmtree(repo.path)
