"""Lint's problems, for the terminal and as JSON."""

import shlex
from collections.abc import Iterable, Iterator

from truepass.core.messages import say
from truepass.render.terminal import VERDICT_STYLES, Line
from truepass.specs.lint import LintResult
from truepass.specs.problems import Problem, Severity, errors_in

_LONGEST_SOURCE = 200


def lint_lines(result: LintResult, lang: str) -> Iterator[Line]:
    if errors_in(result.problems):
        key = "defects"
    elif result.problems:
        key = "only_warnings"
    else:
        key = "clean"
    criteria = say("lint.report.criteria", count=result.criteria)
    *problems, last_line = _lines(result, lang, f"lint.report.{key}", criteria=criteria)
    yield from (*problems, *format_hint(result.problems, lang), last_line)


def format_hint(problems: Iterable[Problem], lang: str, program: str = "truepass") -> Iterator[str]:
    """Yield where the format of specs is described, if a spec has an error. A Markdown plan has no format."""
    if any(not problem.file.lower().endswith(".md") for problem in errors_in(tuple(problems))):
        yield say("proof.format", command=f"{program} docs specs").text(lang)


def skill_lint_lines(result: LintResult, lang: str) -> Iterator[Line]:
    return _lines(result, lang, "skills.cases.linted", count=result.criteria)


def _lines(result: LintResult, lang: str, summary: str, **values: object) -> Iterator[Line]:
    yield from problem_lines(result.problems, lang)
    errors = len(errors_in(result.problems))
    values |= {
        "errors": say("lint.report.errors", count=errors),
        "warnings": say("lint.report.warnings", count=len(result.problems) - errors),
    }
    yield (str(result.verdict), VERDICT_STYLES[result.verdict]), ": ", say(summary, **values).text(lang)


def lint_document(result: LintResult, lang: str) -> dict[str, object]:
    problems = problem_documents(result.problems, lang)
    return {"verdict": result.verdict, "files": result.files, "criteria": result.criteria, "problems": problems}


def draft_lines(path: str, result: LintResult, lang: str) -> Iterator[Line]:
    errors = errors_in(result.problems)
    yield say("lint.report.drafted", path=path).text(lang)
    next_step = "lint.report.draft_open" if errors else "lint.report.draft_whole"
    yield say(next_step, path=shlex.quote(path), count=len(errors)).text(lang)
    yield from format_hint(errors, lang)


def problem_lines(problems: Iterable[Problem], lang: str) -> Iterator[Line]:
    for problem in problems:
        style = "bold red" if problem.severity is Severity.ERROR else "bold yellow"
        severity = say(f"lint.report.{problem.severity}").text(lang)
        place = (f"{problem.file}:{problem.line}: ", "bold")
        yield place, (severity, style), f": {problem.message.text(lang)} ", (f"[{problem.rule}]", "dim")
        source = problem.source.strip()
        if len(source) > _LONGEST_SOURCE:
            source = f"{source[:_LONGEST_SOURCE]}…"
        if source:
            yield ((f"    {source}", "dim"),)


def problem_documents(problems: Iterable[Problem], lang: str) -> list[dict[str, object]]:
    return [
        {
            "file": problem.file,
            "line": problem.line,
            "rule": problem.rule,
            "severity": str(problem.severity),
            "message": problem.message.text(lang),
            "source": problem.source,
        }
        for problem in problems
    ]
