"""The lane merges as this repository's git would."""

import os

import pytest

from tests.support.repo import execute

LINES = "".join(f"line {n}\n" for n in range(9))
FIRST, LAST = LINES.replace("line 0", "ours"), LINES.replace("line 8", "theirs")
IMPORTS = [{"app.py": f"import json\n{extra}\nRETRIES = 3\n"} for extra in ("", "import logging\n", "import time\n")]


def configure(repo, settings):
    for key, value in settings.items():
        repo.git("config", key, value)


def sealed_tree(repo, lane, *args):
    return repo.tip(lane.expect("sealed", "run", "topic", "--no-land", *args)["commit"] + "^{tree}")


def gits_tree(repo):
    repo.git("merge", "--no-commit", "topic")
    return repo.git("write-tree")


def needs(lane):
    return {file["path"]: file["needs"] for file in lane("preview", "topic", "--json").json["files"]}


def program(repo, path, script):
    repo.write({path: f"#!/bin/sh\n{script}\n"})
    (repo.path / path).chmod(0o755)


@pytest.mark.parametrize("source", ["tracked", "uncommitted", "info", "global", "named", "default", "any case"])
def test_a_projects_driver_is_found_wherever_git_finds_it(repo, lane, home, source):
    rule = "F merge=keep\n" if source == "any case" else "f merge=keep\n"
    repo.diverge({"f": LINES, ".gitattributes": rule * (source == "tracked")}, {"f": FIRST}, {"f": LAST, "g": ""})
    places = {"info": ".git/info/attributes", "global": home / ".config/git/attributes", "named": home / "rules"}
    places |= {"uncommitted": ".gitattributes", "any case": ".git/info/attributes"}
    repo.write({places[source]: rule} if source in places else {})
    configure(repo, {"merge.keep.driver": "true", "core.ignoreCase": str(source == "any case")})
    configure(repo, {"named": {"core.attributesFile": "~/rules"}, "default": {"merge.default": "keep"}}.get(source, {}))

    lane.expect("landed", "run", "topic")

    assert (repo.read("f"), repo.read("g")) == (FIRST, "")


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_a_driver_runs_from_the_targets_files_and_sees_the_repository(repo, lane, branch):
    configure(repo, {"merge.own.driver": "./merge.sh '%A' %P", "my.word": "100%"})
    program(repo, "merge.sh", 'echo "target $2 $(git config my.word)" >"$1"')
    incoming = {"f": LAST, "merge.sh": '#!/bin/sh\necho incoming >"$1"\n', ".gitattributes": "f merge=union\n"}
    repo.diverge({"f": LINES, ".gitattributes": "f merge=own\n"}, {"f": FIRST}, incoming)
    repo.git("switch", "-q", branch)

    assert repo.git("show", sealed_tree(repo, lane, "--into", "main") + ":f") == "target f 100%"
    assert repo.is_clean()


def test_a_driver_that_fails_leaves_a_conflict_that_an_idle_agent_does_not_settle(repo, lane):
    configure(repo, {"merge.own.driver": "false"})
    repo.diverge({"f": LINES, ".gitattributes": "f merge=own\n"}, {"f": FIRST}, {"f": LAST})
    assert needs(lane) == {"f": "agent"}
    lane.resolver("true")
    lane.reviewer()
    lane.escalates("ambiguity")


@pytest.mark.parametrize(
    ("settings", "base", "ours", "theirs"),
    [
        ({"merge.directoryRenames": "true"}, {"a/f": LINES}, {"a/f": None, "b/f": LINES}, {"a/new": "new\n"}),
        ({"merge.directoryRenames": "false"}, {"a/f": LINES}, {"a/f": None, "b/f": LINES}, {"a/new": "new\n"}),
        ({"branch.main.mergeOptions": "--no-edit -X theirs"}, *IMPORTS),
        ({"branch.main.mergeOptions": "-Xignore-all-space"}, {"f": "a b\n"}, {"f": "a  b\n"}, {"f": "a c\n"}),
        ({"merge.default": "union"}, {"f": "a\n"}, {"f": "b\n"}, {"f": "c\n"}),
        (
            {"merge.renormalize": "true"},
            {"f": LINES.replace("\n", "\r\n")},
            {"f": FIRST, ".gitattributes": "f text\n"},
            {"f": LAST.replace("\n", "\r\n")},
        ),
    ],
)
def test_the_tree_is_that_of_git_merge(repo, lane, settings, base, ours, theirs):
    repo.diverge(base, ours, theirs)
    configure(repo, settings)
    assert sealed_tree(repo, lane) == gits_tree(repo)


@pytest.mark.parametrize("settings", [{"merge.renames": "false"}, {"diff.renames": "false"}])
def test_without_rename_detection_an_edit_of_a_moved_file_conflicts_as_in_git(repo, lane, settings):
    repo.diverge({"f": LINES}, {"f": None, "g": LINES}, {"f": LAST})
    assert needs(lane) == {}
    configure(repo, settings)
    found = needs(lane)
    assert found == ({"f": "agent"} if repo.try_git("merge", "topic").exit_code else {})  # git 2.39 ignores them


def test_our_driver_keeps_out_where_git_would_not_call_it(repo, lane, monkeypatch):
    repo.diverge(*IMPORTS)
    for only, who in (("json", "agent"), ("python", "driver")):
        assert lane("install", "--only", only).exit_code == 0
        assert needs(lane) == {"app.py": who}
    for rule in ("-merge", "merge=text", "binary"):
        repo.write({".git/info/attributes": f"*.py {rule}\n"})
        assert needs(lane) == {"app.py": "agent"}
    repo.write({".git/info/attributes": None})
    monkeypatch.setenv("LANE_DRIVER", "off")
    assert needs(lane) == {"app.py": "agent"}


@pytest.mark.parametrize(
    ("settings", "code", "says"),
    [
        ({"merge.verifySignatures": "yes"}, 1, "merge.verifySignatures"),
        ({"branch.main.mergeOptions": "--verify-signatures"}, 1, "signature"),
        ({"merge.ff": "only"}, 1, "merge.ff"),
        ({"branch.main.mergeOptions": "--squash"}, 2, "'--squash' in branch.main.mergeOptions"),
        ({"branch.main.mergeOptions": "-s ours"}, 2, "strategy 'ours'"),
        ({"pull.twohead": "resolve"}, 2, "pull.twohead"),
    ],
)
def test_what_git_refuses_or_the_lane_cannot_do_is_refused_by_name(repo, lane, settings, code, says):
    before = repo.diverge({"a": ""}, {"b": ""}, {"c": ""})
    configure(repo, settings)
    for command in ("preview", "run"):
        done = lane(command, "topic")
        assert (done.exit_code, repo.tip()) == (code, before) and says in done.stderr


def test_a_trusted_signature_passes(repo, lane, home):
    execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key")
    (home / "signers").write_text("* " + (home / "key.pub").read_text())
    configure(repo, {"gpg.format": "ssh", "user.signingKey": home / "key", "commit.gpgSign": "true"})
    configure(repo, {"gpg.ssh.allowedSignersFile": home / "signers", "merge.verifySignatures": "true"})
    repo.diverge({"a": ""}, {"b": ""}, {"c": ""})
    repo.git("verify-commit", lane.expect("sealed", "run", "topic", "--no-land")["commit"])


def test_a_replace_ref_is_refused_only_where_it_changes_the_merge(repo, lane):
    root = repo.commit({"old": ""})
    repo.diverge({"a": ""}, {"b": ""}, {"c": ""})
    repo.git("replace", root, repo.git("commit-tree", "-m", "other", "HEAD^{tree}"))
    assert lane("preview", "topic").exit_code == 0
    repo.git("replace", "--graft", "topic", "main")
    assert "replace refs" in lane("run", "topic").stderr


def test_the_commit_follows_the_settings_and_the_message_hooks(repo, lane):
    before = repo.commit({"a": ""})
    repo.git("switch", "-qc", "topic")
    source = repo.commit({"b": ""}, "Lane-Drop: b")
    repo.git("switch", "-q", "main")
    configure(repo, {"merge.ff": "false", "branch.main.mergeOptions": "--log --signoff"})
    configure(repo, {"merge.branchdesc": "true", "branch.topic.description": "Why"})
    program(repo, ".git/hooks/pre-merge-commit", "touch ran")
    program(repo, ".git/hooks/post-merge", "touch ran")
    program(repo, ".git/hooks/commit-msg", "echo no ticket; exit 1")
    refused = lane.expect("refused", "run", "topic")
    assert "no ticket" in refused["message"]
    program(repo, ".git/hooks/commit-msg", 'echo "Change-Id: I1" >>"$1"')

    done = lane("land", refused["run"])

    assert "pre-merge-commit hook is not run" in done.stderr and not os.path.exists(repo.path / "ran")
    assert "post-merge hook is not run" in done.stderr
    assert repo.git("log", "-1", "--format=%P") == f"{before} {source}"
    assert "* topic:\n  : Why\n  Lane-Drop: b\n" in repo.git("log", "-1", "--format=%B")
    keys = repo.git("log", "-1", "--format=%(trailers:keyonly)").split()
    assert keys == ["Lane-Run", "Signed-off-by", "Change-Id"]


def test_a_partial_clone_fetches_what_git_merge_writes(repo, lane, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.diverge({"f": LINES}, {"f": None}, {"f": LAST})
    clone = repo.clone(tmp_path / "partial", "--filter=blob:none", "--config=merge.renormalize=true")
    assert lane("preview", "origin/topic", "--json", cwd=clone.path).json["files"][0]["kind"] == "modify/delete"


def test_a_tracked_attribute_that_the_user_takes_back_does_not_apply(repo, lane):
    repo.diverge({"f": "1\n", ".gitattributes": "f merge=union\n"}, {"f": "2\n"}, {"f": "3\n"})
    repo.write({".git/info/attributes": "f !merge\n"})
    assert needs(lane) == {"f": "agent"}


def test_settings_of_a_pick_and_of_a_branch_that_is_not_checked_out_are_refused_by_name(repo, lane):
    repo.diverge({"f": LINES}, {"f": FIRST}, {"f": LAST})
    repo.write({".git/on-main": "[pull]\ntwohead = ours\n"})
    configure(repo, {"includeIf.onbranch:main.path": "on-main"})
    assert "strategy 'ours' of pull.twohead" in lane("pick", "topic").stderr
    repo.git("switch", "-q", "topic")
    assert "pull.twohead of includeIf.onbranch:main" in lane("run", "topic", "--into", "main").stderr


def test_a_treeless_clone_fetches_what_a_pick_needs(repo, lane, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.diverge(*IMPORTS)
    repo.git("switch", "-q", "topic")
    repo.commit({"new/f": ""})
    clone = repo.clone(tmp_path / "treeless", "--filter=tree:0", "--branch=main")

    assert lane("pick", "origin/topic~", "origin/topic", cwd=clone.path).exit_code == 0
    clone.git("fsck")


@pytest.mark.parametrize(("ref", "ff"), [("tags/v1", "true"), ("pulled/v1", "true"), ("pulled/v1", "only")])
def test_an_annotated_tag_is_fast_forwarded_only_where_git_does_that(repo, lane, ref, ff):
    repo.commit({"a": ""})
    repo.git("tag", "-m", "Release", "v1", repo.git("commit-tree", "-p", "main", "-m", "next", "main^{tree}"))
    repo.git("update-ref", f"refs/{ref}", "v1")
    if ref != "tags/v1":
        repo.git("tag", "-d", "v1")
    configure(repo, {"merge.ff": ff})
    previewed = lane("preview", ref, "--json").json["class"]
    sealed = lane.expect("sealed", "run", ref, "--no-land")["commit"]
    repo.git("merge", ref)
    assert repo.tip(f"{sealed}^@") == repo.tip("HEAD^@")
    assert (previewed == "fast-forward") == (sealed == repo.tip())


@pytest.mark.parametrize("command", ["run", "pick", "rebase"])
def test_a_command_of_the_users_own_under_our_drivers_name_is_run(repo, lane, command):
    repo.diverge(*IMPORTS)
    configure(repo, {"merge.default": "lane", "merge.lane.driver": "git merge-file --union %A %O %B; echo '#' >>%A"})
    lane.expect("landed", command, "topic")
    assert repo.read("app.py").endswith("RETRIES = 3\n#\n")
