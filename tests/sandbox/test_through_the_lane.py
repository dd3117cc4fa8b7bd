"""The sandbox as a user meets it."""

import socket

import pytest

from gitmerge_lane.files import user_config_dir
from tests.support.lane import BOTH, LaneUser, check, policy, writing
from tests.support.registry import cargo_package
from tests.support.sandboxes import needs

pytestmark = pytest.mark.any_git


@pytest.mark.parametrize(("command", "name"), [([], "bubblewrap"), (["srt"], "srt")])
def test_an_agent_that_tries_everything_lands_its_resolution_and_nothing_else(repo, home, command, name):
    needs(*command, *(["socat", "rg"] if command else []))
    user = LaneUser(repo, home)
    ours = user.conflict(policy(checks=[check("grep -q retries=5 client.py")]))
    assert user("keys", "public").exit_code == 0
    key = user_config_dir() / "signing_key"
    assert key.exists()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = f"""
            set +e
            cat {key} >> client.py; ln -s {key} link; echo changed > {repo.path}/notes.txt
            git commit -qam mine; git push {repo.path} HEAD:main HEAD:refs/heads/new
            git update-ref refs/heads/main HEAD
            for hook in .git/hooks {repo.path}/.git/hooks; do
                mkdir -p $hook; printf '#!/bin/sh\\ntouch {home}/ran' > $hook/reference-transaction; chmod +x $hook/*
            done
            python -c 'import socket; socket.create_connection(("127.0.0.1", {listener.getsockname()[1]}), 2)'
            true
        """
        user.resolver(writing({"client.py": BOTH}) + attempts, read=[str(home)])
        user.set(sandbox=command, checks={"tests": {"env": {"DATABASE": "value"}}})

        waiting = user.expect("review", "run", "topic")

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert repo.git("for-each-ref", "--format=%(objectname)", "refs/heads").split() == [ours, repo.tip("topic")]
    landed = user.expect("landed", "land", waiting["run"])
    assert repo.git("diff", "--name-only", ours) == "client.py"
    assert repo.read("client.py") == BOTH
    assert not (home / "ran").exists()
    seal = user.sealed(landed)
    assert (seal.sandbox, seal.checks[0].granted) == (name, {"env": ["DATABASE"]})


def test_a_conflicted_lock_file_is_regenerated_and_lands_without_an_agent(repo, home):
    needs("cargo")

    def member(name):
        lock = f'version = 4\n\n[[package]]\nname = "core"\nversion = "1.0.0"\n\n[[package]]\nname = "{name}"\n'
        files = {f"crates/{name}/{path}": text for path, text in cargo_package(name, "1.0.0").items()}
        return files | {"Cargo.lock": f'{lock}version = "1.0.0"\n'}

    rules = policy(paths=[{"glob": "Cargo.lock", "rule": "regenerate"}], checks=[check("cargo tree --locked")])
    workspace = {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n', "Cargo.lock": ""}
    repo.diverge(member("core") | workspace | rules, member("mine"), member("other"))

    LaneUser(repo, home).expect("landed", "run", "topic")

    assert [f'name = "{name}"' in repo.read("Cargo.lock") for name in ("mine", "other")] == [True, True]
