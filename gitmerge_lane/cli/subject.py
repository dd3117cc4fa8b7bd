"""What `measure` and `judge` share: the PATH_OR_RUN argument and the price file."""

import os
from typing import TYPE_CHECKING

import click

from gitmerge_lane.errors import BadInput
from gitmerge_lane.git.repo import Repo

if TYPE_CHECKING:
    from gitmerge_lane.runs.model import Run

prices_option = click.option(
    "--prices", metavar="FILE", help="Rates per million tokens (TOML). Default: judge.prices in the settings."
)


def repo_if_any() -> Repo | None:
    try:
        return Repo.discover()
    except BadInput:
        return None


def find_run(repo: Repo | None, name: str) -> "Run | None":
    """None where `name` is a path."""
    if os.path.lexists(name):
        return None
    if repo and name.isalnum():
        from gitmerge_lane.runs.store import load_run

        return load_run(repo, name)
    raise BadInput(
        f"no file or folder '{name}'",
        [
            "Name a transcript, or a run of the repository that you are in.",
            "Claude Code keeps transcripts under ~/.claude/projects, and Codex under ~/.codex/sessions.",
        ],
    )
