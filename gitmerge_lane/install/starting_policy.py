"""Looks at a project and drafts its first policy."""

import json
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w

from gitmerge_lane.checks.regenerate import shipped_rules
from gitmerge_lane.config.policy import path_matches
from gitmerge_lane.git.repo import Repo

_HEADER = "# Merge Lane's policy. It counts once it is committed on the branch that is merged into.\n"
_NODE_CLIENTS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
# A file at the top of the project, the check's name and its command. The first of each name wins.
_SIGNS = (
    ("Cargo.toml", "cargo", "cargo test --offline"),
    ("go.mod", "go", "go test ./..."),
    ("pom.xml", "maven", "mvn --offline --quiet test"),
    ("gradlew", "gradle", "./gradlew --offline test"),
    ("phpunit.xml", "phpunit", "vendor/bin/phpunit"),
    ("phpunit.xml.dist", "phpunit", "vendor/bin/phpunit"),
    (".rspec", "rspec", "bundle exec rspec"),
)


def _has_npm_test(manifest: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return "no test specified" not in json.loads(manifest.read_bytes())["scripts"]["test"]
    return False


def _checks(top: Path, tracked: list[str]) -> dict[str, str]:
    checks = {}
    if any(PurePosixPath(path).match(glob) for path in tracked for glob in ("test_*.py", "*_test.py")):
        checks["pytest"] = "python -m pytest -q"
    if _has_npm_test(top / "package.json"):
        client = next((name for lock, name in _NODE_CLIENTS.items() if lock in tracked), "npm")
        checks[client] = f"{client} test"
    for sign, name, command in _SIGNS:
        if sign in tracked:
            checks.setdefault(name, command)
    return checks


def _main_branch(repo: Repo) -> str:
    default = repo.text("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD", ok=(0, 1, 128)).removeprefix(
        "origin/"
    )
    current = repo.text("branch", "--show-current")
    return default or next(
        (name for name in ("main", "master") if repo.resolve(f"refs/heads/{name}")), current or "main"
    )


def starting_policy(repo: Repo, top: Path) -> str:
    tracked = repo.fields("ls-files", "-z")
    rules = [rule for rule in shipped_rules() if any(path_matches(path, rule.glob) for path in tracked)]
    tables: dict[str, list[dict[str, Any]]] = {
        "checks": [{"name": name, "run": command} for name, command in _checks(top, tracked).items()],
        "paths": [{"glob": rule.glob, "rule": rule.rule} for rule in rules],
    }
    head = {
        "version": 1,
        "review": "separate",
        "scope": "conflicted",
        "refs": {f"refs/heads/{_main_branch(repo)}": {"mode": "guard"}},
    }
    # One table at a time, because tomli-w would write a short array inline, where it is awkward to extend.
    entries = [f"[[{name}]]\n{tomli_w.dumps(table)}" for name, items in tables.items() for table in items]
    return "\n".join([_HEADER + tomli_w.dumps(head), *entries])
