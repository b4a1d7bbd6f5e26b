"""Playing a scene once on one side: fresh files, fresh services, then each step until one does not hold."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from http.cookiejar import CookieJar
from typing import TYPE_CHECKING

from truepass.core.matchers.page import Page
from truepass.core.messages import Message, say
from truepass.pages import records as pages
from truepass.pages.browser.sources import need_extra
from truepass.specs.records import Expect, Http, Restart, RunAction, Scene, Step
from truepass.verify import obstacles
from truepass.verify.attempts import Attempt, End, StepResult
from truepass.verify.checks import Occasion
from truepass.verify.records import CannotRun
from truepass.verify.scenes import commands, files
from truepass.verify.scenes.services import Services
from truepass.verify.scenes.spec_copy import SpecCopy

if TYPE_CHECKING:
    from truepass.verify.scenes.pages import Viewer


def play(spec_copy: SpecCopy, scene: Scene, *, tamper: Callable[[], None] | None = None) -> Attempt:
    """Play the steps up to the first that must wait. Raises CannotRun for a refusal or a full disk.

    `tamper` is called once the files are fresh.
    """
    place = next((place for place, step in enumerate(scene.steps) if _condition(step)), len(scene.steps))
    steps, waits = scene.steps[:place], next(map(_condition, scene.steps[place:]), None)
    if not steps:
        return Attempt(waits=waits)
    started = time.monotonic()
    if failure := spec_copy.reset():
        return Attempt(mishap=failure)
    if tamper:
        tamper()
    player = _Player(spec_copy, scene)
    try:
        attempt = player.play(steps)
    finally:
        player.services.stop()
    spec_copy.side.check_run(() if attempt.end is End.HELD else _complaints(attempt, player.services))
    logs = (spec_copy.keep_log(player.file_name(f"{name}.log"), text) for name, text in player.services.logs().items())
    return replace(attempt, waits=waits, seconds=time.monotonic() - started, logs=tuple(filter(None, logs)))


def must_wait(scene: Scene) -> bool:
    return any(map(_condition, scene.steps))


def _complaints(attempt: Attempt, services: Services) -> list[str]:
    return [attempt.last.output, *(attempt.last.run.complaints if attempt.last.run else ()), *services.logs().values()]


def _condition(step: Step) -> Message | None:
    """Return what the step still waits for, or None if it can run now."""
    if step.later is None:
        return None
    when, after = step.later
    if after is None:
        return say("scenes.later.when", when=when)
    moment = after.strftime("%Y-%m-%d %H:%M %z")
    if datetime.now(UTC) >= after:
        return None
    return say("scenes.later.both" if when else "scenes.later.after", when=when, time=moment)


class _Player:
    def __init__(self, spec_copy: SpecCopy, scene: Scene) -> None:
        self.services = Services(spec_copy)
        self._spec_copy, self._scene = spec_copy, scene
        self._cookies = CookieJar()
        self._viewer: Viewer | None = None
        named = (path for step in scene.steps if step.expect for path in step.expect.files)
        # A guard may well ask that a file is left alone.
        self._stamps = {} if scene.guard else files.stamps(spec_copy.side.copy.root, named)

    def file_name(self, ending: str) -> str:
        return re.sub(r"[^\w.-]+", "-", f"line{self._scene.line}-{ending}")[-100:]

    def play(self, steps: tuple[Step, ...]) -> Attempt:
        self.services.start()
        start_failures = self.services.start_failures
        if fatal := next((failure for name, failure in start_failures.items() if self._matters(name, failure)), None):
            return Attempt(mishap=fatal)
        step_result: list[StepResult] = []
        for step in steps:
            step_result.append(self._try_until(step))
            if step_result[-1].end is not End.HELD:
                break
        failed = step_result[-1].end is not End.HELD
        mishaps = (*start_failures.items(), *self.services.crashes())
        mishap = next((failure for name, failure in mishaps if failed or self._matters(name, failure)), None)
        return Attempt(steps=tuple(step_result), mishap=mishap)

    def _matters(self, service: str, failure: StepResult) -> bool:
        """Whether a service's failure fails the scene.

        A scene that does not name the service may hold without it, as on a base that lacks it, or in a sandbox.
        """
        actions = (step.action for step in self._scene.steps)
        if any(isinstance(action, Http | Page | Restart) and action.service == service for action in actions):
            return True
        is_crash = failure.run is not None and not obstacles.is_missing_something(failure.run)
        return is_crash and self._spec_copy.occasion is not Occasion.BASE

    def _try_until(self, step: Step) -> StepResult:
        """Do the step, and again with growing pauses until it holds or its `within` is over."""
        started = time.monotonic()
        step_result = self._with_files(step, self._act(step))
        while step_result.end in (End.FAILED, End.UNKNOWN) and (waited := time.monotonic() - started) < (
            step.within or 0
        ):
            is_restart = isinstance(step.action, Restart)
            if any(self.services.crashes()) or (is_restart and (step_result.fault or step_result.obstacle)):
                break
            if self._spec_copy.side.abandoned.wait(min(0.05 + waited / 10, 2.0, (step.within or 0) - waited)):
                break
            step_result = self._with_files(step, StepResult() if is_restart else self._act(step))
        return replace(step_result, was_retried=bool(step.within))

    def _with_files(self, step: Step, step_result: StepResult) -> StepResult:
        if not step.expect or step_result.fault or step_result.obstacle:
            return step_result
        found = files.compare_files(self._spec_copy.side.copy, step.expect.files, self._stamps)
        return replace(step_result, comparisons=(*step_result.comparisons, *found))

    def _act(self, step: Step) -> StepResult:
        """Do the step's action, and compare what it showed. A new kind of action is one more case here."""
        spec_copy, expect = self._spec_copy, step.expect or Expect(step.line)
        is_suite = isinstance(step.action, RunAction) and commands.runs_tests(step.action.command, expect)
        usual = spec_copy.context.preparation.timeout if is_suite else spec_copy.context.step_seconds
        seconds = min(step.timeout or usual, spec_copy.limit)
        match step.action:
            case None:
                return StepResult()
            case RunAction(command):
                return commands.run_command(
                    spec_copy, command, expect, env=self.services.environment(), seconds=seconds
                )
            case Restart(service):
                return self.services.restart(service)
            case Http():
                from truepass.verify.scenes import requests

                return requests.request(self.services, step.action, expect, self._cookies, seconds=seconds)
            case Page():
                return self._look(step.action, expect, seconds=seconds, picture=self.file_name(f"{step.line}.png"))

    def _look(self, action: Page, expect: Expect, *, seconds: float, picture: str) -> StepResult:
        try:
            need_extra()
        except pages.CannotBrowse as error:
            return StepResult(obstacle=CannotRun(error.reason))
        from truepass.verify.scenes.pages import Viewer

        self._viewer = self._viewer or Viewer(self._spec_copy, self.services, self._cookies)
        return self._viewer.look(action, expect.page, seconds=seconds, picture=picture)
