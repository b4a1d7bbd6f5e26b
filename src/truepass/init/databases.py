"""Finding, by trial, a way to give each side its own database."""

from collections.abc import Sequence
from functools import cached_property

from truepass.core.messages import Message, say
from truepass.init.announcing import Announcer
from truepass.init.records import InitState, InitStep, InitSubject
from truepass.repo.project import Project
from truepass.verify.detection.connections import copies_of_examples
from truepass.verify.detection.databases import NO_DATABASE, DatabasePlan, DatabaseSurvey
from truepass.verify.detection.env_files import unloaded_env_files
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.obstacles import OBSTACLES, as_obstacle
from truepass.verify.runs import never_ran
from truepass.verify.sides.bounds import WentOutside
from truepass.verify.sides.pair import CopyPair, with_copies
from truepass.verify.sides.preparation import preparation_for
from truepass.verify.sides.side import FailedSetup

_MOST_TRIALS = 6


class DatabaseTrials:
    """Tries nothing until a plan is asked for. A plan of None means that the project needs one, and none works."""

    def __init__(self, project: Project, parts: Sequence[ProjectPart], announcer: Announcer) -> None:
        self._project, self._parts, self._announcer = project, parts, announcer
        self.env_files = copies_of_examples(parts)
        """The commands that must run before a plan's."""
        self.steps: list[InitStep] = []
        self._failed: set[str] = set()
        self._barred: set[str] = set()
        """The commands that must not run again, on any tables."""
        self._working: list[DatabasePlan] = []

    @cached_property
    def for_app(self) -> DatabasePlan | None:
        return self._first_that_works(DatabaseSurvey(self._parts))

    @cached_property
    def for_tests(self) -> DatabasePlan | None:
        return self._first_that_works(DatabaseSurvey(self._parts, for_tests=True))

    def _first_that_works(self, survey: DatabaseSurvey) -> DatabasePlan | None:
        if remote := survey.remote:
            detail = say("init.database.remote", source=str(remote.source), server=str(remote.address))
            self._note(InitStep(subject=InitSubject.DATABASE, state=InitState.NOT_FOUND, detail=detail))
        if survey.is_unknown:
            detail = say("init.database.unknown")
            self._note(InitStep(subject=InitSubject.DATABASE, state=InitState.NOT_FOUND, detail=detail))
        plans, trials = survey.plans(), 0
        for plan in plans:
            if plan == NO_DATABASE or plan in self._working:
                return plan
            if self._is_worth_trying(plan) and trials < _MOST_TRIALS:
                trials += 1
                if self._works(plan):
                    self._working.append(plan)
                    return plan
        return None if plans else NO_DATABASE

    def _is_worth_trying(self, plan: DatabasePlan) -> bool:
        """A command that failed is not run again, except for a seed on other tables. A broken migration stays one."""
        if not self._barred.isdisjoint(plan.setup):
            return False
        if not plan.copies_schema:
            return self._failed.isdisjoint(plan.setup)
        return self._failed.intersection(plan.setup) == set(plan.seed)

    def _works(self, plan: DatabasePlan) -> bool:
        def set_up(copies: CopyPair) -> FailedSetup | None:
            return copies.now.start()

        if declined := self._announcer.first_declined(plan.offline):
            self._barred.add(declined)
            detail = say("init.database.declined", command=declined)
            self._note(InitStep(subject=InitSubject.DATABASE, state=InitState.FAILED, detail=detail))
            return False
        project = self._project
        preparation = preparation_for(project).around([*self.env_files, *plan.setup], plan.teardown, plan.env)
        env_file = (*preparation.env_file, *unloaded_env_files(self._parts))
        preparation = preparation._replace(env_file=env_file, offline=plan.offline)
        self._announcer.announce((*preparation.setup, *preparation.teardown), plan.offline)
        state, commands, output = InitState.FAILED, plan.setup, ""
        advice: tuple[Message, ...] = ()
        try:
            failure = with_copies(project, project.snapshot.tree, preparation, set_up, commands=[])
        except WentOutside as error:
            self._barred.add(error.command)
            detail, commands, advice = error.reason, (), (say("init.do.add_by_hand"),)
        except OBSTACLES as error:
            obstacle = as_obstacle(error)
            detail, output = obstacle.reason, obstacle.output
        else:
            if failure:
                self._failed.add(failure.command)
                detail, commands, output = say("init.failed"), (failure.command,), never_ran(failure).tail
            else:
                state, detail = InitState.WORKS, say(f"init.database.{_kind_of(plan)}")
        subject = InitSubject.DATABASE
        self._note(
            InitStep(subject=subject, state=state, detail=detail, commands=commands, output=output, advice=advice)
        )
        return state is InitState.WORKS

    def _note(self, step: InitStep) -> None:
        if all((step.detail, step.output) != (other.detail, other.output) for other in self.steps):
            self.steps.append(step)


def _kind_of(plan: DatabasePlan) -> str:
    if plan.copies_schema:
        return "copied"
    if plan.seed:
        return "seeded"
    return "empty" if plan.create else "kept"
