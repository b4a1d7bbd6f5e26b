"""The cases and queries of the base that a branch no longer holds its skill to."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.finding import SkillTests, find_tests
from truepass.skills.suites.inputs import Inputs
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Case, CheckKind
from truepass.skills.triggers.queries import Query, read_queries
from truepass.system.filesets import digest


class DroppedTests(NamedTuple):
    tests: SkillTests
    """The base's."""
    cases: tuple[Case, ...]
    """Those that are gone, ask something else, or lack one of their checks."""
    queries: tuple[Query, ...]
    """Those that are gone, or have the other label."""


def dropped_tests(skill: SkillFile, tests: SkillTests, former: SkillFile, changed: Collection[Path]) -> DroppedTests:
    """Compare the base's tests with the present ones. `changed` has the changed files, among which may be a script."""
    then = find_tests(former)
    now = _cases(skill, tests)
    cases = tuple(
        case
        for case, task in _cases(former, then)
        if (case.graded or case.rubric)
        and (_runs_any(case, changed) or not any(task == same and _asks_all_of(other, case) for other, same in now))
    )
    asked = {(query.text, query.should_trigger) for query in _queries(skill, tests)}
    queries = tuple(query for query in _queries(former, then) if (query.text, query.should_trigger) not in asked)
    return DroppedTests(then, cases, queries)


def _cases(skill: SkillFile, tests: SkillTests) -> list[tuple[Case, object]]:
    """Return each case with what the agent is given for it. A suite that cannot be read has none."""
    try:
        if not tests.suite:
            return []
        suite = read_suite(tests.suite, skill=skill.name, skill_folder=skill.folder)
        inputs = Inputs(suite, skill.folder)
        return [(case, (case.prompts, case.should_trigger, case.setup, _files(case, inputs))) for case in suite.cases]
    except InputError:
        return []


def _files(case: Case, inputs: Inputs) -> object:
    """Return a digest of the case's inputs, or their names if one is missing."""
    try:
        return digest(inputs.of(case)[0])
    except InputError:
        return case.files


def _queries(skill: SkillFile, tests: SkillTests) -> tuple[Query, ...]:
    try:
        return read_queries(tests.queries, skill).queries if tests.queries else ()
    except InputError:
        return ()


def _asks_all_of(case: Case, former: Case) -> bool:
    """Whether a case has every check of the former one, under any name, and its rubric."""
    checks = [check._replace(text="") for check in case.graded]
    return former.rubric in (None, case.rubric) and all(check._replace(text="") in checks for check in former.graded)


def _runs_any(case: Case, files: Collection[Path]) -> bool:
    """Whether one of these files is a script or a schema that grades the case."""
    by_file = [check for check in case.graded if check.kind in (CheckKind.SCRIPT, CheckKind.JSON_SCHEMA)]
    return any(file.name in str(check.value) for check in by_file for file in files)
