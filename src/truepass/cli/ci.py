"""`truepass ci`"""

import os
import re
import sys
from pathlib import Path

import click

from truepass.ci import github
from truepass.ci import report as ci
from truepass.ci.api import fetch_for, verify_proposal
from truepass.ci.records import CiResult, Proposal
from truepass.cli.options import (
    FILE,
    WithCommand,
    check_options,
    fail_on_option,
    json_option,
    junit_option,
    lang_option,
    report_file_option,
)
from truepass.cli.output import json_text, print_json, show_report, write_file
from truepass.cli.usage import UsageError
from truepass.core.errors import InputError
from truepass.core.messages import message_of, say
from truepass.core.verdict import Verdict, overall
from truepass.render import terminal
from truepass.repo.settings import stated_language
from truepass.system.saving import writing
from truepass.verify.report import junit


@click.command("ci", cls=WithCommand)
@click.argument("specs", nargs=-1, metavar="[SPEC...]")
@click.option("--base", metavar="BRANCH", help="What the change is to be merged into. Default: from GitHub's event.")
@click.option("--title", help="The pull request's title. Default: from GitHub's event.")
@click.option("--labels", metavar="A,B", help="The pull request's labels. Default: from GitHub's event.")
@click.option(
    "--fix/--no-fix",
    default=None,
    help="Require a check that fails without the change. Default: if the title or a label marks a fix.",
)
@fail_on_option
@click.option("--look", multiple=True, metavar="PATH", help="Also look at this page, before and after. Repeatable.")
@check_options
@click.option(
    "--summary",
    "summary_file",
    type=FILE,
    help="Append the report to this file, as Markdown. Default: $GITHUB_STEP_SUMMARY.",
)
@report_file_option
@junit_option
@click.option("--fetch-only", is_flag=True, help=f"Fetch the base, with ${github.TOKEN} on GitHub, and run nothing.")
@lang_option
@json_option
def command(
    *,
    specs: tuple[str, ...],
    argv: list[str],
    base: str | None,
    title: str | None,
    labels: str | None,
    fix: bool | None,
    fail_on: frozenset[Verdict],
    look: tuple[str, ...],
    runs: int,
    known_failures: bool,
    setup: tuple[str, ...],
    timeout: float | None,
    summary_file: Path | None,
    report_file: Path | None,
    junit_file: Path | None,
    fetch_only: bool,
    lang: str | None,
    as_json: bool,
) -> int:
    """Verify a pull request: run COMMAND and the specs against its base, by the base branch's settings and approvals.

    \b
    truepass ci -- pytest -q      (in GitHub Actions)
    truepass ci --base origin/main --title "$TITLE" --summary summary.md -- npm test

    One that is marked as a fix needs a check that fails on the base, or if it changes only styles, a page on
    which it shows. For any other, the checks only have to pass.
    SPEC is as for verify, or `none`; by default, all in .truepass/specs.
    """
    proposal = _proposal(base, title, labels)
    if fetch_only:
        return _fetch(proposal, lang, as_json=as_json)
    is_summary_named = summary_file is not None
    summary_file, output_file = summary_file or _named("GITHUB_STEP_SUMMARY"), _named("GITHUB_OUTPUT")
    # The checks run several times, and are meant to fail on the base. What they would tell the runner is dropped.
    os.environ.update({name: os.devnull for name in github.STEP_FILES if name in os.environ})
    os.environ.pop(github.TOKEN, None)
    try:
        result = verify_proposal(
            proposal,
            command=argv,
            specs=_one_a_line(specs),
            look=_one_a_line(look),
            fix=fix,
            runs=runs,
            known_failures=known_failures,
            setup=setup,
            timeout=timeout,
            progress=lambda step: terminal.progress(step.text(lang or stated_language())),
        )
    except InputError as error:
        _append(summary_file, ci.refusal(message_of(error), lang or stated_language()))
        raise
    lang, result = lang or result.lang, ci.with_own_advice(result)
    written: list[Path] = []
    try:
        if summary_file:
            used = summary_file.stat().st_size if summary_file.is_file() else 0
            _append(summary_file, ci.markdown(result, lang, limit=github.LARGEST_SUMMARY - used))
            if is_summary_named:
                written.append(summary_file)
        if report_file:
            write_file(report_file, json_text(ci.document(result, lang)))
            written.append(report_file)
        if junit_file:
            write_file(junit_file, junit.document(result.verified, lang))
            written.append(junit_file)
    finally:
        # The verdict is not lost with a file.
        show_report(list(ci.lines(result, lang)), ci.document(result, lang) if as_json else None, written, lang)
    _append(output_file, _outputs(result))
    # Each scene counts, since a verdict that is let through may outrank one that is not.
    failing = [scene.verdict for scene in result.verified.scenes if scene.verdict in fail_on]
    return overall(failing).exit_code if failing else 0


def _one_a_line(values: tuple[str, ...]) -> list[str]:
    return [line.strip() for value in values for line in value.splitlines() if line.strip()]


def _proposal(base: str | None, title: str | None, labels: str | None) -> Proposal:
    found = github.proposal_in(os.environ)
    if not (found or base):
        raise UsageError(say("usage.ci_base"))
    proposal = found or Proposal("")
    if base:
        proposal = proposal._replace(target=base, target_commit="", made=None)
    return proposal._replace(
        title=proposal.title if title is None else title,
        labels=proposal.labels if labels is None else tuple(re.split(r"[,\n]", labels)),
    )


def _fetch(proposal: Proposal, lang: str | None, *, as_json: bool) -> int:
    reason = fetch_for(proposal, git_options=github.git_options(os.environ))
    text = reason and reason.text(lang or stated_language())
    if as_json:
        print_json({"fetched": not reason, "reason": text})
    elif text:
        terminal.show([text], file=sys.stderr)
    return Verdict.CANNOT_RUN.exit_code if reason else 0


def _outputs(result: CiResult) -> str:
    verified = result.verified
    facts = {"verdict": verified.verdict.value, "base": verified.base.rev if verified.base else ""}
    return github.outputs({**facts, "is-fix": result.is_fix, "shows-fix": verified.shows_fix})


def _named(variable: str) -> Path | None:
    return Path(path) if (path := os.environ.get(variable)) else None


def _append(path: Path | None, text: str) -> None:
    if path:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write(text)
