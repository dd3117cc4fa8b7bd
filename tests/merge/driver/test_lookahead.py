"""Files that are checked before git asks for them merge as all others do."""

import pytest

from gitmerge_lane.merge.driver.config import driver_config
from gitmerge_lane.merge.driver.lookahead import Lookahead
from tests.merge.driver.test_resident import wait_until_nothing_runs_in

pytestmark = pytest.mark.any_git

BODY = "".join(f"def step{number}():\n    pass\n\n\n" for number in range(4))
SOUND = (BODY, f"FIRST = 1\n{BODY}", f"{BODY}LAST = 2\n")
TWICE = (BODY, f"def go():\n    return 1\n\n\n{BODY}", f"{BODY}def go():\n    return 2\n")
CONFLICT = ("LIMIT = 1\n", "LIMIT = 2\n", "LIMIT = 3\n")
FILES = {"a_conflict.py": CONFLICT, "a_twice.py": TWICE} | {f"sound{number}.py": SOUND for number in range(30)}
MERGED = f"FIRST = 1\n{BODY}LAST = 2\n"


@pytest.fixture
def diverged(repo):
    repo.diverge(*({path: texts[version] for path, texts in FILES.items()} for version in range(3)))
    return repo


def test_it_knows_only_sound_clean_merges_of_the_very_same_texts(diverged, monkeypatch):
    monkeypatch.chdir(diverged.path)
    (lookahead := Lookahead("topic")).run()

    def result(path, texts):
        return lookahead.result(path, tuple(text.encode() for text in texts))

    assert result("sound0.py", SOUND) == MERGED.encode()
    assert result("sound1.py", (*SOUND[:2], SOUND[2].replace("\n", "\r\n"))) is None
    assert result("a_twice.py", TWICE) is None and result("a_conflict.py", CONFLICT) is None


def test_a_large_merge_stops_at_its_faults_and_leaves_nothing_behind(diverged, tmp_path):
    for key, value in driver_config().items():
        diverged.git("config", key, value)
    (temporary := tmp_path / "temporary").mkdir()

    diverged.try_git("merge", "topic", env={"TMPDIR": str(temporary)})

    assert diverged.git("diff", "--name-only", "--diff-filter=U").split() == ["a_conflict.py", "a_twice.py"]
    assert {diverged.read(path) for path in FILES if path.startswith("sound")} == {MERGED}
    wait_until_nothing_runs_in(diverged.path)
    assert not list(temporary.iterdir())
