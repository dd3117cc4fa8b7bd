"""Sessions of the real programs that hold everything `measure` must get right, and slim copies of them.

To record the copies in tests/conversation/recorded anew: python -m tests.support.sessions
"""

import json
import re
import shutil
import tempfile
from pathlib import Path

from tests.support.recording import Recorder

RECORDED = Path(__file__).parent.parent / "conversation" / "recorded"
NEARLY_FULL = {"claude": {"input": 990_000}, "codex": {"input": 250_000}}
SUMMARY = {"text": "<summary>what went before</summary>", "repeat": True}


def _use(name, namespace=None, **arguments):
    return {"tools": [{"name": name, "input": arguments} | ({"namespace": namespace} if namespace else {})]}


def record_claude(recorder, killed_call=False):
    def bash(command):
        return _use("Bash", command=command)

    def agent(prompt, background=False):
        return _use("Agent", description=prompt, prompt=prompt, run_in_background=background)

    write = _use("Write", file_path=str(recorder.project / "a.txt"), content="hello\n")
    edit = {"text": "Writing.", "tools": write["tools"] + bash("false")["tools"]}
    nested = {
        "TALK-1": [edit, agent("KID-1 look"), {"text": "All done."}],
        "KID-1": [agent("KID-2 look deeper"), {"text": "It says hello."}],
        "KID-2": [bash("cat a.txt"), {"text": "I saw hello."}],
    }
    resume = "--resume", json.loads(recorder.claude(nested, "TALK-1 write a greeting").stdout)["session_id"]
    background = {
        "TALK-2": [agent("KID-3 wait", background=True), {"text": "Started."}, {"text": "Noted."}],
        "KID-3": [bash("sleep 1"), {"text": "Waited."}],
    }
    recorder.claude(background, "TALK-2 in the background", *resume)
    recorder.claude({"CRITICAL": [SUMMARY]}, "/compact", *resume)
    recorder.claude({"TALK-4": [{"status": 429}, {"text": "At last."}]}, "TALK-4 meet a rate limit", *resume)
    recorder.claude({"TALK-5": [{"status": 429, "repeat": True}]}, "TALK-5 stay limited", *resume)
    crowded = {
        "TALK-6": [agent("KID-4 fill up"), {"text": "Full."}],
        "KID-4": [bash("true"), bash("true"), bash("true") | {"usage": NEARLY_FULL["claude"]}, {"text": "Filled."}],
        "CRITICAL": [SUMMARY],
    }
    recorder.claude(crowded, "TALK-6 compact a child", *resume)
    recorder.claude({"FORK": [{"text": "Forked."}]}, "FORK off", *resume, "--fork-session")
    if killed_call:
        recorder.claude({"KILLED": [{"text": "Slow.", "delay": 60}]}, "KILLED midway", *resume, kill_after=15)
    return recorder.home / ".claude" / "projects"


def record_codex(recorder, killed_call=False):
    def shell(command):
        return {"tools": [{"name": "exec", "input": f"text(await tools.exec_command({json.dumps({'cmd': command})}))"}]}

    def spawn(name, message, **more):
        return _use("spawn_agent", "collaboration", task_name=name, message=message, **more)

    wait = _use("wait_agent", "collaboration")
    nested = {
        "TALK-1": [shell("echo hello > a.txt"), spawn("k1", "KID-1 look"), wait, {"text": "All done."}],
        "KID-1": [spawn("k2", "KID-2 look deeper", fork_turns="none"), wait, {"text": "It says hello."}],
        "KID-2": [shell("cat a.txt"), {"text": "I saw hello."}],
    }
    thread = json.loads(recorder.codex(nested, "TALK-1 write a greeting").stdout.split("\n")[0])["thread_id"]
    resume = "resume", thread
    again = _use("followup_task", "collaboration", target="k1", message="KID-3 look again")
    recorder.codex({"TALK-2": [again, wait, {"text": "Again."}], "KID-3": [{"text": "Same."}]}, "TALK-2 ask", *resume)
    crowded = [shell("true") | {"usage": NEARLY_FULL["codex"]}, {"text": SUMMARY["text"]}]
    recorder.codex({"TALK-3": crowded}, "TALK-3 fill up", *resume)
    recorder.codex({"TALK-4": [{"status": 429, "repeat": True}]}, "TALK-4 stay limited", *resume)
    background = {"TALK-5": [spawn("k4", "KID-4 meanwhile"), shell("sleep 1"), {"text": "Went on."}]}
    recorder.codex(background | {"KID-4": [{"text": "Finished."}]}, "TALK-5 in the background", *resume)
    recorder.codex({"FORK": [{"text": "Forked."}]}, "FORK off", "fork", thread)
    if killed_call:
        recorder.codex({"KILLED": [{"text": "Slow.", "delay": 60}]}, "KILLED midway", *resume, kill_after=15)
    return recorder.home / ".codex" / "sessions"


RECORD = {"claude": record_claude, "codex": record_codex}

_KEPT_KEYS = """agentId agent_path agent_thread_id apiErrorStatus arguments attachment author cacheCreationInputTokens
    cacheReadInputTokens cache_creation cache_creation_input_tokens cache_read_input_tokens cache_write_input_tokens
    cached_input_tokens call_id came cli_version command compaction_response_id content description encrypted_content
    ephemeral_1h_input_tokens error forked_from_id formatted from id input inputTokens input_tokens isApiErrorMessage
    isAsync isCompactSummary isMeta isSidechain is_error item kind message model modelUsage name ordinal origin output
    outputTokens output_tokens parentAgentId parentUuid parent_thread_id payload prompt promptId promptSource reason
    requestId requestRef requestSessionId response_id role root_turn_id runs sent sessionId session_id source spawnDepth
    status stop_reason subagent_history_start_ordinal subtype text timestamp toolUseId toolUseResult tool_use_id
    totalCostUSD turn_id type usage uuid version""".split()  # noqa: SIM905
_KEPT_TYPES = ("user", "assistant", "system", "api-request", "queue-operation", "cost-state")
_OUR_WORDS = re.compile(r"</?(?:task-notification|task-id|tool-use-id|result)>|(?<=-id>)\w+|It says hello\.|Waited\.")


def _slim(value, key=None):
    """Only what is read, without the vendors' own prose or this machine's paths."""
    if isinstance(value, dict):
        return {k: _slim(v, k) for k, v in value.items() if k in _KEPT_KEYS or key == "modelUsage"}
    if isinstance(value, list):
        return [_slim(item) for item in value]
    if isinstance(value, str) and (len(value) > 150 or "/tmp" in value or "caveat" in value):
        return "".join(_OUR_WORDS.findall(value)) or "(left out)"
    return value


def _is_kept(line):
    payload = line.get("payload")
    if payload is None:
        return line.get("type") in (None, *_KEPT_TYPES) or line.get("agentId") == "model-calls"
    injected = payload.get("role") in ("developer", "user") or payload.get("type") == "thread_settings_applied"
    return not injected and line["type"] not in ("world_state", "turn_context")


def main():
    shutil.rmtree(RECORDED, ignore_errors=True)
    for program, record in RECORD.items():
        with tempfile.TemporaryDirectory() as scratch:
            recorder = Recorder(scratch)
            folder = record(recorder, killed_call=True)
            top = next(folder.iterdir()) if program == "claude" else next(folder.glob("*/*/*"))
            for file in filter(Path.is_file, top.rglob("*")):
                lines = filter(_is_kept, map(json.loads, file.read_text().splitlines()))
                copy = RECORDED / program / file.relative_to(top)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text("".join(json.dumps(_slim(line), separators=(",", ":")) + "\n" for line in lines))
            (RECORDED / f"{program}-served.json").write_text(json.dumps(recorder.served, indent=1) + "\n")


if __name__ == "__main__":
    main()
