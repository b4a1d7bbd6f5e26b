"""Having a model write cases of one kind, which must pass lint."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from truepass.core.errors import InputError
from truepass.core.messages import Message, reworded, say
from truepass.core.messages.recorded import recognised
from truepass.judge.evidence import shortened
from truepass.judge.questions import Question, material
from truepass.judge.session import Judge
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.lint import lint_suite
from truepass.skills.suites.reading import read_suite
from truepass.skills.triggers.queries import OF_THE_BODY, language_of

OF_EACH_KIND = 2
KINDS = {
    "typical": "an everyday request of the sort that the skill is for",
    "edge": "a request at the edge of what the skill covers: messy, conflicting or unusual input",
    "incomplete": "a request that lacks something that the result needs. Good work says so, and invents nothing",
    "past-failure": "a request that tempts an agent into a mistake which the skill's instructions were written against",
}

_MOST_CHECKS = 8
_TASK = """\
You write test cases that show whether a skill makes a coding agent's work better. Write {count} different cases. \
Each is {kind}.

The prompt is a real person's message, with names, figures and file names. It asks for the result. It never names the \
skill, and never tells its steps, its scripts or its words. The agent starts in an empty folder without a network, so \
give each file that it needs under `files`, whole and in at most 40 lines.

Give each case three to five checks that work by the skill's instructions passes. Most should be ones that a capable \
agent without the skill would miss. Use `contains`, `regex` or `file_exists` where code can decide: they look in the \
answer and in the files that the agent made. Use `statement` for one fact that a reader can see in the work, never for \
a matter of taste. `forbidden` makes a check say what must not be. Write in {language}."""

Entry = dict[str, Any]
"""A case as a suite's file has it."""


class _DraftedFile(msgspec.Struct):
    path: str
    content: str


class _DraftedCheck(msgspec.Struct):
    """No check is a script, so no code of the model's is ever run."""

    type: Literal["contains", "regex", "file_exists", "statement"]
    value: str
    forbidden: bool


class _DraftedCase(msgspec.Struct):
    name: str
    prompt: str
    files: list[_DraftedFile]
    expected_output: str
    checks: list[_DraftedCheck]


class _CaseDraft(msgspec.Struct):
    cases: list[_DraftedCase]


class WrittenCases(NamedTuple):
    entries: list[Entry]
    faults: list[Message | str]
    """Why the other cases are left out."""


def write_cases(judge: Judge, skill: SkillFile, kind: str, earlier: Sequence[Entry]) -> WrittenCases:
    """Have the model write cases of one kind. It may mend them once, and those still at fault are left out.

    Raises Halted.
    """

    def sorted_out(reply: _CaseDraft) -> WrittenCases:
        found = WrittenCases([], [] if reply.cases else [say("drafts.fault.no_cases")])
        for case in reply.cases[:OF_EACH_KIND]:
            others = [*earlier, *found.entries]
            entry = _entry(case, kind, others)
            if faults := _faults_of(entry, others, skill):
                found.faults.extend(say("drafts.fault.of_case", case=entry["name"], fault=each) for each in faults)
            else:
                found.entries.append(entry)
        return found

    def objection(reply: _CaseDraft) -> str | None:
        return " ".join(map(str, sorted_out(reply).faults)) or None

    task = _TASK.format(count=OF_EACH_KIND, kind=KINDS[kind], language=language_of(skill))
    prompt = material(f"the skill {skill.name}", f"{skill.description}\n\n{shortened(skill.body, OF_THE_BODY)}")
    answer = judge.ask(Question(task, prompt, _CaseDraft, objection, steady=False))
    return sorted_out(answer.value) if answer.value else WrittenCases([], [recognised(answer.problem)])


def suite_text(skill: SkillFile, entries: Sequence[Entry], writer: str) -> str:
    cases = [{"id": number, **entry} for number, entry in enumerate(entries, 1)]
    document = {"skill_name": skill.name, "labels": f"model-written ({writer})", "evals": cases}
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _entry(case: _DraftedCase, kind: str, earlier: Sequence[Entry]) -> Entry:
    name = " ".join(case.name.split())[:60] or kind
    if any(each["name"] == name for each in earlier):
        name += f" {len(earlier) + 1}"
    checks = [check for check in case.checks if check.value.strip()][:_MOST_CHECKS]
    return {
        "name": name,
        "tags": [kind],
        "prompt": case.prompt.strip(),
        "files": [{"path": file.path, "content": file.content} for file in case.files],
        "expected_output": case.expected_output.strip(),
        "assertions": [_written(check) for check in checks if not check.forbidden],
        "must_not": [_written(check) for check in checks if check.forbidden],
    }


def _written(check: _DraftedCheck) -> object:
    if check.type == "statement":
        return check.value.strip()
    # A model cannot know which letters the agent will capitalise.
    return {"type": "icontains" if check.type == "contains" else check.type, "value": check.value}


def _faults_of(entry: Entry, earlier: Sequence[Entry], skill: SkillFile) -> list[Message | str]:
    """Return what lint says of one case, other than what only a whole suite can mend."""
    if not entry["assertions"] and not entry["must_not"]:
        return [say("drafts.fault.no_checks")]
    if any(each["prompt"] == entry["prompt"] for each in earlier):
        return [say("drafts.fault.repeats")]
    path = skill.folder / "evals" / "draft.json"
    try:
        suite = read_suite(path, skill=skill.name, skill_folder=skill.folder, text=json.dumps([entry]))
    except InputError as fault:
        return [reworded(fault, lambda text: re.sub(rf"^{re.escape(str(path))}: \w+ 1\b[,: ]*", "", text))]
    return [problem.message for problem in lint_suite(suite, skill) if problem.rule != "no_hard_case"]
