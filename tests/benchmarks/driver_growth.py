"""The driver's time and memory on files of 100 kB and 1 MB, where each side edits members throughout."""

import argparse
import statistics

from tests.benchmarks.common import isolated, timed
from tests.support.driver import SHAPES, file_of


def versions(path, size, spacing):
    count = size * 100 // len(file_of(path, {f"member{number:06}": 100 for number in range(100)}))
    base = {f"member{number:06}": 100 + number % 900 for number in range(count)}
    names = list(base)
    ours, theirs = (base | dict.fromkeys(names[first::spacing], first) | {f"added{first}": 1} for first in (1, 2))
    return [file_of(path, members) for members in (base, ours, theirs)]


def merge(folder, path, texts):
    for side, text in zip(("base", "ours", "theirs"), texts, strict=True):
        (folder / side).write_bytes(text)
    return timed("git-lane-driver", "base", "ours", "theirs", "7", path, cwd=folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one-in", type=int, default=50, help="each side edits one member in this many")
    spacing = parser.parse_args().one_in
    with isolated() as scratch:
        for path in SHAPES:
            small = statistics.median(merge(scratch, path, versions(path, 100_000, spacing)).seconds for _ in range(3))
            large = merge(scratch, path, texts := versions(path, 1_000_000, spacing))
            figures = f"{large.seconds:4.1f} s, {large.seconds / small:4.1f} times a tenth, {large.megabytes:3.0f} MB"
            print(f"{path:17} {len(texts[0]):9,} bytes: {figures} {large.stderr if large.exit_code else ''}".rstrip())


if __name__ == "__main__":
    main()
