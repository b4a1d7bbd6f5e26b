"""The result of `truepass verify`. The proof comes first, and the verdict last, where `tail` shows it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truepass.core.masking import mask
from truepass.core.messages import say
from truepass.core.verdict import Control, Verdict
from truepass.render.documents import plain
from truepass.render.lists import more
from truepass.render.proof import proof_lines
from truepass.render.terminal import VERDICT_STYLES, Line
from truepass.specs.approval_report import by_change, changed_test_lines
from truepass.specs.approvals import AcceptedTest
from truepass.verify.records import Cause, ChangedTest, NamedTest, SceneResult, SideResult, VerifyResult
from truepass.verify.report import reach, sabotage, suspects, views
from truepass.verify.report.issues import issue_lines

_MOST_TESTS = 8
_MOST_FILES = 5
_MOST_CHANGES = 20
_WITHOUT_CONTROL = " (no control)"
_NO_CONTROL = (Cause.ONLY_UNUSED_CODE, Cause.ONLY_DIFFERS)


class _ListLook(NamedTuple):
    style: str
    message_lines: int
    """How much of each test's failure is shown."""


# The fields of `SceneResult`, in the order in which they are printed. The gravest stands nearest to the verdict.
_TEST_LISTS = {
    "known_failures": _ListLook("dim", 0),
    "flaky": _ListLook("yellow", 1),
    "red_to_green": _ListLook("green", 1),
    "not_compared": _ListLook("red", 0),
    "already_failing": _ListLook("red", 3),
    "newly_failing": _ListLook("red", 3),
    "regressions": _ListLook("red", 3),
}


def document(result: VerifyResult, lang: str) -> dict[str, object]:
    found = [plain(suspect, lang) for suspect in result.suspects]
    return {"verdict": result.verdict, "shows_fix": result.shows_fix, "suspects": found, **plain(result, lang)}


def lines(result: VerifyResult, lang: str, *, about_check: Sequence[Line] = ()) -> Iterator[Line]:
    """`about_check` says which command was run, where the user named none."""
    (scene,) = result.scenes
    yield from proof_lines(result.proof, lang)
    yield from about_check
    yield from heading(result, lang)
    yield from details(scene, lang)
    yield from reach.lines(result, lang)
    yield from sabotage.lines(result.sabotage, lang)
    if result.base:
        yield ""
    yield from warnings(result, lang)
    yield from verdict_explained(result, lang)
    for advice in scene.advice:
        yield ((_label("next", lang), "bold"), " ", advice.text(lang))
    yield from issue_lines(result.issues, lang)
    yield last_line(result, scene.reason.text(lang))


def heading(result: VerifyResult, lang: str) -> Iterator[Line]:
    if result.base:
        yield ((_label("base", lang), "bold"), f" {result.base.rev[:10]}, {result.base.reason.text(lang)}")
    if result.laid_over:
        names = list(result.laid_over[:_MOST_FILES])
        if left_out := len(result.laid_over) - len(names):
            names.append(say("verify.label.more", count=left_out).text(lang))
        yield ((_label("laid_over", lang), "bold"), " ", ", ".join(names))
    if result.prepared:
        yield ((say("environment.prepared").text(lang), "bold"), " ", "; ".join(result.prepared))


def verdict_explained(result: VerifyResult, lang: str) -> Iterator[Line]:
    """Say what `spec_defect` means to someone who has no spec, and what the mark of a pass without a control means."""
    if result.verdict is Verdict.SPEC_DEFECT and not result.specs:
        yield say("proof.spec_defect").text(lang)
    elif _mark(result) == _WITHOUT_CONTROL:
        yield say("proof.no_control").text(lang)


def warnings(result: VerifyResult, lang: str) -> Iterator[Line]:
    for text in dict.fromkeys(warning.text(lang) for warning in result.warnings):
        yield ((_label("warning", lang), "yellow"), " ", text)


def last_line(result: VerifyResult, reason: str) -> Line:
    """`truepass: VERDICT` and its marks are the same in every language: the audit reads them in transcripts."""
    return ("truepass: ", (f"{result.verdict}{_mark(result)}", VERDICT_STYLES[result.verdict]), f" - {reason}")


def _mark(result: VerifyResult) -> str:
    if result.verdict is Verdict.PASS and not result.shows_fix:
        uncontrolled = (scene for scene in result.scenes if scene.issue or scene.cause in _NO_CONTROL)
        return " (guard)" if all(scene.guard for scene in uncontrolled) else _WITHOUT_CONTROL
    if result.shows_fix and not any(scene.control is Control.FIRM for scene in result.scenes):
        return " (weak control)"
    return ""


def details(scene: SceneResult, lang: str, *, most_findings: int = views.MOST_FINDINGS) -> Iterator[Line]:
    """Yield what a command showed: each side's count, the tests behind the verdict, and the output that explains it."""
    if scene.views:
        yield from views.lines(scene, lang, most=most_findings)
    else:
        yield from _sides(scene, lang)
        yield from _test_lists(scene, lang)
    yield from changed_tests(scene.changed_tests, lang, spaced=True)
    yield from suspects.lines(scene.suspects, lang)
    if scene.output:
        yield ""
        yield ((_label("base_output" if scene.verdict is Verdict.PASS else "output", lang), "bold"),)
        yield from (f"  {line}" for line in scene.output.splitlines())


def _sides(scene: SceneResult, lang: str) -> Iterator[Line]:
    before, now = scene.before, scene.now
    for label, side in (("before", before), ("now", now)):
        if side:
            yield ((_label(label, lang), "bold"), " ", _outcome(side, lang))
    if before and now and now.exit_code is not None and not (before.summary or now.summary):
        yield ((say("verify.label.exit_status_only").text(lang), "dim"),)


def _test_lists(scene: SceneResult, lang: str) -> Iterator[Line]:
    # A closed issue's check is run again without a base, so its lists have other headings.
    topic = "issues" if scene.issue and not scene.before else "verify"
    for name, look in _TEST_LISTS.items():
        if tests := getattr(scene, name):
            yield ""
            yield ((say(f"{topic}.list.{name}", count=len(tests)).text(lang), f"bold {look.style}"),)
            yield from _tests(tests, lang, message_lines=look.message_lines)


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
    if side.narrowed:
        words = say("verify.count.narrowed", counts=words).text(lang)
    runs = say("verify.count.runs", failures=side.failures, runs=side.runs).text(lang)
    return f"{words}; {runs}" if side.runs > 1 else words


def _tests(tests: Sequence[NamedTest], lang: str, *, message_lines: int) -> Iterator[Line]:
    said = None
    for test in tests[:_MOST_TESTS]:
        yield f"  {test.id}"
        # Tests of one parameter list often fail in the same words.
        if test.message != said:
            yield from (((f"      {line[:200]}", "dim"),) for line in mask(test.message).splitlines()[:message_lines])
        said = test.message
    yield from more(len(tests) - _MOST_TESTS, lang)


def changed_tests(tests: Sequence[ChangedTest], lang: str, *, spaced: bool) -> Iterator[Line]:
    failures = {test.id: test.message for test in tests}
    groups = by_change([AcceptedTest(test.key, test.id, test.file, test.how, test.old, test.new) for test in tests])
    for group in groups[:_MOST_CHANGES]:
        if spaced:
            yield ""
        yield from changed_test_lines(group, lang, failure=failures[group[0].id])
    yield from more(sum(map(len, groups[_MOST_CHANGES:])), lang)


def _label(name: str, lang: str) -> str:
    return say(f"verify.label.{name}").text(lang)
