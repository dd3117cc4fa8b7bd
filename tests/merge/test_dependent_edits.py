"""Edits that look independent and are not, and their harmless neighbours. The labels are a model's."""

import pytest

from gitmerge_lane.merge.entry import merge_file
from tests.support.driver import three_versions

pytestmark = pytest.mark.any_git

# The path, the words of the reason, and the versions.
STOPPED = {
    "operands of a join": ("a.ts", "one condition", """
const denied =
  «user.id === owner¦user.id !== owner¦=» &&
  «user.active¦=¦(user.active || user.admin)»;
"""),
    "test without a field": ("a.py", "turned a condition", """
def f(fast):
    days = (
        «1¦=¦2»
        if «fast¦not fast¦=»
        else 3
    )
"""),
    "test in brackets": ("a.kt", "turned a condition", """
fun f(x: Int) = if («x > 0¦x <= 0¦=»)
    «go(1)¦=¦go(2)»
else stop()
"""),
    "the shell's signs": ("a.sh", "turned a condition", """
if [ «-z¦-n¦=» "$a" ]; then
  «echo empty¦=¦exit 1»
fi
"""),
    "version in elements": ("a.xml", "one version", """
<v>
  <Major>1</Major>
  <Minor>«2¦3¦=»</Minor>
  <Patch>«0¦=¦1»</Patch>
</v>
"""),
    "tuple of one": ("a.swift", "known by their place", """
let t = («1, ¦¦=»2«, 3¦=¦»)
"""),
    "size far from its list": ("a.c", "each side raised", """
#define COUNT «3¦4¦4»

static const char *n[COUNT] = {
«¦    "a",\n¦=»    "b",
    "c",
    "d",
«¦=¦    "e",\n»};
"""),
    "step under one version": ("a.py", "@upgrade(3)", """
SCHEMA_VERSION = «2¦3¦3»


@upgrade(2)
def add_rooms(db):
    db.run("a")
«¦\n\n@upgrade(3)\ndef add_bills(db):\n    db.a()\n¦\n\n@upgrade(3)\ndef index(x):\n    return x\n»
"""),
    "table of codes": ("a.yaml", "the number 4", """
codes:
  add: 1
  sub: 2
  mul: 3
«¦  div: 4\n¦  mod: 4\n»
"""),
    "binary flags": ("a.rs", "the number 4", """
pub const READ: u8 = 0b001;
pub const WRITE: u8 = 0b010;
«¦pub const EXEC: u8 = 0b100;\n¦pub const LINK: u8 = 0b100;\n»
"""),
    "annotation": ("a.cs", "ProtoMember(3)", """
class A {
    [ProtoMember(1)]
    public int X { get; set; }

    [ProtoMember(2)]
    public int Y { get; set; }
«¦\n    [ProtoMember(3)]\n    int Z;\n¦\n    [ProtoMember(3)]\n    string Name;\n»}
"""),
    "reserved range": ("a.proto", "the number 4", """
message M {
«¦  reserved 3 to 6;\n¦=»  int32 a = 1;
  int32 b = 2;
«¦=¦  int32 c = 4;\n»}
"""),
    "empty function": ("a.sh", "block empty", """
f() {
«  a\n¦¦=»«  b\n¦=¦»}
"""),
    "static moved down": ("a.c", "moved the definition", """
«static int limit(void) { return 1; }\n¦¦=»
int a;
int b;
«¦=¦int c(void) { return limit(); }\n»int d;
int e;
«¦static int limit(void) { return 1; }\n¦=»
"""),
    "function moved down": ("a.sh", "above its definition", """
«limit() { echo 1; }\n¦¦=»
a=1
b=2
«¦=¦limit\n»d=3
e=4
«¦limit() { echo 1; }\n¦=»
"""),
    "escaped key": ("a.properties", "defined twice", """
«¦caf\\u00e9=1\n¦=»b=1
c=1
«¦=¦café=2\n»
"""),
    "entity in a key": ("a.xml", "differently", """
<resources>
«¦  <string name="a&amp;b">x</string>\n¦  <string name='a&#38;b'>y</string>\n»  <string name="z">z</string>
</resources>
"""),
    "hexadecimal key": ("a.py", "differently", """
o = {
«¦    16: "x",\n¦    0x10: "y",\n»    2: "b",
}
"""),
    "symbol key": ("a.rb", "differently", """
O = {
«¦  :a => 1,\n¦  a: 2,\n»  b: 1,
}
"""),
    "labels alike": ("a.swift", "differently", """
struct A {
«¦    func total(of a: Int) -> Int { 1 }\n¦    func total(of b: Int) -> Int { 2 }\n»    func a() {}
}
"""),
    "case label": ("A.java", "defined twice", """
class A {
  void f(int x) {
    switch (x) {
«¦      case 4: d(); break;\n¦=»      case 1: a(); break;
      case 2: b(); break;
«¦=¦      case 4: e(); break;\n»    }
  }
}
"""),
    "short variable": ("a.go", "defined twice", """
package a

func f() {
«¦\tn := 1\n\tuse(n)\n¦=»\ta()
\tb()
«¦=¦\tn := 2\n\tsee(n)\n»}
"""),
    "owners": ("CODEOWNERS", "defined twice", """
«¦/docs/ @a\n¦=»/src/ @b
/lib/ @c
«¦=¦/docs/ @d\n»
"""),
    "term in two blocks": ("main.tf", "defined twice", """
«¦locals {\n  env = "a"\n}\n\n¦=»variable "a" {}

variable "b" {}
«¦=¦\nlocals {\n  env = "b"\n}\n»
"""),
    "term renamed": ("Makefile", "renamed 'OUT'", """
«OUT¦BUILD¦=» = out

a:
\tmkdir $(«OUT¦BUILD¦=»)

b:
\techo b
«¦=¦\nclean:\n\trm -rf $(OUT)/*\n»
"""),
    "rescaled constant": ("a.py", "'TIMEOUT' stands for", """
import time

«TIMEOUT = 5  # seconds¦TIMEOUT = 5000  # milliseconds¦=»
«¦=¦DEADLINE = TIMEOUT * 3\n»
"""),
    "unit in a comment": ("a.go", "'Wait' stands for", """
package a

type C struct {
\tWait int // «seconds¦milliseconds¦=»
}
«¦\nfunc A() {}\n¦\nfunc (c C) D() time.Duration { return time.Duration(c.Wait) * time.Second }\n»
"""),
    "use in a string": ("a.kt", "'interval' stands for", """
class Poller {
    private val interval = «30¦30_000L¦=»
«¦=¦    fun describe() = "every $interval seconds"\n»    fun run() = sleep(«interval * 1000¦interval¦=»)
}
"""),
    "parameter made const": ("a.cpp", "'b' stands for", """
void fill(«¦const ¦=»Buffer& b) {
«¦=¦  b.clear();\n»  send(b);
}
"""),
    "field made optional": ("a.ts", "'email' stands for", """
interface U {
  email«¦?¦=»: string;
}
«¦\nexport const A = 1;\n¦\nexport const host = (u: U) => u.email.split("@")[1];\n»
"""),
    "variable without a grammar": ("Makefile", "'OUT' stands for", """
OUT = «build/¦build¦=»
«¦=¦LOG = $(OUT)log.txt\n»
all:
\techo $(OUT)
"""),
    "receiver no longer mutable": ("a.rs", "'mut'", """
impl A {
    fn get(&«mut ¦¦=»self) -> u32 {
«¦=¦        self.reads += 1;\n»        self.value
    }
}
"""),
    "another empty result": ("a.js", "result of 'find'", """
function find(id) {
  return items.get(id) ?? «null¦undefined¦=»;
}
«¦\nfunction all() { return items; }\n¦\nfunction has(id) { return find(id) !== null; }\n»
"""),
    "guard removed": ("a.js", "done to 'user'", """
function f(user) {
«  if (!user) return;\n¦¦=»  show(«user?.name¦=¦user.name»);
}
"""),
    "variant beside a full match": ("a.kt", "members of 'K'", """
enum class K { A, B«¦, C¦=» }
«¦=¦fun name(k: K) = when (k) { K.A -> 1; K.B -> 2 }\n»
"""),
    "varargs and an array": ("A.java", "differently", """
class A {
    void a() {}
«¦\n    int sum(final int... xs) { return 1; }\n¦\n    int sum(int xs[]) { return 2; }\n»}
"""),
    "params and an array": ("A.cs", "differently", """
class A
{
    void X() { }
«¦\n    void Log(params string[] parts) { Out(parts); }\n¦\n    void Log(string[] lines) { Err(lines); }\n»}
"""),
    "vararg and an array": ("a.kt", "differently", """
fun a() {}
«¦\nfun sum(vararg xs: Int) = 1\n¦\nfun sum(xs: IntArray) = 2\n»
"""),
    "erased generics": ("a.scala", "differently", """
object A {
  def a = 1
«¦  def sum(xs: List[Int]) = 1\n¦  def sum(xs: List[String]) = 2\n»}
"""),
    "const on a copy": ("a.cpp", "differently", """
int a() { return 0; }
«¦\nint put(const Key& k, const int n) { return 1; }\n¦\nint put(const Key& k, int n) { return 2; }\n»
"""),
    "template and its argument": ("a.c", "known by their place", """
void f(void) {
    printf(«"%s: %d\\n"¦"%s: %ld\\n"¦=»,
           name, «count¦=¦ratio(count)»);
}
"""),
    "else for the old test": ("a.js", "turned a condition", """
function f(a) {
  if («a > 0¦a > 100¦=») big();
«¦=¦  else negative();\n»}
"""),
    "version and checksum": ("a.sh", "'VERSION'", """
VERSION=«1.0¦1.1¦=»
SHA256=«aaaa1111¦=¦bbbb2222»
"""),
    "bounds": ("a.go", "'Low'", """
package a

const (
\tLowWater  = «10¦60¦=»
\tHighWater = «100¦=¦50»
)
"""),
    "value within another": ("a.yaml", "'8080'", """
spec:
  containerPort: «8080¦9090¦=»
«¦=¦  healthUrl: http://localhost:8080/health\n»  name: web
"""),
}  # fmt: skip
MERGED = {
    "keys that hold nothing": ("a.yml", """
on:
«¦  push:\n¦=»  schedule: 1
  x: 1
«¦=¦  pull_request:\n»jobs: 1
"""),
    "settings that happen to count": ("a.yml", """
replicas: 1
workers: 2
«¦retries: 3\n¦depth: 3\n»
"""),
    "one raise made twice": ("a.py", """
SCHEMA_VERSION = «2¦3¦3»

a = «1¦5¦=»
b = 1
c = «1¦=¦7»
"""),
    "definition gone to another file": ("main.tf", """
«variable "region" {}\n\n¦¦=»output "a" {
  value = 1
}
«¦=¦\noutput "r" {\n  value = var.region\n}\n»
"""),
    "optional parameter": ("a.py", """
def total(a«¦, tax=0¦=»): pass
«¦=¦def twice(): return total(1)\n»
"""),
    "visibility": ("A.java", """
class A {
  «private¦public¦=» int total(int a) { return a; }
«¦=¦  int twice() { return total(1); }\n»}
"""),
    "groups of owners": ("CODEOWNERS", """
[Docs]
«¦/x/ @a\n¦=»/a/ @b
[Code]
/b/ @c
«¦=¦/x/ @d\n»
"""),
    "tuned number": ("a.js", """
const RETRIES = «3¦5¦=»;
«¦=¦const left = (n) => RETRIES - n;\n»
"""),
    "made constant and only read": ("a.js", """
«var¦const¦=» fs = require("fs");

function a() {}
«¦\nfunction b() {}\n¦\nfunction c() { return fs.readFileSync("x"); }\n»
"""),
    "longer list": ("a.py", """
NAMES = ["a"«¦, "b"¦=»]
«¦=¦COUNT = len(NAMES)\n»
"""),
    "reworded message": ("a.py", """
ERROR = «"not fund"¦"not found"¦=»


def a():
    pass
«¦\n\ndef b():\n    pass\n¦\n\ndef c():\n    raise KeyError(ERROR)\n»
"""),
    "field beside a keyed literal": ("a.go", """
package a

type C struct {
\tHost string
\tPort int
«¦\tDebug bool\n¦=»}
«¦\nfunc A() {}\n¦\nfunc New() C { return C{Host: "a"} }\n»
"""),
    "field beside a reader of the others": ("A.java", """
class A {
  int x;
«¦  int y;\n¦=»«¦=¦  boolean same(A o) { return x == o.x; }\n»}
"""),
    "word of a reworded text": ("a.properties", """
title=«Orders¦Purchases¦=»
«¦=¦empty=No Orders yet\n»
"""),
    "one more source file": ("Makefile", """
SRCS = a.c «¦b.c ¦=»d.c
«¦=¦OBJS = $(SRCS:.c=.o)\n»
"""),
    "value said again": ("a.yaml", """
a:
  level: «debug¦info¦=»
«¦=¦  other_level: debug\n»
"""),
    "varargs and one value": ("A.java", """
class A {
    void a() {}
«¦\n    void log(int... parts) { out(parts); }\n¦\n    void log(int code) { err(code); }\n»}
"""),
    "const behind a pointer": ("a.cpp", """
int a() { return 0; }
«¦\nint put(const Key* k) { return 1; }\n¦\nint put(Key* k) { return 2; }\n»
"""),
    "tuned default": ("a.ts", """
function f(a: string, n = «1¦2¦=») {
«¦=¦  log(a, n);\n»  run(a, n);
}
"""),
}  # fmt: skip


@pytest.mark.parametrize("name", STOPPED)
def test_the_conflict_stands_and_says_why(name):
    path, words, text = STOPPED[name]

    merged = merge_file(path, *map(str.encode, three_versions(text)))

    assert not merged.clean and words in merged.reason


@pytest.mark.parametrize("name", MERGED)
def test_a_harmless_neighbour_merges(name):
    path, text = MERGED[name]

    merged = merge_file(path, *map(str.encode, three_versions(text)))

    assert merged.clean and not merged.doubts
