#!/usr/bin/env python3
"""Stands in for kiro-cli, as its documentation describes it. It is not the real program.

In place of a model it follows STEPS, a variable holding a JSON list of ["shell", COMMAND], ["@lane", TOOL, ARGUMENTS]
and ["exit", STATUS]. A step whose tool the profile does not offer is refused. It prints each result.
"""

import argparse
import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path


def call(server, method, params):
    headers = server["headers"] | {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    with urllib.request.urlopen(urllib.request.Request(server["url"], message, headers)) as reply:
        return json.load(reply)["result"]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["chat"])
    parser.add_argument("--agent", required=True)
    for flag in ("--no-interactive", "--v3", "--require-mcp-startup", "--trust-all-tools"):
        parser.add_argument(flag, action="store_true", required=True)
    name = parser.parse_args().agent
    if not os.environ.get("KIRO_API_KEY"):
        return 1
    found = [path for root in (Path.cwd(), Path.home()) if (path := root / f".kiro/agents/{name}.json").exists()]
    if not found:
        return 4
    profile = json.loads(found[0].read_text())
    server = profile["mcpServers"]["lane"]
    client = {"name": "stand-in", "version": "1"}
    call(server, "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
    print("tools:", *(tool["name"] for tool in call(server, "tools/list", {})["tools"]))
    print("prompt:", sys.stdin.read(), flush=True)
    for tool, *arguments in json.loads(os.environ["STEPS"]):
        if tool == "exit":
            return arguments[0]
        if tool not in profile["tools"]:
            print(f"no tool {tool}")
        elif tool == "shell":
            subprocess.run(arguments[0], shell=True, stderr=subprocess.STDOUT)
        else:
            print(call(server, "tools/call", {"name": arguments[0], "arguments": arguments[1]}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
