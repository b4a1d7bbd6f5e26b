"""Reading, linting and starting a skill's suite, and drafting a rubric for it."""

import os
from pathlib import Path

from truepass.agents.headless.activation import slug
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.paths import StrPath
from truepass.core.spelling import typed_text
from truepass.judge import rubrics
from truepass.judge.api import consulting
from truepass.judge.budget import Halted
from truepass.judge.options import JudgeOptions
from truepass.judge.session import JudgeAnswer
from truepass.skills.lint import lint_skill_files
from truepass.skills.skillfile import FILE_NAME, read_skill, skill_file_in
from truepass.skills.suites import places, scaffold
from truepass.skills.suites.finding import find_tests
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Suite
from truepass.skills.suites.rubricfile import rubric_text
from truepass.skills.triggers.overlaps import skill_files_under
from truepass.specs.lint import LintResult
from truepass.system.saving import create_file, writing


def read_cases(path: StrPath) -> Suite:
    """Read a file of cases or of trigger queries, a plugin's cases, or the suite of a skill. Raises InputError."""
    if os.path.isdir(path) and not skill_file_in(Path(path)) and (folder := places.cases_of_plugin(Path(path))):
        return read_suite(folder)
    if not (os.path.isdir(path) or Path(path).name.lower() == FILE_NAME.lower()):
        return read_suite(Path(path))
    skill = read_skill(path)
    return read_suite(places.required_suite(skill.folder), skill=skill.name, skill_folder=skill.folder)


def lint_skill(skill: StrPath, *, evals: StrPath | None = None, queries: StrPath | None = None) -> LintResult:
    """Lint SKILL.md, and the suite and the trigger queries that are named or found. Raises InputError."""
    read = read_skill(skill)
    suite = Path(evals) if evals else find_tests(read).suite
    return lint_skill_files(read, suite, [Path(queries)] if queries else places.query_files(read.folder))


def start_suite(folder: StrPath, *, lang: str = "en") -> list[Path]:
    """Write a suite to fill in, and a SKILL.md if there is none. Return the new files. Raises InputError."""
    folder = Path(folder).parent if Path(folder).name.lower() == FILE_NAME.lower() else Path(folder)
    has_skill = skill_file_in(folder) is not None
    if (
        existing := find_tests(read_skill(folder)).suite
        if has_skill
        else places.suite_file(Path(os.path.abspath(folder)))
    ):
        raise InputError(say("suite_errors.suite.exists", existing=os.path.relpath(existing)))
    if not has_skill and (inner := next(skill_files_under(str(folder), set()), None)):
        # A SKILL.md here would make the skills below it part of this one, and hide them.
        raise InputError(say("suite_errors.suite.holds_skills", folder=folder, skill=os.path.dirname(inner)))
    name = read_skill(folder).name if has_skill else slug(Path(os.path.abspath(folder)).name)
    texts = {} if has_skill else {folder / FILE_NAME: scaffold.skill_text(name, lang)}
    texts[folder / "evals" / "evals.json"] = scaffold.suite_text(name, lang)
    with writing():
        (folder / "evals").mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        with writing(path):
            create_file(path, text.encode())
    return list(texts)


def draft_rubric(domain: str, *, judge: JudgeOptions | None = None) -> JudgeAnswer[str]:
    """Have the judge draft a rubric file's text, for a domain in words or for a skill. Raises InputError."""
    if os.path.isfile(domain) or (os.path.isdir(domain) and skill_file_in(Path(domain))):
        skill = read_skill(domain)
        domain = f"The work that this agent skill is for.\n\n{skill.name}: {skill.description}\n\n{skill.body[:20_000]}"
    elif not domain.strip() or (os.sep in domain and " " not in domain):
        raise InputError(say("suite_errors.suite.no_domain", domain=domain))
    with consulting(judge or JudgeOptions()) as asked:
        try:
            answer = rubrics.draft(asked, typed_text(domain))
        except Halted:
            return JudgeAnswer(None, asked.budget.halt.detail if asked.budget.halt else "")
    text = rubric_text(answer.value, drafted_by=str(asked.model)) if answer.value else None
    return JudgeAnswer(text, answer.problem, answer.raw)
