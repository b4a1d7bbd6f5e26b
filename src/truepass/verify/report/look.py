"""The result of `truepass look`: a few lines, a JSON document, and the HTML report beside its picture."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from truepass.core.messages import say
from truepass.render.documents import plain
from truepass.render.proof import proof_lines
from truepass.render.terminal import Line
from truepass.system.saving import replace_file
from truepass.verify.records import VerifyResult
from truepass.verify.report import command, suspects, views
from truepass.verify.report.issues import issue_lines


def save(result: VerifyResult, root: Path, lang: str) -> Path | None:
    """Write the HTML report, and return its path. A full disk costs the file, but not the verdict."""
    from truepass.verify.report import html

    if result.kept_in:
        with suppress(OSError):
            page = html.document(result, _last_line(result, lang), root, lang, name="look")
            replace_file(result.kept_in / "report.html", page.encode(errors="replace"))
            return result.kept_in / "report.html"
    return None


def document(result: VerifyResult, report: Path | None, root: Path, lang: str) -> dict[str, object]:
    (scene,) = result.scenes
    of_result = {name: plain(getattr(result, name), lang) for name in ("base", "warnings", "issues", "recorded")}
    return {
        "verdict": result.verdict,
        "proof": result.proof,
        "shows_fix": result.shows_fix,
        **{name: plain(getattr(scene, name), lang) for name in ("reason", "advice", "views", "suspects", "output")},
        "expectations": plain(scene.comparisons, lang),
        "picture": next((str(root / path) for path in scene.captures), None),
        "logs": [str(root / path) for path in scene.logs],
        "report": report and str(report),
        **of_result,
    }


def lines(result: VerifyResult, report: Path | None, root: Path, lang: str) -> Iterator[Line]:
    (scene,) = result.scenes
    yield from proof_lines(result.proof, lang)
    yield from command.heading(result, lang)
    if scene.advice and not scene.views:
        # Nothing was seen, so the log and the advice would stand before their reason.
        yield scene.reason.text(lang)
    yield from views.lines(scene, lang, most=views.MOST_FINDINGS)
    yield from suspects.lines(scene.suspects, lang)
    if scene.output:
        yield ((say("verify.label.output").text(lang), "bold"),)
        yield from (f"  {line}" for line in scene.output.splitlines())
    files = [("picture", root / path) for path in scene.captures]
    if report:
        files.append(("report", report))
    for label, path in files:
        yield ((say(f"look.label.{label}").text(lang), "bold"), f" {path}")
    yield from command.warnings(result, lang)
    yield from command.verdict_explained(result, lang)
    for advice in scene.advice:
        yield ((say("verify.label.next").text(lang), "bold"), " ", advice.text(lang))
    yield from issue_lines(result.issues, lang)
    yield _last_line(result, lang)


def _last_line(result: VerifyResult, lang: str) -> Line:
    return command.last_line(result, result.scenes[0].reason.text(lang))
