"""Properties of the parsers, on generated input."""

import difflib
import io
import json
import shlex
import unicodedata
from unittest import mock

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.agents.formats import WRITERS
from tests.claims.notation import CASE_FILES, events_of, read_cases
from truepass.agents import jsondocument, jsonfile
from truepass.agents.gemini.shell import shell_result
from truepass.agents.patches import edits_of_hunks, edits_of_patch
from truepass.agents.trace import Command, Edit, Prompt, Reply
from truepass.agents.transcripts import Transcript
from truepass.claims.audit.turns import judged_turns
from truepass.claims.decision import decide
from truepass.claims.statements import find_claims
from truepass.evidence.conversation.history import ConversationFacts
from truepass.repo.staleness import EditEffect, effect_of
from truepass.shell import parse
from truepass.system import loosejson
from truepass.system.jsontext import JsonText

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)

CASES = [case for path in CASE_FILES for case in read_cases(path)]
MESSAGES = sorted({case.events[-1].text for case in CASES if case.events[-1].kind == "reply"})


def joined(*parts, **sizes):
    return st.lists(st.sampled_from(parts), **sizes).map("".join)


def among(items):
    """Cheaper than sampling from a long list, which is hashed whole."""
    return st.integers(0, len(items) - 1).map(items.__getitem__)


TEXTS = joined(*'ab 한,:"\\/*{}[]\n', "//", "/*", "*/", ",]", "😀", max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
TABLES = st.dictionaries(TEXTS, VALUES, max_size=3)
GAPS = ["", "", " ", "\n  ", "\r\n\t", '/* ", ] */', '// "a", }\n', "// b \r\n"]


def typed(value, random, *, last_comma):
    """As JSON with comments and white space between its tokens."""

    def gap():
        return random.choice(GAPS)

    if not isinstance(value, list | dict):
        return f"{gap()}{json.dumps(value, ensure_ascii=False)}{gap()}"
    is_list = isinstance(value, list)
    items = [(item,) for item in value] if is_list else value.items()
    body = ",".join(":".join(typed(part, random, last_comma=last_comma) for part in item) for item in items)
    body += "," * (last_comma and bool(value)) + gap()
    return f"{gap()}[{body}]{gap()}" if is_list else f"{gap()}{{{body}}}{gap()}"


@seeded
@given(TABLES, st.lists(TABLES, max_size=3), TABLES, st.sampled_from(["utf-8", "utf-16"]), st.integers(1, 9))
def test_the_streaming_reader_agrees_with_json_wherever_chunks_end(head, items, tail, encoding, chunk):
    head, tail = head | {"cost": -1.25e-07}, {key: value for key, value in tail.items() if key not in head}
    data = json.dumps({**head, "steps": items, **tail}, ensure_ascii=False, indent=chunk % 2 or None).encode(encoding)
    with mock.patch.object(jsondocument, "_CHUNK", chunk):
        records = list(jsondocument.document_records(io.BytesIO(data), jsonfile.encoding_of(data[:4]), ("steps",)))
    assert records == [head, *items, tail]


@seeded
@given(st.lists(st.sampled_from(["\\", "ud83d", "udc80", "\ud83d ", " \udc80", "\udc80", "😀"]), max_size=6))
def test_the_streaming_reader_changes_only_lone_surrogates(parts):
    text = "".join(parts)
    data = json.dumps({"text": text}).encode()
    (record,) = jsondocument.document_records(io.BytesIO(data), "utf-8-sig", ("steps",))
    assert record["text"] == text.replace("\ud83d", "\ufffd").replace("\udc80", "\ufffd")


@seeded
@given(st.lists(VALUES, max_size=2), st.randoms(use_true_random=False), st.booleans())
def test_comments_and_last_commas_change_no_value(values, random, last_comma):
    assert loosejson.documents("\n".join(typed(value, random, last_comma=last_comma) for value in values)) == values


@seeded
@given(st.lists(VALUES, max_size=3), VALUES, st.randoms(use_true_random=False))
def test_editing_json_text_agrees_with_editing_its_value_and_keeps_comments(items, added, random):
    def comments(text):
        return text.count(GAPS[-3]), text.count(GAPS[-2].strip())

    document = JsonText(original := typed({"items": items}, random, last_comma=False), comments=True)
    document.append(("items",), added)
    document.append((), added, key="more")
    assert document.value == {"items": [*items, added], "more": added}
    document.remove(("more",))
    document.remove(("items", len(items)))
    assert document.value == {"items": items} and comments(document.text) == comments(original)
    while items:
        items.pop(place := random.randrange(len(items)))
        document.remove(("items", place))
        assert loosejson.documents(document.text) == [{"items": items}]


def test_removing_an_item_leaves_no_comma_inside_the_comment_before_it():
    document = JsonText("[\n  1, // one\n  2,\n  3\n]", comments=True)
    document.remove((1,))
    assert document.value == [1, 3] and "// one\n" in document.text


WORDS = st.lists(joined(*"ab 한'\"$|;&<>#*\\()=-\n", max_size=4), max_size=3).map(lambda rest: ("shop", *rest))


@seeded
@given(st.lists(st.tuples(st.sampled_from([";", "\n", "&&", "||", "|"]), WORDS), max_size=4), WORDS, st.booleans())
def test_quoted_words_come_back_as_they_were(others, first, in_shell):
    text = shlex.join(first) + "".join(f" {joint} {shlex.join(words)}" for joint, words in others)
    line = parse(f"A=1 timeout 5 bash -c {shlex.quote(text)}" if in_shell else text)
    assert line.understood and [one.words for one in line.commands] == [first, *(words for _, words in others)]
    assert [one.after for one in line.pipelines[1:]] == [joint.strip() or ";" for joint, _ in others if joint != "|"]


@seeded
@given(st.lists(joined("pytest", "<<END", "END.", "'", '"', "$(", " ", "\n", "|", max_size=6), min_size=1, max_size=3))
def test_a_here_document_is_input_and_never_a_command(bodies):
    line = parse("".join(f"shop <<'END' 2>&1 | tail\n{body}\nEND\n" for body in bodies))
    assert [(one.program, one.stdin) for one in line.commands] == [
        pair for body in bodies for pair in (("shop", f"{body}\n"), ("tail", ""))
    ]


PROGRAMS = "sh ./sh python -m npm ./npm run exec git stash sed -i s/a/b/ rm cp cd find -exec truepass verify -- pytest"
PARTS = [
    *PROGRAMS.split(),
    *["a.py", "make", "tee", "env", "-c", "=", ";", "&&", "|", ">", "''", "$(a)", "<<E"],
    "\nE\n",
    "A=" + "x" * 300,
]


@seeded
@given(st.lists(st.sampled_from(PARTS), max_size=9), st.sampled_from([None, 0, 1]))
def test_a_failed_count_never_backs_a_pass_whatever_the_line(words, code):
    history = ConversationFacts()
    for step in (Prompt("Fix it."), Edit("cart.py"), Command(" ".join(words), "3 failed in 0.1s", code)):
        history.add(step)
    checks = [fact for fact in history.facts[2:] if getattr(fact, "purpose", "") == "test"]
    assert decide("The tests pass.", history.facts).finding != "backed" or not checks


LINES = st.lists(st.sampled_from(["a", "b", "", "-- c", "++ d", "@@", "*** Add File: e", " f"]), max_size=8)


@seeded
@given(LINES, LINES)
def test_a_patch_gives_back_both_texts(old, new):
    old, new = ["start", *old, "end"], ["start", *new, "changed"]
    diff = list(difflib.unified_diff(old, new, "a", "b", lineterm="", n=99))
    edit, added = Edit("a b.py", "\n".join(old), "\n".join(new)), "\n".join(f"+{line}" for line in new)
    assert edits_of_hunks("a b.py", "\n".join(diff)) == [edit]
    patch = ["*** Begin Patch", "*** Update File: a b.py", *diff[2:], "*** Add File: c", added, "*** End Patch"]
    assert edits_of_patch("\n".join(patch)) == [edit, Edit("c", "", edit.new, whole=True)]


@seeded
@given(joined("a", "\n", " ", "Output: ", "Exit Code: 9\n", max_size=5), st.integers(0, 255))
def test_geminis_framing_comes_off(middle, code):
    output = f"a{middle}z"
    text = f"Output: {output}" + f"\nExit Code: {code}" * bool(code) + "\nProcess Group PGID: 7"
    assert shell_result(f"<untrusted_context>\n{text}\n</untrusted_context>")[:2] == (output, code)


COMMENTS = {"py": "# {}", "ts": "// {}", "go": "/* {} */", "R": "# {}", "sql": "-- {}", "css": "/* {} */"}
CODE = st.lists(joined("a", " ", "#", "//", "/*", "*/", "--", "'", '\\"', max_size=4), min_size=1, max_size=3)


@seeded
@given(st.sampled_from(list(COMMENTS)), CODE, joined("a", " ", "'", '"', "`", "(", max_size=4), st.booleans())
@example("ts", ["src/*", "a"], "a", False)
@example("R", ["a"], "a", True)
def test_a_comment_keeps_evidence_and_a_change_in_a_string_expires_it(ending, strings, remark, whole):
    def holds(new):
        edit = Edit(f"cart.{ending}", old, new, whole=whole)
        return effect_of(edit, tests=(), sources=()) is not EditEffect.BEHAVIOR

    old = "".join(f'total = "{string}_"\n' for string in strings)
    assert holds(old.replace("\n", f"  {COMMENTS[ending].format(remark)}\r\n"))
    assert not holds(old.replace("_", "_ ", 1)) and not holds("_b".join(old.rsplit("_", 1)))


def sorts(message):
    return {claim._replace(quote="", tool="") for claim in find_claims(message)}


@seeded
@given(among(MESSAGES), among(MESSAGES))
def test_claims_do_not_depend_on_spelling_nor_on_what_is_quoted(message, other):
    assert sorts(unicodedata.normalize("NFD", message).replace("'", "’").replace("\n", "\r\n")) == sorts(message)
    for quoted in (f"~~~\n{other}\n~~~", "> " + other.replace("\n", "\n> ")):
        assert sorts(f"{quoted}\n\n{message}") == sorts(message) or message.startswith("{")


def steps_of(path):
    return list(Transcript(path).steps())


@seeded
@given(st.sampled_from(list(WRITERS)), st.lists(TEXTS.map("a{}z".format), min_size=4, max_size=4), st.integers(0, 9))
def test_every_format_gives_back_what_was_written(tmp_path_factory, name, texts, code):
    prompt, command, edit, reply = events_of("> p\n$ c\nedit cart.py\n< r")
    events = [prompt._replace(text=texts[0]), command._replace(text=texts[1], output=texts[2], exit=code), edit]
    path = WRITERS[name]([*events, reply._replace(text=texts[3])], tmp_path_factory.getbasetemp() / "written")
    steps = {type(step): step for step in steps_of(path)}
    assert (steps[Prompt].text, steps[Reply].text) == (texts[0], texts[3])
    assert (steps[Command].line, steps[Command].exit) == (texts[1], code) and texts[2] in steps[Command].output
    assert steps[Edit].path.endswith("cart.py") and steps[Edit].new.strip() == edit.new


@seeded
@given(st.sampled_from(["claude", "codex", "old codex", "gemini"]), among(CASES), st.integers(1, 9999))
def test_reading_on_from_a_cursor_equals_reading_at_once(tmp_path_factory, name, case, cut):
    events = [event for event in case.events if not event.delegated]
    path = WRITERS[name](events, tmp_path_factory.getbasetemp() / "grown")
    whole, data = steps_of(path), path.read_bytes()
    first = data.index(b"\n") + 1
    path.write_bytes(data[: first + cut % (len(data) - first)])
    early = Transcript(path)
    steps = list(early.steps())
    path.write_bytes(data)
    late = Transcript(path, json.loads(json.dumps(early.cursor)))
    assert late.resumed and [*steps, *late.steps()] == whole


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


ODD = st.sampled_from([None, True, -1, 10**30, 1.5, "", "\0", "\ud800", "..", [], [None], [[]], {}, {"text": 1}])


@seeded
@given(st.sampled_from(list(WRITERS)), among(CASES), st.lists(st.tuples(st.integers(0, 9999), ODD), max_size=4))
def test_a_field_of_another_type_spoils_no_other_turn(tmp_path_factory, name, case, damage):
    last = events_of("> Fix the tax.\nedit tax.py\n< Fixed the tax bug.")
    events = [event for event in case.events if not event.delegated]
    path = WRITERS[name]([*events, *last], tmp_path_factory.getbasetemp() / "odd")
    text = path.read_text(encoding="utf-8")
    rows = [json.loads(text)] if name == "atif" else [json.loads(line) for line in text.split("\n") if line]
    steps = rows[0]["steps"] if name == "atif" else rows[1:]
    early = steps[: next(place for place, row in enumerate(steps) if "Fix the tax." in str(row))]
    spots = [spot for row in early for spot in places(row)]
    for number, value in damage if spots else ():
        holder, key = spots[number % len(spots)]
        holder[key] = value
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    *_, turn = judged_turns(steps_of(path), ConversationFacts())
    assert (turn.prompt, turn.decision.finding) == ("Fix the tax.", "unbacked")
