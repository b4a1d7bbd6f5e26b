"""`--fail-on-regression` against an earlier version."""

import re

import pytest

from tests.skills.bench import SKILL
from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md

pytestmark = pytest.mark.usefixtures("in_process")

WORDS = ("alpha", "beta", "gamma")
RULES = "".join(f"Know {word}.\n" for word in WORDS)
BY_RULE = "answer = 'known' if f'Know {prompt.split()[-1]}' in (skill or '') else 'no idea'"
GATE = ("--baseline", "main", "--fail-on-regression", "--json")


def suite():
    return [{"name": word, "prompt": f"Minute {word}", "assertions": ["contains 'known'"]} for word in WORDS]


def test_a_case_that_broke_fails_in_a_fresh_checkout_even_if_the_skill_moved(bench):
    bench.set(suite(), BY_RULE, skill=SKILL + RULES).project.commit({})
    root = bench.project.root
    (root / "notes").rename(root / "minutes")
    (root / "minutes/SKILL.md").write_text((SKILL + RULES).replace("notes\n", "minutes\n").replace("Know beta.\n", ""))

    def gate(*flags):
        return bench.project.truepass("skill", "eval", "minutes", "--agent-command", bench.command, *GATE, *flags)

    ran = gate("--runs", "3")
    trends = [each["change"] for each in ran.json["against_version"]["cases"]]
    assert (ran.code, trends) == (1, ["unchanged", "regressed", "unchanged"]), ran
    assert gate("--runs", "1").code == 5, "one run cannot clear a case that fell"
    assert gate("--runs", "1", "--case", "alpha").code == 0, "the failed iterations before it do not count"


def test_a_new_skill_is_held_against_no_skill_and_a_spent_budget_is_no_pass(bench):
    bench.project.git("commit", "-q", "--allow-empty", "-m", "Start")
    bench.set(suite()[:1], "answer = 'no idea' if skill else 'known'")
    ran = bench.eval(*GATE, "--runs", "3", "--max-runs", "1")
    assert ran.code == 5 and "held against no skill" in ran.err, ran
    ran = bench.eval("--resume", "--fail-on-regression", "--json")
    assert (ran.code, ran.json["arms"][1]["name"]) == (1, "without_skill"), ran


def test_a_description_that_loses_a_query_fails_and_one_unlucky_run_does_not(bench):
    asked = queries(["minutes please", "a recap please"], ["an agenda please"])
    bench.project.commit({"notes/SKILL.md": skill_md("MINUTES, RECAP"), "notes/evals/trigger-eval.json": asked})
    bench.set(agent=BY_DESCRIPTION, skill=skill_md("MINUTES"))
    ran = bench.run("trigger", *GATE[:-1], "--runs", "1")
    assert ran.code == 1 and "100% → 0%  a recap please" in ran.out, ran
    assert re.search(r"recall +100% \(.*\) +50% ", ran.out)

    # The first run of the query with the new description misses. The two controls come before it.
    unlucky = "if 'Also' in skill and text_of(sys.argv[1] + '.log').count('Also') == 3: skills = []"
    bench.set(agent=unlucky + BY_DESCRIPTION, skill=skill_md("MINUTES, RECAP. Also."))
    bench.project.write({"one.json": queries(["a recap please"], [])})
    ran = bench.run("trigger", *GATE, "--runs", "1", "--jobs", "1", "--queries", "one.json")
    assert (ran.code, ran.json["against_version"]["within_noise"]) == (0, ["a recap please"]), ran
    assert bench.run("trigger", "--fail-on-regression").code == 2


def test_three_unlucky_runs_in_a_noisy_suite_get_more_runs_before_they_fail_it(bench):
    # With the new version, alpha fails its first three runs and no later one. Beta fails once.
    agent = """
        seen = [json.loads(line) for line in text_of(sys.argv[1] + '.log').splitlines()]
        tries = sum(each['prompt'] == prompt and each['skill'] == skill for each in seen)
        answer = 'no idea' if 'New' in skill and tries <= (3 if 'alpha' in prompt else 1) else 'known'
    """
    bench.set(suite()[:2], agent).project.commit()
    ran = bench.set(skill=f"{SKILL}New.\n").eval(*GATE, "--jobs", "1")
    assert ran.json["runs_per_case"] > 3 and ran.json["against_version"]["cases"][0]["change"] == "within_noise", ran
