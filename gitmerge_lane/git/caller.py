"""The git command that a driver or a hook runs under. Git tells neither, so it is read from the process table."""

import os

_OPTIONS_WITH_A_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")


class GitCommand:
    """`name` is empty where the command cannot be seen."""

    def __init__(self, name: str = "", *arguments: str, pid: int = 0) -> None:
        self.name, self.arguments, self.pid = name, list(arguments), pid


def calling_command(*, through_shells_only: bool = False) -> GitCommand:
    """Aliases and `pull` start the real command as a process of its own, so the nearest git is the one."""
    pid = os.getppid()
    while pid:
        words, parent = _process(pid)
        program = os.path.basename(words.pop(0)) if words else ""
        if program.startswith("git-"):
            return GitCommand(program.removeprefix("git-"), *words, pid=pid)
        if program == "git":
            while words and words[0].startswith("-"):
                del words[: 2 if words[0] in _OPTIONS_WITH_A_VALUE else 1]
            return GitCommand(*words, pid=pid)
        if through_shells_only and not program.endswith("sh"):
            break
        pid = parent
    return GitCommand()


def _process(pid: int) -> tuple[list[str], int]:
    """A process's arguments and its parent. Importing psutil would take longer than most of the driver's merges."""
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as arguments, open(f"/proc/{pid}/stat", "rb") as status:
            return os.fsdecode(arguments.read()).split("\0")[:-1], int(status.read().rpartition(b")")[2].split()[1])
    except OSError:
        import psutil

        try:
            return psutil.Process(pid).cmdline(), psutil.Process(pid).ppid()
        except psutil.Error:
            return [], 0


def merged_heads() -> dict[str, str]:
    """The commits that the calling `git merge` brings in, each with the name that it was given."""
    return {key.removeprefix("GITHEAD_"): name for key, name in os.environ.items() if key.startswith("GITHEAD_")}
