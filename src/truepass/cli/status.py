"""`truepass status`"""

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.cli.usage import UsageError
from truepass.core.messages import say
from truepass.core.verdict import Proof
from truepass.issues import status_report
from truepass.issues.api import issue_status, issues_in
from truepass.issues.status import Status
from truepass.render import terminal


@click.command("status")
@click.argument("issue", required=False)
@click.option("--markdown", "as_markdown", is_flag=True, help="Print the report as Markdown, for a pull request.")
@lang_option
@json_option
def command(*, issue: str | None, as_markdown: bool, lang: str | None, as_json: bool) -> None:
    """Show how far a change is proven: the checks that pass, what is still to check, and the known risks.

    It counts only the runs that truepass saw. It reports on ISSUE, or the issue that is open, or else the current
    change. It always exits 0; a script reads `proof` or `may_claim_fixed` in --json.
    """
    if as_markdown and as_json:
        raise UsageError(say("usage.markdown_or_json"))
    lang = language(lang)
    result = issue_status(issue)
    if result.proof is Proof.EXERCISED:
        result = _with_control(result)
    if as_json:
        print_json(status_report.document(result, lang))
    else:
        terminal.show([status_report.markdown(result, lang)] if as_markdown else status_report.lines(result, lang))


def _with_control(status: Status) -> Status:
    """Warn where the gate's automatic control is still running, or ended without an answer."""
    from truepass.gate.control.progress import Unanswered, why_unanswered

    with issues_in(".", writes=False) as (project, issue_store):
        why = issue_store.ledger and why_unanswered(project, issue_store.ledger)
    if not why or why is Unanswered.NOT_RUN:
        return status
    key = "control.status_running" if why is Unanswered.RUNNING else f"control.unanswered.{why}"
    others = (warning for warning in status.warnings if warning != say("issues.warn.uncontrolled"))
    return status._replace(warnings=(say(key, program="truepass"), *others))
