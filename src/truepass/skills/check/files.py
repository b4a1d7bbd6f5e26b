"""`skill check` for other programs: Markdown for a pull request, and JUnit XML."""

from collections.abc import Iterator, Sequence

from truepass.core.messages import clipped, say
from truepass.core.verdict import Verdict
from truepass.render.junit import TestCase, junit_xml
from truepass.render.markdown import inert
from truepass.skills.check import report
from truepass.skills.check.records import SkillCheck, SkillCheckResult
from truepass.specs.problems import Problem

_LONGEST_MARKDOWN = 60_000
"""In characters. A comment on GitHub holds 65,536."""
_LONGEST_TEXT = 600
_MOST_OLD_ERRORS = 20
_JUNIT_KINDS = {Verdict.PASS: None, Verdict.CODE_DEFECT: "failure", Verdict.SPEC_DEFECT: "failure"}


def markdown(result: SkillCheckResult, lang: str) -> str:
    """Return the report for a comment or a job's summary. No one's text can add a heading, HTML or a worded link."""
    gravest_first = sorted(report.shown(result), key=lambda each: list(Verdict).index(each[1].verdict))
    parts = [
        f"## truepass skill check: {result.verdict}",
        _safe(report.summary(result, lang)),
        _table(report.result_table(result, lang)),
        *(_section(report.with_model(label, skill, result), skill, lang) for label, skill in gravest_first),
        _old_errors(report.old_errors(result), lang),
        *(_safe(note.text(lang)) for note in report.notes(result)),
    ]
    text = "\n\n".join(filter(None, parts))
    if len(text) > _LONGEST_MARKDOWN:
        whole_lines = text[:_LONGEST_MARKDOWN].rpartition("\n")[0]
        text = f"{whole_lines}\n\n{say('ci.label.cut').text(lang)}"
    return f"{text}\n"


def junit(result: SkillCheckResult, lang: str) -> str:
    """Return JUnit XML with a test for each skill and model."""
    cases = []
    for skill in result.skills:
        told = [
            *(reason.message.text(lang) for reason in skill.reasons),
            *_problems(report.problems_to_show(skill), lang),
        ]
        name = report.with_model(skill.name, skill, result)
        kind = _JUNIT_KINDS.get(skill.verdict, "error")
        gravest = next((reason.message.text(lang) for reason in skill.reasons if reason.verdict is skill.verdict), "")
        cases.append(TestCase(skill.path, name, 0, kind, skill.verdict, gravest, told))
    facts = {"verdict": result.verdict, "base": result.base or "", "agent_runs": str(result.agent_runs)}
    return junit_xml("truepass skill check", facts, cases)


def _table(grid: Sequence[Sequence[str]]) -> str:
    if not grid:
        return ""
    head, *rows = ([_safe(cell.replace("`", "'")) for cell in row] for row in grid)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _section(label: str, skill: SkillCheck, lang: str) -> str:
    told = [*(reason.message.text(lang) for reason in skill.reasons), *_problems(report.problems_to_show(skill), lang)]
    return f"### {_safe(label)}: {skill.verdict}\n\n{_list(told)}" if told else ""


def _old_errors(problems: Sequence[Problem], lang: str) -> str:
    if not problems:
        return ""
    heading = say("skill_check.old_errors", count=len(problems)).text(lang)
    items = _list(list(_problems(problems[:_MOST_OLD_ERRORS], lang)))
    return f"<details><summary>{heading}</summary>\n\n{items}\n\n</details>"


def _problems(problems: Sequence[Problem], lang: str) -> Iterator[str]:
    for each in problems:
        severity = say(f"lint.report.{each.severity}").text(lang)
        yield f"`{each.file}:{each.line}` {severity}: {each.message.text(lang)}"


def _list(items: Sequence[str]) -> str:
    return "\n".join(f"- {_safe(item)}" for item in items)


def _safe(text: str) -> str:
    return inert(clipped(text, _LONGEST_TEXT))
