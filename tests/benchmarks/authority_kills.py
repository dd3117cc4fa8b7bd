"""Kills the authority or the lane at seeded points, with uncommitted work in the checkout, and counts the damage."""

import argparse
import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.benchmarks.common import isolated
from tests.support.crashing import faults_after, kill_a_landing, random_commit, set_up_work, what_a_kill_left
from tests.support.repo import Scratch
from tests.support.sealing import snapshot


def kill_a_run(repo, chance, usual_seconds):
    """Kills a real `git lane run`, its authority or both. The next command is a real `git lane status`."""
    repo.lane("authority", "stop")
    old, new, before = repo.tip(), random_commit(repo, chance), snapshot(repo)
    repo.git("branch", "-f", "topic", new)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(["git-lane", "run", "topic"], cwd=repo.path, start_new_session=True, **quiet) as lane:
        if chance.random() < 0.5:
            time.sleep(chance.uniform(0, usual_seconds))
        else:  # the landing itself is too short a part of a run to be hit often by chance
            while lane.poll() is None and not (repo.path / ".git/lane/authority/landing.json").exists():
                time.sleep(0.001)
            time.sleep(chance.expovariate(1 / 0.02))
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            authority = [child.pid for child in psutil.Process(lane.pid).children() if _leads_a_group(child.pid)]
            for group in chance.choice([[lane.pid], authority, [lane.pid, *authority]]) if lane.poll() is None else ():
                os.killpg(group, signal.SIGKILL)
    left = what_a_kill_left(repo, old)
    status = repo.lane("status")
    faults = faults_after(repo, old, new, before, acknowledged=lane.returncode == 0)
    again = repo.lane("run", "topic")
    if status.exit_code not in (0, 3) or again.exit_code or repo.tip() != new:
        faults.append(f"repair: {status.stderr}{again.stderr}")
    return left, faults


def _leads_a_group(pid):
    return os.getpgid(pid) == pid


def usual_run_seconds(repo):
    repo.git("branch", "-f", "topic", random_commit(repo, random.Random(-1)))
    start = time.perf_counter()
    assert repo.lane("run", "topic").exit_code == 0
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--whole-every", type=int, default=10, help="every Nth kill is of a whole `git lane run`")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    states, damage = Counter(), Counter(lost=0, torn=0, repair=0)
    with isolated() as folder:
        for number in range(args.kills):
            if number % 100 == 0:
                repo = Scratch.create(folder / f"repo{number}")
                set_up_work(repo)
                usual_seconds = usual_run_seconds(repo)
                repo.lane("authority", "stop")
            chance = random.Random(args.seed + number)
            if number % args.whole_every == 0:
                left, faults = kill_a_run(repo, chance, usual_seconds)
                repo.lane("authority", "stop")
            else:
                left, faults = kill_a_landing(repo, chance)
            states[left] += 1
            damage.update({fault.partition(":")[0] for fault in faults})
            if faults:
                print(f"kill {number} ({left}):", *faults, sep="\n  ", flush=True)
    print(f"{args.kills} kills left: {dict(states.most_common())}")
    print("{lost} lost, {torn} torn, {repair} needing repair by hand".format_map(damage))


if __name__ == "__main__":
    main()
