"""`run` with no source."""

import pytest

from tests.support.lane import BOTH, CLIENT, editing, policy

GAP = "".join(f"# filler {n}\n" for n in range(9))


def snapshot(repo):
    files = {file.name: file.read_bytes() for file in repo.path.iterdir() if file.is_file()}
    return repo.git("ls-files", "-s"), files


def stop(repo, kind):
    if kind == "stash":
        repo.git("switch", "-q", "--detach", "main~1")
        repo.write({"client.py": CLIENT.format("retries=3")})
        repo.git("stash", "-q")
        repo.git("switch", "-q", "main")
    elif kind == "revert":
        repo.commit({"client.py": CLIENT.format("retries=4")})
    commands = {
        "squash": ["merge", "--squash", "topic"],
        "stash": ["stash", "pop"],
        "revert": ["revert", "HEAD~1"],
        "am": ["am", "-3"],
    }
    patch = repo.git("format-patch", "-1", "--stdout", "topic") + "\n"
    assert repo.try_git(*commands.get(kind, [kind, "topic"]), stdin=patch).exit_code != 0


@pytest.mark.parametrize("kind", ["merge", "rebase", "cherry-pick", "revert", "squash", "stash", "am"])
def test_a_stop_is_resolved_and_staged_and_abort_brings_the_conflict_back(repo, lane, kind):
    lane.conflict()
    stop(repo, kind)
    repo.write({"notes.txt": "unsaved\n"})
    before, head = snapshot(repo), repo.tip()
    lane.resolver({"client.py": BOTH})

    waiting = lane.expect("review", "run")
    assert snapshot(repo) == before and lane.stored(waiting).request.operation.kind == kind

    lane.expect("staged", "land", waiting["run"])
    assert repo.git("status", "--porcelain").splitlines() == ["M  client.py", " M notes.txt"]
    assert (repo.read("client.py"), repo.tip()) == (BOTH, head)

    lane.expect("aborted", "abort", waiting["run"])
    assert snapshot(repo) == before


def test_abort_does_not_discard_edits_made_after_staging(repo, lane):
    lane.conflict()
    stop(repo, "merge")
    lane.resolver({"client.py": BOTH})
    lane.reviewer()
    run = lane.expect("staged", "run")["run"]
    repo.write({"client.py": BOTH + "# mine\n"})

    assert "would be lost" in lane("abort", run).stderr
    assert repo.read("client.py").endswith("# mine\n")


def test_what_the_user_resolved_by_hand_is_kept(repo, lane):
    def files(n):
        return {"added.txt": f"{n}\n", "edited.txt": f"{n}\n", "half.txt": f"top {n}\n{GAP}bottom {n}\n"}

    repo.diverge(files(1), files(2), files(3))
    repo.try_git("merge", "topic")
    repo.write(
        {
            "added.txt": "mine\n",
            "edited.txt": "3\n",
            "half.txt": "top 2\n" + repo.read("half.txt").split("topic\n", 1)[1],
        }
    )
    repo.git("add", "added.txt")
    lane.reviewer()
    lane.resolver({"half.txt": f"top 9\n{GAP}bottom 5\n"})
    lane("abort", lane.escalates("destructive", "run")["run"])
    lane.resolver("sed -i '/^<<</,/^>>>/c bottom 5' half.txt")

    staged = lane.expect("staged", "run")

    assert [file["path"] for file in lane.tasks(staged)[0]["files"]] == ["half.txt"]
    assert [repo.git("show", f":{name}") for name in files(0)] == ["mine", "3", f"top 2\n{GAP}bottom 5"]


def test_an_edit_made_while_the_run_waits_wins(repo, lane):
    lane.conflict()
    stop(repo, "merge")
    lane.resolver({"client.py": BOTH})
    run = lane.expect("review", "run")["run"]
    repo.write({"client.py": CLIENT.format("retries=7")})

    lane.expect("staged", "land", run)

    assert "retries=7" in repo.git("show", ":client.py")


def test_a_resolution_never_overwrites_unstaged_work_in_another_file(repo, lane):
    lane.conflict()
    stop(repo, "merge")
    repo.write({"notes.txt": "unsaved\n"})
    lane.resolver({"client.py": BOTH, "notes.txt": "agent\n"})
    lane.reviewer()
    run = lane.escalates("out-of-scope", "run")["run"]
    lane("answer", run, "--confirm")

    lane.expect("refused", "resume", run)
    assert repo.read("notes.txt") == "unsaved\n"


def test_a_run_whose_operation_is_over_changes_nothing(repo, lane):
    lane.conflict()
    stop(repo, "merge")
    lane.resolver({"client.py": BOTH})
    run = lane.expect("review", "run")["run"]
    repo.git("merge", "--abort")
    lane.expect("refused", "land", run)
    assert repo.is_clean()


def test_a_rename_against_a_deletion_and_a_binary_are_not_taken_for_resolved(repo, lane):
    repo.diverge(
        {"a.txt": GAP, "logo": b"\0a"}, {"a.txt": None, "b.txt": GAP, "logo": b"\0b"}, {"a.txt": None, "logo": b"\0c"}
    )
    repo.try_git("merge", "topic")
    assert [q["path"] for q in lane.escalates("ambiguity", "run")["escalation"]["questions"]] == ["b.txt", "logo"]


def test_line_ends_are_the_checkouts_again_after_staging(repo, lane):
    lane.conflict(base={".gitattributes": "*.py eol=crlf\n"})
    stop(repo, "merge")
    lane.resolver({"client.py": BOTH})
    lane.reviewer()
    lane.expect("staged", "run")
    assert repo.read("client.py") == BOTH.replace("\n", "\r\n")


def test_one_flag_carries_a_rebase_through_and_the_second_time_needs_no_agent(repo, lane):
    lane.conflict({"b.txt": "1\n", **policy()}, {"b.txt": "2\n"})
    repo.git("switch", "-q", "topic")
    before = repo.commit({"b.txt": "3\n"}, "second of topic")
    script = "for f in $(git diff --name-only --diff-filter=U); do git show :1:$f | sed s/1/5/ > $f; done"
    lane.resolver(script, editing("client.py", "b.txt"))
    lane.reviewer()
    repo.try_git("rebase", "main")

    done = lane("run", "--continue")

    assert done.exit_code == 0 and "second of topic" in done.stdout, done.stderr
    assert (repo.git("branch", "--show-current"), repo.tip("HEAD~2")) == ("topic", repo.tip("main"))
    assert (repo.read("client.py"), repo.read("b.txt")) == (BOTH, "5\n")
    sides = lane.tasks(lane("log", "--json").json)[0]["sides"]
    assert "new base" in sides["ours"]["is"] and "your own commit" in sides["theirs"]["is"]

    repo.git("reset", "-q", "--hard", before)
    repo.try_git("rebase", "main")
    lane.resolver("exit 1")
    again = lane("run", "--continue")
    assert again.exit_code == 0 and again.stderr.count("reusing the resolution") == 2
    assert len(lane("resolutions", "list", "--json").json_lines) == 2

    lane("resolutions", "forget", "b.txt")
    assert [known["path"] for known in lane("resolutions", "list", "--json").json_lines] == ["client.py"]


@pytest.mark.any_git
def test_staging_a_deletion_leaves_the_callers_folder(repo, lane):
    repo.diverge({"d/f": "1\n"} | policy(paths=[{"glob": "d/*", "rule": "theirs"}]), {"d/f": "2\n"}, {"d/f": None})
    repo.try_git("merge", "topic")
    lane.expect("staged", "run", cwd=repo.path / "d")
    assert list((repo.path / "d").iterdir()) == []
