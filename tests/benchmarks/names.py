"""Measures `dangling` and `clash` on real histories.

By default it prints every alarm of a clone's merges, to be read. With --plant, it takes a real merge, finds a name
that the second parent began to use, renames it throughout the first parent, and asks whether the merge is reported.
"""

import argparse
import random
import re
import time
from collections import Counter
from pathlib import Path

from gitmerge_lane.classify.breaks import find_breaks
from gitmerge_lane.classify.integration import Integration
from gitmerge_lane.errors import LaneError
from gitmerge_lane.git.commits import stand_in
from gitmerge_lane.git.merging import scratch_objects, stock_merge
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.git.trees import FILE, Entry, changed_entries, edit_tree, read_file, write_blob

# Written apart from the language files, so that the measure does not share their blind spots.
DEFINITIONS = {
    ".py": r"(def|class) {}[(:]",
    ".go": r"func (\([^)]*\) )?{0}\(|^type {0} ",
    ".rs": r"(fn|struct|enum|trait|const) {}\b",
    ".php": r"(function|class|interface|const) {}\b",
    ".rb": r"(def (self\.)?|class |module ){}\b",
    ".ts": r"(function|class|interface|type|^(export )?const) {}\b",
    ".java": r"((public|private|protected) [^=(\n]*[a-z>\]]|void) {0}\(|(class|interface|enum) {0}\b",
    ".cs": r"(public|private|internal|static) .* {}[(<].*[^;]$",
    ".c": r"^[a-z].*[ *]{}\(",
}
COMPOUND = rb"\b[A-Za-z]\w*(?:[a-z\d][A-Z]|[^\W_]_[^\W_])\w*"
NO_CODE = rb"""(?s:"{3}.*?"{3}|/\*.*?\*/|`.*?`)|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|(?:#(?!\[)|//).*"""
MOST_TRIED = 8


def code_of(repo, tree, path):
    return re.sub(NO_CODE, b" ", read_file(repo, tree, path) or b"")


def new_words(repo, base, theirs, suffix):
    """Each compound name in a line of code that the side added, with the file."""
    words, changed = {}, changed_entries(repo, base, theirs)
    for path in [path for path, (_, now) in changed.items() if now and path.endswith(suffix)][:10]:
        old, new = (code_of(repo, tree, path) for tree in (base, theirs))
        added = b"\n".join(set(new.splitlines()) - set(old.splitlines()))
        for word in set(re.findall(COMPOUND, added)):
            if new.count(word) > old.count(word):
                words[word] = path
    return words


def definitions(suffix, word, code):
    if word not in code:
        return []
    return list(re.finditer(DEFINITIONS[suffix].format(word.decode()).encode(), code, re.M))


def is_inherited(found):
    """An override's name belongs to a library, and the project cannot rename it."""
    before = found.string[: found.start()]
    outer = re.findall(rb"(?m)^\w.*", before + found[0])[-1:]
    return b"@Override" in before[-40:] or any(re.match(rb"(unsafe )?impl\b.* for ", line) for line in outer)


def plant(repo, ours, theirs, base, suffix, chance):
    """The first parent with a name renamed that the project defines once and the second parent newly uses."""
    words = new_words(repo, base, theirs, suffix)
    if not (names := chance.sample(sorted(words), min(MOST_TRIED, len(words)))):
        return None
    patterns = [f"-e{name.decode()}" for name in names]
    glob = "*.[ch]" if suffix == ".c" else f"*{suffix}"  # a rename changes the prototype too
    holders = repo.fields("grep", "-lzIwF", "--threads=1", *patterns, ours, "--", glob, ok=(0, 1))
    texts = {path: read_file(repo, ours, path) or b"" for each in holders for path in [each.partition(":")[2]]}
    for name in names:
        own = {path: text for path, text in texts.items() if name in text}
        found = [
            (path, each)
            for path, text in own.items()
            if path.endswith(suffix) and definitions(suffix, name, text)
            for each in definitions(suffix, name, code_of(repo, ours, path))
        ]
        if len(found) != 1 or is_inherited(found[0][1]):
            continue
        if not all(definitions(suffix, name, code_of(repo, tree, found[0][0])) for tree in (base, theirs)):
            continue
        if words[name] != found[0][0] and definitions(suffix, name, code_of(repo, theirs, words[name])):
            continue
        renamed = {path: re.sub(rb"\b%s\b" % name, name + b"X", text) for path, text in own.items()}
        tree = edit_tree(repo, ours, {path: Entry(FILE, write_blob(repo, text)) for path, text in renamed.items()})
        stock = stock_merge(repo, stand_in(repo, tree, ours), theirs)
        if not stock.conflicts and re.search(rb"\b%s\b" % name, code_of(repo, stock.tree, words[name])):
            return name.decode(), words[name], Integration.of_stock(repo, stock, stock.tree)
        return None
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take every Nth merge")
    parser.add_argument("--plant", type=int, metavar="N", help="plant N faults in each clone")
    parser.add_argument("--seed", type=int, default=1, help="chooses the merges and the names to plant in")
    args = parser.parse_args()
    for clone in args.clones:
        tally, start = Counter(), time.process_time()
        with scratch_objects(Repo.discover(clone, may_be_bare=True)) as repo:
            merges = repo.text("rev-list", "--parents", "--min-parents=2", "--max-parents=2", "HEAD").splitlines()
            chance = random.Random(args.seed)
            if args.plant:
                chance.shuffle(merges)
                suffixes = Counter(Path(path).suffix for path in repo.fields("ls-tree", "-rz", "--name-only", "HEAD"))
                suffix = max(DEFINITIONS, key=suffixes.__getitem__)
            for commit, ours, theirs in map(str.split, merges[:: args.every]):
                try:
                    merge = Integration(repo, (ours, theirs), commit, commit)
                    if not args.plant:
                        findings = find_breaks(merge)
                        tally.update(merges=1, alarmed=bool(findings))
                        for each in findings:
                            print(
                                clone.name, commit[:10], f"{each.path}:{each.line}", each.detail, each.diff, flush=True
                            )
                    elif planted := plant(repo, ours, theirs, merge.base, suffix, chance):
                        name, path, merge = planted
                        is_found = any(f"'{name}'" in each.detail for each in find_breaks(merge))
                        tally.update(planted=1, found=is_found)
                        if not is_found:
                            lines = code_of(repo, merge.result, path).splitlines()
                            use = next(line.strip() for line in lines if re.search(rb"\b%s\b" % name.encode(), line))
                            print("missed", clone.name, commit[:10], name, path, use, flush=True)
                        if tally["planted"] == args.plant:
                            break
                except LaneError:
                    tally.update(refused=1)
        print(clone.name, dict(tally), f"{time.process_time() - start:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
