"""Suites, iterations and the judge. The judge is a scripted one on loopback."""

import json

from tests.judge.server import JudgeServer, choice
from tests.skills.bench import SKILL
from tests.skills.workspaces import workspace

RUNS = [("110 111 101", "100 110 000"), ("011 111 111", "011 010 111"), ("111 111 111", "110 110 110")]


def suite(project, size, name="evals.json"):
    """Korean in escapes, as Python writes it, and with a weak check for lint to place."""
    cases = [
        {
            "prompt": f"회의 {n}의 녹취록을 정리해 줘",
            "assertions": [f"contains '{n}'", "출력이 좋다", {"regex": f"a{n}+"}],
        }
        for n in range(size)
    ]
    project.write({"notes/SKILL.md": SKILL, f"notes/evals/{name}": json.dumps(cases, indent=1)})


def iterations(project, size, count=2):
    project.write({"notes/SKILL.md": SKILL})
    for number in range(1, count + 1):
        cases = [RUNS[(case + number) % 3] for case in range(size + (number == count))]
        workspace(project.root / "notes-workspace" / f"iteration-{number}", cases)


def judge(project):
    def script(asked):
        if "the findings" in asked.parts:
            return {"reason": "Owners get lost.", "old": "", "new": "Name owners.", "hypothesis": "They are named"}
        return {"reason": "No owner.", "pattern": "poor_output"} if "the failed checks" in asked.parts else choice("A")

    server = JudgeServer()
    server.script = script
    project.env |= server.env
    return ["--judge", "openai:m"]


def on_suite(verb, name="evals.json"):
    def case(project, size):
        suite(project, size, name)
        return ["skill", verb, "notes"]

    return case


def on_iteration(verb, *flags, asks=False):
    def case(project, size):
        iterations(project, size)
        return ["skill", verb, "notes", *flags, *(judge(project) if asks else ())]

    return case


def history(project, size):
    iterations(project, 20, size)
    return ["skill", "analyze", "notes"]


def one_prompt(project, size):
    iterations(project, size)
    for path in project.root.glob("*/*/*/eval_metadata.json"):
        path.write_text('{"prompt": "Minute this"}')
    return ["skill", "analyze", "notes"]


def add(project, size):
    suite(project, size)
    workspace(project.root / "w", RUNS[:1])
    return ["skill", "add", "notes", "w/eval-0/with_skill/run-1"]


def conflicts(project, size):
    def word(number):
        return "".join("bcdfghjklm"[int(digit)] + "o" for digit in str(number))

    for number in range(size):
        words = " ".join(word(number * 7 % (size * 2) + place * place) for place in range(12))
        project.write({f"s{number}/SKILL.md": f"---\nname: s{number}\ndescription: Makes charts of {words}\n---\n"})
    return ["skill", "conflicts", "."]


def calibrate(project, size):
    pairs = [
        {"input": f"Task {n}", "output_1": "good " * 50, "output_2": "poor " * 60, "label": 1} for n in range(size)
    ]
    project.write({"pairs.json": json.dumps(pairs)})
    return ["judge", "calibrate", "pairs.json", *judge(project)]


CASES = {
    "skill cases, {} cases in JSON": (on_suite("cases"), 2000),
    "skill cases, {} cases in YAML": (on_suite("cases", "evals.yaml"), 400),
    "skill lint, {} cases": (on_suite("lint"), 2000),
    "skill add, to {} cases": (add, 1000),
    "skill conflicts, {} skills": (conflicts, 1000),
    "skill analyze, {} cases of 6 runs": (on_iteration("analyze"), 100),
    "skill analyze, {} cases with one prompt": (one_prompt, 50),
    "skill analyze, a new case after {} iterations": (history, 5),
    "skill review --export, {} cases": (on_iteration("review", "--export", "page.html"), 50),
    "skill compare, {} cases": (on_iteration("compare", asks=True), 30),
    "skill diagnose, {} cases": (on_iteration("diagnose", asks=True), 50),
    "skill improve, {} cases": (on_iteration("improve", asks=True), 50),
    "judge calibrate, {} pairs": (calibrate, 100),
}
