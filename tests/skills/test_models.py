"""`--model`, given more than once."""

import re

import pytest

from tests.skills.bench import cases
from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md

pytestmark = pytest.mark.usefixtures("in_process")

MODELS = ("--model", "large", "--model", "org/small", "--runs", "1")
ONLY_LARGE = "if os.environ['TRUEPASS_MODEL'] != 'large' and 'skill' not in prompt: skill, skills = None, []\n"


def test_each_model_gets_a_row_and_the_gravest_exit_code_stands(bench):
    bench.set(
        cases(1, ["contains 'notes'"]),
        ONLY_LARGE.replace(" and 'skill' not in prompt", "") + "answer = 'notes' if skill else 'no'",
    )
    ran = bench.eval(*MODELS, "--min-pass-rate", "0.5", "--junit", "out.xml")
    assert ran.code == 1 and re.search(r"\nlarge +0% → 100% .*\norg/small +0% → 0% .*code_defect\n$", ran.out), ran
    assert "notes (org/small)" in (bench.project.root / "out.xml").read_text()

    bench.project.write({"notes/evals/trigger-eval.json": queries(["minutes please"], [])})
    bench.set(agent=ONLY_LARGE + BY_DESCRIPTION, skill=skill_md("MINUTES"))
    found = bench.run("trigger", *MODELS, "--json").json["models"]
    assert [(each["model"], each["recall"], each["spent"]["runs"]) for each in found] == [
        ("large", 1, 3),
        ("org/small", 0, 3),
    ]

    for verb in ("optimize", "conflicts"):
        ran = bench.run(verb, *MODELS)
        assert ran.code == 2 and "takes one" in ran.err
