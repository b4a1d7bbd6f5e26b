"""Running the checks of issues again: an open one's against its base, a closed one's to see whether it came back."""

import os
from collections.abc import Callable, Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.masking.commands import unset_variables
from truepass.core.messages import Message, say
from truepass.core.verdict import Proof, Verdict
from truepass.evidence.conversation.facts import Result
from truepass.evidence.entries import CheckData, Entry, RunData, VerifyData
from truepass.evidence.observations import Observation
from truepass.evidence.saved_commands import LOOK, MOCKUP, SavedCommand
from truepass.issues import is_inside
from truepass.issues.api import issues_in, opening
from truepass.issues.link import IssueChoice, issue_result, link_to_issue
from truepass.issues.records import Issue, IssueState
from truepass.issues.saved_checks import to_run_again
from truepass.issues.store import IssueStore
from truepass.issues.verifying import run_for_issue, verify_for_issue, with_issue
from truepass.repo.project import open_project
from truepass.repo.setting_values import parse_duration
from truepass.verify.command.check import CommandCheck
from truepass.verify.command.recheck import run_in_copy
from truepass.verify.inplace import RunResult, failing_tests, record_run, result_of
from truepass.verify.obstacles import OBSTACLES, as_obstacle
from truepass.verify.reach.records import joined_reach
from truepass.verify.records import CannotRun, Cause, IssueResult, SceneResult, VerifyResult
from truepass.verify.request import VerifyRequest, parse_command, silent
from truepass.verify.sides.pair import Progress

Consent = Callable[[str], bool]
"""Whether a command line from a committed record may be run."""

_OUTPUT_LINES = 15


def verify_issue(
    name: str,
    *,
    cwd: str | os.PathLike[str] = ".",
    base: str | None = None,
    setup: Sequence[str] = (),
    timeout: float | None = None,
    progress: Callable[[Message], None] | None = None,
    consent: Consent | None = None,
) -> VerifyResult:
    """Run an issue's checks again: its spec, and the commands in its ledger and its record. Raises InputError.

    A closed issue is opened again if one fails. `consent` is asked about each command of a `run` that this clone has
    never run; without it, none of those is run.
    """
    with issues_in(cwd) as (project, issue_store):
        issue = issue_store.index.get(name)
        if not (checks := to_run_again(issue_store, issue)):
            raise InputError(say("issue_errors.no_check", name=issue.name))
    return _Replay(project.root, base, setup, timeout, progress, consent).run([(issue, checks)])


def own_checks(name: str | None) -> tuple[str, str]:
    """Return what a bare `verify` can run for the issue of this name, or for the one at hand.

    The first value is the issue's name if it has checks to run again, and the second is its spec's path. Either may be
    empty.
    """
    with issues_in(".", writes=False) as (project, issue_store):
        if name is None and len(issue_store.index.at_hand) != 1:
            return "", ""
        issue = issue_store.index.at_hand[0] if name is None else issue_store.index.get(name)
        spec = issue.attempt.fact("spec")
        path = spec and os.path.relpath(project.root / spec, project.cwd)
        return issue.name if to_run_again(issue_store, issue) else "", path


def verify_closed(
    *,
    cwd: str | os.PathLike[str] = ".",
    setup: Sequence[str] = (),
    timeout: float | None = None,
    progress: Callable[[Message], None] | None = None,
    consent: Consent | None = None,
) -> VerifyResult:
    """Run the checks of all closed issues on the current files, and open again each one that fails.

    Every check runs in a copy. `consent` is as for `verify_issue`.
    """
    with issues_in(cwd) as (project, issue_store):
        closed = [
            issue for issue in issue_store.index.issues if issue.state is IssueState.CLOSED and not issue.elsewhere
        ]
        work = [(issue, to_run_again(issue_store, issue)) for issue in closed]
        warnings = list(issue_store.index.warnings)
    if idle := [issue.name for issue, checks in work if not checks]:
        warnings.append(say("issues.warn.no_checks", names=", ".join(idle)))
    result = _Replay(project.root, None, setup, timeout, progress, consent).run([each for each in work if each[1]])
    nothing = SceneResult(name="--closed", verdict=Verdict.CANNOT_RUN, reason=say("issues.recheck.nothing"))
    return replace(result, scenes=result.scenes or (nothing,), warnings=(*warnings, *result.warnings))


def _weakest_proof(parts: Sequence[VerifyResult]) -> Proof | None:
    # The enum lists the strongest first.
    return next((proof for proof in reversed(Proof) if any(part.proof is proof for part in parts)), None)


class _Replay:
    """Runs saved checks. `base`, `setup` and `timeout` are the caller's flags, which overrule the saved ones."""

    def __init__(
        self,
        root: Path,
        base: str | None,
        setup: Sequence[str],
        timeout: float | None,
        progress: Progress | None,
        consent: Consent | None,
    ) -> None:
        self._root, self._base, self._setup, self._timeout = root, base, setup, timeout
        self._progress = progress or silent
        self._consent = consent

    def run(self, work: Sequence[tuple[Issue, Sequence[Observation]]]) -> VerifyResult:
        parts: list[VerifyResult] = []
        issues, bases = [], []
        for issue, checks in work:
            results = [self._result(issue, check) for check in checks]
            issues.append(self._conclude(issue, has_failed=any(one.verdict is Verdict.CODE_DEFECT for one in results)))
            # A closed issue's checks have no base to show.
            if issue.is_open:
                bases += [result.base for result in results if result.base]
            parts += results
        return VerifyResult(
            scenes=tuple(scene for part in parts for scene in part.scenes),
            base=bases[0] if bases else None,
            reach=joined_reach([part.reach for part in parts]),
            proof=_weakest_proof(parts),
            warnings=tuple(warning for part in parts for warning in part.warnings),
            fingerprint=parts[-1].fingerprint if parts else None,
            specs=tuple({spec.name: replace(spec, base=None) for part in parts for spec in part.specs}.values()),
            issues=tuple(issues),
            recorded=bool(parts) and all(part.recorded for part in parts),
        )

    def _result(self, issue: Issue, check: Observation) -> VerifyResult:
        """One check that cannot be run does not stop the others."""
        saved = check.saved_command
        name = saved.spec or saved.command
        self._progress(say("issues.recheck.step", name=issue.name, command=saved.line))
        try:
            result = self._run_again(issue, check)
        except (InputError, ValueError) as error:
            result = VerifyResult(scenes=(CannotRun(say("issues.recheck.cannot", error=error)).scene(name),))
        except OBSTACLES as error:
            result = VerifyResult(scenes=(as_obstacle(error).scene(name),))
        return replace(result, scenes=tuple(replace(scene, issue=issue.name) for scene in result.scenes))

    def _run_again(self, issue: Issue, check: Observation) -> VerifyResult:
        saved = check.saved_command
        folder = self._folder_of(saved)
        _require_its_secrets(saved)
        request = self._request(saved, is_recheck=not issue.is_open)
        choice = IssueChoice(issue.name, saved.covers, is_replay=True)
        if saved.spec:
            return self._verify_spec(saved.spec, request, choice)
        if saved.program == LOOK:
            from truepass.verify.look.request import look_of

            looking = replace(request, look=look_of(saved.command), tests_that_showed_the_fix=check.tests)
            return verify_for_issue(folder, looking, choice)
        if saved.program == MOCKUP:
            self._require_consent(saved)
            return _compare_again(folder, saved, choice)
        argv, name = parse_command(saved.argv)
        if saved.action == "run":
            self._require_consent(saved)
            command = CommandCheck(argv=argv, name=name)
            if request.is_recheck:
                return _result_of(_run_in_copy(folder, command, request, choice), check.tests)
            return _result_of(run_for_issue(folder, command, choice), ())
        guard, known_failures = "--guard" in saved.options, "--known-failures" in saved.options
        command = CommandCheck(argv=argv, name=name, runs=request.runs, guard=guard, known_failures=known_failures)
        return verify_for_issue(
            folder, replace(request, command=command, tests_that_showed_the_fix=check.tests), choice
        )

    def _folder_of(self, saved: SavedCommand) -> Path:
        folder = Path(os.path.realpath(self._root / saved.folder))
        if not (folder.is_relative_to(self._root) and os.path.isdir(folder)):
            raise InputError(say("issue_errors.no_folder", folder=saved.folder))
        return folder

    def _request(self, saved: SavedCommand, *, is_recheck: bool) -> VerifyRequest:
        """Return a request with the check's flags, and without the check."""
        base = self._base or next(iter(saved.values("--base")), None)
        return VerifyRequest(
            base=None if is_recheck else base,
            setup=self._setup or saved.values("--setup"),
            timeout=self._timeout or next(map(parse_duration, saved.values("--timeout")), None),
            runs=max(int(next(iter(saved.values("--runs")), 1)), 1),
            progress=self._progress,
            saved_flags=saved.without("--base"),
            is_recheck=is_recheck,
        )

    def _verify_spec(self, path: str, request: VerifyRequest, choice: IssueChoice) -> VerifyResult:
        from truepass.specs.loading import load

        if not is_inside(self._root / path, self._root):
            raise InputError(say("issue_errors.outside", path=path))
        loaded = load(self._root / path, shown=path, root=self._root)
        if not request.is_recheck:
            return verify_for_issue(self._root, replace(request, specs=[loaded]), choice)
        # With the current files on both sides, a scene can only be asked to hold, as a guard is.
        if loaded.spec:
            guards = tuple(scene._replace(guard=True) for scene in loaded.spec.scenes)
            loaded = loaded._replace(spec=loaded.spec._replace(scenes=guards))
        result = verify_for_issue(self._root, replace(request, specs=[loaded]), choice)
        return replace(result, scenes=tuple(map(_without_base, result.scenes)))

    def _require_consent(self, saved: SavedCommand) -> None:
        """Someone else's command, written for their own folder, may do what no copy contains, such as a deploy."""
        kind: type[CheckData] = VerifyData if saved.program == MOCKUP else RunData
        with issues_in(self._root, writes=False) as (_project, issue_store):
            runs = issue_store.ledger.entries(kind) if issue_store.ledger else []
        was_run_here = any((run.data.command, run.data.cwd) == (saved.command, saved.folder) for run in runs)
        if not was_run_here and not (self._consent and self._consent(saved.line)):
            raise CannotRun(say("issues.recheck.unknown", command=saved.line), say("issues.recheck.consent"))

    def _conclude(self, before: Issue, *, has_failed: bool) -> IssueResult:
        with issues_in(self._root) as (_project, issue_store), issue_store.changing() as index:
            issue = index.get(before.name)
            reopened = has_failed and issue.state is IssueState.CLOSED
            if reopened:
                issue = _reopen(issue_store, issue)
            return issue_result(issue_store.status(issue), reopened=reopened)


def _require_its_secrets(saved: SavedCommand) -> None:
    if "[masked]" in saved.line:
        raise InputError(say("issue_errors.secret_dropped"))
    if unset := unset_variables(saved.command):
        raise InputError(say("issue_errors.secret_unset", name=unset[0]))


def _run_in_copy(folder: Path, command: CommandCheck, request: VerifyRequest, choice: IssueChoice) -> RunResult:
    """A closed issue's `run` is repeated without anyone watching, so it must not touch the user's own files."""
    with open_project(folder) as project:
        link = link_to_issue(project, choice)
        finished = run_in_copy(project, command, request.options_in(project)).finished
        return with_issue(record_run(command, finished, folder, project, link.label), link, project)


def _compare_again(folder: Path, saved: SavedCommand, choice: IssueChoice) -> VerifyResult:
    from truepass.issues.mockups import mockup_for_issue
    from truepass.pages.report import reason
    from truepass.verify.app.mockup_runs import mockup_request_of

    with chdir(folder):
        result, warnings, is_recorded = mockup_for_issue(mockup_request_of(saved), choice)
    scene = SceneResult(name=saved.command, verdict=result.verdict, reason=reason(result))
    return VerifyResult(scenes=(scene,), warnings=warnings, recorded=is_recorded)


def _reopen(issue_store: IssueStore, issue: Issue) -> Issue:
    assert issue_store.ledger
    failures = [check.last.entry for check in issue_store.checks(issue) if check.last.verdict is Verdict.CODE_DEFECT]
    symptom, facts = "; ".join(issue.attempt.symptoms), {"spec": issue.attempt.fact("spec")}
    issue = issue_store.save(issue.name, [opening(issue_store, symptom, facts)])
    # The failures are the new attempt's first checks: it is not fixed until they pass.
    for entry in filter(None, failures):
        data = entry.data._replace(attempt=issue.attempt.keys[0], covers=())
        issue_store.ledger.append(Entry(data, entry.fingerprint, entry.tree, issue=issue.name))
    return issue_store.save(issue.name)


def _result_of(run: RunResult, tests: Sequence[str]) -> VerifyResult:
    """Return a `run` as a result of `verify`. `tests` are those that showed the fix, if they are known."""
    verdicts = {
        Result.PASSED: Verdict.PASS,
        Result.FAILED: Verdict.CODE_DEFECT,
        Result.ERRORED: Verdict.CODE_DEFECT,
    }
    verdict = verdicts.get(result_of(run), Verdict.CANNOT_RUN)
    reason = say(f"issues.ran.{verdict}", code=run.exit_code)
    failing = failing_tests(run)
    are_all_named = bool(failing) and run.summary is not None and len(failing) == run.summary.failed
    # Only other tests failed, and the output does not say whether the issue's own ran.
    if tests and are_all_named and set(tests).isdisjoint(failing):
        verdict, reason = Verdict.CANNOT_RUN, say("issues.recheck.unnamed")
    scene = SceneResult(
        name=run.command,
        verdict=verdict,
        reason=reason,
        evidence=run.evidence,
        output="" if verdict is Verdict.PASS else "\n".join(run.output.splitlines()[-_OUTPUT_LINES:]),
    )
    recorded = run.fingerprint is not None
    return VerifyResult(scenes=(scene,), warnings=run.warnings, fingerprint=run.fingerprint, recorded=recorded)


def _without_base(scene: SceneResult) -> SceneResult:
    """Both sides had the current files, so there is nothing to say about a base."""
    rows = tuple(replace(row, before=None, outcome_before=None) for row in scene.comparisons)
    reason = say("issues.recheck.holds") if scene.cause in (Cause.GUARD_HOLDS, Cause.SHOWN) else scene.reason
    return replace(scene, reason=reason, guard=False, before=None, comparisons=rows)
