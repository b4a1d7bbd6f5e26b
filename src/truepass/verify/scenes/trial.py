"""Playing a spec's scenes on both sides, as often as their verdicts need."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from truepass.language import say
from truepass.roles import Role
from truepass.specs.records import Run, Scene
from truepass.verify import blindness, obstacles
from truepass.verify.accepted import unaccepted
from truepass.verify.bench import Bench, Progress
from truepass.verify.expectations import Expectations
from truepass.verify.overlay import Overlay, old_checks_trees
from truepass.verify.records import CannotRun, ChangedTest
from truepass.verify.rulings import MOST_CONFIRMATIONS
from truepass.verify.runs import Run as CommandRun
from truepass.verify.scenes.commands import expects_failure
from truepass.verify.scenes.decide import Takes, is_checked
from truepass.verify.scenes.play import play
from truepass.verify.scenes.stage import Setting, Stage
from truepass.verify.scenes.takes import End, Take
from truepass.workspace import Workspace

_CONFIRMING_SECONDS = 3.0
"""A scene's confirmations on one side stop once they have taken this long, but there is always one."""


class Rehearsal:
    """One side is torn down before the other starts, so the two never compete for a port."""

    def __init__(
        self, workspace: Workspace, overlay: Overlay, bench: Bench, setting: Setting, progress: Progress
    ) -> None:
        self._workspace, self._overlay, self._bench = workspace, overlay, bench
        self._setting, self._progress = setting, progress

    def run(self, *, runs: int) -> list[Takes]:
        now, base = Stage(self._bench.now, self._setting, "now"), Stage(self._bench.base, self._setting, "base")
        same_code = not self._overlay.product
        reach = self._overlay.reach
        laid = any(file.path in reach.scripts and not self._is_test(file.path) for file in self._overlay.checks)
        found = [
            Takes(scene=scene, now=self._on_now(now, scene, runs), runs=runs, same_code=same_code, laid_scripts=laid)
            for scene in self._setting.spec.scenes
        ]
        now.close()
        found = [replace(takes, base=self._on_base(base, takes)) for takes in found]
        base.close()
        now.label = ""
        found = [replace(takes, blind=self._blindness(now, takes)) for takes in found]
        now.close()
        return self._with_changed_tests(found)

    def _on_now(self, stage: Stage, scene: Scene, runs: int) -> tuple[Take, ...]:
        self._progress(say("scenes.step.now", name=scene.name))
        first = play(stage, scene)
        if runs > 1 and is_checked(scene):
            return _series(stage, scene, first, runs)
        return _confirmed(stage, scene, first) if first.end is End.HELD and _needs_control(scene) else (first,)

    def _on_base(self, stage: Stage, takes: Takes) -> tuple[Take, ...]:
        scene, end = takes.scene, takes.deciding.end
        if not is_checked(scene) or end in (End.UNKNOWN, End.VACUOUS) or takes.deciding.waits:
            return ()
        self._progress(say("scenes.step.base", name=scene.name))
        first = play(stage, scene)
        if takes.runs > 1:
            return _series(stage, scene, first, takes.runs)
        # A step that was tried until its time ran out has failed many times already.
        has_waited = not first.mishap and scene.steps[len(first.steps) - 1].within
        is_control = end is End.HELD and first.end is End.FAILED and _needs_control(scene)
        return _confirmed(stage, scene, first) if is_control and not has_waited else (first,)

    def _blindness(self, stage: Stage, takes: Takes) -> CannotRun | None:
        """Why a scene may hold on the base although it is sound."""
        if not takes.base or takes.scene.guard or any(take.end is not End.HELD for take in (*takes.now, *takes.base)):
            return None
        product, side = self._overlay.product, stage.side
        builds = (line for service in self._setting.spec.services.values() for line in (service.build, service.start))
        commands = [*side.preparation.setup, *builds, *self._overlay.reach.lines]
        if changed := blindness.changed_dependencies(self._workspace, product, commands):
            return CannotRun(say("verify.cannot.dependencies", file=changed[0]), say("scenes.do.install_each"))
        sources = blindness.sources_in(self._workspace, product)

        def holds() -> bool:
            return play(stage, takes.scene, fresh=False).end is End.HELD

        if not sources or stage.reset():
            return None
        has_build = blindness.unbuilt_outputs(side, sources) and holds()
        if has_build and (stale := blindness.stale_build(side, sources, holds, advice="scenes.do.build_each")):
            return stale
        return None if stage.reset() else blindness.installed_instead(side, sources, holds)

    def _with_changed_tests(self, found: list[Takes]) -> list[Takes]:
        """Play the scenes that rest on the project's tests with the old ones, on the new code."""
        pending = [place for place, takes in enumerate(found) if self._rests_on_checks(takes)]
        unable: dict[int, CommandRun] = {}
        for tree in old_checks_trees(self._workspace.store, self._overlay) if pending else ():
            self._progress(say("verify.step.old_tests"))
            self._bench.now.switch(tree)
            stage = Stage(self._bench.now, self._setting)
            for place in list(pending):
                if isinstance(broken := self._broken(stage, found[place]), CommandRun):
                    unable.setdefault(place, broken)
                else:
                    found[place] = replace(found[place], changed_tests=broken)
                    pending.remove(place)
            stage.close()
            if not pending:
                break
        unsettled = (run for place, run in unable.items() if not found[place].changed_tests)
        self._bench.warnings.extend(obstacles.old_checks_warnings(unsettled))
        return found

    def _rests_on_checks(self, takes: Takes) -> bool:
        runs = [seen.run for seen in takes.now[0].steps if seen.run]
        edited = any(file.old and self._overlay.reach.is_check(file.path) for file in self._overlay.checks)
        return takes.deciding.end is End.HELD and any(edited or run.cases or run.results.summary for run in runs)

    def _broken(self, stage: Stage, takes: Takes) -> tuple[ChangedTest, ...] | CommandRun:
        """The old checks that fail on the new code, or the run in which they lacked something."""
        # A named test may be new, and its absence must not keep later steps from running.
        steps = (step._replace(expect=step.expect and step.expect._replace(tests=())) for step in takes.scene.steps)
        scene = takes.scene._replace(steps=tuple(steps))
        first = play(stage, scene)
        if first.end is not End.FAILED or first.mishap:
            return ()
        place = len(first.steps) - 1
        step, old, now = scene.steps[place], first.last.run, takes.now[0].steps[place].run
        if not (isinstance(step.action, Run) and old and now) or expects_failure(step.expect):
            return ()
        expectations = Expectations(self._workspace.store, self._overlay)
        if obstacles.is_missing_something(old):
            return old
        if not expectations.broken([old], now, name=step.action.command):
            return ()
        second = play(stage, scene)
        if second.mishap or len(second.steps) != len(first.steps) or not second.last.run:
            return ()
        broken = expectations.broken([old, second.last.run], now, name=step.action.command)
        return unaccepted(self._workspace, self._overlay, broken)

    def _is_test(self, path: str) -> bool:
        return self._workspace.role(path) is Role.TEST


def _needs_control(scene: Scene) -> bool:
    return is_checked(scene) and not scene.guard


def _confirmed(stage: Stage, scene: Scene, first: Take) -> tuple[Take, ...]:
    deadline = time.monotonic() + _CONFIRMING_SECONDS

    def go_on(takes: Sequence[Take]) -> bool:
        in_time = len(takes) == 1 or (len(takes) <= MOST_CONFIRMATIONS and time.monotonic() < deadline)
        return in_time and takes[-1].end is first.end

    return _repeated(stage, scene, first, go_on)


def _series(stage: Stage, scene: Scene, first: Take, runs: int) -> tuple[Take, ...]:
    return _repeated(stage, scene, first, lambda takes: len(takes) < runs and takes[-1].end in (End.HELD, End.FAILED))


def _repeated(stage: Stage, scene: Scene, first: Take, go_on: Callable[[Sequence[Take]], bool]) -> tuple[Take, ...]:
    takes = [first]
    while go_on(takes):
        takes.append(play(stage, scene))
    return tuple(takes)
