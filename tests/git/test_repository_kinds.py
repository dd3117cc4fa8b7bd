"""Installation, hooks, the lane and a server, in each kind of repository that git makes."""

import pytest

from gitmerge_lane.git.repo import git_version
from tests.support.repo import Scratch
from tests.support.sealing import policy

IMPORTS = ("import json\n", "import json\nimport logging\n", "import json\nimport time\n")


def succeeds(repo, *args, **options):
    done = repo.lane(*args, **options)
    assert done.exit_code == 0, done.stdout + done.stderr
    return done


def diverge(repo, mode):
    checks = '[[checks]]\nname = "git works"\nrun = "git show :lib/app.py"\n'
    base, ours, theirs = ({"lib/app.py": text} for text in IMPORTS)
    repo.diverge(base | policy(mode, rest=checks), ours, theirs | {"new/file": "1\n"})


@pytest.mark.parametrize("kind", ["sha256", "reftable", "explicit-bare-with-colon"])
def test_from_a_laptop_to_a_server(tmp_path, kind):
    if kind == "reftable" and git_version() < (2, 45):
        pytest.skip("this git has no reftable")
    options = {"sha256": ["--object-format=sha256"], "reftable": ["--ref-format=reftable"]}.get(kind, [])
    folder = tmp_path / ("12:30" if "colon" in kind else "plain")
    repo, server = Scratch.create(folder / "repo", *options), Scratch.create(folder / "server.git", "--bare", *options)
    diverge(repo, "guard")
    repo.git("remote", "add", "origin", server.path)
    repo.git("push", "-q", "origin", "main")
    succeeds(server, "install", "--server")
    succeeds(server, "keys", "add", "-", stdin=succeeds(repo, "keys", "public").stdout)
    if "explicit" in kind:
        repo.git("config", "--global", "safe.bareRepository", "explicit")
    succeeds(repo, "install")

    refused = repo.try_git("merge", "-s", "ours", "topic")
    assert (refused.exit_code, "dropped" in refused.stderr) == (128, True), refused.stderr
    repo.git("merge", "--abort")
    lossy = repo.git("commit-tree", "-p", "main", "-p", "topic", "-m", "lossy", "main^{tree}")
    refused = repo.try_git("push", "origin", f"{lossy}:main")
    assert (refused.exit_code, "dropped" in refused.stderr) == (1, True), refused.stderr

    succeeds(repo, "run", "topic", "--into", "origin/main")
    succeeds(repo, "verify", "origin/main")
    run = succeeds(repo, "run", "topic", "--json").json["run"]
    assert repo.read("lib/app.py") == "import json\nimport logging\nimport time\n"
    succeeds(repo, "verify")
    succeeds(repo, "undo", run)
    assert repo.read("lib/app.py") == IMPORTS[1]
    repo.git("fsck")


@pytest.mark.parametrize(("left_out", "hashes"), [("tree:0", "sha1"), ("blob:none", "sha1"), ("tree:0", "sha256")])
def test_a_partial_clone_stays_sound(tmp_path, left_out, hashes):
    origin = Scratch.create(tmp_path / "origin", f"--object-format={hashes}")
    origin.git("config", "uploadpack.allowFilter", "true")
    diverge(origin, "observe")
    origin.git("switch", "-q", "topic")
    origin.commit({"new/file": "2\n"})
    origin.git("switch", "-q", "main")
    clone = origin.clone(tmp_path / "clone", f"--filter={left_out}")

    succeeds(clone, "run", "origin/topic")

    assert clone.read("new/file") == "2\n"
    clone.git("fsck")
    clone.git("gc", "--quiet")


@pytest.mark.any_git
def test_a_newline_in_the_path(tmp_path):
    repo = Scratch.create(tmp_path / "two\nlines")
    repo.diverge(*({"app.py": text} for text in IMPORTS))
    bare = repo.clone(repo.path.with_name("bare\n"), "--bare")
    assert (bare.open().common_dir, bare.open().work_tree) == (bare.path, None)
    succeeds(repo, "install")
    succeeds(repo, "run", "topic")
    assert repo.read("app.py") == "import json\nimport logging\nimport time\n"


@pytest.mark.any_git
@pytest.mark.parametrize("kind", ["literal", "icase"])
def test_the_callers_way_to_read_pathspecs_is_not_ours(repo, monkeypatch, kind):
    repo.commit({"a": "", "A": ""})
    monkeypatch.setenv(f"GIT_{kind.upper()}_PATHSPECS", "1")
    assert repo.open().text("ls-files", ":(literal)a") == "a"
