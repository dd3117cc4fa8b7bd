"""Lands on a disk with ever more room. Run in a mount namespace: `unshare -rm python -m ... FOLDER STEP`."""

import json
import os
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.crashing import ask_once, faults_after, forked_authority, land_once, set_up_work
from tests.support.repo import Scratch
from tests.support.sealing import describe, signed, snapshot


def fill(file, free_pages):
    with file.open("wb", buffering=0) as stream:
        with suppress(OSError):
            while True:
                stream.write(bytes(1 << 20))
        stream.truncate(max(file.stat().st_size - free_pages * os.sysconf("SC_PAGESIZE"), 0))


def main(folder, step):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], check=True)
    repo, chance = Scratch.create(folder / "repo"), random.Random(0)
    set_up_work(repo)
    for free_pages in range(0, 200, step):
        said = describe(repo, {name: f"{chance.random()}\n" * 900 for name in ("a", "dir/b", f"new/{free_pages}")})
        envelope, before = signed(repo, said), snapshot(repo)
        with forked_authority(repo):
            fill(folder / "ballast", free_pages)
            reply = land_once(repo, envelope)
            (folder / "ballast").unlink()
            recovered = ask_once(repo, "recover")
        landed = reply.get("landing", {}).get("outcome") == "landed"
        faults = faults_after(repo, said.old, said.commit, before, landed) + ([recovered] if recovered else [])
        print(json.dumps({"free": free_pages, "reply": reply, "moved": repo.tip() != said.old, "faults": faults}))
        if landed and not reply["landing"]["hints"]:
            repo.git("fsck", "--strict")
            return


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
