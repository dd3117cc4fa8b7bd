"""`init`."""

import click

from gitmerge_lane.cli.output import hint, say
from gitmerge_lane.config.policy import POLICY_FILE
from gitmerge_lane.errors import BadInput
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.install.starting_policy import starting_policy


@click.command()
@click.option("--print", "only_print", is_flag=True, help="Print the policy without writing it.")
def init(only_print: bool) -> None:
    """Write a starting policy, with this project's checks and lock files."""
    repo = Repo.discover()
    if repo.work_tree is None:
        raise BadInput("a policy is a tracked file, and this repository has no working tree", ["Run this in a clone."])
    file, policy = repo.work_tree / POLICY_FILE, starting_policy(repo, repo.work_tree)
    if not only_print and (file.exists() or file.is_symlink()):
        raise BadInput(f"{POLICY_FILE} exists already", ["To compare it with a fresh one, run: git lane init --print"])
    say(policy.rstrip())
    if not only_print:
        file.write_text(policy, encoding="utf-8")
        hint(f"Wrote {POLICY_FILE}. Read it, then: git add {POLICY_FILE} && git commit")
