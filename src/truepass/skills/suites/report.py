"""`skill cases`: a suite as truepass understood it, for the terminal and as JSON."""

from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.render.documents import plain
from truepass.render.terminal import Line
from truepass.skills.figures import notes
from truepass.skills.suites.records import Case, CaseCheck, CheckKind, Suite


def document(suite: Suite) -> dict[str, object]:
    return {"file": str(suite.path), "cases": list(map(_case, suite.cases)), "ignored_keys": suite.ignored}


def lines(suite: Suite, lang: str) -> Iterator[Line]:
    def words(key: str, **values: object) -> str:
        return say(f"skills.cases.{key}", **values).text(lang)

    for case in suite.cases:
        label = {True: [words("fires")], False: [words("must_not_fire")], None: []}[case.should_trigger]
        yield (case.label, "bold"), (f"  {', '.join([*label, *case.tags])}".rstrip(), "dim")
        yield from (f"  > {clipped(prompt, 160)}" for prompt in case.prompts)
        if case.files:
            yield f"  {words('files', names=clipped(', '.join(each.path for each in case.files), 160))}"
        for check in case.graded:
            yield "  ", (f"[{words(_graded_by(check, case))}] ", "dim"), clipped(check.text, 160)
        if case.rubric:
            yield "  ", (f"[{words('rubric')}] ", "dim"), ", ".join(each.name for each in case.rubric.criteria)
    checks = [check for case in suite.cases for check in case.graded]
    prose = sum(check.kind is CheckKind.PROSE for check in checks)
    if suite.ignored:
        yield from notes([say("skills.plan.ignored", keys=", ".join(suite.ignored))], lang)
    yield words("summary", count=len(suite.cases), code=len(checks) - prose, judge=prose)


def _graded_by(check: CaseCheck, case: Case) -> str:
    if not case.checks:
        return "expected"
    return "judge" if check.kind is CheckKind.PROSE else "code"


def _case(case: Case) -> dict[str, object]:
    return {
        "id": case.id,
        "name": case.name,
        "prompt": case.prompt,
        "turns": case.prompts[1:],
        "checks": list(map(_check, case.checks)),
        "should_trigger": case.should_trigger,
        "expected_output": case.expected_output,
        "baseline_prompt": case.baseline_prompt,
        "files": [each.path for each in case.files],
        "tags": case.tags,
        "rubric": plain(case.rubric, "en"),
    }


def _check(check: CaseCheck) -> dict[str, object]:
    scope = {name: value for name in ("file", "turn", "step", "tool") if (value := getattr(check, name))}
    operand = {"value": check.value} if isinstance(check.value, str | int) and check.kind is not CheckKind.PROSE else {}
    return {"text": check.text, "kind": check.kind, "negated": check.negated, **operand, **scope}
