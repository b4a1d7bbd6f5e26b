"""`skill cases`: a suite as truepass understood it, for the terminal and as JSON."""

from collections.abc import Iterator, Sequence

from truepass.core.messages import Message, clipped, say
from truepass.render.documents import plain
from truepass.render.terminal import Line
from truepass.skills.figures import notes
from truepass.skills.suites.records import Case, CaseCheck, CheckKind, Input, Suite

_MOST_NOTES = 8


def document(suite: Suite) -> dict[str, object]:
    cases = list(map(_case, suite.cases))
    return {"file": str(suite.path), "format": suite.format or None, "cases": cases, "ignored_keys": suite.ignored}


def unsupported_notes(cases: Sequence[Case]) -> Iterator[Message]:
    """Yield a note for each check that cannot be honoured, with the cases that have it."""
    having: dict[tuple[str, str], list[tuple[Case, CaseCheck]]] = {}
    for case in cases:
        for check in case.checks:
            if check.kind is CheckKind.UNSUPPORTED:
                having.setdefault((check.text, str(check.value)), []).append((case, check))
    for found in list(having.values())[:_MOST_NOTES]:
        check, labels = found[0][1], clipped(", ".join(case.label for case, _check in found))
        yield say("suites.unsupported", check=clipped(check.text), why=check.value, cases=labels, count=len(found))
    if len(having) > _MOST_NOTES:
        yield say("suites.more_unsupported", count=len(having) - _MOST_NOTES)


def lines(suite: Suite, lang: str) -> Iterator[Line]:
    def words(key: str, **values: object) -> str:
        return say(f"skills.cases.{key}", **values).text(lang)

    for case in suite.cases:
        firing = {True: [words("fires")], False: [words("must_not_fire")], None: []}[case.should_trigger]
        yield (case.label, "bold"), (f"  {', '.join([*firing, *case.tags])}".rstrip(), "dim")
        yield from (f"  > {clipped(prompt, 160)}" for prompt in case.prompts)
        if case.files:
            yield f"  {words('files', names=clipped(', '.join(map(_name, case.files)), 160))}"
        yield from (f"  $ {clipped(command, 160)}" for command in case.setup)
        for check in case.graded:
            if check.kind is CheckKind.UNSUPPORTED:
                label, text = say("suites.ungraded").text(lang), f"{clipped(check.text, 160)}: {check.value.text(lang)}"
                yield "  ", (f"[{label}] ", "yellow"), text
            else:
                yield "  ", (f"[{words(_graded_by(check, case))}] ", "dim"), clipped(check.text, 160)
        if case.rubric:
            yield "  ", (f"[{words('rubric')}] ", "dim"), ", ".join(each.name for each in case.rubric.criteria)
    checks = [check for case in suite.cases for check in case.graded]
    prose = sum(check.kind is CheckKind.PROSE for check in checks)
    lacking = sum(check.kind is CheckKind.UNSUPPORTED for check in checks)
    if suite.model_labelled:
        yield from notes([say("drafts.model_written")], lang)
    if suite.ignored:
        yield from notes([say("skills.plan.ignored", keys=", ".join(suite.ignored))], lang)
    yield words("summary", count=len(suite.cases), code=len(checks) - prose - lacking, judge=prose)
    if lacking:
        yield say("suites.stay_ungraded", count=lacking).text(lang)


def _name(file: Input) -> str:
    return file.place if file.place not in ("", ".") else file.path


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
        "files": list(map(_name, case.files)),
        "setup": case.setup,
        "tags": case.tags,
        "rubric": plain(case.rubric, "en"),
    }


def _check(check: CaseCheck) -> dict[str, object]:
    scope = {name: value for name in ("file", "turn", "step", "tool") if (value := getattr(check, name))}
    operand = {"value": check.value} if isinstance(check.value, str | int) and check.kind is not CheckKind.PROSE else {}
    if check.kind is CheckKind.UNSUPPORTED:
        operand = {"why": str(check.value)}
    return {"text": check.text, "kind": check.kind, "negated": check.negated, **operand, **scope}
