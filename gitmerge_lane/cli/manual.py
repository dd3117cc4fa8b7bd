"""`help` and `completion`: the manual page and the shell's choices, both made from the commands themselves."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click
from click.shell_completion import ShellComplete

from gitmerge_lane.cli.main import SECTIONS, lane
from gitmerge_lane.cli.output import say
from gitmerge_lane.errors import BadInput

_PAGE_HEAD = r""".\" Made by `git lane help --man`.
.TH GIT-LANE 1 "" "Merge Lane" "Git Manual"
.nh
.ad l
.SH NAME
git-lane, git-merge-resolve \- merge drivers, hooks and a guarded agent lane for git
.SH SYNOPSIS
.B git lane
.I COMMAND
[\fIARGS\fR]...
.br
.B git merge\-resolve
.I COMMAND
[\fIARGS\fR]...
.SH DESCRIPTION
Merge Lane resolves what it safely can in plain merges, reports merges that lose work,
and takes the remaining conflicts through a sandboxed agent, checks and review to a sealed commit.
.PP
The two spellings are one program.
Git owns the second name, which reaches Merge Lane only after \fBeval "$(git lane env)"\fR."""
_PAGE_TAIL = """.SH EXIT STATUS
0: done. 1: a negative verdict (conflict, alarm, refusal, bad seal). 2: bad usage or input.
3: waiting for a person. 4: something broke."""


def _context(words: tuple[str, ...]) -> click.Context:
    context = click.Context(lane, info_name="git lane", **lane.context_settings)
    for word in words:
        group = context.command
        command = group.get_command(context, word) if isinstance(group, click.Group) else None
        if command is None:
            raise BadInput(f"'{word}' is not a command of '{context.command_path}'", ["'git lane help' lists them."])
        context = click.Context(command, info_name=word, parent=context)
    return context


def _roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-")
    plain = "".join(char if char.isascii() else f"\\[u{ord(char):04X}]" for char in escaped)
    return "\n".join(r"\&" + line if line.startswith((".", "'")) else line for line in plain.splitlines())


def _command_section(*words: str) -> Iterator[str]:
    context = _context(words)
    command = context.command
    yield f".SS {_roff(' '.join([context.command_path, *command.collect_usage_pieces(context)]))}"
    for paragraph in inspect.cleandoc(command.help or "").partition("\f")[0].split("\n\n"):
        verbatim = paragraph.removeprefix("\b\n")
        yield f".PP\n{_roff(paragraph)}" if verbatim == paragraph else f".PP\n.nf\n{_roff(verbatim)}\n.fi"
    for parameter in command.params:
        if record := parameter.get_help_record(context):
            yield f".TP\n\\fB{_roff(record[0])}\\fR\n{_roff(record[1])}"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from _command_section(*words, name)


def man_page() -> str:
    lines = [_PAGE_HEAD]
    for title, commands in SECTIONS.items():
        lines.append(f".SH {title.upper()}")
        for name in commands:
            lines += _command_section(name)
    return "\n".join([*lines, _PAGE_TAIL])


@click.command()
@click.argument("command", nargs=-1)
@click.option("--man", is_flag=True, help="Print the source of the manual page.")
def help(command: tuple[str, ...], man: bool) -> None:
    """Show the commands, or how to use one."""
    say(man_page() if man else _context(command).get_help())


def _choices(typed: tuple[str, ...]) -> list[str]:
    """The words that can come next, or `:refs` or `:files` for the shell to supply."""
    *before, incomplete = typed
    items = ShellComplete(lane, {}, "git lane", "").get_completions(before, incomplete)
    if any(item.type != "plain" for item in items):
        return [":files"]
    if items or not before or incomplete.startswith("-"):
        return [item.value for item in items]
    if before == ["help"]:
        return lane.list_commands(_context(()))
    context = _context((before[0],))
    usage = " ".join(context.command.collect_usage_pieces(context))
    if before[-1] == "--into" or re.search(r"\b(SOURCE|REV)\b", usage):
        return [":refs"]
    if re.search(r"\bRUN\b", usage):
        from gitmerge_lane.git.repo import Repo
        from gitmerge_lane.runs.store import all_runs

        return [run.id for run in all_runs(Repo.discover())]
    return [":files"]


@click.command()
@click.argument("shell", nargs=-1, metavar="bash|zsh")
@click.option("--words", is_flag=True, hidden=True)
def completion(shell: tuple[str, ...], words: bool) -> None:
    """Print the completion script for bash or zsh.

    It completes after `git lane` and `git merge-resolve`. The lines of `git lane env` load it already.
    """
    if words and shell:
        say("\n".join(_choices(shell)))
    elif shell in (("bash",), ("zsh",)):
        say((Path(__file__).parent.parent / "install" / "shell" / f"completion.{shell[0]}").read_text().rstrip())
    else:
        raise click.UsageError("name one shell: bash or zsh")
