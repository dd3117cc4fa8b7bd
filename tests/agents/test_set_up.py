"""Each failure while setting up comes back as an error, and no request follows it."""

import errno
import tempfile
from pathlib import Path

import pytest

from gitmerge_lane.agents.request import Tool
from gitmerge_lane.errors import Broken
from tests.support.agent_bench import APIS, PROGRAMS, answer_step, installed, lane_tool_step, make_agent, shell_step

pytestmark = pytest.mark.any_git
PAGE = Tool("page", "Read.", {}, str)


def assert_fails_unsent(bench, agent, match):
    with pytest.raises(Broken, match=match) as caught:
        bench.ask(agent, role="judge", tools=[PAGE])
    assert caught.value.hints
    assert bench.model.rows == []


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("claude", "task.json"),
        ("claude", "mcp.json"),
        ("codex", "schema.json"),
        ("codex", "config.toml"),
        ("command", "instructions.md"),
        ("kiro", "lane-*.json"),
        ("openai", "task.json"),
        ("openai", "messages.jsonl"),
    ],
)
def test_a_file_that_cannot_be_written(bench, monkeypatch, kind, name):
    real_open = Path.open

    def disk_full(path, *args, **options):
        if path.match(name):
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return real_open(path, *args, **options)

    monkeypatch.setattr(Path, "open", disk_full)
    monkeypatch.setenv("KIRO_API_KEY", "unused")
    program = {} if kind == "openai" else {"command": ["false"]}

    assert_fails_unsent(bench, make_agent(kind, **program), "No space left")


def test_a_record_folder_that_cannot_be_made(bench):
    bench.folder.write_text("a file is in the way")
    assert_fails_unsent(bench, make_agent("openai"), "cannot hold a conversation")


def test_no_temporary_folder(bench, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    assert_fails_unsent(bench, make_agent("openai"), "gone")


def test_a_socket_that_cannot_be_opened(bench, monkeypatch, tmp_path):
    (deep := tmp_path / ("x" * 120)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    assert_fails_unsent(bench, make_agent("claude", command=["false"]), "path too long")


@pytest.mark.parametrize("kind", [*PROGRAMS, *APIS])
def test_a_key_variable_that_is_not_set(bench, kind):
    assert_fails_unsent(bench, make_agent(kind, key_env="NOT_SET"), "no credential")


@pytest.mark.parametrize(
    ("variables", "match"),
    [
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no AWS credentials"),
        ({"AWS_PROFILE": "nobody"}, "nobody"),
    ],
)
def test_bedrock_without_credentials(bench, monkeypatch, variables, match):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert_fails_unsent(bench, make_agent("bedrock"), match)


@pytest.mark.parametrize("kind", [installed("codex"), "openai"])
@pytest.mark.parametrize(
    ("name", "value", "match"),
    [
        ("OPENAI_BASE_URL", "127.0.0.1:80/v1", "OPENAI_BASE_URL is not an address"),
        ("OPENAI_API_KEY", "half\nhalf", "OPENAI_API_KEY holds a line break"),
        ("HTTP_PROXY", "gopher://127.0.0.1:1", "proxy"),
    ],
)
def test_a_bad_variable(bench, monkeypatch, kind, name, value, match):
    monkeypatch.setenv(name, value)
    assert_fails_unsent(bench, make_agent(kind), match)


@pytest.mark.parametrize("kind", [installed("codex"), "openai"])
def test_a_tool_that_breaks_ends_the_conversation_with_its_error(bench, kind):
    def broken(_):
        raise Broken("the store is locked")

    steps = [lane_tool_step(kind, "page", {}), answer_step(kind)]
    with pytest.raises(Broken, match=r"^the store is locked$"):
        bench.ask(make_agent(kind), steps, role="judge", tools=[Tool("page", "Read.", {}, broken)])

    assert len(bench.model.rows) == 1


@pytest.mark.parametrize("kind", [installed("codex"), "openai"])
def test_usage_that_cannot_be_recorded_ends_the_conversation(bench, kind):
    (bench.folder / "calls.jsonl").mkdir(parents=True)
    with pytest.raises(Broken, match=r"calls.jsonl"):
        bench.ask(make_agent(kind), [shell_step(kind, "true"), answer_step(kind)])

    assert len(bench.model.rows) == 1
