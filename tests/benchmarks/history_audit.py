"""Audits whole histories: the time beside `git log --merges --remerge-diff`, and a seeded sample of alarms to read."""

import json
import random
import sys

from tests.benchmarks.common import corpus_parser, git_dir_of, isolated, manifest_rows, mirror, timed

BASELINE = "git log --merges --remerge-diff HEAD >/dev/null"


def clones(args):
    if args.clone:
        return {args.clone.name: git_dir_of(args.clone)}
    if not args.manifest and not args.only:
        sys.exit("give --mirrors with --manifest or --only, or --clone")
    names = [args.only] if args.only else sorted({row["repo"] for row in manifest_rows(args.manifest)})
    return {name: mirror(args.mirrors, name) for name in names[:: args.every]}


def sample(alarms, size):
    """Merges first and then one alarm of each, so that a merge with hundreds does not fill the sample."""
    chooser = random.Random(1)
    for (name, commit), findings in chooser.sample(sorted(alarms.items()), min(size, len(alarms))):
        yield name, commit, chooser.choice(findings)


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--sample", type=int, default=0, help="print this many alarms")
    args = parser.parse_args()
    alarms, chosen = {}, clones(args)
    with isolated():
        for name, git_dir in chosen.items():
            ours = timed("git", "lane", "classify", "--json", "HEAD", cwd=git_dir)
            baseline = timed("sh", "-c", BASELINE, cwd=git_dir)
            merges = [json.loads(line) for line in ours.stdout.splitlines()]
            for merge in merges:
                if found := [finding for finding in merge["findings"] if finding["alarm"]]:
                    alarms[name, merge["commit"]] = found
            by_cpu = ours.cpu_seconds / baseline.cpu_seconds
            ratios = f"{ours.seconds / baseline.seconds:.1f} times git's ({by_cpu:.1f} by CPU)"
            print(
                f"{name}: {len(merges)} merges, {sum(repo == name for repo, _ in alarms)} with alarms, "
                f"{ours.stderr.count('cannot judge')} refused; {ours.seconds:.1f} s, "
                f"{ratios if baseline.exit_code == 0 else 'git log failed'}; {ours.megabytes:.0f} MB",
                flush=True,
            )
    for name, commit, finding in sample(alarms, args.sample):
        print(f"\n{name} {commit[:10]} {finding['kind']} {finding['path']}:{finding['line']}: {finding['detail']}")
        print(finding["diff"])


if __name__ == "__main__":
    main()
