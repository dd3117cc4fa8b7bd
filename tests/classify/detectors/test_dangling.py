import pytest

from gitmerge_lane.classify.history.audit import classify_commit
from gitmerge_lane.languages.soundness.entry import find_flaws
from tests.support.merges import alarms

pytestmark = pytest.mark.any_git

# The defining file; its header as it was, renamed and with other parameters; a new file that uses it.
LANGUAGES = {
    "python": ("shop/tax.py", "def %s:\n    return 1\n", "rate(a)", "levy(a)", "rate(a, b)",
               "shop/bill.py", "from .tax import rate\n\nx = rate(1)\n"),
    "python-method": ("tax.py", "class T:\n    def %s:\n        pass\n", "base_rate(self)", "f(self)",
     "base_rate(self, b)",
                      "bill.py", "def f(t):\n    return t.base_rate()\n"),
    "go": ("tax/a.go", "package tax\n\nfunc %s {}\n", "rate(a int)", "levy(a int)", "rate(a, b int)",
           "tax/b.go", "package tax\n\nfunc f() { rate(1) }\n"),
    "go-package": ("tax/a.go", "package tax\n\nfunc %s {}\n", "Rate(a int)", "Levy(a int)", "Rate()",
                   "b.go", 'package main\n\nimport t "x.org/m/tax"\n\nfunc f() { t.Rate(1) }\n'),
    "go-method": ("tax/a.go", "package tax\n\nfunc (t T) %s {}\n", "BaseRate(a int)", "Levy(a int)", "BaseRate()",
                  "b.go", "package main\n\nfunc f() { g().BaseRate(1) }\n"),
    "typescript": ("tax.ts", "export function %s {}\n", "rate(a: number)", "levy(a: number)", "rate(a: A, b: B)",
                   "bill.ts", 'import { rate } from "./tax";\n\nrate(1);\n'),
    "javascript": ("tax.js", "exports.%s {};\n", "rate = function (a)", "levy = function (a)", "rate = function (a, b)",
                   "bill.js", 'const tax = require("./tax");\n\ntax.rate(1);\n'),
    "java": ("Tax.java", "class Tax {\n  static void %s {}\n}\n", "rate(int a)", "levy(int a)", "rate(int a, int b)",
             "Bill.java", "class Bill {\n  void f() { Tax.rate(1); }\n}\n"),
    "java-static": ("a/Tax.java", "package a;\nclass Tax {\n  static void %s {}\n}\n", "rate(int a)", "levy(int a)",
                    "rate()", "Bill.java", "import static a.Tax.*;\nclass Bill {\n  void f() { rate(1); }\n}\n"),
    "kotlin": ("Tax.kt", "package a\n\nfun %s {}\n", "rate(a: Int)", "levy(a: Int)", "rate(a: Int, b: Int)",
               "Bill.kt", "package a\n\nfun f() {\n    rate(1)\n}\n"),
    "csharp": ("Tax.cs", "class Tax {\n  static void %s {}\n}\n", "Rate(int a)", "Levy(int a)", "Rate(int a, int b)",
               "Bill.cs", "class Bill {\n  void F() { Tax.Rate(1); }\n}\n"),
    "rust": ("src/tax.rs", "pub fn %s {}\n", "rate(a: u8)", "levy(a: u8)", "rate(a: u8, b: u8)",
             "src/bill.rs", "use crate::tax::rate;\n\nfn f() { rate(1); }\n"),
    "rust-reexported": ("ffi/tax.rs", "pub fn %s {}\n", "base_rate(a: u8)", "levy(a: u8)", "base_rate()",
                        "src/bill.rs", "use crate::ffi;\n\nfn f() { ffi::base_rate(1); }\n"),
    "c": ("tax.h", "int %s;\n", "rate(int a)", "levy(int a)", "rate(int a, int b)",
          "bill.c", '#include "tax.h"\n\nint f(void) { return rate(1); }\n'),
    "php": ("Tax.php", "<?php\nclass Tax {\n  function %s {}\n}\n", "rate($a)", "levy($a)", "rate($a, $b)",
            "Bill.php", "<?php\nclass Bill extends Tax {\n  function f() { $this->rate(1); }\n}\n"),
    "ruby": ("tax.rb", "class Tax\n  def self.%s\n  end\nend\n", "rate(a)", "levy(a)", "rate(a, b:)",
             "bill.rb", "Tax.rate(1)\n"),
}  # fmt: skip


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_new_use_in_another_file(history, language):
    path, shape, old, renamed, reshaped, user, use = LANGUAGES[language]
    base = {path: shape % old}
    for header, words in ((renamed, "removed or renamed"), (reshaped, "changed the signature")):
        [finding] = history.verdict(base, {path: shape % header}, {user: use}).findings
        assert (finding.kind, finding.path, finding.related) == ("dangling", user, (path,))
        assert words in finding.detail
    assert not alarms(history.verdict(base, {path: shape % old + "\n"}, {user: use}))


@pytest.mark.parametrize(
    ("path", "line", "use", "built_in"),
    [
        ("a.py", "from errors import %s\n", "raise %s()\n", "TimeoutError"),
        ("a.js", 'import { %s } from "./errors";\n', "throw new %s();\n", "TypeError"),
    ],
)
def test_a_projects_own_error_is_not_taken_for_a_built_in_one(path, line, use, built_in):
    def flaws(name):
        imported, body, used = (line % name).encode(), b"\na = 1\n\n", (use % name).encode()
        return [flaw.kind for flaw in find_flaws(path, imported + body, [body, imported + body + used], body + used)]

    assert (flaws("QuotaError"), flaws(built_in)) == (["dangling"], [])


def test_both_commits_are_named_and_a_mended_merge_has_no_alarm(history):
    path, shape, old, renamed, _, user, use = LANGUAGES["go"]
    ours, theirs = history.sides({path: shape % old}, {path: shape % renamed}, {user: use})
    sides = history.commit([ours], {"x": "1"}), history.commit([theirs], {"y": "1"})
    [finding] = classify_commit(history.repo, history.merge(*sides)).findings
    assert ours[:7] in finding.detail
    assert theirs[:7] in finding.detail
    assert finding.line == 3
    assert not alarms(classify_commit(history.repo, history.merge(*sides, {user: use.replace("rate", "levy")})))
    assert not alarms(classify_commit(history.repo, history.merge(*sides, message=f"m\n\nLane-Drop: {user} later")))


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        pytest.param(
            {"a.go": "package a\n\nfunc rate() {}\n"},
            {"a.go": "package a\n", "c.go": "package a\n\nfunc rate() {}\n\nfunc other() {}\n"},
            {"b.go": "package a\n\nfunc f() { rate() }\n"},
            id="moved within its package",
        ),
        pytest.param(
            {"a.py": "def dedent(x):\n    pass\n"}, {"a.py": "\n"},
             {"b.py": "from textwrap import dedent\ndedent(1)\n"},
            id="a library's name",
        ),
        pytest.param(
            {"a.py": "def rate(x):\n    pass\n"}, {"a.py": "def rate(x, y=1):\n    pass\n"},
            {"b.py": "from a import rate\nrate(1)\n"}, id="an optional parameter",
        ),
        pytest.param(
            {"a.py": "def rate(x):\n    pass\n"}, {"a.py": "from c import rate\n", "c.py": "def rate(x): ...\n"},
            {"b.py": "from a import rate\nrate(1)\n"}, id="imported where it was",
        ),
        pytest.param(
            {"a.c": "int rate(void) { return 1; }\n"}, {"a.c": "\n"},
            {"b.c": '/* rate() */\nint f(int rate) { puts("rate"); return rate; }\n'},
             id="comment, string and parameter",
        ),
    ],
)  # fmt: skip
def test_what_still_builds_has_no_alarm(history, base, ours, theirs):
    assert not alarms(history.verdict(base, ours, theirs))


@pytest.mark.parametrize(
    ("old", "new", "user", "use"),
    [
        ("app/tax.py", "app/levy.py", "b.py", "import app.tax\n"),
        ("lib/tax.js", "lib/levy.js", "src/b.js", 'import "../lib/tax.js";\n'),
        ("inc/tax.h", "inc/levy.h", "b.c", '#include "tax.h"\n'),
        ("tax/a.go", "levy/a.go", "b.go", 'package b\n\nimport _ "x.org/m/tax"\n'),
    ],
)
def test_a_new_import_of_a_module_that_was_renamed(history, old, new, user, use):
    assert alarms(history.verdict({old: "\n"}, {old: None, new: "\n"}, {user: use})) == ["dangling"]


@pytest.mark.parametrize(
    ("header", "expected"), [("rate(int a)", []), ("levy(int a)", ["dangling"]), ("rate(int a, int b)", ["dangling"])]
)
def test_a_moved_file_keeps_the_names_that_the_whole_project_sees(history, header, expected):
    source = (
        "".join(f"int step{number}(void) {{ return {number}; }}\n\n" for number in range(9)) + "int %s { return 1; }\n"
    )
    moved = {"src/tax.c": None, "lib/tax.c": source % header}
    use = {"bill.c": "int f(void) { return rate(1) + step1(); }\n"}

    assert alarms(history.verdict({"src/tax.c": source % "rate(int a)"}, moved, use)) == expected


@pytest.mark.parametrize(
    ("path", "shape", "old", "new", "idle", "use"),
    [
        ("a.py", "%s\n\n\ndef f():\n    %s\n", "import os", "import re", "pass", "os.sync()"),
        ("a.py", "def f(%s):\n    a = 1\n    %s\n", "size", "count", "pass", "return size"),
        ("a.py", "class A:\n    %s\n\n    def f(self):\n        %s\n", "size = 1", "def size(self): ...", "pass",
         "self.size + 1"),
        ("a.py", "def f(%s): ...\n\n\n%s\n", "a, size=1", "a, count=1", "pass", "f(1, size=2)"),
        ("A.java", "%s\n\nclass A {\n  %s\n}\n", "import java.util.List;", "import java.util.Set;", "", "List<A> all;"),
        ("A.java", "class A {\n  %s\n\n  int f() { %s }\n}\n", "int size;", "int count;", "", "return size;"),
        ("a.rs", "%s\n\nfn f() {\n    %s\n}\n", "use std::{fs, io};", "use std::io;", "", "fs::read(1);"),
        ("a.rs", "impl A {\n    %s\n\n    fn f(&self) { %s }\n}\n", "fn g(&self) {}", "fn g(&self, a: u8) {}", "",
         "self.g()"),
        ("a.go", "package a\n\ntype A struct {\n\t%s\n}\n\nfunc f(a A) {\n\t%s\n}\n", "Size int", "Count int", "",
         "_ = a.Size"),
        ("a.go", "package a\n\nimport (\n\t%s\n)\n\nfunc f() {\n\t%s\n}\n", '"path/filepath"', '"io"', "",
         "filepath.Abs(x)"),
        ("a.ts", "class A {\n  %s\n\n  f() { %s }\n}\n", "size = 1;", "size() { return 1; }", "",
         "return this.size + 1;"),
        ("a.js", "%s\n\nfunction f() {\n  %s\n}\n", "const { a, b } = require('x');",
         "const { a } = require('x');", "", "b();"),
        ("a.php", "<?php\n%s\n\nfunction f() {\n  %s\n}\n", "use A\\Box;", "use A\\Bag;", "", "new Box();"),
        ("a.rb", "class A\n  def %s\n  end\n\n  def f\n    %s\n  end\nend\n", "size", "count", "1", "size + 1"),
        ("A.cs", "class A {\n  %s\n\n  int F() { %s }\n}\n", "int G() => 1;", "int H() => 1;", "", "return G();"),
        ("a.c", "%s\n\nint f(void) {\n  %s\n}\n", "#define SIZE 1", "#define COUNT 1", "", "return SIZE;"),
    ],
)  # fmt: skip
def test_the_driver_and_the_classifier_agree_within_one_file(history, path, shape, old, new, idle, use):
    base, ours, theirs, result = (shape % parts for parts in ((old, idle), (new, idle), (old, use), (new, use)))
    assert [
        flaw.kind for flaw in find_flaws(path, base.encode(), [ours.encode(), theirs.encode()], result.encode())
    ] == ["dangling"]
    assert alarms(history.verdict(*({path: text} for text in (base, ours, theirs, result)))) == ["dangling"]


@pytest.mark.parametrize(
    ("path", "definition", "use"), [("a.py", "def f(): ...", "X = f()"), ("a.js", "const f = 1;", "g(f);")]
)
def test_a_definition_that_moved_below_a_new_use(path, definition, use):
    a, b, c = "a = 1", "b = 2", "c = 3"
    texts = ([definition, a, b, c], [a, b, c, definition], [definition, a, use, b, c], [a, use, b, c, definition])
    base, ours, theirs, result = ("\n".join([*lines, ""]).encode() for lines in texts)
    assert "below" in find_flaws(path, base, [ours, theirs], result)[0].words


def test_a_go_import_that_lost_its_last_uses(history):
    shape = 'package a\n\nimport "os"\n\nvar a = %s\n\nvar b = 1\n\nvar c = %s\n'
    sides = ({"a.go": shape % pair} for pair in (("os.Args", "os.Stdin"), ("1", "os.Stdin"), ("os.Args", "2")))
    assert alarms(history.verdict(*sides)) == ["dangling"]


def test_preview_reports_it_and_keeps_its_class(repo):
    path, shape, old, renamed, _, user, use = LANGUAGES["go"]
    repo.diverge({path: shape % old}, {path: shape % renamed}, {user: use})
    found = repo.lane("preview", "topic", "--json")
    assert (found.exit_code, found.json["class"]) == (0, "clean")
    assert [(each["kind"], each["path"]) for each in found.json["findings"]] == [("dangling", user)]
    assert "'rate'" in repo.lane("preview", "topic").stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [("add_library(x old.c)", ["dangling"]), ("# old.c", []), ("add_library(x ${GENERATED}/old.c)", [])],
)
def test_a_source_file_that_one_side_removed_and_the_other_listed(history, line, expected):
    base = {"lib/CMakeLists.txt": "project(a)\n", "lib/old.c": "int a;\n"}
    listed = {"lib/CMakeLists.txt": f"project(a)\n{line}\n"}
    assert alarms(history.verdict(base, {"lib/old.c": None}, listed)) == expected
