"""Starts many runs at once on one sealed branch: in one repository, and from clones that push to one server."""

import argparse
import os

from tests.benchmarks.common import isolated
from tests.support.crowd import run_crowd


def measure(title, runs, remote):
    seconds = []
    for size in (max(runs // 10, 1), runs):
        with isolated() as folder:
            del os.environ["LANE_AUTHORITY_IDLE"]
            crowd = run_crowd(folder, size, remote=remote)
        seconds.append(crowd.seconds)
        print(
            f"{size} {title}: {crowd.landed} landed, {len(crowd.lost)} changes lost, verifies: {crowd.verifies}, "
            f"{crowd.check_runs / size:.2f} check runs per landing, {crowd.resolutions} resolver calls, "
            f"{crowd.seconds:.1f} s",
            *crowd.errors,
            sep="\n",
            flush=True,
        )
    print(f"10 times the {title} take {seconds[1] / seconds[0]:.1f} times as long (target: at most 15)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50, help="in one repository; 0 skips them")
    parser.add_argument("--clones", type=int, default=20, help="that push to a server; 0 skips them")
    args = parser.parse_args()
    if args.runs:
        measure("runs", args.runs, remote=False)
    if args.clones:
        measure("clones", args.clones, remote=True)


if __name__ == "__main__":
    main()
