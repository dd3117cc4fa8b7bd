"""`measure` against the scripted model's log, on transcripts that the installed programs write now."""

import pytest

from tests.support.agent_bench import PROGRAMS
from tests.support.recording import Recorder
from tests.support.repo import execute
from tests.support.sessions import RECORD

pytestmark = pytest.mark.any_git


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_talk_equals_what_the_model_served(program, tmp_path):
    recorder = Recorder(tmp_path)
    folder, truth = RECORD[program](recorder), recorder.truth()

    done = execute("git", "lane", "measure", "--json", folder, cwd=tmp_path)

    assert (done.exit_code, done.stderr) == (0, "")
    assert truth["calls"] > 20
    assert {kind: done.json["totals"][kind] for kind in truth} == truth
    assert {talk["prompt"]: {kind: talk[kind] for kind in truth} for talk in done.json["talks"]} == recorder.served
