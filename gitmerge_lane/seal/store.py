"""Where seals lie: in logs, which are chains of commits whose trees hold the seals by commit id.

Each log has one writer, so pushing and fetching them never conflicts, and there are few refs however many seals.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

from gitmerge_lane.files import write_atomically
from gitmerge_lane.git.repo import Repo

LOGS = "refs/lane/seals"
# The one log with many writers: on a forge they take turns by compare-and-swap.
FORGE_LOG = f"{LOGS}/pushed"


def fetched_logs(remote: str) -> str:
    return f"refs/lane/remotes/{remote}/seals"


def fetch_refspec(remote: str) -> str:
    return f"+{LOGS}/*:{fetched_logs(remote)}/*"


def writer_name(repo: Repo) -> str:
    """Tells this repository from its clones and its copies."""
    path = repo.lane_dir / "authority" / "name"
    if not path.exists():
        write_atomically(path, os.urandom(16).hex().encode())
    return hashlib.sha256(path.read_bytes() + bytes(repo.common_dir)).hexdigest()[:12]


def own_log(repo: Repo) -> str:
    return f"{LOGS}/{writer_name(repo)}"


def landing_file(repo: Repo) -> Path:
    """Exists while the authority is moving a ref, and holds the seal that is not in a log yet."""
    return repo.lane_dir / "authority" / "landing.json"


def seal_in_flight(repo: Repo) -> list[bytes]:
    try:
        return [json.loads(landing_file(repo).read_bytes())["envelope"].encode()]
    except (FileNotFoundError, PermissionError):
        return []


def read_refs(repo: Repo, *patterns: str) -> dict[str, str]:
    """The commits that refs point to; symbolic refs are left out."""
    listing = repo.text("for-each-ref", "--format=%(objecttype)%(symref) %(objectname) %(refname)", *patterns)
    rows = (line.split(" ") for line in listing.split("\n") if line)
    return {name: commit for kind, commit, name in rows if kind == "commit"}


def log_tips(repo: Repo) -> list[str]:
    return list(dict.fromkeys(read_refs(repo, LOGS, f"{fetched_logs('**')}/*").values()))


def seals_in(repo: Repo, logs: Iterable[str], commit: str) -> list[bytes]:
    """The unverified envelopes stored for a commit. It has several when it landed on several branches."""
    from gitmerge_lane.git.trees import read_file

    return [line for log in logs for line in (read_file(repo, log, _path(commit)) or b"").splitlines(keepends=True)]


def extend_log(repo: Repo, log: str | None, commit: str, envelope: bytes, when: int | None = None) -> str:
    """Write the commit that follows `log` and adds the seal. No ref moves."""
    from gitmerge_lane.git.trees import FILE, Entry, edit_tree, write_blob

    earlier = [log] if log else []
    seals = write_blob(repo, b"".join(seals_in(repo, earlier, commit)) + envelope)
    tree = edit_tree(repo, log or _empty_tree(repo), {_path(commit): Entry(FILE, seals)})
    return _write_commit(repo, tree, earlier, f"Seal {commit}\n\nLane-Log-Version: 1", when)


def write_note(repo: Repo, message: str, files: dict[str, bytes], parents: Iterable[str] = ()) -> str:
    """Write a commit that only carries data to a remote."""
    from gitmerge_lane.git.trees import FILE, Entry, edit_tree, write_blob

    entries = {name: Entry(FILE, write_blob(repo, content)) for name, content in files.items()}
    return _write_commit(repo, edit_tree(repo, _empty_tree(repo), entries), parents, message)


def _path(commit: str) -> str:
    # One level only: each fetch of a log opens all of its folders.
    return f"{commit[:2]}/{commit[2:]}"


def _empty_tree(repo: Repo) -> str:
    return str(repo.objects.TreeBuilder().write())


def _write_commit(repo: Repo, tree: str, parents: Iterable[str], message: str, when: int | None = None) -> str:
    import pygit2

    author = pygit2.Signature("Merge Lane", "lane@localhost", when or int(time.time()), 0)
    return str(repo.objects.create_commit(None, author, author, message + "\n", tree, list(parents)))
