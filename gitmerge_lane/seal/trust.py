"""The keys that one repository trusts, in `lane/keys.json`."""

import fcntl
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gitmerge_lane.errors import BadInput
from gitmerge_lane.files import write_json
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.seal.keys import PublicKey, parse_public_key


def by_id(lines: Iterable[str]) -> dict[str, PublicKey]:
    return {key.id: key for line in lines if (key := parse_public_key(line))}


@dataclass
class Trust:
    """A revoked key stays in `keys`, so that what it landed still verifies."""

    keys: dict[str, PublicKey] = field(default_factory=dict)
    revoked: set[str] = field(default_factory=set)


def load_trust(repo: Repo) -> Trust:
    path = repo.lane_dir / "keys.json"
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] == 1:
            return Trust(by_id(stored["keys"]), set(stored["revoked"]))
    except FileNotFoundError:
        return Trust()
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise BadInput(
        f"'{path}' is damaged, or is not of version 1",
        ["Upgrade Merge Lane, or move the file away and repeat each 'git lane keys add' and 'git lane keys revoke'."],
    )


@contextmanager
def editing_trust(repo: Repo) -> Iterator[Trust]:
    repo.lane_dir.mkdir(exist_ok=True)
    with (repo.lane_dir / "keys.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        trust = load_trust(repo)
        yield trust
        lines = [key.line for key in trust.keys.values()]
        write_json(repo.lane_dir / "keys.json", {"version": 1, "keys": lines, "revoked": sorted(trust.revoked)})
