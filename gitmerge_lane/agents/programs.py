"""Finds an agent's program, and what must be readable for it to start in the sandbox."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from gitmerge_lane.agents.session import Session

PROGRAM_NAMES = {"claude": "claude", "codex": "codex", "kiro": "kiro-cli"}


@dataclass(frozen=True)
class Program:
    command: list[str]
    read: list[Path]


def locate(session: Session) -> Program:
    agent = session.agent
    name, *arguments = agent.command or [PROGRAM_NAMES[agent.kind]]
    found = shutil.which(os.path.expanduser(name))
    if found is None:
        cause = "is not executable" if os.path.lexists(os.path.expanduser(name)) else "was not found"
        raise session.error(f"cannot start: '{name}' {cause}", f"Install it, or mend {session.setting('command')}.")
    path = Path(found).absolute()
    return Program([str(path), *arguments], [path, path.resolve()])
