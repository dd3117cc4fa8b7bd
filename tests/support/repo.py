"""A scratch repository driven through real git and the real command line."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from gitmerge_lane.git.repo import Repo


@dataclass
class Outcome:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def json(self):
        assert self.stdout, self.stderr
        return self.json_lines[-1]


def execute(*command, cwd=None, stdin="", env=None):
    done = subprocess.run(
        command, cwd=cwd, input=os.fsencode(stdin), env=os.environ | (env or {}), capture_output=True, timeout=600
    )
    outcome = Outcome(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))
    assert "Traceback (most recent call last)" not in outcome.stderr, outcome.stderr
    return outcome


class Scratch:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *options):
        done = execute("git", "init", "-q", "-b", "main", *options, path)
        assert done.exit_code == 0, done.stderr
        return cls(path)

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), path)
        return Scratch(path)

    def open(self):
        return Repo.discover(self.path)

    def try_git(self, *args, **options):
        return execute("git", *args, **{"cwd": self.path} | options)

    def git(self, *args, **options):
        done = self.try_git(*args, **options)
        assert done.exit_code == 0, done.stdout + done.stderr
        return done.stdout.removesuffix("\n")

    def lane(self, *args, **options):
        return self.try_git("lane", *args, **options)

    def write(self, files):
        """Text or bytes by path; None deletes."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(os.fsencode(content))

    def read(self, name):
        return os.fsdecode((self.path / name).read_bytes())

    def commit(self, files, message="change"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.tip()

    def diverge(self, base, ours, theirs, branch="topic"):
        """Commit `base`, then `theirs` on a new branch and `ours` on this one."""
        self.commit(base, "base")
        self.git("switch", "-q", "-c", branch)
        self.commit(theirs, "their change")
        self.git("switch", "-q", "-")
        return self.commit(ours, "our change")

    def tip(self, revision="HEAD"):
        return self.git("rev-parse", revision)

    def is_clean(self):
        return self.git("status", "--porcelain") == ""
