"""What the agent programs share: how they are found, and how their own transcripts are kept."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from gitmerge_lane.agents.session import Session
from gitmerge_lane.config.settings import PROGRAM_NAMES
from gitmerge_lane.sandbox.clone import read_plain_file

_MAX_TRANSCRIPT_BYTES = 64 << 20
_MAX_TRANSCRIPT_FILES = 500


def locate(session: Session) -> list[str]:
    agent = session.agent
    name, *arguments = agent.command or [PROGRAM_NAMES[agent.kind]]
    found = shutil.which(os.path.expanduser(name))
    if found is None:
        cause = "is not executable" if os.path.isfile(os.path.expanduser(name)) else "was not found"
        raise session.error(f"cannot start: '{name}' {cause}", f"Install it, or mend {session.setting('command')}.")
    return [os.path.abspath(found), *arguments]


@contextmanager
def keeping_transcripts(session: Session, folder: Path, levels_dropped: int) -> Iterator[None]:
    """Copy what the program wrote under `folder`, however it ended. The first levels name only a place or a date."""
    try:
        yield
    finally:
        room = _MAX_TRANSCRIPT_BYTES
        found = (Path(place, name) for place, _, names in os.walk(folder) for name in names)
        for path in islice(found, _MAX_TRANSCRIPT_FILES):
            name = "/".join(path.relative_to(folder).parts[levels_dropped:])
            if name.endswith((".jsonl", ".json", ".jsonl.record")):
                content = read_plain_file(session.home, str(path.relative_to(session.home)), room)
                if content:
                    room -= len(content)
                    session.recorder.keep_lines(name, content)
