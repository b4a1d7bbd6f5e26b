"""Reading a file of cases or of trigger queries, in any of the dialects in use."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from truepass.agents.headless.activation import slug
from truepass.core.errors import InputError, format_described_in
from truepass.core.messages import say
from truepass.core.textfile import read_text
from truepass.judge.rubrics import Rubric
from truepass.skills.suites import places
from truepass.skills.suites.checks import CheckReader, scoped
from truepass.skills.suites.formats import claude_plugin, dotnet, promptfoo, waza
from truepass.skills.suites.formats.building import Reading, distinct
from truepass.skills.suites.preparation import git_of, setup_of
from truepass.skills.suites.records import Case, CaseCheck, Input, Suite
from truepass.skills.suites.rubricfile import rubric_from
from truepass.skills.suites.sources import Sources
from truepass.system.datafiles import LARGEST, DataFields, as_list, as_text, data_in, line_of, on_line_of, read_data

MOST_CASES = 20_000
MOST_TURNS = 50
MOST_CHECKS = 1000

# Each of these lists the synonyms of one key, as `DataFields` takes them.
_CONTAINERS = "evals cases test_cases tests queries eval_queries evaluations scenarios examples"
_POSITIVES = "should_trigger should_trigger_prompts positive positives"
_NEGATIVES = "should_not_trigger should_not_trigger_prompts negative negatives"
_PROMPTS = "prompt question task query user_prompt request"
_TURNS = "turns messages conversation"
_CHECKS = (
    "assertions expectations checks assert expected_behavior expected_behaviors expected_behaviour evaluation_criteria"
)
KEYS = (
    f"{_PROMPTS} {_TURNS} {_CHECKS} input must_have must_not forbidden_behaviors expected_tools expected_output"
    " ground_truth should_trigger files rubric tags setup"
).split()
"""The keys of a case whose misspelling would lose something."""

_OTHER_FORMATS = {"promptfoo": promptfoo, "waza": waza, "dotnet": dotnet}


class NoCasesOfSkill(InputError):
    """A plugin's suite has cases, but all of them are about its other skills."""


class _WrittenCase(NamedTuple):
    value: Any
    """The case as its file has it."""
    should_trigger: bool | None = None
    """The label that it has by standing in a list such as `should_not_trigger`."""


@format_described_in("suites")
def read_suite(
    path: Path, *, skill: str = "", skill_folder: Path | None = None, text: str | None = None, located: bool = False
) -> Suite:
    """Read a file of cases or of trigger queries, or a folder of case folders. Raises InputError, also without cases.

    `skill` is the name of the skill under test, where known. `text` is read in place of the file. With `located`, the
    prompts, the checks' texts and the ignored keys know their lines, for lint.
    """
    reading = Reading(path, skill, skill_folder)
    if os.path.isdir(path):
        return _case_folders(reading)
    document = data_in(read_text(path, limit=LARGEST) if text is None else text, path, located=located)
    for name, module in _OTHER_FORMATS.items():
        if module.recognises(document):
            return _of_another_tool(name, module.cases(document, reading), reading)
    reader = _SuiteReader(path, skill_folder)
    written = reader.written_cases(document)
    _check_count(path, len(written))
    cases = [reader.case(number, each) for number, each in enumerate(written, 1)]
    labelled = _labelled_by_expected_skill(cases, reader.expected_skills, names=(skill, slug(reader.skill)))
    return Suite(path, labelled, tuple(dict.fromkeys(reader.ignored)), reader.model_labelled)


def _check_count(path: Path, cases: int) -> None:
    if not cases:
        raise InputError(say("suite_errors.suite.no_cases", path=path))
    if cases > MOST_CASES:
        raise InputError(say("suite_errors.suite.too_many_cases", path=path, cases=cases, most_cases=MOST_CASES))


def _case_folders(reading: Reading) -> Suite:
    cases = claude_plugin.cases(reading)
    if not cases and places.case_folders(reading.path):
        raise NoCasesOfSkill(say("suite_errors.suite.other_skills", path=reading.path, skill=reading.skill))
    return _of_another_tool("claude", cases, reading)


def _of_another_tool(name: str, cases: list[Case], reading: Reading) -> Suite:
    _check_count(reading.path, len(cases))
    if crowded := next((case for case in cases if len(case.checks) > MOST_CHECKS), None):
        raise InputError(
            say(
                "suite_errors.suite.case_too_many_checks",
                path=reading.path,
                label=crowded.label,
                most_checks=MOST_CHECKS,
            )
        )
    return Suite(
        reading.path,
        tuple(case._replace(checks=distinct(case.checks)) for case in cases),
        tuple(dict.fromkeys(reading.ignored)),
        parts=tuple(dict.fromkeys(reading.parts)),
        format=name,
        # promptfoo's suites mostly paste the skill into the prompt, where the others leave it to fire.
        invoke="explicit" if name == "promptfoo" else "natural",
    )


def _labelled_by_expected_skill(
    cases: list[Case], expected_skills: dict[int, str], names: Sequence[str]
) -> tuple[Case, ...]:
    """Set `should_trigger` on the cases that lack it and have `expected_skill`.

    Such a case should trigger if it expects the skill under test. That is the first of `names` that any case expects,
    or else the skill that most cases expect.
    """
    counts = Counter(filter(None, expected_skills.values()))
    own = next((name for name in names if name in counts), None) or max(counts, key=counts.__getitem__, default=None)
    return tuple(
        case._replace(should_trigger=expected_skills[case.number] == own)
        if case.should_trigger is None and case.number in expected_skills
        else case
        for case in cases
    )


def written_case(path: Path, skill_folder: Path, number: int) -> Any:
    """Return the case with this number as its file has it. Raises InputError."""
    return _SuiteReader(path, skill_folder).written_cases(read_data(path))[number - 1].value


class _SuiteReader:
    def __init__(self, path: Path, skill_folder: Path | None) -> None:
        self.path, self.sources = path, Sources(path, skill_folder)
        self.ignored: list[str] = []
        self.checks = CheckReader(self.sources, self.ignored)
        self.skill = ""
        self.model_labelled = False
        self.rubric: Rubric | None = None
        self.expected_skills: dict[int, str] = {}
        """By the number of each case that has `expected_skill`, that skill's name; "" where it expects none."""

    def written_cases(self, document: Any) -> list[_WrittenCase]:
        """Find the cases in a document: a list of them, a single one, or a map that holds lists of them."""
        if isinstance(document, list | None):
            return [_WrittenCase(each) for each in as_list(document)]
        if not isinstance(document, dict):
            raise InputError(say("suite_errors.suite.unknown_shape", path=self.path))
        top = DataFields(document, str(self.path))
        if _has_prompt(top) and not _has_list(top, _CONTAINERS):
            self.skill = str(top.peek("skill_name") or "")
            return [_WrittenCase(document)]
        has_labelled_lists = _has_list(top, f"{_POSITIVES} {_NEGATIVES}")
        if document and not has_labelled_lists and not top.has(_CONTAINERS):
            raise top.error(say("suite_errors.suite.no_list", names=", ".join(top.unread)[:200]))
        found = [_WrittenCase(each) for name in _CONTAINERS.split() for each in _cases_under(top, name)]
        if has_labelled_lists:
            found += [_WrittenCase(each, should_trigger=True) for each in top.take_all(_POSITIVES)]
            found += [_WrittenCase(each, should_trigger=False) for each in top.take_all(_NEGATIVES)]
        self._read_header(top)
        return found

    def _read_header(self, top: DataFields) -> None:
        """Read the keys beside the cases, which hold for all of them."""
        self.skill = top.text("skill_name skill")
        self.model_labelled = "model" in top.text("labels")
        self.rubric = rubric_from(top.take("rubric"), self.sources, f"{self.path}: rubric")
        self.ignored += top.unread

    def case(self, number: int, written: _WrittenCase) -> Case:
        table = {"prompt": written.value} if isinstance(written.value, str) else written.value
        fields = DataFields(table, say("errors.place.case", place=self.path, number=number))
        identity = fields.take("id eval_id")
        if identity is not None and type(identity) is not int:
            identity = as_text(identity)
        name = fields.text("name eval_name title")
        prompts, checks = self._turns(fields)
        if not line_of(prompts[0]):
            # Only strings know their line, and a prompt may be written as a number.
            prompts[0] = on_line_of(written.value, prompts[0])
        checks += self._checks(fields)
        if len(checks) > MOST_CHECKS:
            raise fields.error(say("suite_errors.suite.too_many_checks", count=len(checks), most_checks=MOST_CHECKS))
        if late := next((check for check in checks if (check.turn or 0) > len(prompts)), None):
            raise fields.error(
                say("suite_errors.suite.no_such_turn", text=late.text, turn=late.turn, count=len(prompts))
            )
        should_trigger = fields.flag("should_trigger expected_trigger expect_trigger should_activate trigger")
        if fields.has("expected_skill"):
            self.expected_skills[number] = slug(fields.text("expected_skill"))
        self.model_labelled |= "model" in fields.text("labels")
        own_rubric = rubric_from(
            fields.take("rubric"), self.sources, say("errors.place.its_key", place=fields.place, key="rubric")
        )
        case = Case(
            number,
            identity,
            name,
            tuple(prompts),
            distinct(checks),
            should_trigger=written.should_trigger if should_trigger is None else should_trigger,
            expected_output=fields.text("expected_output ground_truth expected expected_answer reference"),
            baseline_prompt=fields.text("prompt_baseline baseline_prompt"),
            files=tuple(self._inputs(fields)),
            tags=_tags(fields),
            rubric=own_rubric or self.rubric,
            script=fields.text("expected_script"),
            git=git_of(fields),
            setup=setup_of(fields, self.ignored),
        )
        self.ignored += fields.unread
        return case

    def _turns(self, fields: DataFields) -> tuple[list[str], list[CaseCheck]]:
        """Return the user's prompts in order, and the checks that are written inside a turn."""
        prompts, checks = list[str](), list[CaseCheck]()
        for turn in (*_opening_turns(fields), *fields.take_all(_TURNS)):
            place = say("errors.place.its_turn", place=fields.place, number=len(prompts) + 1)
            inner = DataFields(turn if isinstance(turn, dict) else {"prompt": turn}, place)
            if (role := inner.text("role").lower()) not in ("", "user", "human"):
                self.ignored.append(f"turns[] of the role {role}")
                continue
            if len(prompts) == MOST_TURNS:
                raise fields.error(say("suite_errors.suite.too_many_turns", most_turns=MOST_TURNS))
            if not (text := inner.text(f"{_PROMPTS} user content input message text")):
                raise inner.error(say("suite_errors.suite.no_prompt"))
            prompts.append(text)
            checks += [scoped(check, len(prompts)) for check in self._checks(inner)]
            self.ignored += [f"turns[].{key}" for key in inner.unread]
        if not prompts:
            raise fields.error(say("suite_errors.suite.no_prompt_but", names=", ".join(fields.unread) or "none"))
        return prompts, checks

    def _checks(self, fields: DataFields) -> list[CaseCheck]:
        found, place = [], fields.place
        for name in (*_CHECKS.split(), "must_have", "tool_assertions"):
            found += self.checks.checks(fields.take(name), place)
        for name in ("must_not", "must_not_have", "forbidden_behaviors"):
            found += self.checks.checks(fields.take(name), place, forbidden=True)
        found += self.checks.tools.expected(fields.take("expected_tools"), place)
        return found + [self.checks.tools.forbidden(each, place) for each in fields.take_all("forbidden_tools")]

    def _inputs(self, fields: DataFields) -> list[Input]:
        written = fields.take("files input_files")
        if isinstance(written, dict) and not DataFields(written, fields.place).has("path"):
            written = [{"path": path, "content": content} for path, content in written.items()]
        found = []
        for entry in as_list(written):
            file = DataFields(
                entry if isinstance(entry, dict) else {"path": entry},
                say("errors.place.its_key", place=fields.place, key="files"),
            )
            if not (path := file.text("path name filename")):
                raise file.error(say("suite_errors.suite.file_without_path"))
            content = file.take("content contents")
            found.append(Input(path, None if content is None else as_text(content)))
            self.ignored += [f"files[].{key}" for key in file.unread]
        return found


def _has_prompt(fields: DataFields) -> bool:
    return fields.has(f"{_PROMPTS} {_TURNS} input")


def _has_list(fields: DataFields, names: str) -> bool:
    return any(isinstance(fields.peek(name), list) for name in names.split())


def _cases_under(top: DataFields, key: str) -> list[Any]:
    """Return the cases under a key, which may have a list, one case, or a map of names to cases."""
    written = top.take(key)
    if isinstance(written, dict) and not _has_prompt(DataFields(written, top.place)):
        written = [{"name": name} | each if isinstance(each, dict) else each for name, each in written.items()]
    return as_list(written)


def _opening_turns(fields: DataFields) -> list[Any]:
    """Return the turns under `prompt`. `input` stands in for a missing prompt, and is appended to one that is there."""
    turns, given = as_list(fields.take(_PROMPTS)), fields.take("input")
    if not as_list(given):
        return turns
    if not turns:
        return [as_text(given)] if isinstance(given, dict) else as_list(given)
    if not isinstance(turns[0], dict):
        turns[0] = on_line_of(turns[0], f"{as_text(turns[0]).strip()}\n\n{as_text(given)}")
    return turns


def _tags(fields: DataFields) -> tuple[str, ...]:
    tags = []
    for each in fields.take_all("tags tag slice slices category area case_set split set"):
        if isinstance(each, dict):
            tags += [f"{key}={value}" for key, value in each.items()]
        else:
            tags += as_text(each).split(",")
    return tuple(dict.fromkeys(filter(None, map(str.strip, tags))))
