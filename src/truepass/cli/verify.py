"""`truepass verify`"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from truepass.cli.options import (
    Duration,
    WithCommand,
    base_option,
    check_options,
    chosen_issue,
    html_option,
    issue_options,
    json_option,
    junit_option,
    lang_option,
    language,
    project_root,
)
from truepass.cli.output import require_writable, show_report, write_file
from truepass.cli.usage import UsageError
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.issues.verifying import verify_command, verify_specs
from truepass.render import terminal
from truepass.repo import settings
from truepass.repo.git import GitError
from truepass.repo.project import open_project
from truepass.specs import FOLDER
from truepass.specs.places import files_in, may_be_specs
from truepass.verify.records import VerifyResult
from truepass.verify.report import command as verify
from truepass.verify.report import junit, scenes


@click.command("verify", cls=WithCommand)
@click.argument("specs", nargs=-1, metavar="[SPEC...]")
@base_option
@click.option(
    "--guard", is_flag=True, help="For a refactor: require a pass before and after the change. That proves no fix."
)
@check_options
@click.option(
    "--sabotage/--no-sabotage", default=None, help="Break the change in small ways and list what goes unnoticed."
)
@click.option("--budget", type=Duration(), help="The time limit for sabotage. Default: 5m.")
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 64),
    default=1,
    metavar="N",
    help="How many runs of sabotage to make at once. Default: 1.",
)
@junit_option
@html_option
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
    """Prove a fix: run COMMAND, or a spec, on the current files and on the code before the change.

    Both runs happen in copies, and your new tests are added to the old code. With nothing named, it runs the
    project's specs, else the open issue's checks, else the project's tests.

    \b
    truepass verify
    truepass verify -- pytest -q
    truepass verify --setup "npm run build" -- npm test
    truepass verify coupons      (a file, a folder or a name in .truepass/specs)
    truepass verify --issue lost-jobs      (with no command: that issue's checks, again)

    \b
    The last line and the exit code say who acts next:
    0  pass         The check fails without the change, and passes with it.
    1  code_defect  The check fails now. Fix the code.
    3  spec_defect  The check shows nothing, as when it also passes without the change. Fix the check.
    4  needs_human  A person must decide, as when an existing test was changed.
    5  cannot_run   Something is missing, and the report says what.
    """
    changes_the_check = guard or known_failures or bool(covers) or sabotage is not None or runs > 1
    names_checks = bool(argv or specs)
    issue_to_replay = ""
    if closed:
        if changes_the_check or names_checks or base or no_issue or issue is not None:
            raise UsageError(say("usage.closed_alone"))
    elif not names_checks and not no_issue:
        issue_to_replay, specs = _checks_of_issue(issue, may_replay=not changes_the_check)
    is_replay = closed or bool(issue_to_replay)
    lang = language(lang)
    check, check_lines = ("", []) if is_replay or argv else _unless_specs(specs, issue, lang)
    _check_targets(junit_file, html_file)
    progress = _progress(lang)

    if is_replay:
        from truepass.issues.replay import verify_closed, verify_issue

        replay = verify_closed if closed else partial(verify_issue, issue_to_replay, base=base)
        result = replay(setup=setup, timeout=timeout, progress=progress, consent=_consent(lang, yes=yes))
        lines = list(scenes.replay_lines(result, lang))
    else:
        result = _verifier(specs, argv, check)(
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
        lines = list(
            scenes.lines(result, lang) if result.specs else verify.lines(result, lang, about_check=check_lines)
        )
    _report(result, lines, lang, junit_file=junit_file, html_file=html_file, as_json=as_json)
    return result.verdict.exit_code


def _checks_of_issue(issue: str | None, *, may_replay: bool) -> tuple[str, tuple[str, ...]]:
    """For a `verify` that names no check: return the issue whose checks to run again, if any, and that issue's spec.

    Where the project has specs and no issue is named, a bare `verify` means those specs.
    """
    if issue is None and (_has_specs() or not (project_root() / ".truepass").is_dir()):
        return "", ()
    from truepass.issues.replay import own_checks

    name, spec = own_checks(issue)
    specs = (spec,) if spec else ()
    return (name if may_replay else ""), specs


def _has_specs() -> bool:
    return bool(files_in(project_root() / FOLDER))


def _unless_specs(specs: Sequence[str], issue: str | None, lang: str) -> tuple[str, list[terminal.Line]]:
    """For a `verify` with no command: return the project's check and a line about it, or nothing where specs run."""
    check, source = ("", "") if specs or _has_specs() else _projects_check()
    if not check:
        _require_specs(specs, issue)
        return "", []
    told = say(f"init.taken.from_{source}", command=check).text(lang)
    return check, [((say("init.taken.label").text(lang), "bold"), " ", told)]


def _projects_check() -> tuple[str, str]:
    """Return the command, if there is one, and where it comes from."""
    if check := settings.load(project_root()).check:
        return check, "settings"
    from truepass.verify.detection.api import found_check

    with suppress(GitError, OSError), open_project(Path.cwd()) as project:
        check = found_check(project)
    return check, "files"


def _require_specs(words: Sequence[str], issue: str | None) -> None:
    """In `truepass verify pytest`, the dashes were forgotten."""
    if may_be_specs(words, Path.cwd()):
        return
    flag = f"--issue {issue} " if issue else ""
    example = f"truepass verify {flag}-- {' '.join(words) or 'COMMAND'}"
    raise UsageError(say("usage.two_dashes" if words else "usage.no_tests", example=example))


def _verifier(specs: Sequence[str], argv: Sequence[str], check: str) -> Callable[..., VerifyResult]:
    if check:
        return partial(verify_command, check, cwd=project_root())
    if argv and not specs:
        return partial(verify_command, argv)
    return partial(verify_specs, specs, command=argv or None)


def _progress(lang: str) -> Callable[[Message], None]:
    started = time.monotonic()
    return lambda step: terminal.progress(step.text(lang), since=started)


def _consent(lang: str, *, yes: bool) -> Callable[[str], bool]:
    def may_run(line: str) -> bool:
        question = terminal.harmless(say("issues.recheck.ask", command=line).text(lang))
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    return may_run


def _report(
    result: VerifyResult,
    lines: Sequence[terminal.Line],
    lang: str,
    *,
    junit_file: Path | None,
    html_file: Path | None,
    as_json: bool,
) -> None:
    try:
        if junit_file:
            write_file(junit_file, junit.document(result, lang))
        if html_file:
            from truepass.verify.report import html

            write_file(html_file, html.document(result, lines[-1], project_root(), lang))
    except InputError as error:
        # The run may have taken minutes, so its verdict is not lost with the file.
        if not as_json:
            terminal.show(lines)
        raise InputError(say("usage.verdict_was", error=error, verdict=result.verdict)) from error
    written = [path for path in (junit_file, html_file) if path]
    show_report(lines, verify.document(result, lang) if as_json else None, written, lang)


def _check_targets(junit_file: Path | None, html_file: Path | None) -> None:
    if junit_file and html_file and os.path.realpath(junit_file) == os.path.realpath(html_file):
        raise UsageError(say("usage.same_file"))
    require_writable(junit_file, html_file)
