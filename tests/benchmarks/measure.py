"""Times `measure` beside ccusage on the same transcripts, and on ten times as many.

    python -m tests.benchmarks.measure --ccusage PATH [--megabytes 100] [--times 5]

The transcripts are sessions that the installed programs write against the scripted model, copied with new ids. Both
tools run with no network. Needs claude, codex and bwrap.
"""

import argparse
import json
import re
import shutil
import statistics
from pathlib import Path

from tests.benchmarks.common import isolated, timed
from tests.support.recording import Recorder
from tests.support.sessions import RECORD

_IDS = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}(?=-[0-9a-f]{4}-)|\b(?:msg|req|resp|toolu|call)_\d{6}")
HOME_VARIABLE = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}


def multiply(source, target, megabytes):
    """Returns the number of copies."""
    files = {str(file.relative_to(source)): file.read_text() for file in source.rglob("*") if file.is_file()}
    copies = max(round(megabytes * 1e6 / sum(map(len, files.values()))), 1)

    def marked(text):
        return _IDS.sub(lambda match: f"{match[0]}\0" if "_" in match[0] else f"\0{match[0][4:]}", text)

    templates = {marked(name): marked(text) for name, text in files.items()}
    for number in range(copies):
        for name, text in templates.items():
            file = target / name.replace("\0", f"{number:04x}")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text.replace("\0", f"{number:04x}"))
    return copies


def offline(*command, env=None):
    done = timed("unshare", "--map-current-user", "--net", *command, env=env)
    assert done.exit_code == 0, done.stderr
    return done


def summary(runs):
    seconds, cpu = (statistics.median(getattr(run, key) for run in runs) for key in ("seconds", "cpu_seconds"))
    return seconds, cpu, f"{seconds:.2f} s ({cpu:.2f} s of CPU), {max(run.megabytes for run in runs):.0f} MB"


def compare(program, scratch, args):
    recorder = Recorder(scratch / f"{program}-recording")
    source = RECORD[program](recorder)
    home = scratch / program

    def ours(copies):
        done = offline("git", "lane", "measure", "--json", home / source.name)
        totals = json.loads(done.stdout)["totals"]
        assert all(totals[kind] == count * copies for kind, count in recorder.truth().items()), totals
        return done

    def theirs():
        return offline(args.ccusage, program, "session", "--offline", "--json", env={HOME_VARIABLE[program]: str(home)})

    copies = multiply(source, home / source.name, args.megabytes)
    pairs = [(ours(copies), theirs()) for _ in range(args.times + 1)][1:]
    (small, small_cpu, text), (peer, peer_cpu, peer_text) = (summary(runs) for runs in zip(*pairs, strict=True))
    found = json.loads(pairs[0][1].stdout)["totals"]["outputTokens"] / (recorder.truth()["output"] * copies)
    print(f"{program}, {args.megabytes:g} MB: measure {text}, equal to the model's log")
    print(f"  ccusage {peer_text}, with {found:.0%} of the output tokens")
    print(f"  measure / ccusage: {small / peer:.2f} ({small_cpu / peer_cpu:.2f} by CPU)", flush=True)
    if not args.no_growth:
        copies = multiply(source, home / source.name, args.megabytes * 10)
        large, large_cpu, text = summary([ours(copies) for _ in range(3)])
        print(f"  ten times the input: {text}: {large / small:.1f} times as long ({large_cpu / small_cpu:.1f} by CPU)")
    shutil.rmtree(home)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ccusage", type=lambda name: Path(shutil.which(name) or name).absolute(), default="ccusage")
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--times", type=int, default=5)
    parser.add_argument("--only", choices=RECORD)
    parser.add_argument("--no-growth", action="store_true", help="leave out the run on ten times the input")
    args = parser.parse_args()
    with isolated() as scratch:
        print(offline(args.ccusage, "--version").stdout.strip())
        for program in [args.only] if args.only else RECORD:
            compare(program, scratch, args)


if __name__ == "__main__":
    main()
