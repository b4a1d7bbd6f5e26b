"""Verifying one spec against its base."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from truepass.language import Message, say
from truepass.specs.pins import digest_of
from truepass.specs.records import Expect, Run, Scene, Spec
from truepass.verdict import Control, Verdict
from truepass.verify.bench import Bench, Progress, on_bench
from truepass.verify.change import Change
from truepass.verify.overlay import Overlay, lay_over
from truepass.verify.preparation import Preparation, preparation_for
from truepass.verify.records import Sabotage, SceneResult, VerifyResult
from truepass.verify.sabotage import campaign
from truepass.verify.scenes.base import is_snapshot
from truepass.verify.scenes.commands import expects_failure, reads_output
from truepass.verify.scenes.decide import Takes, decide, is_checked
from truepass.verify.scenes.loading import Loaded
from truepass.verify.scenes.sabotage import attempt_of
from truepass.verify.scenes.stage import STEP_SECONDS, Setting
from truepass.verify.scenes.trial import Rehearsal
from truepass.workspace import Workspace
from truepass.worktree.local import local_folder
from truepass.worktree.scratch import remove


class Options(NamedTuple):
    preparation: Preparation
    """From the settings and the flags; a spec adds its own."""
    step_seconds: float
    runs: int
    plan: campaign.Plan
    progress: Progress


def options_in(
    *, setup: Sequence[str], timeout: float | None, runs: int, plan: campaign.Plan, progress: Progress
) -> Callable[[Workspace], Options]:
    """The flags, to be joined with a workspace's settings."""

    def options(workspace: Workspace) -> Options:
        preparation = preparation_for(workspace, setup=setup, timeout=timeout)
        return Options(preparation, timeout or min(STEP_SECONDS, preparation.timeout), runs, plan, progress)

    return options


class Played(NamedTuple):
    """A spec's result before any person has a say, and what a sabotage of the whole change needs of it."""

    result: VerifyResult
    setting: Setting
    held: tuple[Scene, ...]
    """The scenes that check something, and passed."""
    seconds: float
    """One take of each of those, with the set-up."""


def verify_spec(change: Change, loaded: Loaded, options: Options) -> Played:
    """Raises CannotRun, GitError or OSError."""
    workspace, spec = change.workspace, loaded.spec
    assert spec
    overlay = overlay_for(change, [loaded])
    usual = options.preparation
    preparation = usual._replace(
        setup=(*usual.setup, *spec.setup), teardown=(*spec.teardown, *usual.teardown), env={**usual.env, **spec.env}
    )
    added = [file.path for file in overlay.product if not file.old]
    setting = Setting(spec, preparation, workspace.root, _keep(workspace, loaded.name), added, options.step_seconds)
    options.progress(say("verify.step.copy"))
    lines = [*command_lines(spec), *overlay.reach.lines]
    work = partial(_played, change, overlay, setting, options)
    return on_bench(workspace, overlay.base_tree, preparation, work, commands=lines, scripts=overlay.runnable)


def _played(change: Change, overlay: Overlay, setting: Setting, options: Options, bench: Bench) -> Played:
    workspace = change.workspace
    observed = Rehearsal(workspace, overlay, bench, setting, options.progress).run(runs=options.runs)
    setup_seconds = bench.now.setup_seconds
    settled = [_settled(takes, workspace, overlay, bench, setting, options) for takes in observed]
    if is_snapshot(change.base):
        settled = [(_with_hint(scene), sabotage) for scene, sabotage in settled]
    passed = [takes for takes, (scene, _) in zip(observed, settled, strict=True) if scene.verdict is Verdict.PASS]
    unverified: list[Message] = [
        note for takes in observed for seen in takes.deciding.steps for note in seen.unverified
    ]
    result = VerifyResult(
        scenes=tuple(scene for scene, _ in settled),
        base=change.base,
        laid_over=tuple(file.path for file in overlay.checks),
        sabotage=most_telling([sabotage for _, sabotage in settled]),
        warnings=(*bench.finish(), *unverified),
    )
    held = tuple(takes.scene for takes in passed if is_checked(takes.scene))
    return Played(result, setting, held, setup_seconds + sum(takes.now[0].seconds for takes in passed))


def overlay_for(change: Change, specs: Sequence[Loaded], more: Sequence[str] = ()) -> Overlay:
    """`more` are other checks' shell lines, which start at the root."""
    lines = [line for loaded in specs if loaded.spec for line in _checking_lines(loaded.spec)]
    overlay = lay_over(change, [*lines, *more], folder=".")
    # A spec and its mockups are no product: they are neither a difference between the sides nor worth breaking.
    own = {path for loaded in specs if loaded.spec for path in (loaded.name, *loaded.spec.mockups)}
    return overlay._replace(product=tuple(file for file in overlay.product if file.path not in own))


def command_lines(spec: Spec) -> list[str]:
    served = (line for service in spec.services.values() for line in (service.build, service.start, service.stop))
    return [*filter(None, served), *(step.action.command for step in spec.steps if isinstance(step.action, Run))]


def most_telling(short: Sequence[Sabotage | None]) -> Sabotage | None:
    """Of several short sabotages, the one to report: one that nothing noticed, else all as one."""
    done = [sabotage for sabotage in short if sabotage]
    if not done or not all(sabotage.noticed for sabotage in done):
        return next((sabotage for sabotage in done if not sabotage.noticed), None)
    return replace(done[0], noticed=sum(sabotage.noticed for sabotage in done))


def _checking_lines(spec: Spec) -> Iterator[str]:
    """A program whose output the spec compares is the product, as it is in `$(...)`; otherwise it may be a check."""
    for step in spec.steps:
        if isinstance(step.action, Run):
            expect = step.expect or Expect(step.line)
            is_observed = not step.expect or reads_output(expect) or expect.files or expects_failure(expect)
            yield f"output=$(\n{step.action.command}\n)" if is_observed and not expect.tests else step.action.command


def _settled(
    takes: Takes, workspace: Workspace, overlay: Overlay, bench: Bench, setting: Setting, options: Options
) -> tuple[SceneResult, Sabotage | None]:
    """Each weak control has a short sabotage of its own: what another scene notices says nothing for this one."""
    scene = decide(takes)
    if scene.control is not Control.WEAK or not campaign.is_due(options.plan, [scene]):
        return scene, None
    if not campaign.may_start(options.plan, bench):
        return scene, None
    sabotage = campaign.sabotage(
        workspace,
        overlay,
        bench,
        attempt_of(setting, [takes.scene]),
        plan=campaign.Plan(jobs=options.plan.jobs, budget=None if options.plan.mode else options.plan.budget),
        seconds=takes.now[0].seconds,
        guard=False,
        progress=options.progress,
    )
    return campaign.judged(scene, sabotage, takes.base[0].last.run), sabotage


def _with_hint(scene: SceneResult) -> SceneResult:
    holds = scene.reason.key == "scenes.spec.holds_on_base"
    return replace(scene, advice=(*scene.advice, say("scenes.do.before_prompt"))) if holds else scene


def _keep(workspace: Workspace, name: str) -> Path | None:
    """An empty folder for this spec's logs and captures."""
    with suppress(OSError):
        stem = re.sub(r"[^\w-]+", "-", Path(name).stem)[:60]
        folder = local_folder(workspace.root) / "scenes" / f"{stem}-{digest_of(name)[:4]}"
        if folder.parent.is_symlink():
            return None
        remove(folder)
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    return None
