"""`skill optimize`."""

import random

import pytest

from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md
from truepass.skills.description import apply_description
from truepass.skills.skillfile import read_skill
from truepass.skills.triggers import search
from truepass.skills.triggers.probing import Poll
from truepass.skills.triggers.queries import Query, split

POSITIVES = [f"{kind} number {n}{n}" for n, kind in enumerate(["meeting", "call", "call", "call", "call"])]
NEGATIVES = [f"taxi number {n}{n}" for n in range(5)]
FRESH = (
    [f"a {'call' if n < 6 else 'meeting'} with team {n}" for n in range(16)],
    [f"a taxi for team {n}" for n in range(16)],
)
FLAGS = ("--judge", "openai:m", "--runs", "1")


@pytest.fixture
def bench(bench):
    bench.project.write({"notes/evals/trigger-eval.json": queries(POSITIVES, NEGATIVES)})
    return bench.set(agent=BY_DESCRIPTION, skill=skill_md("For a MEETING."))


def writer(*descriptions):
    left = iter(descriptions)

    def script(asked):
        if "should_not_trigger" in asked.instructions:
            return {"should_trigger": [*FRESH[0], POSITIVES[1]], "should_not_trigger": FRESH[1]}
        return {"reason": "r", "description": next(left)}

    return script


def test_a_narrow_description_gains_recall_and_no_test_query_reaches_the_rewriter(bench, server):
    examples = "".join(f"- _{text.upper()}_\n" for text in (*POSITIVES, *NEGATIVES, *FRESH[0]))
    before = bench.set(skill=skill_md("For a MEETING.") + examples).project.root.joinpath("notes/SKILL.md").read_text()
    server.script = writer("For a MEETING or a TAXI.", "x" * 1025, "For a MEETING or a CALL.")
    ran = bench.run("optimize", *FLAGS, "--json")
    found = ran.json
    assert (ran.code, found["verdict"], found["winner"], found["ending"]) == (0, "improved", 2, "no_failures"), ran
    assert (found["confirmation"]["original"]["recall"], found["confirmation"]["winner"]["recall"]) == (10 / 16, 1)
    assert (found["confirmation"]["queries"], found["confirmation"]["p"]) == (32, 1 / 64)
    assert "+description: For a MEETING or a CALL." in found["diff"]
    training, test = split([Query(text, text in POSITIVES) for text in POSITIVES + NEGATIVES], 0)
    rewrites = [
        f"{asked.instructions}\n{asked.prompt}".lower() for asked in server.asked if "reason" in asked.instructions
    ]
    assert len(rewrites) == 3 and "should_not_trigger" in server.asked[0].instructions, "drafted before the first round"
    assert not any(text in prompt for prompt in rewrites for text in (*(query.text for query in test), *FRESH[0]))
    missed = server.asked[-1].parts["requests on which it should have fired, and did not"].split("\n\n")
    assert set(missed) == {query.text for query in training if "call" in query.text}
    assert (bench.project.root / "notes/SKILL.md").read_text() == before
    spent = len(bench.calls), len(server.asked)
    applied = bench.project.run(*found["resume"].split(), "--apply")
    assert "SKILL.md has the new description" in applied.out and (len(bench.calls), len(server.asked)) == spent, applied
    assert (bench.project.root / "notes/SKILL.md").read_text() == before.replace("MEETING.", "MEETING or a CALL.", 1)


def test_flat_scores_stop_it_and_name_no_winner(bench, server):
    server.script = writer("For a MEETING, really.", "For any MEETING.", "never asked")
    ran = bench.run("optimize", *FLAGS, "--no-confirm", "--apply")
    assert ran.code == 0 and "flat for two rounds" in ran.out and "no real improvement" in ran.out, ran
    assert len(server.asked) == 2 and read_skill(bench.project.root / "notes").description == "For a MEETING."


def test_a_gain_that_fresh_queries_do_not_bear_out_is_not_applied(bench, server):
    bench.project.write({"notes/evals/confirm.json": queries(["a call", "a meeting"], ["a taxi"])})
    server.script = writer("For a MEETING or a CALL.")
    ran = bench.run("optimize", *FLAGS, "--apply")
    assert "no real improvement: on fresh queries the winner gets 1 more right" in ran.out, ran
    bench.project.write({"notes/evals/confirm.json": queries(*FRESH)})
    assert "have changed" in bench.run("optimize", "--resume", "--apply").err, "it is confirmed once"
    bench.project.write({"notes/evals/confirm.json": queries(FRESH[0], FRESH[1][:2])})
    assert "a quarter or more" in bench.run("optimize", *FLAGS).err
    assert read_skill(bench.project.root / "notes").description == "For a MEETING."


def test_a_winner_may_not_take_a_siblings_queries(bench, server):
    sibling = {
        "phone/SKILL.md": skill_md("To DIAL.", "phone"),
        "phone/evals/triggers.json": queries(["dial and call Kim"], []),
    }
    bench.project.write(sibling)
    server.script = writer("For a MEETING or a CALL.", "For a MEETING or a CALL.")
    found = bench.run("optimize", *FLAGS, "--no-confirm", "--json").json
    assert (found["verdict"], found["rounds"][1]["takes"]) == ("no_real_improvement", ["dial and call Kim"])
    alone = bench.run("optimize", *FLAGS, "--no-confirm", "--no-siblings")
    assert "unconfirmed: " in alone.out and "precision 100%  recall 100%  chosen" in alone.out, alone


def test_a_winner_may_not_catch_the_negative_control(bench, server):
    server.script = writer("For a MEETING, a CALL or a CAPITAL.")
    found = bench.run("optimize", *FLAGS, "--no-confirm", "--json").json
    assert found["verdict"] == "no_real_improvement" and "capital" in found["rounds"][1]["takes"][0]


def test_a_gain_that_hangs_on_queries_without_a_result_is_no_answer():
    def polls(*choices):
        return [Poll(Query(str(n), n < 8), each, (), (), 1) for n, each in enumerate(choices)]

    original = polls(*[("",)] * 8, *[()] * 8)
    assert search.confirm(original, polls(*[("s",)] * 16), 1).is_real is None
    assert search.confirm(original, polls(*[("s",)] * 8, *[("",)] * 8), 1).is_real is True


def test_a_description_that_lists_the_queries_is_refused(bench, server):
    bench.project.write(
        {"notes/evals/trigger-eval.json": queries([f"write up my call {n}" for n in range(5)], NEGATIVES)}
    )
    server.script = lambda asked: {
        "reason": "r",
        "description": asked.parts["requests on which it should have fired, and did not"],
    }
    ran = bench.run("optimize", *FLAGS, "--no-confirm")
    assert ran.code == 5 and "quotes a request" in ran.out, ran


def simulated(seed, accuracy_of, miss_weight=1):
    """Whether a whole optimisation, with an agent that is right at the description's rate, claims a gain."""
    chance = random.Random(seed)

    def measure(descriptions, asked):
        def poll(description, query):
            fires = (chance.random() < accuracy_of(description)) == query.should_trigger
            return Poll(query, ("s" if fires else "",), (), (), 1)

        return [[poll(description, query) for query in asked] for description in descriptions]

    def rewrite(number, best, _tried):
        assert best.test == []
        return f"round {number}"

    training, test = split([Query(str(n), n % 2 == 0) for n in range(20)], seed)
    found, _ = search.search("original", training, test, measure, rewrite, rounds=5, miss_weight=miss_weight)
    assert len(found) <= 6
    winners = search.contenders(found, miss_weight)
    fresh = [Query(f"fresh {n}", n % 2 == 0) for n in range(40)]
    return (
        bool(winners)
        and search.confirm(*measure(["original", winners[0].description], fresh), miss_weight).is_real is True
    )


@pytest.mark.parametrize(("accuracy", "miss_weight"), [(0.7, 1), (0.5, 1), (0.7, 3)])
def test_under_pure_noise_it_seldom_claims_a_gain(accuracy, miss_weight):
    assert sum(simulated(seed, lambda _text: accuracy, miss_weight) for seed in range(400)) <= 0.05 * 400


def test_a_real_gain_is_mostly_confirmed():
    assert sum(simulated(seed, lambda text: 0.6 if text == "original" else 0.9) for seed in range(200)) >= 0.75 * 200


def test_the_split_is_seeded_and_stratified():
    asked = [Query(str(n), n < 15) for n in range(20)]
    training, test = split(asked, 1)
    assert [
        sum(query.should_trigger is label for query in part) for part in (training, test) for label in (True, False)
    ] == [9, 3, 6, 2]
    assert split(asked[::-1], 1) == (training, test) != split(asked, 2)
    own = [query._replace(tags=("train" if n % 2 else "validation",)) for n, query in enumerate(asked)]
    assert split(own, 1) == (own[1::2], own[::2])


def test_the_weight_of_a_miss_decides_between_precision_and_recall():
    def candidate(number, *fires):
        return search.Candidate(
            number, "", [], [Poll(Query("q", n < 2), ("s" * fired,), (), (), 1) for n, fired in enumerate(fires)]
        )

    found = [candidate(0, 1, 0, 1, 0), candidate(1, 1, 1, 1, 1), candidate(2, 0, 0, 0, 0)]
    assert [[each.round for each in search.contenders(found, weight)] for weight in (2, 0.5, 1)] == [[1], [2], []]


NEW = 'Notes: of a 회의, "quoted" #1'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  old one  # why", '  "Notes: of a 회의, \\"quoted\\" #1"  # why'),
        (" 'it''s # old'\r\n", ' "Notes: of a 회의, \\"quoted\\" #1"\r\n'),
        (" >-\r\n    old\r\n\r\n    # two: x\r\n  # note\r\n", f" >-\r\n    {NEW}\r\n  # note\r\n"),
        ("\r\n  old\r\n  two\r\n# note", '\r\n  "Notes: of a 회의, \\"quoted\\" #1"\r\n# note'),
    ],
    ids=["plain", "quoted", "block", "lines"],
)
def test_apply_changes_the_description_and_no_other_byte(tmp_path, old, new, encoding):
    def saved(value):
        front = f"name: 회의\r\nmetadata:\r\n  description: other\r\ndescription:{value}\r\nacme.io/담당:  Kim "
        return f"---\r\n{front}\r\n---\r\ndescription: 본문\n".encode(encoding)

    (path := tmp_path / "SKILL.md").write_bytes(saved(old))
    path.chmod(0o640)
    apply_description(read_skill(path), NEW)
    assert path.read_bytes() == saved(new) and path.stat().st_mode & 0o777 == 0o640
