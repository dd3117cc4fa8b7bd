"""The git command that a hook runs under. Git does not tell, and what a refusal leaves behind depends on it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

_OPTIONS_WITH_A_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")


@dataclass(frozen=True)
class GitCommand:
    name: str = ""  # empty where it cannot be seen
    arguments: tuple[str, ...] = ()


@cache
def calling_command() -> GitCommand:
    """Aliases and `pull` start the real command as a process of its own, so the nearest git is the one."""
    import psutil  # a server's hook never asks

    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            program, *words = process.cmdline() or [""]
            if (name := os.path.basename(program)).startswith("git-"):
                return GitCommand(name.removeprefix("git-"), tuple(words))
            if name == "git":
                while words and words[0].startswith("-"):
                    del words[: 2 if words[0] in _OPTIONS_WITH_A_VALUE else 1]
                return GitCommand(words[0], tuple(words[1:])) if words else GitCommand()
    return GitCommand()
