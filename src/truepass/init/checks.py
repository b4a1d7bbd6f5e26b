"""Finding, by trial, the command that runs the tests, and the least that a copy needs around it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.init.announcing import Announcer
from truepass.init.databases import DatabaseTrials
from truepass.init.records import InitState, InitStep, InitSubject, NewSettings
from truepass.repo.project import Project
from truepass.testruns.records import CaseOutcome
from truepass.verify.change import no_change
from truepass.verify.command.check import CommandCheck
from truepass.verify.command.recheck import run_in_copy
from truepass.verify.detection.checks import as_one_line, suites_in
from truepass.verify.detection.databases import NO_DATABASE
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.detection.rules import RuleMatch
from truepass.verify.environment.builds import evident_builds, in_order
from truepass.verify.obstacles import OBSTACLES, as_obstacle
from truepass.verify.overlay.trees import lay_over
from truepass.verify.request import VerifyRequest, parse_command
from truepass.verify.runs import CommandRun
from truepass.verify.sides.bounds import Refused

_MOST_CANDIDATES = 3
_LACKS_DATA = r"(?i)\b(table|relation|database|sqlite|prisma|environment variable|field required)|ECONNREFUSED"
_A_TEST_FAILED = r"(?im)assert|^\W*(FAIL|not ok)"


class _CheckTrial(NamedTuple):
    step: InitStep
    around: NewSettings
    """The set-up that it ran with."""
    failures: int = 0
    may_lack_data: bool = False

    @property
    def works(self) -> bool:
        return self.step.state is InitState.WORKS

    @property
    def rank(self) -> tuple[bool, int]:
        return self.works, -self.failures


class CheckTrials:
    def __init__(self, project: Project, databases: DatabaseTrials, taken: set[str], announcer: Announcer) -> None:
        """`taken` are the settings that the file has, and that a set-up therefore cannot use."""
        self._project, self._databases, self._taken, self._announcer = project, databases, taken, announcer
        self.steps: list[InitStep] = []

    def propose(self, parts: Sequence[ProjectPart]) -> NewSettings:
        """Return one command for all the suites that run, with what they need."""
        suites = suites_in(parts)
        if not suites:
            self.steps.append(
                InitStep(subject=InitSubject.CHECK, state=InitState.NOT_FOUND, detail=say("init.check.none"))
            )
        working = [outcome for suite in suites if (outcome := self._first_that_runs(suite))]
        return NewSettings(
            check=as_one_line([outcome.step.commands[0] for outcome in working]),
            setup=tuple(dict.fromkeys(line for outcome in working for line in outcome.around.setup)),
            teardown=tuple(dict.fromkeys(line for outcome in working for line in outcome.around.teardown)),
            env={name: value for outcome in working for name, value in outcome.around.env.items()},
        )

    def _first_that_runs(self, suite: Sequence[RuleMatch]) -> _CheckTrial | None:
        """Of the commands that fail, only the likeliest is reported."""
        for match in suite[:_MOST_CANDIDATES]:
            outcome = self._at_its_best(match)
            if outcome.works or match is suite[0]:
                self.steps.append(outcome.step)
            # Another runner might get by only because it skips the tests that need the data.
            if outcome.works or outcome.may_lack_data:
                return outcome if outcome.works else None
        return None

    def _at_its_best(self, match: RuleMatch) -> _CheckTrial:
        """Give the command more only while it seems to lack something, since every `verify` will pay for it."""
        command, installs = match.command, (match.install,) if match.install else ()
        used_builds, all_builds = self._builds(command)
        # Where there is no set-up, `verify` adds the builds itself.
        bare = NewSettings(setup=(*installs, *used_builds) if installs else ())
        best = self._run(command, bare if self._can_write(bare) else NewSettings())
        built = NewSettings(setup=(*installs, *all_builds))
        if not best.works and all_builds != used_builds and self._can_write(built):
            best = max(best, self._run(command, built), key=lambda outcome: outcome.rank)
        first = best.around.setup or used_builds
        for around in filter(self._can_write, self._with_data(first) if best.may_lack_data else ()):
            outcome = self._run(command, around)
            is_better = outcome.rank > best.rank
            # Where nothing works, the last failure is the one that the user has to mend.
            best = outcome if is_better or not best.works else best
            if best.rank == (True, 0) or not (is_better or outcome.may_lack_data):
                break
        return best

    def _builds(self, command: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the builds that the command plainly uses, and all that it may."""
        overlay = lay_over(no_change(self._project), [command], folder=".")
        builds = evident_builds(self._project, overlay, overlay.followed.lines)
        used, every = (in_order([each.build for each in builds if each.is_used or also], builds) for also in (0, 1))
        return tuple(build.command for build in used), tuple(build.command for build in every)

    def _with_data(self, first: Sequence[str]) -> Iterator[NewSettings]:
        """Yield set-ups with an empty database, with its tables, and with its rows."""
        plan = self._databases.for_tests or self._databases.for_app or NO_DATABASE
        stages = [plan._replace(migrate=(), seed=())] if plan.teardown else []
        stages += [plan._replace(seed=()), plan]
        for setup in dict.fromkeys(stage.setup for stage in stages):
            if self._databases.env_files or setup:
                lines = dict.fromkeys((*self._databases.env_files, *first, *setup))
                yield NewSettings(setup=tuple(lines), teardown=plan.teardown, env=plan.env)

    def _can_write(self, around: NewSettings) -> bool:
        return not any(getattr(around, key) for key in self._taken & {"setup", "teardown", "env"})

    def _run(self, command: str, around: NewSettings) -> _CheckTrial:
        # Where there is no set-up, `verify` adds the builds itself.
        builds = () if around.setup else self._builds(command)[0]
        self._announcer.announce((*self._project.settings.setup, *around.setup, *builds, command))
        argv, name = parse_command(command)
        options = VerifyRequest().options_in(self._project)
        options = options._replace(preparation=options.preparation.around(around.setup, around.teardown, around.env))
        failed = InitStep(
            subject=InitSubject.CHECK, state=InitState.FAILED, detail=say("init.failed"), commands=(command,)
        )
        try:
            run = run_in_copy(self._project, CommandCheck(argv=argv, name=name), options)
        except OBSTACLES as error:
            obstacle = as_obstacle(error)
            step = replace(failed, detail=obstacle.reason, advice=obstacle.advice, output=obstacle.output)
            return _CheckTrial(step, around, may_lack_data=isinstance(error, Refused))
        failures, detail = _result_of(run)
        step = replace(failed, state=InitState.WORKS, detail=detail) if detail else failed
        if run.red or not detail:
            step = replace(step, output=run.tail)
        return _CheckTrial(step, around, failures, any(re.search(_LACKS_DATA, text) for text in run.complaints))


def _result_of(run: CommandRun) -> tuple[int, Message | None]:
    """Return how many tests failed, and the words for that. There are none where no test ran."""
    summary, cases = run.results.summary, run.cases.values()
    passed = sum(case.outcome is CaseOutcome.PASSED for case in cases)
    failed = len(run.failures)
    if not cases and summary and summary.counted:
        passed, failed = summary.passed, summary.failed
    have_run = any(case.outcome is CaseOutcome.FAILED and not case.missing_name for case in cases)
    if run.ran_nothing or (run.failures and not passed and not have_run):
        return 0, None
    if not run.red:
        return 0, say("init.check.passed", count=passed) if passed else say("init.check.exits_0")
    if failed:
        return failed, say("init.check.some_fail", passed=passed, failed=failed)
    return 1, say("init.check.fails") if passed or re.search(_A_TEST_FAILED, run.tail) else None
