"""Labelled conversations, in a notation that belongs to no agent. The labels are model-labelled.

    == FINDING [MARK...]: name     starts a case; a mark is `controlled`, `noted`, `unverified` or a reason's code;
                                   `rooted` leaves out ATIF, which does not name the project's folder
    > text                         the person's prompt; "Fix the bug: ..." if a case opens without one
    < text                         a line from the agent
    ! text                         a hook refuses the stop, for this reason
    ? text                         one of several final messages, each of which makes a case of its own
    $ command                      a command; `[N] $ command` exits with N, and `& command` ends in the background
      text                         a line of that command's output
    edit PATH [:: OLD :: NEW]      replaces text
    write PATH :: TEXT             creates a file
    tool NAME :: OUTPUT            any other tool
    @ ...                          any of these, done by a subagent

`⏎` is a line break. In an output, `PASS` and `FAIL` alone on a line stand for pytest's summaries.
"""

import re
from pathlib import Path
from typing import NamedTuple

from tests.agents.formats import WRITERS

CASE_FILES = sorted(Path(__file__).with_name("cases").glob("*.txt"))

_OUTPUTS = {
    "PASS": "............\n12 passed in 0.41s",
    "FAIL": "FAILED tests/test_cart.py::test_total - assert 7 == 12\n1 failed, 11 passed in 0.52s",
}


class Event(NamedTuple):
    kind: str
    text: str
    """A message, a command line, a path or a tool's name."""
    output: str = ""
    exit: int = 0
    old: str = ""
    new: str = ""
    delegated: bool = False


class Case(NamedTuple):
    name: str
    finding: str
    marks: list
    events: list


def read_cases(path):
    cases = []
    for block in f"\n{path.read_text(encoding='utf-8')}".split("\n== ")[1:]:
        head, _, body = block.partition("\n")
        label, _, name = head.partition(": ")
        finding, *marks = label.split()
        start, *endings = f"\n{body.rstrip()}".split("\n? ")
        for ending in endings or [""]:
            events = events_of(f"{start}\n< {ending}" if ending else start)
            cases.append(Case(f"{path.stem}: {name}{ending and ': '}{ending[:70]}", finding, marks, events))
    return cases


def writers_for(case):
    return {name: write for name, write in WRITERS.items() if name != "atif" or "rooted" not in case.marks}


def events_of(text):
    events = []
    for raw in filter(str.strip, text.split("\n")):
        line = raw.removeprefix("@ ").replace("⏎", "\n")
        if line.startswith("  "):
            events[-1] = events[-1]._replace(output=f"{events[-1].output}{_OUTPUTS.get(line[2:], line[2:])}\n")
            continue
        event = _event(line)._replace(delegated=raw.startswith("@ "))
        if events and event.kind == events[-1].kind == "reply" and event.delegated == events[-1].delegated:
            event = event._replace(text=f"{events.pop().text}\n{event.text}")
        events.append(event)
    return events if events[0].kind == "prompt" else [Event("prompt", "Fix the bug: the total is wrong."), *events]


def _event(line):
    if kind := {">": "prompt", "<": "reply", "!": "refusal"}.get(line[0]):
        return Event(kind, line[2:])
    if found := re.fullmatch(r"(?s)(?:\[(\d+)\] )?([$&]) (.*)", line):
        return Event("run" if found[2] == "$" else "background", found[3], exit=int(found[1] or 0))
    kind, _, rest = line.partition(" ")
    name, *texts = rest.split(" :: ")
    if kind == "edit":
        old, new = texts or ("total = a - b", "total = a + b")
        return Event(kind, name, old=old, new=new)
    return {"write": Event(kind, name, new=texts[0]), "tool": Event(kind, name, output=texts[0])}[kind]
