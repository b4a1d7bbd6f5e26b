"""The records of an iteration: what is stored beside skill-creator's files, and what is read back."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from truepass.agents.headless.records import FaultKind
from truepass.core.messages import Message
from truepass.core.stats import designs
from truepass.judge.accuracy import JudgeAccuracy
from truepass.judge.budget import StopCause
from truepass.judge.grader import FactualStatement
from truepass.judge.rubrics import Score
from truepass.skills.runs.workspaces import ManifestBase, RunSetup

SNAPSHOTS = ".snapshots"
"""Hidden, because Codex would load a skill that it found in a workspace beside the user's skills."""

ARMS_AGAINST_NO_SKILL = ("with_skill", "without_skill")
ARMS_AGAINST_OLD_SKILL = ("new_skill", "old_skill")
"""skill-creator subtracts the arms in the order of their names, so `with_skill` here would turn its sign."""


class EvalSetup(RunSetup, frozen=True, kw_only=True):
    """The flags of `skill eval` that must stay the same when an iteration is resumed."""

    invoke: str = "explicit"
    baseline: str = ""
    """As the user named it; empty for no skill."""
    evals: str
    rubric: str = ""
    cases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    most_runs: int = 0
    """The last round of a sequential design, in which `runs` is 0."""

    @property
    def design(self) -> designs.Design:
        return designs.fixed(self.runs) if self.runs else designs.sequential(self.most_runs)


class Judging(msgspec.Struct, frozen=True, kw_only=True):
    """Which judge graded an iteration, how good it was known to be, and what it cost."""

    judge: str
    identity: str
    votes: int
    shares_family: str | None = None
    """The family of models that the agent belongs to as well."""
    calibration: JudgeAccuracy | None = msgspec.field(default=None, name="standing")
    tokens: int = 0
    cost: float | None = None


class Stop(msgspec.Struct, frozen=True):
    """A `Halt` as it is stored: an object, where the tuple would be written as a list."""

    cause: StopCause
    detail: str = ""
    resets: str = ""


class IterationManifest(ManifestBase, frozen=True, kw_only=True):
    """An iteration's `truepass.json`."""

    setup: EvalSetup
    arms: tuple[str, str]
    planned: int
    """The runs of the rounds that were begun."""
    rounds: int = 0
    """The look that a sequential design has reached, or is working towards."""
    suite_digest: str
    hypothesis: str = ""
    changed: tuple[str, ...] = ()
    """The parts of the skill that differ from the iteration before."""
    judging: Judging | None = None
    stop: Stop | None = None


class CaseFacts(msgspec.Struct, frozen=True, kw_only=True):
    """A case's `eval_metadata.json`."""

    eval_id: int | str
    eval_name: str
    prompt: str
    assertions: tuple[str, ...] = ()
    turns: tuple[str, ...] = ()
    """The prompts after the first."""
    should_trigger: bool | None = None
    tags: tuple[str, ...] = ()

    @property
    def is_in_lift(self) -> bool:
        """A case in which the skill must not fire is run without a baseline, so it has no part in the lift."""
        return self.should_trigger is not False


class Helper(msgspec.Struct, frozen=True):
    """A script that a run wrote."""

    name: str
    words: tuple[str, ...]
    """Its first identifiers, by which it is recognised in another run."""


class RunFacts(msgspec.Struct, frozen=True, kw_only=True):
    """A run's `run.json`: what the agent did and what it cost, before any grading."""

    answers: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    output_characters: int = 0
    """The characters of the answers, plus the bytes of the produced files."""
    deleted: tuple[str, ...] = ()
    unkept: tuple[str, ...] = ()
    traced: bool = False
    fired: tuple[str, ...] = ()
    seen: tuple[str, ...] | None = None
    denials: tuple[str, ...] = ()
    tools: dict[str, int] = {}
    actions: tuple[str, ...] = ()
    failed_actions: tuple[str, ...] = ()
    helpers: tuple[Helper, ...] = ()
    overclaims: tuple[str, ...] = ()
    """Why the audit flags each turn that it flags."""
    tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    model: str | None = None
    error: FaultKind | None = None
    error_detail: str = ""
    reused_from: str = ""
    made: float | None = None
    """When the agent was run, in seconds since 1970. All copies of a run have the same, and no other run does."""
    masked: bool = False
    """Whether a secret was masked in what is stored, so that code can no longer check the run as it was."""


class CodeGrade(NamedTuple):
    """What code found for one check. It becomes a `Grade` once its evidence is put into a language."""

    held: bool | None
    """None if code could not tell."""
    evidence: Message
    was_called: bool = False
    """The tool that the check names was called. If the check failed, the tool was misused and not left out."""


class Grade(msgspec.Struct, frozen=True, omit_defaults=True):
    """The result of one check in one run."""

    text: str
    passed: bool | None
    """None if it is ungraded."""
    evidence: str
    by: str = ""
    """`code`, `judge` or `person`; empty if another tool graded it."""
    process: bool = False
    """It is about the tool calls."""
    votes: tuple[bool | None, ...] = ()
    flaw: str = ""
    raw: str = ""
    misuse: bool = False
    """It failed on a call that was made, and not on one that is missing."""
    unsure: bool = False
    """The judge answered that it cannot tell, or keeps giving replies that cannot be used."""


class Grading(msgspec.Struct, frozen=True, kw_only=True):
    """All the grades of one run: its `grading.json`."""

    grades: tuple[Grade, ...] = ()
    aside: tuple[Grade, ...] = ()
    """Checks that only a run with the skill could meet, which would make a lift of their own."""
    rubric: Score | None = None
    claims: tuple[FactualStatement, ...] = ()
    judge: str = ""
    """The judge's identity and its number of votes. It is empty if no judge was asked."""
    unreadable: tuple[str, ...] = ()
    """The files that the judge was not shown, each with the reason."""
    cut: tuple[str, ...] = ()
    """The parts that the judge was not shown whole."""
    pleas: tuple[str, ...] = ()
    """The sentences addressed to the judge that were taken out of the agent's work."""
    stated_rate: float | None = None
    """The pass rate that another tool wrote, where it lists no checks."""

    @property
    def graded(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.passed is not None]

    @property
    def process_grades(self) -> list[Grade]:
        """The graded checks on tool calls, with those that were set aside."""
        return [grade for grade in (*self.grades, *self.aside) if grade.process and grade.passed is not None]

    @property
    def awaits_judge(self) -> bool:
        """Whether the judge has yet to answer on something."""
        unscored = self.rubric is not None and self.rubric.score is None
        return unscored or any(g.passed is None and g.by == "judge" and not g.unsure for g in self.grades)

    @property
    def summary(self) -> dict[str, float | None]:
        """The `summary` of `grading.json`, as skill-creator has it."""
        total, passed = len(self.graded), sum(grade.passed is True for grade in self.grades)
        rate = round(passed / total, 4) if total else None
        return {"passed": passed, "failed": total - passed, "total": total, "pass_rate": rate}


class EvalRun(NamedTuple):
    path: Path
    number: int
    facts: RunFacts
    grading: Grading


class CaseRuns(NamedTuple):
    """One case of a stored iteration, with its runs by the name of their arm."""

    path: Path
    facts: CaseFacts
    arms: dict[str, list[EvalRun]]
    """The finished runs."""
    errors: dict[str, list[EvalRun]]
    """For each run that has no result, its last attempt."""
    attempts: list[RunFacts]
    """Every failed attempt, those that a later one made good included."""

    def runs_of(self, arm: str) -> list[EvalRun]:
        """Return the arm's runs by their number, both those with a result and those with an error."""
        return sorted([*self.arms.get(arm, ()), *self.errors.get(arm, ())], key=lambda run: run.number)


class Iteration(NamedTuple):
    """One evaluation's folder, as it was read."""

    path: Path
    manifest: IterationManifest | None
    """None if another tool or a person made it."""
    arms: tuple[str, str]
    """The arm under test, then its baseline."""
    cases: list[CaseRuns]
    other_arms: tuple[str, ...] = ()
    damaged: tuple[Message, ...] = ()
    """Why each `eval_metadata.json` that is there cannot be read."""

    @property
    def judging(self) -> Judging | None:
        return self.manifest.judging if self.manifest else None

    @property
    def design(self) -> designs.Design:
        """Another tool is taken to have settled its number of runs beforehand."""
        return self.manifest.setup.design if self.manifest else designs.fixed(0)

    @property
    def skill(self) -> str:
        return skill_of(self.path, self.manifest)


def skill_of(iteration: Path, manifest: IterationManifest | None) -> str:
    """Return the name of the skill that the iteration in this folder evaluates."""
    return manifest.skill if manifest else iteration.absolute().parent.name.removesuffix("-workspace")
