"""The manual's commands work, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from gitmerge_lane.config.policy import parse_policy
from tests.support.repo import Scratch, execute

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (TOP / page).read_text(), re.M | re.S)


def test_getting_started_runs_from_top_to_bottom(tmp_path):
    done = execute("sh", "-ec", "\n".join(blocks("docs/getting-started.md", "sh")), cwd=tmp_path)

    assert done.exit_code == 0, done.stdout + done.stderr
    assert Scratch(tmp_path / "shop").read("app.py").endswith("RETRIES = 5\n")
    assert "structured" in done.stderr and (tmp_path / "run.html").exists()


def test_the_readmes_commands_run(repo):
    set_up, use = blocks("README.md", "sh")
    # The first is run by tests/install, and the second is what runs this test.
    assert [line.split("#")[0].strip() for line in set_up.splitlines()] == ["./install.sh --demo", ".ci/test"]
    repo.diverge({"a.py": "import a\n"}, {"a.py": "import a\nimport b\n"}, {"a.py": "import a\nimport c\n"})

    done = execute("sh", "-ec", 'eval "$(git lane env)"\n' + use, cwd=repo.path)

    assert done.exit_code == 0, done.stdout + done.stderr
    assert repo.tip("HEAD^2") == repo.tip("topic")


@pytest.mark.any_git
def test_the_example_policy_is_valid():
    assert parse_policy(blocks("docs/policy.md", "toml")[0].encode()).rule_for("pyproject.toml").match


@pytest.mark.any_git
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor
