"""What `measure` and `judge` share: the PATH_OR_RUN argument, the price file, and how figures are written."""

import os
from typing import TYPE_CHECKING, Any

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


def amount(value: float | None) -> str:
    """A share of a call or a token is shown as it is."""
    return "unknown" if value is None else f"{value:,.2f}".rstrip("0").rstrip(".")


def money(value: float | None) -> str:
    return "-" if value is None else f"{value:,.4f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def usage_in_words(usage: dict[str, Any]) -> str:
    parts = [f"{amount(usage['calls'])} call{'' if usage['calls'] == 1 else 's'}"]
    if usage["input"] is not None:
        kinds = ("input", "output", "cache_read", "cache_write")
        parts += [f"{amount(usage[kind])} {kind.replace('_', ' ')}" for kind in kinds]
    if usage["cost"] is not None:
        parts.append(f"cost {money(usage['cost'])}")
    if unknown := usage["unknown_calls"] + usage["unknown_outputs"]:
        parts.append(f"{amount(unknown)} with unknown usage")
    return ", ".join(parts)
