"""How often the gate of `skill check` fails an unchanged noisy skill, and how often it finds a real loss.

It uses the stopping rule and the analysis of `skill eval --baseline REV --fail-on-regression`, without `--runs`.

usage: version_gate_simulation.py [TRIALS]
"""

import random
import sys
from collections import Counter
from pathlib import Path

from truepass.core.stats.designs import sequential_for
from truepass.skills.evals import records
from truepass.skills.evals.analysis.stopping import fewest_rounds, goes_on
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.results import Thresholds

GATE = Thresholds(fail_on_regression=True)
ARMS = records.ARMS_AGAINST_OLD_SKILL
FOLDER = Path("/nowhere/iteration-1")
GRADINGS = {passed: records.Grading(grades=(records.Grade("check", passed, ""),)) for passed in (True, False)}


def trial(rates, chance):
    """`rates` has each case's chance of passing now, and before. Gives the exit code and the rounds that it took."""
    design = sequential_for(len(rates))
    setup = records.EvalSetup(agent="command", evals="", baseline="main", runs=0, most_runs=design.looks[-1])
    facts = [records.CaseFacts(eval_id=place, eval_name=str(place), prompt=str(place)) for place in range(len(rates))]
    cases = [records.CaseRuns(FOLDER / each.eval_name, each, {arm: [] for arm in ARMS}, {}, []) for each in facts]
    for look in (look for look in design.looks if look >= fewest_rounds(GATE)):
        for case, pair in zip(cases, rates, strict=True):
            for runs, rate in zip(case.arms.values(), pair, strict=True):
                for number in range(len(runs) + 1, look + 1):
                    runs.append(
                        records.EvalRun(case.path, number, records.RunFacts(), GRADINGS[chance.random() < rate])
                    )
        planned = 2 * look * len(cases)
        manifest = records.IterationManifest(
            skill="", skill_path="", setup=setup, arms=ARMS, planned=planned, rounds=look, suite_digest=""
        )
        iteration = records.Iteration(FOLDER, manifest, ARMS, cases)
        if look == design.looks[-1] or not goes_on(iteration, look, GATE, None):
            return analyse(iteration, GATE).exit_code, look
    raise AssertionError


def cell(rates, trials):
    chance = random.Random(0)
    outcomes = [trial(rates, chance) for _ in range(trials)]
    codes, rounds = Counter(code for code, _look in outcomes), sum(look for _code, look in outcomes) / trials
    return f"{codes[1] / trials:.1%} / {codes[5] / trials:.1%} ({rounds:.1f})"


def main(trials):
    print("cases, then exit 1 / exit 5 (rounds): noise at 0.5, 0.8, 0.95 | one steady case breaks", end=" | ")
    print("one case falls from 0.9 to 0.1 | 0.9 falls to 0.6")
    for cases in (3, 10, 30):
        others = [(0.9, 0.9)] * (cases - 1)
        settings = [[(rate, rate)] * cases for rate in (0.5, 0.8, 0.95)]
        settings += [[(0, 1), *others], [(0.1, 0.9), *others], [(0.6, 0.9)] * cases]
        print(f"{cases}:", " | ".join(cell(rates, trials) for rates in settings), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
