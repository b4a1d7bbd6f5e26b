"""Where marks go in a script, and that the script does what it did without them."""

import subprocess

import pytest

from tests.project import need_program
from truepass.verify.reach.node.marking import mark_script
from truepass.verify.reach.node.source_maps import TextPlace, read_segments, with_insertions

AWKWARD = """\
#!/usr/bin/env node
"use strict"
const seen = []
function strict() { "use strict"; return this }
if (seen.length) seen.push("then") // a comment
else if (seen) if (!seen) seen.push("inner"); else(seen.push("dangling"))
outer: for (const a of [1, 2]) for (;;) continue outer
do seen.push("do")
while (false)
switch (1) { case 1: let b = 2; seen.push(b); default: seen.push("é😀") }
class Cart { total = 1 + 1; add = () => this.total; static Item = class {} }
const made = new
/* the grammar ends the statement here */
Cart()
const pair = a => b => ({ a, b })
console.log(JSON.stringify([seen, strict(), made.add(), made.add.name, Cart.Item.name, pair(1)(2)]))
"""


def source(text, lines=None, path="a.ts"):
    return {"path": path, "text": text, "lines": lines or list(range(1, text.count("\n") + 2)), "first_mark": 0}


def marked(text, lines=None):
    return mark_script({"code": text, "mappings": None, "sources": [source(text, lines)]})


def test_marks_change_nothing_that_a_script_does():
    code = marked(AWKWARD)["code"]
    assert code.count("__truepass(") > 20 and code.count("\n") == AWKWARD.count("\n")
    plain, with_marks = (
        subprocess.run([need_program("node")], input=text, capture_output=True, text=True, check=True).stdout
        for text in (AWKWARD, code + "function __truepass() {}")
    )
    assert with_marks == plain != ""


def test_a_statement_keeps_its_columns():
    assert marked("function f(a) {\n  assert(a);\n}", [2])["code"].split("\n")[1] == "  assert(a);"


@pytest.mark.parametrize(
    ("text", "with_mark"),
    [
        ("const f = (a) => a;", "const f = (a) => M?0: a;"),
        ("exports.f = function () { g(); h(); };", "exports.f = function () {;{let _=M} g();;{let _=M} h(); };"),
        ("module.exports = { f: () => 1 };", "module.exports = { f: () => M?0: 1 };"),
        ("items.map((a) => a);", ";{let _=M}items.map((a) => M?0: a);"),
        ("function f() { const g = () => 1; }", "function f() {;{let _=M} const g = () => M?0: 1; }"),
    ],
)
def test_a_line_that_only_defines_a_function_runs_with_that_function(text, with_mark):
    assert marked(text)["code"].replace("__truepass(0)", "M") == with_mark


def test_types_cannot_be_seen_to_run():
    text = 'import type { A } from "a";\ninterface B {}\ndeclare namespace C {\n  const d: 1;\n}\nexport type E = 1;\n'
    assert marked(text) == {"code": text, "mappings": None, "visible": {"a.ts": []}}


@pytest.mark.parametrize(
    ("text", "code", "mappings", "reason"),
    [
        ("let a: 1 = 1;", "let a = 1;", None, "without a source map"),
        ("f();", "f();", "AASA", "another version"),
        ("f();", "f(;", "AAAA", "syntax"),
    ],
)
def test_a_script_whose_lines_are_not_known_gets_no_marks(text, code, mappings, reason):
    assert reason in mark_script({"code": code, "mappings": mappings, "sources": [source(text)]})["blind"]


def test_what_a_compiler_adds_is_not_taken_for_the_statement_that_it_points_at():
    text = "if (a)\n  b();\n"
    code = "function cov_1() { var table; }\ncov_1().s[0]++;\nif (a) b();\nhelper();"
    mappings = "AACE,mBAAA;AAAA;AADF,OACE;AAAE"
    answer = mark_script({"code": code, "mappings": mappings, "sources": [source(text, [2])]})
    assert answer["code"] == code.replace("(a) b", "(a) if(__truepass(0));else  b")


def test_a_map_follows_the_text_that_is_put_into_its_code():
    moved = with_insertions("AAAA,IAAI,IAAI;AACA", [(TextPlace(0, 4), 100)])
    assert [segment.generated for segment in read_segments(moved)] == [(0, 0), (0, 104), (0, 108), (1, 0)]
    assert [segment.original for segment in read_segments(moved)] == [(0, 0), (0, 4), (0, 8), (1, 8)]
