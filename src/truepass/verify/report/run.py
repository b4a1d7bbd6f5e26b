"""The result of `truepass run`."""

from collections.abc import Iterator

from truepass.core.messages import say
from truepass.core.verdict import EvidenceClass
from truepass.render.documents import plain
from truepass.render.terminal import Line
from truepass.verify.inplace import RunResult
from truepass.verify.report.issues import issue_lines


def lines(result: RunResult, lang: str) -> Iterator[Line]:
    for warning in result.warnings:
        yield ((say("verify.label.warning").text(lang), "yellow"), " ", warning.text(lang))
    yield from issue_lines(result.issues, lang)
    ran_nothing = result.summary and result.summary.ran_nothing
    key = "no_tests" if ran_nothing and result.evidence is EvidenceClass.ASSUMED else result.evidence
    facts = [f"exit {result.exit_code}", *([result.summary.line] if result.summary else [])]
    failed = result.exit_code or (result.summary and result.summary.failed)
    yield (
        ("truepass run: ", "bold"),
        ("; ".join(facts), "red" if failed else ""),
        ". ",
        say(f"verify.ran.{key}").text(lang),
    )


def document(result: RunResult, lang: str) -> dict[str, object]:
    return {
        "command": result.command,
        "exit_code": result.exit_code,
        "evidence": result.evidence,
        "summary": result.summary and result.summary._asdict(),
        "seconds": result.seconds,
        "fingerprint": result.fingerprint,
        "warnings": [warning.text(lang) for warning in result.warnings],
        "issues": plain(result.issues, lang),
    }
