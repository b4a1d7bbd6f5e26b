import os
import sys
import time
from functools import partial
from pathlib import Path

import click

from truepass.cli.options import (
    FILE,
    Duration,
    WithCommand,
    check_options,
    chosen_issue,
    issue_options,
    json_option,
    junit_option,
    lang_option,
    language,
    project_root,
)
from truepass.cli.output import print_json, write_file
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.issues.verifying import verify_command, verify_specs
from truepass.render import terminal
from truepass.specs.places import may_be_specs
from truepass.verify.report import command as verify
from truepass.verify.report import junit, scenes


@click.command("verify", cls=WithCommand)
@click.argument("specs", nargs=-1, metavar="[SPEC...]")
@click.option("--base", metavar="REV", help="The code before the change. Default: worked out from git, and printed.")
@click.option("--guard", is_flag=True, help="For a refactor: both sides must pass, and no fix is shown.")
@check_options
@click.option(
    "--sabotage/--no-sabotage", default=None, help="Break the change in small ways and list what goes unnoticed."
)
@click.option("--budget", type=Duration(), help="The time for sabotage. Default: 5m.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1, 64), default=1, metavar="N", help="How many mutants at once. Default: 1."
)
@junit_option
@click.option("--html", "html_file", type=FILE, help="Also write an HTML report.")
@issue_options
@click.option("--closed", is_flag=True, help="Run the checks of closed issues again, and reopen those that fail.")
@click.option("--yes", "-y", is_flag=True, help="Also run an issue's recorded commands that this clone has never run.")
@lang_option
@json_option
def command(
    *,
    specs: tuple[str, ...],
    argv: list[str],
    base: str | None,
    guard: bool,
    runs: int,
    known_failures: bool,
    setup: tuple[str, ...],
    timeout: float | None,
    sabotage: bool | None,
    budget: float | None,
    jobs: int,
    junit_file: Path | None,
    html_file: Path | None,
    issue: str | None,
    no_issue: bool,
    covers: tuple[str, ...],
    closed: bool,
    yes: bool,
    lang: str | None,
    as_json: bool,
) -> int:
    """Prove a fix: run COMMAND, or a spec's scenes, on the current files and on the code before the change.

    \b
    truepass verify -- pytest -q
    truepass verify --setup "npm run build" -- npm test
    truepass verify coupons      (a file, a folder or a name in .truepass/specs; by default, all there)
    truepass verify --issue lost-jobs      (with no command: that issue's checks, again)

    Exits 0 for pass, 1 code_defect, 3 spec_defect, 4 needs_human, 5 cannot_run.
    """
    is_bare, replayed = not (argv or specs), ""
    is_one_check = guard or known_failures or covers or sabotage is not None or runs > 1
    if closed and (is_one_check or base or no_issue or issue is not None or not is_bare):
        raise click.UsageError(
            "--closed runs the closed issues' own checks, and takes only --setup, --timeout and --yes."
        )
    if is_bare and not (closed or no_issue) and (issue is not None or _has_no_specs()):
        from truepass.issues.replay import own_checks

        name, spec = own_checks(issue)
        replayed, specs = "" if is_one_check else name, (spec,) if spec else ()
    if not (closed or replayed or argv or may_be_specs(specs, Path.cwd())):
        flag = f"--issue {issue} " if issue else ""
        example = f"truepass verify {flag}-- {' '.join(specs) or 'pytest -q'}"
        raise click.UsageError(f"Put the command after two dashes: {example}")
    _check_targets(junit_file, html_file)
    lang = language(lang)
    started = time.monotonic()

    def progress(step: Message) -> None:
        terminal.progress(step.text(lang), since=started)

    def consent(line: str) -> bool:
        question = terminal.harmless(say("issues.recheck.ask", command=line).text(lang))
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    if closed or replayed:
        from truepass.issues.replay import verify_closed, verify_issue

        again = verify_closed if closed else partial(verify_issue, replayed, base=base)
        result = again(setup=setup, timeout=timeout, progress=progress, consent=consent)
    else:
        run = partial(verify_specs, specs, command=argv or None) if specs or not argv else partial(verify_command, argv)
        result = run(
            base=base,
            guard=guard,
            runs=runs,
            known_failures=known_failures,
            setup=setup,
            timeout=timeout,
            sabotage=sabotage,
            budget=budget,
            jobs=jobs,
            progress=progress,
            issue=chosen_issue(issue, no_issue=no_issue),
            covers=covers,
        )
    report = scenes.replay_lines if closed or replayed else scenes.lines if result.specs else verify.lines
    lines = list(report(result, lang))
    try:
        if junit_file:
            write_file(junit_file, junit.document(result, lang))
        if html_file:
            from truepass.verify.report import html

            write_file(html_file, html.document(result, lines[-1], project_root(), lang))
    except InputError as error:
        terminal.show(() if as_json else lines)
        raise InputError(f"{error}. The verdict was {result.verdict}.") from error
    if as_json:
        print_json(verify.document(result, lang))
    else:
        terminal.show(lines)
    return result.verdict.exit_code


def _check_targets(junit_file: Path | None, html_file: Path | None) -> None:
    """Before a run that may take minutes."""
    if junit_file and html_file and os.path.realpath(junit_file) == os.path.realpath(html_file):
        raise click.UsageError("--junit and --html name the same file.")
    for path in filter(None, (junit_file, html_file)):
        nearest = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
        if nearest != path and not os.path.isdir(nearest):
            raise InputError(f"{path}: cannot be written: {nearest} is not a folder")
        if os.path.exists(nearest) and not os.access(nearest, os.W_OK):
            raise InputError(f"{path}: cannot be written: no permission to write to {nearest}")


def _has_no_specs() -> bool:
    """Whether a bare `verify` can only mean an issue's checks."""
    return (project_root() / ".truepass").is_dir() and not may_be_specs((), Path.cwd())
