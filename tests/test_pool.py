"""Work is shared out by callers that have threads too."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.any_git

CALLER = """
import sys, tempfile, threading, time
from pathlib import Path
from gitmerge_lane.pool import shared_out

def work(seconds):
    with tempfile.TemporaryDirectory():
        time.sleep(seconds)
    return seconds

if __name__ == "__main__":
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()
    results = shared_out(work, [0, *[int(sys.argv[1])] * 5], 2)
    print(next(results))
    results.close()
"""


def call(tmp_path, seconds):
    for name in ("repository", "temporary"):
        (tmp_path / name).mkdir(exist_ok=True)
    (tmp_path / "caller.py").write_text(CALLER)
    env = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    command = [sys.executable, tmp_path / "caller.py", str(seconds)]
    return subprocess.run(command, cwd=tmp_path / "repository", env=env, capture_output=True, text=True, timeout=120)


def test_a_worker_imports_nothing_from_the_repository(tmp_path):
    (tmp_path / "repository").mkdir()
    (tmp_path / "repository/multiprocessing.py").write_text("open('imported', 'w')\n")

    done = call(tmp_path, 0)

    assert (done.stdout, done.stderr) == ("0\n", "") and not (tmp_path / "repository/imported").exists()


def test_work_that_is_no_longer_wanted_ends_and_cleans_up(tmp_path):
    done = call(tmp_path, 600)

    assert (done.stdout, done.stderr) == ("0\n", "") and not list((tmp_path / "temporary").iterdir())
