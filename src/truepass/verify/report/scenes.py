"""The result of `truepass verify SPEC`: a line a scene, expected beside actual, and last who acts next."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from truepass.core.matchers.records import MatchOutcome
from truepass.core.messages import say
from truepass.core.verdict import Control, Verdict
from truepass.render.lists import more
from truepass.render.proof import proof_lines
from truepass.render.terminal import VERDICT_STYLES, Line, padded, width
from truepass.specs.approval_report import difference_lines
from truepass.specs.report import format_hint, problem_lines
from truepass.verify.records import Compared, SceneResult, SpecResult, VerifyResult
from truepass.verify.report import command, reach, sabotage, suspects
from truepass.verify.report.issues import issue_lines

_MOST_ROWS = 8
_MOST_ROWS_OF_A_PASS = 2
_WIDEST_TABLE = 110
_INDENT = "    "


def lines(result: VerifyResult, lang: str) -> Iterator[Line]:
    yield from proof_lines(result.proof, lang)
    yield from command.heading(result, lang)
    shown: set[str] = set()
    for spec in result.specs:
        if result.base or spec is not result.specs[0]:
            yield ""
        yield from _heading(spec, result, lang)
        for scene in result.scenes:
            # A spec that lint refused has said all in its problems.
            if scene.spec == spec.name and (scene.line or scene.verdict is not Verdict.SPEC_DEFECT):
                yield from _scene(scene, lang, shown)
    for scene in result.scenes:
        if scene.spec is None:
            yield ""
            yield from _scene(scene, lang, shown)
    yield from reach.lines(result, lang)
    yield from sabotage.lines(result.sabotage, lang)
    yield from _ending(result, lang)
    yield command.last_line(result, _summary(result, lang))


def replay_lines(result: VerifyResult, lang: str) -> Iterator[Line]:
    """Yield the report for the checks of issues that were run again."""
    yield from proof_lines(result.proof, lang)
    yield from command.heading(result, lang)
    shown: set[str] = set()
    for name in dict.fromkeys(scene.issue for scene in result.scenes if scene.issue):
        yield ((name, "bold"),)
        for scene in result.scenes:
            if scene.issue == name:
                yield from _scene(scene, lang, shown)
    for spec in result.specs:
        yield from problem_lines(spec.problems, lang)
    yield from _ending(result, lang)
    held = sum(scene.verdict is Verdict.PASS for scene in result.scenes)
    summary = say("issues.recheck.summary", held=held, count=len(result.scenes))
    yield command.last_line(result, (summary if result.issues else result.scenes[0].reason).text(lang))


def _ending(result: VerifyResult, lang: str) -> Iterator[Line]:
    yield ""
    yield from command.warnings(result, lang)
    yield from command.verdict_explained(result, lang)
    deciding = [scene for scene in result.scenes if scene.verdict is result.verdict]
    others = [scene for scene in result.scenes if scene.verdict not in (result.verdict, Verdict.PASS)]
    for advice in dict.fromkeys(step.text(lang) for scene in (*deciding, *others) for step in scene.advice):
        yield ((say("verify.label.next").text(lang), "bold"), " ", advice)
    yield from issue_lines(result.issues, lang)


def explanation(result: VerifyResult, scene: SceneResult, lang: str) -> Iterator[Line]:
    """Yield all that there is to say of one scene, for a report that shows it alone."""
    for spec in result.specs:
        if spec.name == scene.spec:
            yield from problem_lines(() if scene.line else spec.problems, lang)
            yield from difference_lines(spec.difference, lang)
    yield from _details(scene, lang, set())


def _heading(spec: SpecResult, result: VerifyResult, lang: str) -> Iterator[Line]:
    state = (f" ({_label(spec.approval, lang)})", "dim" if spec.approval == "approved" else "yellow")
    yield (f"{spec.title} " if spec.title else "", "bold"), spec.name, state
    if spec.base and spec.base != result.base:
        yield from command.heading(VerifyResult(scenes=(), base=spec.base), lang)
    yield from problem_lines(spec.problems, lang)
    yield from format_hint(spec.problems, lang)
    yield from difference_lines(spec.difference, lang)


def _scene(scene: SceneResult, lang: str, shown: set[str]) -> Iterator[Line]:
    passed = scene.verdict is Verdict.PASS
    notes = [_label("guard", lang)] if scene.guard else []
    if passed and scene.control is Control.WEAK:
        notes.append(_label("weak", lang))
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
    yield from command.changed_tests(scene.changed_tests, lang, spaced=False)
    yield from suspects.lines(scene.suspects, lang)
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
    """Return the rows worth showing.

    They are those that did not hold, or else those that the base got wrong. If the defect is that the base got nothing
    wrong, they are all the rows.
    """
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
    styles = [("", "", "green" if row.outcome is MatchOutcome.HELD else "red", "dim") for row in rows]
    if sum(widths) + 2 * len(widths) > _WIDEST_TABLE:
        # Too wide for columns, each value gets a line of its own.
        for (subject, *texts), row_styles in zip(cells, styles, strict=True):
            yield subject
            for label, text, style in zip(labels, texts, row_styles[1:], strict=False):
                yield (f"  {padded(label, max(map(width, labels)))}  ", "dim"), (text, style)
        return
    yield (("  ".join(map(padded, ["", *labels], widths)).rstrip(), "dim"),)
    for (*first, last), row_styles in zip(cells, styles, strict=True):
        aligned = [padded(text, columns + 2) for text, columns in zip(first, widths, strict=False)]
        yield tuple(zip([*aligned, last], row_styles, strict=False))


def _summary(result: VerifyResult, lang: str) -> str:
    if not any(scene.line for scene in result.scenes):
        return next(scene.reason.text(lang) for scene in result.scenes if scene.verdict is result.verdict)
    counts = Counter(scene.verdict for scene in result.scenes)
    parts = [say(f"scenes.count.{verdict}", count=counts[verdict]).text(lang) for verdict in Verdict if counts[verdict]]
    who = "no_fix" if result.verdict is Verdict.PASS and not result.shows_fix else result.verdict
    unapproved = any(spec.approval == "unapproved" for spec in result.specs) and result.verdict is Verdict.PASS
    sentences = [f"{', '.join(parts)}.", say(f"scenes.who.{who}").text(lang)]
    if unapproved:
        sentences.append(say("scenes.who.unapproved").text(lang))
    return " ".join(sentences)


def _label(name: str, lang: str) -> str:
    return say(f"scenes.label.{name}").text(lang)
