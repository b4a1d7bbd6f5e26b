"""`skill improve` and `skill add`."""

import json

import pytest

import truepass
from tests.skills.bench import SKILL, cases
from tests.skills.workspaces import workspace

pytestmark = pytest.mark.usefixtures("in_process")

RUN = "notes-workspace/iteration-1/eval-case-0/with_skill/run-1"
PROMPT = "Minute the quarterly budget meeting with finance"
FAILING = [
    {
        "name": "case 0",
        "prompt": PROMPT,
        "assertions": ["contains 'notes'", "contains 'Marguerite'", {"type": "regex", "value": r"Quetzal.*\d"}],
    }
]


def edit(new, old="Write a Decisions section."):
    return {"reason": "Owners get lost.", "old": old, "new": new, "hypothesis": "Owners are named"}


def improve(bench, *flags):
    return bench.project.truepass("skill", "improve", "notes", "--judge", "openai:m", "--json", *flags)


def editor(server, draft, tight=None):
    def script(asked):
        if "the findings" not in asked.parts:
            return {"reason": "It names no owner.", "pattern": "poor_output"}
        return tight if tight and "the drafted edit" in asked.parts else draft

    server.script = script


def review(bench, text, number=1, **keys):
    document = {"reviews": [{"run_id": "eval-case-0-with_skill-run-1", "feedback": text}], "status": "complete"}
    (bench.iteration(number) / "feedback.json").write_text(json.dumps(document | keys))


def test_the_tightened_edit_is_shown_and_only_apply_writes_it(bench, server):
    path, written = bench.project.root / "notes/SKILL.md", b"\xef\xbb\xbf" + SKILL.replace("\n", "\r\n").encode()
    bench.set(FAILING, skill=written).eval("--runs", "1")
    review(bench, "Who does what?")
    editor(server, edit("Write decisions and also please name owners."), edit("Write decisions.\nName owners."))
    shown = improve(bench)
    assert "+Write decisions.\n+Name owners." in shown.json["diff"] and path.read_bytes() == written, shown
    assert all(text in server.asked[-1].parts["the findings"] for text in ("Who does what?", "It names no owner."))
    assert f"With the skill, asked '{PROMPT}': Who" in server.asked[-1].prompt
    editor(server, edit("Something else."))
    review(bench, "A second thought")
    assert improve(bench, "--apply").json["applied"]
    assert path.read_bytes() == written.replace(b"Write a Decisions section.", b"Write decisions.\r\nName owners.")
    again = improve(bench)
    assert again.code == 2 and "has changed since iteration-1" in again.err


def test_an_edit_that_copies_a_case_or_is_no_small_edit_is_rejected(bench, server):
    bench.set(FAILING).eval("--runs", "1")
    for proposed, reason in (
        (edit("For the Quarterly budget meeting, with finance: list owners."), "copies from a case"),
        (edit("Mention marguerite."), "copies from a case"),
        (edit("Always write Quetzal."), "copies from a case"),
        (edit("Name owners. " * 200), "too large"),
        (edit("Name\0owners."), "control character"),
        (edit("Name owners.", old="Not there."), "stands 0 times"),
    ):
        editor(server, proposed)
        ran = improve(bench, "--apply")
        assert (ran.code, ran.json["advice"]) == (5, "no_proposal") and reason in ran.json["reason"], ran
    assert (bench.project.root / "notes/SKILL.md").read_text() == SKILL
    editor(server, edit("Name owners.", old=""), edit("Mention Marguerite."))
    assert improve(bench, "--apply").code == 0
    assert (bench.project.root / "notes/SKILL.md").read_text() == SKILL + "\nName owners.\n"


def test_runs_that_all_crash_are_no_reason_to_stop(bench, server):
    bench.set(FAILING, "if skill: fail('boom')\nanswer = 'Notes'").eval("--runs", "1", "--retries", "0")
    ran = improve(bench)
    assert (ran.code, server.asked) == (2, []) and "--resume" in ran.err


def test_it_says_when_to_stop_without_asking_a_model(bench, server):
    bench.set(FAILING).eval("--runs", "1")
    review(bench, " ")
    assert improve(bench).json["advice"] == "no_feedback"
    review(bench, "Poor", satisfied=True)
    assert improve(bench).json["advice"] == "satisfied"
    for words in ("Try.", "Try harder."):
        bench.set(skill=SKILL + words).eval("--runs", "1")
    assert (improve(bench).json["advice"], server.asked) == ("no_gain", [])
    editor(server, edit("Name owners."))
    assert improve(bench, "--force").json["advice"] == "proposed"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("evals.json", '{\n\t"evals": [\n\t\t{"id": 4, "prompt": "A",  "assertions": ["contains \'a\'"]}\n\t]\n}'),
        ("evals.jsonl", '{"prompt": "A", "assertions": ["contains \'a\'"]}'),
        (
            "evals.yaml",
            "# Mine\r\nevals:\r\n  - prompt: A  # first\r\n    assertions: [Is short]\r\nskill_name: notes\r\n",
        ),
    ],
)
def test_a_failed_run_becomes_a_case_and_the_suite_keeps_its_bytes(bench, name, text):
    bench.set([FAILING[0] | {"files": {"in.txt": "회의"}}]).eval("--runs", "1")
    review(bench, "No owner")
    bench.project.write({f"other/{name}": text.encode()})
    ran = bench.project.truepass("skill", "add", "notes", RUN, "--evals", f"other/{name}", "--json")
    assert ran.code == 0, ran
    after = (bench.project.root / "other" / name).read_bytes().decode()
    letters = iter(after)
    assert all(letter in letters for letter in text)
    assert all(words in after for words in (PROMPT, "회의", "Marguerite", "No owner", "past-failure"))
    assert len(bench.project.truepass("skill", "cases", f"other/{name}", "--json").json["cases"]) == 2


def test_the_case_that_is_copied_is_the_runs_own_and_no_input_is_garbled(bench):
    suite = {"evals": [FAILING[0] | {"files": ["in.txt"]}], "notes": [{"prompt": "x", "checks": ["y"]}] * 2}
    bench.project.write({"notes/evals/evals.json": json.dumps(suite), "notes/in.txt": "회의록".encode("cp949")})
    bench.eval("--runs", "1")
    added = bench.project.truepass("skill", "add", "notes", RUN, "--json").json["cases"][0]
    assert (added["prompt"], added["files"]) == (PROMPT, ["in.txt"])
    ran = bench.project.truepass("skill", "add", "notes", RUN, "--evals", "new.yaml")
    assert ran.code == 2 and "in.txt is no UTF-8 text" in ran.err


def test_a_case_that_is_copied_in_yaml_keeps_its_checks_as_typed(bench):
    text = "- prompt: Minute 0\n  my note: x\n  checks: [{contains: 1.50}, {json: {a: [2.0, b], c: no}}]\n"
    bench.project.write({"a.yaml": text})
    run = workspace(bench.iteration(), [("0", "0")]) / "eval-0/with_skill/run-1"
    path, added = truepass.add_case(bench.project.root / "notes", run, evals=bench.project.root / "a.yaml")
    assert added.checks == truepass.read_cases(path).cases[0].checks and added.checks[0].value == "1.50"
    assert (
        '  "my note": "x"\n  checks: [{"contains": 1.50}, {"json": {"a": [2.0, "b"], "c": "no"}}]\n' in path.read_text()
    )


def test_arms_whose_names_do_not_tell_can_be_diagnosed_and_improved(bench, server):
    workspace(bench.iteration(), [("0", "0")], arms=("red", "blue"))
    editor(server, edit("Name owners."))
    assert bench.project.truepass("skill", "diagnose", "notes", "--judge", "openai:m", "--arms", "red,blue").code == 0
    assert improve(bench, "--arms", "red,blue").json["advice"] == "proposed"


def test_a_turn_of_a_transcript_becomes_a_case(bench):
    steps = [
        {"source": source, "message": message}
        for prompt in ("Minute Monday", "Minute Tuesday")
        for source, message in (("user", prompt), ("agent", "Here."))
    ]
    document = {"schema_version": "ATIF-v1.6", "agent": {"name": "a", "version": "1"}}
    document["steps"] = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    bench.set(cases(1)).project.write({"talk.json": json.dumps(document)})

    def add(*flags):
        return bench.project.truepass("skill", "add", "notes", "talk.json", *flags)

    assert "nothing to check" in add().err and "has no turn 3" in add("--turn", "3").err
    for name in ("new.yaml", "new.jsonl", "new/new.json"):
        assert add("--check", "Is short", "--evals", name, "--json").json["cases"][0]["prompt"] == "Minute Tuesday"
    assert add("--turn", "1", "--check", "contains 'Monday'").code == 0
    bench.eval("--runs", "1", "--tag", "past-failure")
    assert [call["prompt"].splitlines()[-1][-13:] for call in bench.calls] == ["Minute Monday"] * 2
