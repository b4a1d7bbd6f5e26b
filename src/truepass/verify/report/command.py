"""The result of `truepass verify`. The verdict comes last, where `tail` shows it."""

from collections.abc import Iterator, Sequence

from truepass.core.masking import mask
from truepass.core.messages import say
from truepass.core.verdict import Control, Verdict
from truepass.render.documents import plain
from truepass.render.terminal import VERDICT_STYLES, Line, width
from truepass.verify.records import ChangedTest, NamedTest, SceneResult, SideResult, VerifyResult
from truepass.verify.report import sabotage
from truepass.verify.report.issues import issue_lines
from truepass.verify.report.sabotage import more

_MOST_TESTS = 8
_MOST_FILES = 5
_TEST_LISTS = {
    "known_failures": "dim",
    "flaky": "yellow",
    "red_to_green": "green",
    "already_failing": "red",
    "newly_failing": "red",
    "regressions": "red",
}


def document(result: VerifyResult, lang: str) -> dict[str, object]:
    return {"verdict": result.verdict, "shows_fix": result.shows_fix, **plain(result, lang)}


def lines(result: VerifyResult, lang: str) -> Iterator[Line]:
    (scene,) = result.scenes
    yield from heading(result, lang)
    yield from details(scene, lang)
    yield from sabotage.lines(result.sabotage, lang)
    if result.base:
        yield ""
    yield from warnings(result, lang)
    for advice in scene.advice:
        yield ((_label("next", lang), "bold"), " ", advice.text(lang))
    yield from issue_lines(result.issues, lang)
    yield last_line(result, scene.reason.text(lang))


def heading(result: VerifyResult, lang: str) -> Iterator[Line]:
    if result.base:
        yield ((_label("base", lang), "bold"), f" {result.base.rev[:10]}, {result.base.reason.text(lang)}")
    if result.laid_over:
        rest = len(result.laid_over) - _MOST_FILES
        names = [*result.laid_over[:_MOST_FILES], *([say("verify.label.more", count=rest).text(lang)] * (rest > 0))]
        yield ((_label("laid_over", lang), "bold"), " ", ", ".join(names))


def warnings(result: VerifyResult, lang: str) -> Iterator[Line]:
    for text in dict.fromkeys(warning.text(lang) for warning in result.warnings):
        yield ((_label("warning", lang), "yellow"), " ", text)


def last_line(result: VerifyResult, reason: str) -> Line:
    """`truepass: VERDICT` and its marks are the same in every language: the audit reads them in transcripts."""
    mark = ""
    if result.verdict is Verdict.PASS and not result.shows_fix:
        mark = " (no control)" if any(scene.issue and not scene.guard for scene in result.scenes) else " (guard)"
    elif result.shows_fix and not any(scene.control is Control.FIRM for scene in result.scenes):
        mark = " (weak control)"
    return ("truepass: ", (f"{result.verdict}{mark}", VERDICT_STYLES[result.verdict]), f" - {reason}")


def details(scene: SceneResult, lang: str) -> Iterator[Line]:
    for label, side in (("before", scene.before), ("now", scene.now)):
        if side:
            yield ((_label(label, lang), "bold"), " ", _outcome(side, lang))
    if (
        scene.before
        and scene.now
        and scene.now.exit_code is not None
        and not (scene.before.summary or scene.now.summary)
    ):
        yield ((say("verify.label.exit_status_only").text(lang), "dim"),)
    for name, style in _TEST_LISTS.items():
        if tests := getattr(scene, name):
            yield ""
            # A closed issue's check is run again without a base.
            key = f"issues.list.{name}" if scene.issue and not scene.before else f"verify.list.{name}"
            yield ((say(key, count=len(tests)).text(lang), f"bold {style}"),)
            yield from _tests(tests, lang, message_lines=0 if name == "known_failures" else 1 if style != "red" else 3)
    for test in scene.changed_tests[:_MOST_TESTS]:
        yield ""
        yield from changed(test, lang)
    yield from more(len(scene.changed_tests) - _MOST_TESTS, lang)
    if scene.output:
        yield ""
        yield ((_label("base_output" if scene.verdict is Verdict.PASS else "output", lang), "bold"),)
        yield from (f"  {line}" for line in scene.output.splitlines())


def _outcome(side: SideResult, lang: str) -> str:
    summary = side.summary
    if side.exit_code is None:
        return say("verify.label.no_result").text(lang)
    words = f"exit {side.exit_code}"
    if summary and summary.counted:
        counts = {"failed": summary.failed, "passed": summary.passed, "skipped": summary.skipped}
        parts = [say(f"verify.count.{key}", count=count).text(lang) for key, count in counts.items() if count]
        words = f"{', '.join(parts) or say('verify.count.none').text(lang)} ({summary.runner}, {words})"
    elif summary:
        words = f"{summary.line} ({words})"
    runs = say("verify.count.runs", failures=side.failures, runs=side.runs).text(lang)
    return f"{words}; {runs}" if side.runs > 1 else words


def _tests(tests: Sequence[NamedTest], lang: str, *, message_lines: int) -> Iterator[Line]:
    said = None
    for test in tests[:_MOST_TESTS]:
        yield f"  {test.id}"
        if test.message != said:
            yield from (((f"      {line[:200]}", "dim"),) for line in mask(test.message).splitlines()[:message_lines])
        said = test.message
    yield from more(len(tests) - _MOST_TESTS, lang)


def changed(test: ChangedTest, lang: str) -> Iterator[Line]:
    yield ((say(f"verify.changed.{test.how}", name=test.id).text(lang), "bold yellow"),)
    message = "\n".join(test.message.splitlines()[:3])
    for key, text, style in (("old", test.old, "red"), ("new", test.new, "green"), ("fails", message, "dim")):
        label = say(f"verify.changed.{key}").text(lang)
        for place, line in enumerate(text.splitlines()):
            yield (f"  {label} " if place == 0 else " " * (width(label) + 3), (line, style))


def _label(name: str, lang: str) -> str:
    return say(f"verify.label.{name}").text(lang)
