"""Where the driver settles nothing, the file is byte for byte what git alone writes."""

import random
import shutil

import pytest

from gitmerge_lane.git.repo import git_version
from gitmerge_lane.merge.driver.config import driver_config
from tests.support.repo import Scratch, execute

DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "1700000000 +0000") | {"GIT_EDITOR": "true"}
FILLER = "".join(f"line {n} of what stays\n" for n in range(30))


def repetitive(seed):
    rng = random.Random(seed)
    base = rng.choices("abc}}", k=25)
    sides = [[rng.choice("abcd}") if rng.random() < 0.2 else line for line in base if rng.random() < 0.9] for _ in "ot"]
    return ["".join(f"{line}\n" for line in lines) for lines in (base, *sides)]


def versions(number, word):
    """Two conflicts that `git merge-file` would join, CRLF, a binary file, and text that each algorithm reads anew."""
    files = {"joined.dat": f"{word}\n}}\n}}\n\n}}\n{word}", "crlf.dat": f"one\r\n{word}\r\n", "b.bin": f"\0{word}"}
    files |= {"app.py": f"RETRIES = {number * 7}\n", "spaces.dat": ["a b\n", "a  b\n", "a c\n"][number]}
    return files | {f"repetitive{seed}.dat": repetitive(seed)[number] for seed in range(5)}


def diverged(repo, renames=False):
    base, ours, theirs = (versions(*each) for each in enumerate(("base", "ours", "theirs")))
    base |= {"here.dat": f"base\n{FILLER}", "there.dat": f"base\n{FILLER.upper()}"}
    ours |= {"here.dat": None, "moved here.dat": f"ours\n{FILLER}", "there.dat": f"ours\n{FILLER.upper()}"}
    theirs |= {"there.dat": None, "moved-there.dat": f"theirs\n{FILLER.upper()}", "here.dat": f"theirs\n{FILLER}"}
    if not renames:
        base, ours, theirs = ({k: v for k, v in each.items() if "here" not in k} for each in (base, ours, theirs))
    repo.diverge(base, ours, theirs)
    return repo


def configure(repo):
    for key, value in driver_config().items():
        repo.git("config", key, value)
    return repo


def compare(repo, tmp_path, script):
    plain = Scratch(shutil.copytree(repo.path, tmp_path / "plain"))
    found = []
    for each in (plain, configure(repo)):
        each.git("update-index", "--refresh")
        done = execute("sh", "-c", script, cwd=each.path, env=DATES)
        files = {path.name: path.read_bytes() for path in each.path.iterdir() if path.is_file()}
        found.append(files | {"exit": done.exit_code, "index": each.git("ls-files", "--stage")})
        assert "usage:" not in done.stderr, done.stderr
    assert found[1] == found[0]
    assert "lane:" not in done.stderr.replace("lane: conflict in app.py", "").replace("lane: cannot merge b.bin", "")
    return found[0]


EDITED = "git diff main...topic --binary | { git switch -qc work main~; git apply; }"


@pytest.mark.parametrize(
    "script",
    [
        "git merge topic",
        f"{EDITED}; git checkout -m main",
        "git pull --no-rebase . topic",
        "git rebase topic",
        "git rebase --apply topic",
        "git format-patch --stdout -1 topic -- '*here*' | git am -3",
        "git cherry-pick topic",
        "git -c i18n.logOutputEncoding=UTF-16 cherry-pick ..topic",
        "git switch -qc other topic~; git cherry-pick main; git revert topic",
        "git checkout -q topic; git reset -q main~; git add -A; git stash; git switch main; git stash pop",
        "git merge-tree --write-tree main topic | head -n 1 >tree",
        "git merge-tree main~ main topic | grep -a '^+[<>]' >markers",
        "git notes add -m a; git notes --ref x add -m b; git notes merge x; cat .git/NOTES_MERGE_W*/* | grep '[<>]' >n",
        "git merge topic; git commit -qam Merge; git show --remerge-diff -- '*.dat' >shown",
        "git merge topic; git commit -qam Merge; git switch -qc again main~; git commit --amend -m Again; "
        "git merge topic; git commit -qam Merge; git log -n 9 --all --topo-order --remerge-diff -- '*.dat' >shown",
        "git merge topic; git commit -qam Merge; git rebase -f --rebase-merges main~2",
    ],
)
def test_markers_have_gits_labels_and_extent(repo, tmp_path, script):
    diverged(repo, renames=True).git("config", "merge.conflictStyle", "diff3")

    compare(repo, tmp_path, script)


@pytest.mark.parametrize(
    "script",
    [
        "git merge topic",
        "git merge -s recursive topic",
        "git merge -Xpatience topic",
        "git merge -Xtheirs -Xignore-space-change topic",
        "git -c diff.algorithm=myers merge topic",
        "git -c diff.algorithm=patience -c merge.conflictStyle=zdiff3 cherry-pick topic",
        "git merge topic; git checkout --conflict=diff3 .",
        "git merge topic; git -c alias.co=checkout co --conf zdiff3 -- .",
        "git merge topic; git -c merge.conflictStyle=diff3 restore --conflict=merge .",
        "git merge topic; git checkout -m joined.dat",
        f"{EDITED}; git checkout -m main",
        f"{EDITED}; git switch --conflict=diff3 -",
        "git format-patch --stdout -1 topic | git -c merge.conflictStyle=diff3 am -3",
        "git diff --binary main...topic | git apply --3way",
        *(f"git diff main...topic -- '*.dat' '*.py' | git apply -3 --{side}" for side in ("ours", "theirs", "union")),
    ],
)
def test_options_and_settings_are_honoured(repo, tmp_path, script):
    if "apply -3" in script and git_version() < (2, 47):
        pytest.skip("this git's apply cannot favour a side")

    compare(diverged(repo), tmp_path, script)


def test_a_subject_stays_text_in_a_label(repo, tmp_path):
    diverged(repo).git("switch", "-q", "topic")
    repo.git("commit", "--amend", "-m", "Naïve $(touch x) 'and' %A \\n\nsecond line")

    assert "Naïve $(touch x)".encode() in compare(repo, tmp_path, "git rebase main")["app.py"]


@pytest.mark.parametrize("setting", ["conflict", "false"])
def test_labels_follow_a_renamed_folder(repo, tmp_path, setting):
    base, ours, theirs = ([f"{word}\n{text}" for text in (FILLER, FILLER.upper())] for word in ("base", "our", "their"))
    repo.diverge(
        {"a/sub/f": base[0], "g": base[1]},
        {"a/sub/f": None, "a/sub/f2": ours[0], "g": None, "a/g": ours[1]},
        {"a/sub/f": None, "b/sub/f": theirs[0], "g": theirs[1]},
    )
    repo.git("config", "merge.directoryRenames", setting)

    assert compare(repo, tmp_path, "git merge topic")["exit"] == 1
