"""Properties of the readers of transcripts and patches, on generated input."""

import difflib
import io
import json
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from tests.agents.formats import WRITERS
from tests.claims.notation import CASE_FILES, events_of, read_cases
from tests.seeded import seeded
from tests.strategies import TABLES, TEXTS, among, joined
from truepass.agents import jsondocument, jsonfile
from truepass.agents.gemini.shell import shell_result
from truepass.agents.patches import edits_of_hunks, edits_of_patch
from truepass.agents.trace import Command, Edit, Prompt, Reply
from truepass.agents.transcripts import Transcript
from truepass.claims.audit.turns import judged_turns
from truepass.evidence.conversation.history import ConversationFacts

CASES = [case for path in CASE_FILES for case in read_cases(path)]


@seeded(40)
@given(TABLES, st.lists(TABLES, max_size=3), TABLES, st.sampled_from(["utf-8", "utf-16"]), st.integers(1, 9))
def test_the_streaming_reader_agrees_with_json_wherever_chunks_end(head, items, tail, encoding, chunk):
    head, tail = head | {"cost": -1.25e-07}, {key: value for key, value in tail.items() if key not in head}
    data = json.dumps({**head, "steps": items, **tail}, ensure_ascii=False, indent=chunk % 2 or None).encode(encoding)
    with mock.patch.object(jsondocument, "_CHUNK", chunk):
        records = list(jsondocument.document_records(io.BytesIO(data), jsonfile.json_encoding(data[:4]), ("steps",)))
    assert records == [head, *items, tail]


@seeded(40)
@given(st.lists(st.sampled_from(["\\", "ud83d", "udc80", "\ud83d ", " \udc80", "\udc80", "😀"]), max_size=6))
def test_the_streaming_reader_changes_only_lone_surrogates(parts):
    text = "".join(parts)
    data = json.dumps({"text": text}).encode()
    (record,) = jsondocument.document_records(io.BytesIO(data), "utf-8-sig", ("steps",))
    assert record["text"] == text.replace("\ud83d", "\ufffd").replace("\udc80", "\ufffd")


LINES = st.lists(st.sampled_from(["a", "b", "", "-- c", "++ d", "@@", "*** Add File: e", " f"]), max_size=8)


@seeded(40)
@given(LINES, LINES)
def test_a_patch_gives_back_both_texts(old, new):
    old, new = ["start", *old, "end"], ["start", *new, "changed"]
    diff = list(difflib.unified_diff(old, new, "a", "b", lineterm="", n=99))
    edit, added = Edit("a b.py", "\n".join(old), "\n".join(new)), "\n".join(f"+{line}" for line in new)
    assert edits_of_hunks("a b.py", "\n".join(diff)) == [edit]
    patch = ["*** Begin Patch", "*** Update File: a b.py", *diff[2:], "*** Add File: c", added, "*** End Patch"]
    assert edits_of_patch("\n".join(patch)) == [edit, Edit("c", "", edit.new, whole=True)]


@seeded(40)
@given(joined("a", "\n", " ", "Output: ", "Exit Code: 9\n", max_size=5), st.integers(0, 255))
def test_geminis_framing_comes_off(middle, code):
    output = f"a{middle}z"
    text = f"Output: {output}" + f"\nExit Code: {code}" * bool(code) + "\nProcess Group PGID: 7"
    assert shell_result(f"<untrusted_context>\n{text}\n</untrusted_context>")[:2] == (output, code)


def steps_of(path):
    return list(Transcript(path).steps())


@seeded(40)
@given(st.sampled_from(list(WRITERS)), st.lists(TEXTS.map("a{}z".format), min_size=4, max_size=4), st.integers(0, 9))
def test_every_format_gives_back_what_was_written(tmp_path_factory, name, texts, code):
    prompt, command, edit, reply = events_of("> p\n$ c\nedit cart.py\n< r")
    events = [prompt._replace(text=texts[0]), command._replace(text=texts[1], output=texts[2], exit=code), edit]
    path = WRITERS[name]([*events, reply._replace(text=texts[3])], tmp_path_factory.getbasetemp() / "written")
    steps = {type(step): step for step in steps_of(path)}
    assert (steps[Prompt].text, steps[Reply].text) == (texts[0], texts[3])
    assert (steps[Command].line, steps[Command].exit) == (texts[1], code) and texts[2] in steps[Command].output
    assert steps[Edit].path.endswith("cart.py") and steps[Edit].new.strip() == edit.new


@seeded(40)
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


@seeded(40)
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
