"""The result of `truepass verify SPEC`: a line a scene, expected beside actual, and last who acts next."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from truepass.core.masking import masked_start
from truepass.core.matchers.records import MatchOutcome
from truepass.core.messages import say
from truepass.core.verdict import Control, Verdict
from truepass.render.terminal import VERDICT_STYLES, Line, padded, width
from truepass.specs.report import problem_lines
from truepass.verify.records import Compared, SceneResult, SpecResult, VerifyResult
from truepass.verify.report import command, sabotage
from truepass.verify.report.issues import issue_lines
from truepass.verify.report.sabotage import more

_MOST_ROWS = 8
_MOST_ROWS_OF_A_PASS = 2
_MOST_DIFFERING = 30
_MOST_TESTS = 8
_WIDEST_TABLE = 110
_INDENT = "    "


def lines(result: VerifyResult, lang: str) -> Iterator[Line]:
    yield from command.heading(result, lang)
    shown: set[str] = set()
    for spec in result.specs:
        if result.base or spec is not result.specs[0]:
            yield ""
        yield from _heading(spec, result, lang)
        for scene in result.scenes:
            # A spec that was turned away at the door has said all in its problems.
            if scene.spec == spec.name and (scene.line or scene.verdict is not Verdict.SPEC_DEFECT):
                yield from _scene(scene, lang, shown)
    for scene in result.scenes:
        if scene.spec is None:
            yield ""
            yield from _scene(scene, lang, shown)
    yield from sabotage.lines(result.sabotage, lang)
    yield from _ending(result, lang)
    yield command.last_line(result, _summary(result, lang))


def replay_lines(result: VerifyResult, lang: str) -> Iterator[Line]:
    """For the checks of issues, run again."""
    yield from command.heading(result, lang)
    shown: set[str] = set()
    for name in dict.fromkeys(scene.issue for scene in result.scenes if scene.issue):
        yield ((name, "bold"),)
        for scene in result.scenes:
            yield from _scene(scene, lang, shown) if scene.issue == name else ()
    for spec in result.specs:
        yield from problem_lines(spec.problems, lang)
    yield from _ending(result, lang)
    held = sum(scene.verdict is Verdict.PASS for scene in result.scenes)
    summary = say("issues.recheck.summary", held=held, count=len(result.scenes))
    yield command.last_line(result, (summary if result.issues else result.scenes[0].reason).text(lang))


def _ending(result: VerifyResult, lang: str) -> Iterator[Line]:
    yield ""
    yield from command.warnings(result, lang)
    deciding = [scene for scene in result.scenes if scene.verdict is result.verdict]
    others = [scene for scene in result.scenes if scene.verdict not in (result.verdict, Verdict.PASS)]
    for advice in dict.fromkeys(step.text(lang) for scene in (*deciding, *others) for step in scene.advice):
        yield ((say("verify.label.next").text(lang), "bold"), " ", advice)
    yield from issue_lines(result.issues, lang)


def explanation(result: VerifyResult, scene: SceneResult, lang: str) -> Iterator[Line]:
    """All that there is to say of one scene, for a report that shows it alone."""
    for spec in result.specs:
        if spec.name == scene.spec:
            yield from problem_lines(() if scene.line else spec.problems, lang)
            yield from difference_lines(spec.difference, lang)
    yield from _details(scene, lang, set())


def difference_lines(difference: str, lang: str, *, most: int | None = _MOST_DIFFERING) -> Iterator[Line]:
    if rows := difference.splitlines():
        yield ((_label("difference", lang), "bold yellow"),)
        yield from (
            ((f"  {masked_start(row, 200)}", {"+": "green", "-": "red", "@": "dim"}.get(row[:1], "")),)
            for row in rows[:most]
        )
        yield from more(len(rows) - len(rows[:most]), lang)


def _heading(spec: SpecResult, result: VerifyResult, lang: str) -> Iterator[Line]:
    state = (f" ({_label(spec.approval, lang)})", "dim" if spec.approval == "approved" else "yellow")
    yield (f"{spec.title} " if spec.title else "", "bold"), spec.name, state
    if spec.base and spec.base != result.base:
        yield from command.heading(VerifyResult(scenes=(), base=spec.base), lang)
    yield from problem_lines(spec.problems, lang)
    yield from difference_lines(spec.difference, lang)


def _scene(scene: SceneResult, lang: str, shown: set[str]) -> Iterator[Line]:
    passed = scene.verdict is Verdict.PASS
    marks = ["guard"] * scene.guard + ["weak"] * (passed and scene.control is Control.WEAK)
    notes = [_label(mark, lang) for mark in marks]
    if scene.line and not passed:
        notes.append(say("scenes.label.line", line=scene.line).text(lang))
    verdict = (f"{scene.verdict:<12}", VERDICT_STYLES[scene.verdict])
    yield verdict, scene.name, (f"  ({', '.join(notes)})" if notes else "", "dim")
    if scene.reason.key not in ("scenes.pass.firm", "scenes.pass.guard"):
        yield _INDENT + scene.reason.text(lang)
    for line in _details(scene, lang, shown) if scene.spec else command.details(scene, lang):
        if line:
            yield (_INDENT, *((line,) if isinstance(line, str) else line))


def _details(scene: SceneResult, lang: str, shown: set[str]) -> Iterator[Line]:
    """`shown` has the outputs printed so far: a service that crashes does so in every scene."""
    rows = _telling(scene)
    yield from _table(rows[:_MOST_ROWS], lang, numbered=any(row.step > 1 for row in scene.comparisons))
    yield from more(len(rows) - _MOST_ROWS, lang)
    if scene.verdict is Verdict.CODE_DEFECT and scene.if_broken:
        yield (_label("if_broken", lang), "bold"), " ", scene.if_broken
    for test in scene.changed_tests[:_MOST_TESTS]:
        yield from command.changed(test, lang)
    yield from more(len(scene.changed_tests) - _MOST_TESTS, lang)
    body = re.sub(r"\AHTTP \d+\n?", "", scene.output)
    is_in_table = any(row.actual.text(lang).strip('"') == body for row in rows)
    if scene.output and scene.output not in shown and not is_in_table:
        shown.add(scene.output)
        yield ((say("verify.label.output").text(lang), "bold"),)
        yield from (((f"  {line}", "dim"),) for line in scene.output.splitlines())
    if scene.verdict is not Verdict.PASS:
        yield from (((_label("look", lang), "bold"), " ", path) for path in scene.captures)
    if scene.verdict in (Verdict.CODE_DEFECT, Verdict.CANNOT_RUN):
        yield from (((_label("log", lang), "bold"), " ", path) for path in scene.logs)


def _telling(scene: SceneResult) -> Sequence[Compared]:
    """What did not hold; else what the base got wrong; else, where that is the defect, what both sides met."""
    if wrong := [row for row in scene.comparisons if row.outcome is not MatchOutcome.HELD]:
        # After a wrong status, the output as a whole says more than each key that it lacks.
        ended_wrongly = any(row.subject in ("status", "exit") for row in wrong)
        return [row for row in wrong if not (ended_wrongly and row.subject.startswith("json"))]
    if scene.verdict is Verdict.CODE_DEFECT:
        return ()
    control = [row for row in scene.comparisons if row.outcome_before is MatchOutcome.FAILED]
    if scene.verdict is Verdict.SPEC_DEFECT:
        return control or scene.comparisons
    return control[:_MOST_ROWS_OF_A_PASS]


def _table(rows: Sequence[Compared], lang: str, *, numbered: bool) -> Iterator[Line]:
    if not rows:
        return
    names = ("expected", "actual", "before") if any(row.before for row in rows) else ("expected", "actual")
    labels = [_label(name, lang) for name in names]
    cells = []
    for row in rows:
        subject = say("scenes.label.step", step=row.step, subject=row.subject).text(lang) if numbered else row.subject
        values = (row.expected, row.actual, row.before)[: len(names)]
        cells.append([subject, *(value.text(lang) if value else "-" for value in values)])
    widths = [max(map(width, column)) for column in zip(["", *labels], *cells, strict=True)]
    is_wide = sum(widths) + 2 * len(widths) > _WIDEST_TABLE
    if not is_wide:
        yield (("  ".join(map(padded, ["", *labels], widths)).rstrip(), "dim"),)
    for row, texts in zip(rows, cells, strict=True):
        styles = ("", "", "green" if row.outcome is MatchOutcome.HELD else "red", "dim")
        if is_wide:
            yield texts[0]
            for label, text, style in zip(labels, texts[1:], styles[1:], strict=False):
                yield (f"  {padded(label, max(map(width, labels)))}  ", "dim"), (text, style)
        else:
            cut = [padded(text, columns + 2) for text, columns in zip(texts[:-1], widths, strict=False)]
            yield tuple(zip([*cut, texts[-1]], styles, strict=False))


def _summary(result: VerifyResult, lang: str) -> str:
    if not any(scene.line for scene in result.scenes):
        return next(scene.reason.text(lang) for scene in result.scenes if scene.verdict is result.verdict)
    counts = Counter(scene.verdict for scene in result.scenes)
    parts = [say(f"scenes.count.{verdict}", count=counts[verdict]).text(lang) for verdict in Verdict if counts[verdict]]
    who = "no_fix" if result.verdict is Verdict.PASS and not result.shows_fix else result.verdict
    unapproved = any(spec.approval == "unapproved" for spec in result.specs) and result.verdict is Verdict.PASS
    sentences = [f"{', '.join(parts)}.", say(f"scenes.who.{who}").text(lang)]
    return " ".join([*sentences, *[say("scenes.who.unapproved").text(lang)] * unapproved])


def _label(name: str, lang: str) -> str:
    return say(f"scenes.label.{name}").text(lang)
