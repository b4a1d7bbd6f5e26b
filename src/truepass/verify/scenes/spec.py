"""Verifying one spec against its base."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.repo.local import local_folder
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.specs.loading import LoadedSpec
from truepass.specs.pins import digest_of
from truepass.specs.records import Expect, RunAction, Scene, Spec
from truepass.system.scratch import remove
from truepass.verify.change import Change
from truepass.verify.engine import run_trials
from truepass.verify.overlay.trees import Overlay, lay_over
from truepass.verify.records import Cause, Sabotage, SceneResult, VerifyResult
from truepass.verify.sabotage import campaign
from truepass.verify.scenes.base import is_snapshot
from truepass.verify.scenes.check import SceneCheck, is_checked
from truepass.verify.scenes.commands import expects_failure, reads_output
from truepass.verify.scenes.result import scene_result
from truepass.verify.scenes.spec_copy import STEP_SECONDS, SpecContext, SpecCopies
from truepass.verify.sides.pair import CopyPair, Progress, with_copies
from truepass.verify.sides.preparation import Preparation, preparation_for


class SpecOptions(NamedTuple):
    preparation: Preparation
    """From the settings and the flags; a spec adds its own."""
    step_seconds: float
    runs: int
    plan: campaign.SabotagePlan
    progress: Progress


def options_in(
    *, setup: Sequence[str], timeout: float | None, runs: int, plan: campaign.SabotagePlan, progress: Progress
) -> Callable[[Project], SpecOptions]:
    """The flags, to be joined with a workspace's settings."""

    def options(project: Project) -> SpecOptions:
        preparation = preparation_for(project, setup=setup, timeout=timeout)
        return SpecOptions(preparation, timeout or min(STEP_SECONDS, preparation.timeout), runs, plan, progress)

    return options


class Played(NamedTuple):
    """A spec's result before any person has a say, and what a sabotage of the whole change needs of it."""

    result: VerifyResult
    setting: SpecContext
    held: tuple[Scene, ...]
    """The scenes that check something, and passed."""
    seconds: float
    """One attempt of each of those, with the set-up."""


def verify_spec(change: Change, loaded: LoadedSpec, options: SpecOptions) -> Played:
    """Raises CannotRun, GitError or OSError."""
    project, spec = change.project, loaded.spec
    assert spec
    overlay = overlay_for(change, [loaded])
    usual = options.preparation
    preparation = usual._replace(
        setup=(*usual.setup, *spec.setup), teardown=(*spec.teardown, *usual.teardown), env={**usual.env, **spec.env}
    )
    added = [file.path for file in overlay.product if not file.old]
    setting = SpecContext(spec, preparation, project.root, _keep(project, loaded.name), added, options.step_seconds)
    options.progress(say("verify.step.copy"))
    lines = [*command_lines(spec), *overlay.reach.lines]
    work = partial(_played, change, overlay, setting, options)
    return with_copies(project, overlay.base_tree, preparation, work, commands=lines, scripts=overlay.runnable)


def _played(change: Change, overlay: Overlay, setting: SpecContext, options: SpecOptions, copies: CopyPair) -> Played:
    project, stages = change.project, SpecCopies(setting)
    checks = [SceneCheck(scene, stages, options.runs) for scene in setting.spec.scenes]
    trials = run_trials(project, overlay, copies, checks, options.progress)
    setup_seconds = copies.now.setup_seconds
    laid = (file.path for file in overlay.checks if file.path in overlay.reach.scripts)
    laid_scripts = any(project.role(path) is not Role.TEST for path in laid)
    settled = []
    for check, trial in zip(checks, trials, strict=True):
        scene = scene_result(trial, check.scene, laid_scripts=laid_scripts)
        scene = _with_hint(scene) if is_snapshot(change.base) else scene
        # Each weak control has a short sabotage of its own: what another scene notices says nothing for this one.
        settled.append(campaign.settled(scene, trial, project, overlay, copies, options.plan.short(), options.progress))
    passed = [place for place, (scene, _) in enumerate(settled) if scene.verdict is Verdict.PASS]
    unverified = [note for trial in trials for seen in trial.deciding.steps for note in seen.unverified]
    result = VerifyResult(
        scenes=tuple(scene for scene, _ in settled),
        base=change.base,
        laid_over=tuple(file.path for file in overlay.checks),
        sabotage=most_telling([sabotage for _, sabotage in settled]),
        warnings=(*copies.finish(), *unverified),
    )
    held = tuple(checks[place].scene for place in passed if is_checked(checks[place].scene))
    return Played(result, setting, held, setup_seconds + sum(trials[place].now[0].seconds for place in passed))


def overlay_for(change: Change, specs: Sequence[LoadedSpec], more: Sequence[str] = ()) -> Overlay:
    """`more` are other checks' shell lines, which start at the root."""
    lines = [line for loaded in specs if loaded.spec for line in _checking_lines(loaded.spec)]
    overlay = lay_over(change, [*lines, *more], folder=".")
    # A spec and its mockups are no product: they are neither a difference between the sides nor worth breaking.
    own = {path for loaded in specs if loaded.spec for path in (loaded.name, *loaded.spec.mockups)}
    return overlay._replace(product=tuple(file for file in overlay.product if file.path not in own))


def command_lines(spec: Spec) -> list[str]:
    served = (line for service in spec.services.values() for line in (service.build, service.start, service.stop))
    return [*filter(None, served), *(step.action.command for step in spec.steps if isinstance(step.action, RunAction))]


def most_telling(short: Sequence[Sabotage | None]) -> Sabotage | None:
    """Of several short sabotages, the one to report: one that nothing noticed, else all as one."""
    done = [sabotage for sabotage in short if sabotage]
    if not done or not all(sabotage.noticed for sabotage in done):
        return next((sabotage for sabotage in done if not sabotage.noticed), None)
    return replace(done[0], noticed=sum(sabotage.noticed for sabotage in done))


def _checking_lines(spec: Spec) -> Iterator[str]:
    """A program whose output the spec compares is the product, as it is in `$(...)`; otherwise it may be a check."""
    for step in spec.steps:
        if isinstance(step.action, RunAction):
            expect = step.expect or Expect(step.line)
            is_observed = not step.expect or reads_output(expect) or expect.files or expects_failure(expect)
            yield f"output=$(\n{step.action.command}\n)" if is_observed and not expect.tests else step.action.command


def _with_hint(scene: SceneResult) -> SceneResult:
    holds = scene.cause in (Cause.PASSES_ON_BASE, Cause.ONLY_CHECKS_CHANGED)
    return replace(scene, advice=(*scene.advice, say("scenes.do.before_prompt"))) if holds else scene


def _keep(project: Project, name: str) -> Path | None:
    """An empty folder for this spec's logs and captures."""
    with suppress(OSError):
        stem = re.sub(r"[^\w-]+", "-", Path(name).stem)[:60]
        folder = local_folder(project.root) / "scenes" / f"{stem}-{digest_of(name)[:4]}"
        if folder.parent.is_symlink():
            return None
        remove(folder)
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    return None
