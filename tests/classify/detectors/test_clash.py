import pytest

from gitmerge_lane.merge.entry import merge_file
from tests.support.merges import alarms

pytestmark = pytest.mark.any_git


def sides(shape, ours, theirs):
    return shape % ("", ""), shape % (ours + "\n", ""), shape % ("", theirs + "\n")


@pytest.mark.parametrize(
    ("path", "shape", "ours", "theirs"),
    [
        ("a.json", '{\n%s"a": 1,\n"b": 2,\n%s"c": 3\n}\n', '"é😀": 1,', '"\\u00e9\\ud83d\\ude00": 2,'),
        ("a.yml", "%sa: 1\nb: 2\n%s", "c: 1", '"c": 2'),
        ("a.xml", '<r>\n%s<a/>\n<b/>\n%s</r>\n', '<color name="x">1</color>', '<color t="y" name="x">2</color>'),
        ("a.py", "%sa = 1\nb = 2\n%s", "def f(): ...", "def f(x): ..."),
        ("a.ts", "enum E {\n  A = 10,\n%s  B = 20,\n  C = 30,\n%s}\n", "  D = 7,", "  E = 0x7,"),
        ("a.py", "class E(IntEnum):\n    A = 1\n%s    B = 2\n    C = 5\n%s", "    D = 9", "    E = 9"),
        ("A.java", "enum E {\n  A(1),\n%s  B(2),\n  C(3),\n%s}\n", "  D(4),", "  E(4),"),
        ("a.h", "#define F_A (1 << 0)\n%s#define F_B (1 << 1)\n#define F_C (1 << 2)\n%s", "#define F_D (1 << 3)",
         "#define F_E 8"),
        ("a.rs", "const OP_A: u8 = 1;\n%sconst OP_B: u8 = 2;\n\n%s", "const OP_C: u8 = 3;", "const OP_D: u8 = 3;"),
        ("a.js", "const steps = [\n  [1, 'a'],\n%s  [2, 'b'],\n  // end\n%s];\n", "  [3, 'c'],", "  [3, 'd'],"),
        ("Cargo.lock", '%s[[package]]\nname = "a"\nversion = "1"\n\n%s',
         *['[[package]]\nname = "b"\nversion = "1"\n'] * 2),
        ("yarn.lock", '%sa@1:\n  version "1"\n\n%s', 'b@^1:\n  version "1.1"\n', 'b@^1:\n  version "1.2"\n'),
        ("Gemfile.lock", "GEM\n  specs:\n%s    a (1)\n    c (1)\n%s", "    b (1.0)", "    b (1.1)"),
        ("package-lock.json", '{\n%s"a": {},\n"b": {},\n%s"c": {}\n}\n', '"d": {"v": 1},', '"d": {"v": 2},'),
    ],
)  # fmt: skip
def test_a_clean_merge_that_repeats_what_must_be_unique(history, path, shape, ours, theirs):
    texts = sides(shape, ours, theirs)
    verdict = history.verdict(*({path: text} for text in texts))
    assert (verdict.merge_class, alarms(verdict)) == ("clean", ["clash"])
    assert not merge_file(path, *(text.encode() for text in texts)).clean


@pytest.mark.parametrize(
    ("path", "shape", "ours", "theirs"),
    [
        ("a.py", "WIDTH = 80\n%sRETRIES = 2\nDEPTH = 9\n%s", "TIMEOUT = 30", "LIMIT = 30"),
        ("a.json", '{\n%s"tea": 1,\n"ale": 2,\n%s"z": 0\n}\n', '"gin": 3,', '"rum": 3,'),
        ("a.ts", "enum A {\n  X = 1,\n%s}\n\nenum B {\n  X = 1,\n%s}\n", "  Y = 2,", "  Z = 2,"),
        ("Cargo.lock", '%s[[package]]\nname = "a"\nversion = "1"\n\n%s',
         *(f'[[package]]\nname = "b"\nversion = "{n}"\n' for n in "12")),
    ],
)  # fmt: skip
def test_what_may_repeat(history, path, shape, ours, theirs):
    assert not alarms(history.verdict(*({path: text} for text in sides(shape, ours, theirs))))


def django(*parents):
    return f"class Migration:\n    dependencies = {[('shop', parent) for parent in parents]}\n"


def alembic(revision, parent):
    return f"revision: str = {revision!r}\ndown_revision = {parent!r}\n"


@pytest.mark.parametrize(
    ("folder", "base", "ours", "theirs", "mending"),
    [
        ("db/", {"V1__a.sql": "a"}, {"V1_1__b.sql": "b"}, {"V1.01__c.sql": "c"},
         {"V1.01__c.sql": None, "V2__c.sql": "c"}),
        ("db/migrate/", {"1_a.rb": "a"}, {"2_b.rb": "b"}, {"2_c.rb": "c"}, {"2_c.rb": None, "3_c.rb": "c"}),
        ("shop/migrations/", {"0001_a.py": django()}, {"0002_b.py": django("0001_a")},
         {"0002_c.py": django("0001_a") + "#"},
         {"0003_merge.py": django("0002_b", "0002_c")}),
        ("db/versions/", {"a.py": alembic("a", None)}, {"b.py": alembic("b", "a")}, {"c.py": alembic("c", "a")},
         {"c.py": alembic("c", "b")}),
    ],
)  # fmt: skip
def test_two_migrations_with_one_number_or_parent(history, folder, base, ours, theirs, mending):
    *files, mended = ({folder + name: text for name, text in each.items()} for each in (base, ours, theirs, mending))
    [finding] = history.verdict(*files).findings
    assert (finding.kind, finding.path, *finding.related) == ("clash", *files[2], *files[1])
    assert "clash" not in alarms(history.verdict(*files, mended))


@pytest.mark.parametrize(
    ("other", "header", "expected"),
    [
        ("c.go", "rate()", ["clash"]),
        ("c_linux.go", "rate()", []),
        ("x/c.go", "rate()", []),
        ("c.go", "(t T) rate()", []),
    ],
)
def test_one_function_in_two_files_of_a_package(history, other, header, expected):
    shape = "package a\n\nfunc %s {}\n"
    assert (
        alarms(history.verdict({"a.go": shape % "f()"}, {"b.go": shape % "rate()"}, {other: shape % header}))
        == expected
    )


@pytest.mark.parametrize(("one", "other", "expected"), [("v1/", "2024/05/", ["clash"]), ("mysql/", "oracle/", [])])
def test_flyway_subfolders_clash_unless_each_may_be_a_location(history, one, other, expected):
    files = ({f"db/migration/{name}.sql": name} for name in ("V1__a", one + "V2__b", other + "V2__c"))
    assert alarms(history.verdict(*files)) == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "result", "blamed"),
    [
        ("f(a)", "f(b)", "f(a) f(b)", "the resolution"),
        ("f() g(a)", "f() h(b)", "f() g(a) h(b) f(c)", "the resolution"),
        ("f() g(a)", "f() g(b)", "f() g(a) g(b)", "the changes of ours"),
    ],
)
def test_the_sides_are_blamed_only_for_what_they_repeat(history, ours, theirs, result, blamed):
    texts = ("".join(f"def {head}: ...\n" for head in heads.split()) for heads in ("f()", ours, theirs, result))
    findings = history.verdict(*({"a.py": text} for text in texts)).findings
    (clash,) = (finding for finding in findings if finding.kind == "clash")
    assert f"defined twice, by {blamed}" in clash.detail
