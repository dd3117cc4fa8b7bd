"""Claude Code, with the repository's own settings, hooks, servers and memory off."""

import json
from typing import Any

from gitmerge_lane.agents.answers import as_answer, parse_answer, plain_schema
from gitmerge_lane.agents.broker import SERVER_NAME, Broker, open_broker
from gitmerge_lane.agents.programs import keeping_transcripts, locate
from gitmerge_lane.agents.prompt import build_prompt
from gitmerge_lane.agents.providers import Provider, find_provider
from gitmerge_lane.agents.session import Said, Session

_STRONGEST_MODEL = "best"  # Claude Code's own alias
_TOOLS = {"resolver": ["Read", "Edit", "Write", "Glob", "Grep", "Bash"], "reviewer": ["Read", "Glob", "Grep", "Bash"]}
_SWITCHED_OFF = ("NONESSENTIAL_TRAFFIC", "CLAUDE_MDS", "AUTO_MEMORY", "GIT_INSTRUCTIONS", "BACKGROUND_TASKS")
_HOW_TO_ANSWER = "When you are done, give your answer by calling the StructuredOutput tool."


def converse(session: Session) -> Said:
    agent = session.agent
    program = locate(session)
    provider = find_provider(agent)
    prompt = build_prompt(session, _HOW_TO_ANSWER)
    with (
        keeping_transcripts(session, session.home / ".claude" / "projects", levels_dropped=1),
        open_broker(session, provider, session.request.tools, agent.hosts) as broker,
    ):
        done = session.run(
            [*program, *_options(session, broker), *agent.args],
            stdin=prompt.encode(),
            env=_environment(session, broker, provider),
            model_socket=broker.socket_path,
        )
    session.finish(done)
    result = _result(done.stdout)
    text = str(result.get("result") or "\n".join(map(str, result.get("errors", ()))))
    if result.get("subtype") == "error_max_structured_output_retries":
        return Said(None, text)
    if done.exit_code != 0 or result.get("is_error") or not result:
        raise broker.failure(done, text)
    return Said(as_answer(result.get("structured_output")) or parse_answer(text), text)


def _options(session: Session, broker: Broker) -> list[str]:
    request = session.request
    tools = _TOOLS.get(request.role, [])
    model = session.agent.model or (_STRONGEST_MODEL if request.role == "resolver" else None)
    servers = session.give("mcp.json", json.dumps({"mcpServers": broker.mcp_servers}))
    # Not --bare, which takes no subscription. The sandbox is the boundary, so each tool on offer is allowed.
    return [
        "--print",
        "--output-format=json",
        "--setting-sources=",
        "--strict-mcp-config",
        "--disable-slash-commands",
        f"--mcp-config={servers}",
        f"--tools={','.join(tools)}",
        f"--allowedTools={','.join([*tools, f'mcp__{SERVER_NAME}'])}",
        "--permission-mode=dontAsk",
        f"--json-schema={json.dumps(plain_schema(request.answer_schema))}",
        *([f"--model={model}"] if model else []),
    ]


def _environment(session: Session, broker: Broker, provider: Provider) -> dict[str, str]:
    env = broker.env | {f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF}
    env["CLAUDE_CODE_MAX_RETRIES"] = str(session.agent.retries)
    if provider.credential and provider.credential.subscription:
        # Claude Code then words its requests as a subscriber's; the broker only swaps the token.
        env["CLAUDE_CODE_OAUTH_TOKEN"] = env.pop("ANTHROPIC_API_KEY")
    return env


def _result(output: bytes) -> dict[str, Any]:
    try:
        result = json.loads(output.strip().rpartition(b"\n")[2])
    except ValueError:
        return {}
    if isinstance(result, list) and result:  # with --verbose among the user's arguments, every event
        result = result[-1]
    return result if isinstance(result, dict) else {}
