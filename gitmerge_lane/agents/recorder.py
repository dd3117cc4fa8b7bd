"""Writes a conversation's record as it happens, with secrets masked."""

import json
from dataclasses import asdict
from typing import Any

from gitmerge_lane.agents.providers import Credential
from gitmerge_lane.agents.record import CALLS_FILE, CONVERSATION_FILE, TRANSCRIPT_FOLDER, VERSION, Call, now
from gitmerge_lane.agents.request import Request
from gitmerge_lane.config.settings import Agent
from gitmerge_lane.files import append_line, write_atomically, write_json
from gitmerge_lane.secrets import MASK, mask

_SHORTEST_SECRET = 8
_MAX_OUTPUT_BYTES = 1 << 20


class Recorder:
    def __init__(self, agent: Agent, request: Request) -> None:
        self._folder = request.record
        self._credentials: set[str] = set()
        self._masked: dict[str, str] = {}
        self._document: dict[str, object] = {
            "version": VERSION,
            "role": request.role,
            "agent": agent.name,
            "kind": agent.kind,
            "started": now(),
            "metered": agent.kind != "kiro" and (agent.kind != "command" or agent.provider is not None),
            "instructions": request.instructions,
            "task": self._mask_json(dict(request.task)),
        }

    def begin(self) -> None:
        write_json(self._folder / CONVERSATION_FILE, self._document)

    def end(self, **outcome: object) -> None:
        write_json(self._folder / CONVERSATION_FILE, self._document | {"ended": now()} | self._mask_json(outcome))

    def add_call(self, call: Call) -> None:
        append_line(self._folder / CALLS_FILE, json.dumps(asdict(call)))

    def add_line(self, name: str, line: str) -> None:
        append_line(self._folder / TRANSCRIPT_FOLDER / name, self._mask_line(line))

    def keep_text(self, name: str, content: bytes) -> None:
        if len(content) > _MAX_OUTPUT_BYTES:
            content = b"[earlier output left out]\n" + content[-_MAX_OUTPUT_BYTES:].partition(b"\n")[2]
        if content:
            self._keep(name, self.mask(content.decode(errors="replace")))

    def keep_lines(self, name: str, content: bytes) -> None:
        """JSON lines are masked string by string, so that they still parse."""
        self._keep(name, "\n".join(map(self._mask_line, content.decode(errors="replace").split("\n"))))

    def hide(self, credential: Credential | None) -> None:
        """Mask this value too, whatever a scanner makes of it."""
        if credential and len(credential.secret) >= _SHORTEST_SECRET:
            self._credentials.add(credential.secret)

    def mask(self, text: str) -> str:
        if len(text) < _SHORTEST_SECRET:
            return text
        for credential in self._credentials:
            text = text.replace(credential, MASK)
        if text not in self._masked:
            self._masked[text] = mask(text)
        return self._masked[text]

    def _keep(self, name: str, text: str) -> None:
        write_atomically(self._folder / TRANSCRIPT_FOLDER / name, text.encode())

    def _mask_line(self, line: str) -> str:
        try:
            value = json.loads(line)
            masked = self._mask_json(value)
        except (ValueError, RecursionError):
            return self.mask(line)
        return line if masked == value else json.dumps(masked, separators=(",", ":"))

    def _mask_json(self, value: Any) -> Any:
        if isinstance(value, str):
            # Codex keeps tool calls and results as JSON inside a string, where escapes would hide a secret.
            return self.mask(self._mask_line(value) if value.startswith("{") else value)
        if isinstance(value, dict):
            return {self._mask_json(key): self._mask_json(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._mask_json(item) for item in value]
        return value
