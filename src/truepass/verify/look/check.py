"""A look as a check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from truepass.core.matchers.records import Condition, Matcher, Operator
from truepass.core.messages import Message, say
from truepass.specs.records import Expect, RunAction, Scene, Step
from truepass.verify.app.curl import only_reads
from truepass.verify.attempts import Attempt, StepResult
from truepass.verify.checks import AttemptRequest, Occasion, Trial
from truepass.verify.contrasts import Contrast
from truepass.verify.look.commands import see_command
from truepass.verify.look.expectations import compared, stated_in
from truepass.verify.look.finding_words import stands_in
from truepass.verify.look.judging import Circumstances, contrast_of
from truepass.verify.look.landings import LandingWatch
from truepass.verify.look.records import Seen
from truepass.verify.look.request import Look
from truepass.verify.look.result import look_result
from truepass.verify.look.targets import Target, size_of, view_name
from truepass.verify.records import SceneResult
from truepass.verify.scenes.spec_copy import SpecCopies, SpecCopy
from truepass.verify.scenes.stage import Stage, on_stage
from truepass.verify.sides.side import Side
from truepass.verify.verdict import Ruling


@dataclass(frozen=True)
class LookCheck:
    look: Look
    pages: Sequence[Target]
    spec_copies: SpecCopies
    circumstances: Circumstances
    restyles: bool
    """A style sheet is among the changed files."""

    guard: ClassVar[bool] = False
    runs: ClassVar[int] = 1
    known_failures: ClassVar[bool] = False
    needs_base: ClassVar[bool] = True
    is_narrowable: ClassVar[bool] = False
    may_name_new_files: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return self.look.line

    @property
    def scene(self) -> Scene:
        """What it gives and expects, for the rules that look for code that is fitted to those."""
        expected = Matcher(tuple(Condition(Operator.CONTAINS, words) for words in self.look.expect))
        return Scene(0, self.name, steps=(Step(0, RunAction(self.look.command), Expect(0, stdout=expected)),))

    def announcement(self, occasion: Occasion) -> Message:
        return say(f"look.step.{occasion}")

    def run(self, side: Side, request: AttemptRequest) -> Attempt:
        if request.from_scratch:
            side.finish()
        look, spec_copy = self.look, self.spec_copies.of(side, request)
        is_harmless = only_reads(look.shell_line) if look.shell_line else not look.do
        if request.recheck:
            return self._recheck(spec_copy, request)
        return on_stage(
            spec_copy, lambda stage: self._see(stage, request), only_reads=is_harmless, tamper=request.tamper
        )

    def contrast(self, trial: Trial) -> Contrast:
        return contrast_of(trial, self.look, self.circumstances)

    def result(self, trial: Trial, ruling: Ruling) -> SceneResult:
        return look_result(trial, ruling, self.look, self.spec_copies.context, restyles=self.restyles)

    def _recheck(self, spec_copy: SpecCopy, request: AttemptRequest) -> Attempt:
        """A narrow layout may lack what the actions or the expected words need, and that is no failure."""
        name = request.recheck
        check = replace(self, look=replace(self.look, viewports=[size_of(name)], expect=(), gone=()))
        attempt = on_stage(spec_copy, lambda stage: check._see(stage, request))
        seen = attempt.views.get(name, Seen(is_down=True))
        return Attempt(steps=(StepResult(),), views={name: seen._replace(is_recheck=True)}, seconds=attempt.seconds)

    def _see(self, stage: Stage, request: AttemptRequest) -> Attempt:
        if failure := stage.start_failure:
            return self._without_app(stage, failure)
        watch = LandingWatch(stage, request.redirects or {}, signs_in=self.look.signs_in)
        if self.look.shell_line:
            attempt = see_command(stage, self.look)
        else:
            from truepass.verify.look.pages import see_pages

            attempt = see_pages(stage, self.look, self.pages, request.views)
        attempt = watch.added_to(attempt)
        if _has_fault(attempt) or any(stage.services.crashes()):
            # A refusal of ours may be why, and that is neither a new fault nor one to be mended.
            stage.spec_copy.side.check_run([attempt.last.output, *stage.services.logs().values()])
        if crash := next((crash for _name, crash in stage.services.crashes()), None):
            return self._crashed(crash)
        return self._with_expectations(attempt) if attempt.views else attempt

    def _without_app(self, stage: Stage, failure: StepResult) -> Attempt:
        """A base that does not start is a control only for a person who names its error as the fault."""
        if stage.spec_copy.occasion is not Occasion.BASE or not (failure.fault and failure.run):
            return Attempt(mishap=failure)
        if any(each.is_gone and stands_in(each.words, failure.run.finished.output) for each in stated_in(self.look)):
            return self._crashed(failure)
        attempt = stage.as_no_control(Attempt(mishap=failure))
        # What is left is an app that the change brings with it.
        return attempt if attempt.last.obstacle else self._unseen(Seen(failure=failure.fault, is_down=True), failure)

    def _crashed(self, crash: StepResult) -> Attempt:
        log = crash.run.finished.output if crash.run else ""
        return self._unseen(Seen(errors=(log,), failure=crash.fault, has_crashed=True, is_down=True), crash)

    def _unseen(self, seen: Seen, failure: StepResult) -> Attempt:
        names = [view_name(page, size) for page in self.pages for size in self.look.sizes] or [self.look.shell_line]
        step = StepResult(output=failure.output)
        return self._with_expectations(Attempt(steps=(step,), views=dict.fromkeys(names, seen)))

    def _with_expectations(self, attempt: Attempt) -> Attempt:
        return replace(attempt, steps=(replace(attempt.last, comparisons=compared(self.look, attempt.views)),))


def _has_fault(attempt: Attempt) -> bool:
    """Whether the command failed, or the app answered with an error."""
    run = attempt.last.run
    return (run.red or any(seen.is_down for seen in attempt.views.values())) if run else bool(attempt.last.output)
