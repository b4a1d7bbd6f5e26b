"""A verify result as one offline HTML file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from truepass.core.verdict import Verdict
from truepass.render import html
from truepass.render.terminal import Line, plain_text
from truepass.verify.records import SceneResult, VerifyResult
from truepass.verify.report import command, reach, sabotage, scenes
from truepass.verify.report.issues import issue_lines

_MOST_FINDINGS = 500


def document(result: VerifyResult, last_line: Line, root: Path, lang: str, *, name: str = "verify") -> str:
    """`last_line` is the terminal report's, with the verdict. What did not pass comes first."""
    label, _, reason = plain_text(last_line).removeprefix("truepass: ").partition(" - ")
    ordered = sorted(result.scenes, key=lambda scene: list(Verdict).index(scene.verdict))
    return html.render(
        "verify/report/page.html",
        lang,
        result=result,
        name=name,
        label=label,
        reason=reason,
        heading=_styled([*command.verdict_explained(result, lang), *command.heading(result, lang)]),
        advice=list(dict.fromkeys(step.text(lang) for scene in ordered for step in scene.advice)),
        scenes=[
            (
                scene,
                _styled(
                    scenes.explanation(result, scene, lang)
                    if scene.spec
                    else command.details(scene, lang, most_findings=_MOST_FINDINGS)
                ),
                list(_pictures(scene, root)),
            )
            for scene in ordered
        ],
        ending=_styled(
            [*reach.lines(result, lang), *sabotage.lines(result.sabotage, lang), *issue_lines(result.issues, lang)]
        ),
    )


def _styled(lines: Iterable[Line]) -> list[list[tuple[str, str]]]:
    """Return the terminal's lines as lists of a text and its style, without an empty first line."""
    rows = ((line,) if isinstance(line, str) else line for line in lines)
    found = [[(part, "") if isinstance(part, str) else part for part in row] for row in rows]
    return found[1:] if found[:1] == [[("", "")]] else found


def _pictures(scene: SceneResult, root: Path) -> Iterator[tuple[str, bytes]]:
    for name in scene.captures:
        if name.endswith(".png"):
            with suppress(OSError):
                yield name, (root / name).read_bytes()
