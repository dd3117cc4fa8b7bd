"""Any program that reads `LANE_TASK` and writes `LANE_ANSWER`."""

import json

from gitmerge_lane.agents.answers import MAX_ANSWER_BYTES, parse_answer
from gitmerge_lane.agents.programs import locate
from gitmerge_lane.agents.session import Said, Session
from gitmerge_lane.sandbox.clone import read_plain_file

_ANSWER_FILE = "answer.json"


def converse(session: Session) -> Said:
    program = locate(session)
    env = {
        "LANE_ANSWER": str(session.out / _ANSWER_FILE),
        "LANE_INSTRUCTIONS": str(session.give("instructions.md", session.request.instructions)),
        "LANE_SCHEMA": str(session.give("schema.json", json.dumps(session.request.answer_schema))),
    }
    done = session.run([*program.command, *session.agent.args], env=env, read=program.read)
    session.recorder.keep_text("stdout.txt", done.stdout)
    session.recorder.keep_text("stderr.txt", done.stderr)
    session.check_ending(done)
    if done.exit_code != 0:
        cause = (done.stderr or done.stdout).decode(errors="replace")
        raise session.error(f"exited with status {done.exit_code}", session.where_to_look(), cause=cause)
    written = (read_plain_file(session.out, _ANSWER_FILE, MAX_ANSWER_BYTES) or b"").decode("utf-8-sig", "replace")
    return Said(parse_answer(written), written or done.stdout.decode(errors="replace"))
