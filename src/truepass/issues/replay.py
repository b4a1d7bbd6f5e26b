"""Running the checks of issues again: an open one's against its base, a closed one's to see whether it came back."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.masking.commands import unset_variables
from truepass.core.messages import Message, say
from truepass.core.verdict import Verdict
from truepass.evidence.conversation.facts import Result
from truepass.evidence.entries import Entry, RunData
from truepass.evidence.observations import Observation
from truepass.evidence.saved_commands import SavedCommand
from truepass.issues import is_inside
from truepass.issues.api import kept, opening
from truepass.issues.link import IssueLink, issue_result
from truepass.issues.records import Issue
from truepass.issues.saved_checks import to_run_again
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.repo.settings import parse_duration
from truepass.system.process.supervised import Finished
from truepass.verify.api import spelled_out
from truepass.verify.change import Change
from truepass.verify.command import ledger_facts, verify_change
from truepass.verify.command_check import CommandCheck
from truepass.verify.inplace import RunResult, failing_tests, recorded_run, result_of, run_in_place
from truepass.verify.obstacles import as_obstacle
from truepass.verify.recheck import recheck, run_in_copy
from truepass.verify.records import CannotRun, Cause, IssueResult, SceneResult, VerifyResult
from truepass.verify.sabotage.campaign import SabotagePlan
from truepass.verify.session import verified
from truepass.verify.sides.pair import Progress
from truepass.verify.sides.preparation import preparation_for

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
    with kept(cwd) as (project, issue_store):
        issue = issue_store.index.get(name)
        if not (checks := to_run_again(issue_store, issue)):
            raise InputError(
                f"{issue.name} has no check yet. Give one: truepass verify --issue {issue.name} -- COMMAND"
            )
    return _Replay(project.root, base, setup, timeout, progress, consent).run([(issue, checks)])


def own_checks(name: str | None) -> tuple[str, str]:
    """For the issue of this name, or the one at hand: its name if it has checks to run again, and its spec's path."""
    with kept(".", writes=False) as (project, issue_store):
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
    with kept(cwd) as (project, issue_store):
        closed = [issue for issue in issue_store.index.issues if issue.state == "closed" and not issue.elsewhere]
        work = [(issue, to_run_again(issue_store, issue)) for issue in closed]
        warnings = list(issue_store.index.warnings)
    if idle := [issue.name for issue, checks in work if not checks]:
        warnings.append(say("issues.warn.no_checks", names=", ".join(idle)))
    result = _Replay(project.root, None, setup, timeout, progress, consent).run([each for each in work if each[1]])
    nothing = SceneResult(name="--closed", verdict=Verdict.CANNOT_RUN, reason=say("issues.recheck.nothing"))
    return replace(result, scenes=result.scenes or (nothing,), warnings=(*warnings, *result.warnings))


class _Replay:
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
        self._progress = progress or (lambda _step: None)
        self._consent = consent or (lambda _line: False)

    def run(self, work: Sequence[tuple[Issue, Sequence[Observation]]]) -> VerifyResult:
        parts: list[VerifyResult] = []
        issues = []
        for issue, checks in work:
            own = list(self._checks_of(issue, checks))
            parts += [
                replace(part, scenes=tuple(replace(each, issue=issue.name) for each in part.scenes)) for part in own
            ]
            issues.append(self._concluded(issue, any(part.verdict is Verdict.CODE_DEFECT for part in own)))
        based = [part for part in parts if part.base and part.base.reason.key != "issues.base.none"]
        return VerifyResult(
            scenes=tuple(scene for part in parts for scene in part.scenes),
            base=based[0].base if based else None,
            warnings=tuple(warning for part in parts for warning in part.warnings),
            fingerprint=parts[-1].fingerprint if parts else None,
            specs=tuple({spec.name: replace(spec, base=None) for part in parts for spec in part.specs}.values()),
            issues=tuple(issues),
        )

    def _checks_of(self, issue: Issue, checks: Sequence[Observation]) -> Iterator[VerifyResult]:
        for check in checks:
            recipe = check.saved_command
            self._progress(say("issues.recheck.step", name=issue.name, command=recipe.line))
            try:
                yield self._played(issue, check)
            except (InputError, ValueError) as error:
                reason = say("issues.recheck.cannot", error=str(error))
                name = recipe.spec or recipe.command
                yield VerifyResult(scenes=(SceneResult(name=name, verdict=Verdict.CANNOT_RUN, reason=reason),))
            except (CannotRun, GitError, OSError) as error:
                yield VerifyResult(scenes=(as_obstacle(error).scene(recipe.spec or recipe.command),))

    def _played(self, issue: Issue, observation: Observation) -> VerifyResult:
        recipe, is_closed = observation.saved_command, issue.state != "open"
        folder = Path(os.path.realpath(self._root / recipe.folder))
        if not (folder.is_relative_to(self._root) and os.path.isdir(folder)):
            raise InputError(f"{recipe.folder}: no such folder in the repository")
        if "[masked]" in recipe.line:
            raise InputError("its command held a secret, which was not stored. Take it from a variable instead.")
        if unset := unset_variables(recipe.command):
            raise InputError(f"its command takes a secret from {unset[0]}, which is not set. Export it.")
        base = self._base or next(iter(recipe.values("--base")), None)
        link = IssueLink(
            issue.name,
            recipe.covers,
            recipe.without("--base"),
            is_base_named=bool(base),
            is_replay=True,
            is_recheck=is_closed,
        )
        setup = self._setup or recipe.values("--setup")
        timeout = self._timeout or next(map(parse_duration, recipe.values("--timeout")), None)
        runs = max(int(next(iter(recipe.values("--runs")), 1)), 1)
        if recipe.spec:
            return self._spec(recipe, link, None if is_closed else base, setup, timeout, runs)
        argv, name = spelled_out(recipe.argv)
        if recipe.action == "run":
            self._require_consent(recipe)
            if not is_closed:
                return _result_of(run_in_place(argv, name, folder, link, None, None), ())

            def in_copy(project: Project | Exception) -> Finished:
                if isinstance(project, Exception):
                    raise project
                preparation = preparation_for(project, setup=setup, timeout=timeout)
                return run_in_copy(project, CommandCheck(argv=argv, name=name), preparation)

            return _result_of(recorded_run(argv, name, folder, link, in_copy), observation.tests)
        guard, known_failures = (flag in recipe.options for flag in ("--guard", "--known-failures"))
        check = CommandCheck(argv=argv, name=name, runs=runs, guard=guard, known_failures=known_failures)

        def run(change: Change) -> VerifyResult:
            preparation = preparation_for(change.project, setup=setup, timeout=timeout)
            if is_closed:
                return recheck(change, check, observation.tests, preparation, self._progress)
            return verify_change(change, check, preparation, SabotagePlan(), self._progress)

        return verified(
            folder,
            name,
            link,
            choose=lambda project: link.base_for_command(project, base),
            run=run,
            facts=ledger_facts,
        )

    def _spec(
        self,
        recipe: SavedCommand,
        link: IssueLink,
        base: str | None,
        setup: Sequence[str],
        timeout: float | None,
        runs: int,
    ) -> VerifyResult:
        from truepass.specs.loading import load
        from truepass.verify.scenes.spec import options_in
        from truepass.verify.scenes.suite import SpecSuite

        if not is_inside(self._root / recipe.spec, self._root):
            raise InputError(f"{recipe.spec}: outside the repository")
        loaded = load(self._root / recipe.spec, shown=recipe.spec, root=self._root)
        if link.is_recheck and loaded.spec:
            guards = tuple(scene._replace(guard=True) for scene in loaded.spec.scenes)
            loaded = loaded._replace(spec=loaded.spec._replace(scenes=guards))
        options = options_in(setup=setup, timeout=timeout, runs=runs, plan=SabotagePlan(), progress=self._progress)
        result = SpecSuite([loaded], None, base, options, link).verify(self._root)
        return replace(result, scenes=tuple(map(_as_rechecked, result.scenes))) if link.is_recheck else result

    def _require_consent(self, recipe: SavedCommand) -> None:
        """Someone else's command, written for their own folder, may do what no copy contains, such as a deploy."""
        with kept(self._root, writes=False) as (_project, issue_store):
            runs = issue_store.ledger.entries(RunData) if issue_store.ledger else []
        known = {(run.data.command, run.data.cwd) for run in runs}
        if (recipe.command, recipe.folder) not in known and not self._consent(recipe.line):
            raise CannotRun(say("issues.recheck.unknown", command=recipe.line), say("issues.recheck.consent"))

    def _concluded(self, before: Issue, has_failed: bool) -> IssueResult:
        with kept(self._root) as (_project, issue_store), issue_store.changing() as index:
            issue = index.get(before.name)
            if reopened := has_failed and issue.state == "closed":
                assert issue_store.ledger
                checks = [
                    check.last.entry for check in issue_store.checks(issue) if check.last.verdict is Verdict.CODE_DEFECT
                ]
                symptom, facts = "; ".join(issue.attempt.symptoms), {"spec": issue.attempt.fact("spec")}
                issue = issue_store.save(issue.name, [opening(issue_store, symptom, facts)])
                # The failures are the new attempt's first checks: it is not fixed until they pass.
                for entry in filter(None, checks):
                    data = entry.data._replace(attempt=issue.attempt.keys[0], covers=())
                    issue_store.ledger.append(Entry(data, entry.fingerprint, entry.tree, issue=issue.name))
                issue = issue_store.save(issue.name)
            return issue_result(issue_store.status(issue), reopened=reopened)


def _result_of(run: RunResult, tests: Sequence[str]) -> VerifyResult:
    """`tests` are those that showed the fix, if known."""
    verdicts = {
        Result.PASSED: Verdict.PASS,
        Result.FAILED: Verdict.CODE_DEFECT,
        Result.ERRORED: Verdict.CODE_DEFECT,
    }
    verdict = verdicts.get(result_of(run), Verdict.CANNOT_RUN)
    reason = say(f"issues.ran.{verdict}", code=run.exit_code)
    failing = failing_tests(run)
    if tests and run.summary and len(failing) == run.summary.failed > 0 and set(tests).isdisjoint(failing):
        verdict, reason = Verdict.CANNOT_RUN, say("issues.recheck.unnamed")
    scene = SceneResult(
        name=run.command,
        verdict=verdict,
        reason=reason,
        evidence=run.evidence,
        output="" if verdict is Verdict.PASS else "\n".join(run.output.splitlines()[-_OUTPUT_LINES:]),
    )
    return VerifyResult(scenes=(scene,), warnings=run.warnings, fingerprint=run.fingerprint)


def _as_rechecked(scene: SceneResult) -> SceneResult:
    """Both sides had the current files, so there is nothing to say about a base."""
    reason = scene.reason.values["reason"] if "more" in scene.reason.values else scene.reason
    rows = tuple(replace(row, before=None, outcome_before=None) for row in scene.comparisons)
    assert isinstance(reason, Message)
    reason = say("issues.recheck.holds") if scene.cause in (Cause.GUARD_HOLDS, Cause.SHOWN) else reason
    return replace(scene, reason=reason, guard=False, before=None, comparisons=rows)
