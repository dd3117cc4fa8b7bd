"""Makes transcripts with the real agent programs against the scripted model, in a network namespace of their own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import scripted_model

URL = "http://127.0.0.1:8765"
CLAUDE_TOOLS = "Read,Edit,Write,Bash,Agent"
CODEX_CONFIG = f"""\
model_provider = "lane"
approval_policy = "never"
project_doc_max_bytes = 0
web_search = "disabled"
skills.include_instructions = false
analytics.enabled = false
features = {{ hooks = false, plugins = false, apps = false, unbounded_connection_retries = false }}

[model_providers.lane]
name = "lane"
base_url = "{URL}/v1"
env_key = "LANE_KEY"
wire_api = "responses"
request_max_retries = 1
stream_max_retries = 1
"""


class Recorder:
    """One scratch HOME, one project folder and one log of what the model served."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.home, self.project, self.log = self.folder / "home", self.folder / "project", self.folder / "served.jsonl"
        (self.home / ".codex").mkdir(parents=True)
        self.project.mkdir()
        self.served = {}  # by prompt, the totals of what the model served until the program ended

    def run(self, script, command, prompt):
        (self.folder / "script.json").write_text(json.dumps(script))
        env = {
            "HOME": str(self.home),
            "PATH": f"{Path(shutil.which('node') or '/usr/bin/node').parent}:/usr/bin:/bin",
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "LANE_KEY": "dummy",
        }
        offline = [shutil.which("bwrap"), "--unshare-net", "--unshare-pid", "--die-with-parent", "--dev-bind", "/", "/"]
        serving = [sys.executable, scripted_model.__file__, self.folder / "script.json", self.log, "--"]
        before = self.truth()
        done = subprocess.run(
            [*offline, "--proc", "/proc", *serving, *command],
            cwd=self.project,
            env=env,
            input=prompt,
            text=True,
            capture_output=True,
            timeout=300,
        )
        self.served[prompt] = {kind: count - before[kind] for kind, count in self.truth().items()}
        return done

    def claude(self, script, prompt, *args, kill_after=None):
        killer = ["timeout", "-s", "KILL", str(kill_after)] if kill_after else []
        isolated = ["--setting-sources", "", "--strict-mcp-config", "--permission-mode", "dontAsk"]
        tools = ["--tools", CLAUDE_TOOLS, "--allowedTools", CLAUDE_TOOLS]
        command = [*killer, shutil.which("claude"), "-p", *isolated, *tools, "--output-format", "json", *args]
        return self.run(script, command, prompt)

    def codex(self, script, prompt, *args, config="", kill_after=None):
        (self.home / ".codex" / "config.toml").write_text(config + CODEX_CONFIG)
        killer = ["timeout", "-s", "INT", str(kill_after)] if kill_after else []
        options = ["--json", "--ignore-rules", "--skip-git-repo-check", "-s", "danger-full-access"]
        return self.run(script, [*killer, shutil.which("codex"), "exec", *options, *args, "-"], prompt)

    def truth(self):
        return scripted_model.truth(self.log)
