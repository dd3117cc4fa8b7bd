"""Colour and the pager, as git's own settings ask for them."""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

import click

from gitmerge_lane.git.repo import Repo


def _wants_colour(repo: Repo) -> bool:
    on_terminal = str(sys.stdout.isatty()).lower()
    return repo.text("config", "--get-colorbool", "color.lane", on_terminal) == "true"


def page(repo: Repo, lines: Iterable[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    if not _wants_colour(repo):
        text = click.unstyle(text)
    pager = repo.text("var", "GIT_PAGER", ok=(0, 1)) if sys.stdout.isatty() else "cat"
    if pager in ("", "cat"):
        click.echo(text, nl=False, color=True)
        return
    env = {"LESS": "FRX", "LV": "-c"} | dict(os.environ)
    with suppress(BrokenPipeError):
        if subprocess.run(pager, shell=True, input=text.encode(), env=env, stderr=subprocess.DEVNULL).returncode == 127:
            click.echo(text, nl=False, color=True)  # git's default pager need not be installed
