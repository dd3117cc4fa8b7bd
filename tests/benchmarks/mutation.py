"""Switches off each guard of some source files in turn, and reports those that no test misses.

    python -m tests.benchmarks.mutation FILE[::FUNCTION]... [--list] [--only TEXT] -- PYTEST_ARGUMENTS...

Each `if` is made false, each filter of a comprehension is dropped, and so is each part of an `and` or an `or` in a
condition. All of it happens in a copy of the checkout, with an environment whose `git lane` runs that copy.
Exits 1 if a mutant survives.

mutmut and cosmic-ray swap operators and values; neither has this mutation.
"""

import argparse
import ast
import os
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Mutant:
    file: str
    node: ast.expr
    value: bool

    def __str__(self):
        return f"{self.file}:{self.node.lineno}: {ast.unparse(self.node)[:100]} -> {self.value}"

    def apply(self, source):
        lines, node = source.splitlines(keepends=True), self.node
        before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        after = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
        original = source[len(before) : len(source) - len(after)]
        # Still evaluated where it binds a name that later lines use.
        binds = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))
        value = str(self.value).encode()
        return before + (b"((%b), %b)[1]" % (original, value) if binds else value) + after


def _is_test(node):
    if isinstance(node, ast.BoolOp):
        return any(map(_is_test, node.values))
    return isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))


def _parts(condition):
    if isinstance(condition, ast.UnaryOp):
        yield from _parts(condition.operand)
    elif isinstance(condition, ast.BoolOp):
        for part in condition.values:
            yield part, isinstance(condition.op, ast.And)
            yield from _parts(part)


def _switches(node):
    if isinstance(node, ast.If) and ast.unparse(node.test) != "TYPE_CHECKING":
        yield node.test, False
        yield from _parts(node.test)
    elif isinstance(node, ast.comprehension):
        for condition in node.ifs:
            yield condition, True
            yield from _parts(condition)
    elif isinstance(node, ast.Return) and _is_test(node.value):
        yield from _parts(node.value)
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("any", "all"):
        yield from _parts(getattr(node.args[0], "elt", None))


def mutants_of(selection, checkout):
    file, _, function = selection.partition("::")
    tree = ast.parse((checkout / file).read_bytes())
    scopes = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    scopes = [node for node in scopes if node.name == function] if function else [tree]
    if not scopes:
        sys.exit(f"no '{function}' in {file}")
    found = [Mutant(file, *switch) for scope in scopes for node in ast.walk(scope) for switch in _switches(node)]
    return sorted(found, key=lambda mutant: (mutant.node.lineno, mutant.node.col_offset))


def copy_checkout(copy):
    listing = subprocess.run(
        ["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, capture_output=True, check=True
    )
    for name in os.fsdecode(listing.stdout).split("\0")[:-1]:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            shutil.copy2(ROOT / name, copy / name, follow_symlinks=False)


def make_environment(folder, copy):
    """It borrows this one's libraries, and finds the copy first."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    libraries = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (libraries / "mutation.pth").write_text("\n".join([str(copy), *site.getsitepackages()]) + "\n")
    driver = (copy / "drivers" / "git-lane-driver").read_text().partition("\n")[2]
    for name, code in {
        "git-lane": "from gitmerge_lane.cli.main import main\nmain()\n",
        "git-lane-driver": driver,
    }.items():
        (folder / "bin" / name).write_text(f"#!{python}\n{code}")
        (folder / "bin" / name).chmod(0o755)
    return python


def tests_pass(python, copy, arguments, timeout=None):
    """The test that failed last goes first, since neighbouring guards tend to share one."""
    command = [python, "-m", "pytest", "-xq", "--failed-first", *arguments]
    output = subprocess.DEVNULL if timeout else None
    with subprocess.Popen(command, cwd=copy, stdout=output, stderr=output, start_new_session=True) as process:
        try:
            return process.wait(timeout) == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def write(file, content):
    """With a new time, or Python might reuse the bytecode of another mutant of the same size."""
    later = file.stat().st_mtime + 2
    file.write_bytes(content)
    os.utime(file, (later, later))


def survivors(mutants, python, copy, arguments):
    start = time.monotonic()
    if not tests_pass(python, copy, arguments):
        sys.exit("the tests fail with no mutation")
    timeout = 60 + 5 * (time.monotonic() - start)
    for mutant in mutants:
        source = (copy / mutant.file).read_bytes()
        write(copy / mutant.file, mutant.apply(source))
        survived = tests_pass(python, copy, arguments, timeout)
        write(copy / mutant.file, source)
        print("SURVIVED" if survived else "caught  ", mutant, flush=True)
        if survived:
            yield mutant


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="FILE[::FUNCTION]", help="from the top of the checkout")
    parser.add_argument("--list", action="store_true", help="print the mutants and run nothing")
    parser.add_argument("--only", action="append", metavar="TEXT", help="take the mutants whose line holds this")
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args = parser.parse_args(sys.argv[1:cut])
    with tempfile.TemporaryDirectory(prefix="lane-mutation-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, "checkout")
        copy_checkout(copy)
        mutants = [mutant for source in args.sources for mutant in mutants_of(source, copy)]
        mutants = [mutant for mutant in mutants if any(text in str(mutant) for text in args.only or [""])]
        if args.list:
            print(*mutants, sep="\n")
            return 0
        python = make_environment(Path(scratch, "environment"), copy)
        left = list(survivors(mutants, python, copy, sys.argv[cut + 1 :]))
    print(f"{len(mutants) - len(left)} of {len(mutants)} mutants were caught")
    return 1 if left else 0


if __name__ == "__main__":
    sys.exit(main())
