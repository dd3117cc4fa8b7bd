"""Policy and settings as people really save them."""

import codecs
from pathlib import Path

import jsonschema
import pytest

import gitmerge_lane
from gitmerge_lane.config.documents import schema
from gitmerge_lane.config.policy import parse_policy
from gitmerge_lane.config.settings import load_settings
from gitmerge_lane.errors import BadInput

pytestmark = pytest.mark.any_git

POLICY = """\
version = 1
review = "person"

[refs."refs/heads/*"]
mode = "guard"

[refs."refs/heads/release/*"]
mode = "sealed"

[[checks]]
name = "tests café"
run = '''
make
make test
'''

[[paths]]
glob = "*.lock"
rule = "ours"

[[paths]]
glob = "/uv.lock"
rule = "regenerate"
"""


@pytest.mark.parametrize(
    "content",
    [
        POLICY.encode(),
        codecs.BOM_UTF8 + POLICY.replace("\n", "\r\n").encode(),
        POLICY.replace(" = ", "\t=\t").rstrip().encode(),
    ],
    ids=["plain", "windows", "tabs"],
)
def test_a_policy_reads_the_same_however_it_was_saved(content):
    policy = parse_policy(content)
    assert [(check.name, check.run) for check in policy.checks] == [("tests café", "make\nmake test\n")]
    refs = ("refs/heads/main", "refs/heads/release/1", "refs/tags/v1")
    assert [policy.mode(ref) for ref in refs] == ["guard", "sealed", "observe"]
    assert [policy.rule_for(path).rule for path in ("uv.lock", "sub/uv.lock")] == ["regenerate", "ours"]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (POLICY.encode("utf-16"), "Save it as UTF-8"),
        (POLICY.encode("latin-1"), "not UTF-8"),
        (POLICY.replace('"person"', "“person”").encode(), "line 2"),
        (POLICY.replace('"guard"', '"gaurd"').encode(), "Did you mean 'guard'?"),
        (POLICY.replace("run =", "rum =").encode(), "unknown key 'checks[1].rum'"),
        (POLICY.replace("refs/heads/*", "main").encode(), "whole ref name"),
        (POLICY.replace("[[checks]]", "[checks]").encode(), "[[checks]]"),
        (POLICY.replace("version = 1", "version = 2").encode(), "Upgrade"),
        (b"", "version = 1"),
        (b'version = "1"', "not a number"),
        (POLICY.replace('rule = "ours"', 'rule = "ours"\nmatch = "("').encode(), "bad pattern"),
        (POLICY.replace('rule = "ours"', 'rule = "person"\nmatch = "a"').encode(), "has 'match'"),
        (POLICY.encode() + b'[[checks]]\nname = "a"\nrun = "a"\n' * 2, "two checks are named 'a'"),
        (b"a = " + b"[" * 5000 + b"]" * 5000, "nested"),
        (b"#" * 2_000_000, "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_policy_is_named_with_its_cause(content, says):
    with pytest.raises(BadInput) as caught:
        parse_policy(content)
    assert ".gitmerge-lane.toml" in caught.value.message
    assert says in " ".join([caught.value.message, *caught.value.hints])


def test_a_repositorys_settings_override_the_users(repo, home):
    agent = '[agents.{}]\nkind = "command"\ncommand = ["true"]\n'
    (home / ".config/gitmerge-lane").mkdir(parents=True)
    (home / ".config/gitmerge-lane/config.toml").write_text('resolver = "a"\nattempts = 5\n' + agent.format("a"))
    repo.write({".git/lane/config.toml": '\ufeffresolver = "b"\r\n' + agent.format("b")})

    settings = load_settings(repo.open())

    assert (settings.resolver, settings.attempts, list(settings.agents)) == ("b", 5, ["a", "b"])


@pytest.mark.parametrize(
    "file", sorted(Path(gitmerge_lane.__file__).with_name("schemas").glob("*.json")), ids=lambda f: f.stem
)
def test_each_published_schema_is_a_json_schema(file):
    jsonschema.Draft202012Validator.check_schema(schema(file.stem))
