"""Times `run`, from a conflict to a landed seal, against `git clone --shared` plus `git merge`.

The agent answers at once, and so does a reviewer. The budget is 3 times git, plus 80 Python starts a run.
"""

import shutil
from collections import Counter

from tests.benchmarks.common import corpus_parser, isolated, python_start, real_merges, timed
from tests.benchmarks.replaying import before_the_merge, configure, persons_agent


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--by-person", action="store_true", help="no reviewer: time `run`, then `land`")
    args = parser.parse_args()
    seconds, states, megabytes = Counter(), Counter(), 0
    with isolated() as scratch:
        for merge in real_merges(args):
            with before_the_merge(merge, scratch) as repo:
                clone = scratch / "clone"
                seconds["git"] += timed("git", "clone", "-q", "--shared", repo.path, clone).seconds
                seconds["git"] += timed("git", "merge", "origin/source", cwd=clone).seconds
                shutil.rmtree(clone)
                seconds["python"] += 80 * python_start()
                configure(repo, persons_agent(merge), **{} if args.by_person else {"reviewer": "reviewer"})
                steps = [timed("git", "lane", "run", "source", "--json", cwd=repo.path)]
                if steps[0].json["state"] == "review":
                    steps.append(timed("git", "lane", "land", steps[0].json["run"], "--json", cwd=repo.path))
                states[steps[-1].json["state"]] += 1
                seconds["run"] += steps[0].seconds
                seconds["land"] += sum(step.seconds for step in steps[1:])
                megabytes = max(megabytes, *(step.megabytes for step in steps))
    budget = 3 * seconds["git"] + seconds["python"]
    print(dict(states), {name: round(value, 1) for name, value in seconds.items()})
    print(
        f"run: {seconds['run'] / budget:.2f} of the budget; "
        f"with land: {(seconds['run'] + seconds['land']) / budget:.2f}"
    )
    print(f"largest process: {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
