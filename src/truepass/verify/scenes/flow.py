"""Verifying one spec against its base."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.core.verdict import Verdict
from truepass.repo.local import local_folder
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.specs.loading import LoadedSpec
from truepass.specs.pins import digest_of
from truepass.specs.records import Expect, RunAction, Spec
from truepass.system.scratch import remove
from truepass.verify.change import Change
from truepass.verify.engine import verify_checks
from truepass.verify.overlay.scene_scripts import with_approved_scripts
from truepass.verify.overlay.trees import Overlay, lay_over
from truepass.verify.records import VerifyResult
from truepass.verify.request import CheckOptions
from truepass.verify.scenes.check import SceneCheck, is_checked
from truepass.verify.scenes.commands import expects_failure, reads_output
from truepass.verify.scenes.spec_copy import SpecContext, SpecCopies
from truepass.verify.sides.preparation import Preparation


class VerifiedSpec(NamedTuple):
    """A spec's result before any person has a say, and what a sabotage of the whole change needs of it."""

    result: VerifyResult
    passed: Sequence[SceneCheck]
    """The scenes that check something, and passed."""
    context: SpecContext
    seconds: float
    """The time of the set-up and of one attempt of each scene that passed."""


def verify_spec(change: Change, loaded: LoadedSpec, options: CheckOptions) -> VerifiedSpec:
    """Raises one of the `OBSTACLES` where there is no answer."""
    project, spec = change.project, loaded.spec
    assert spec, "a spec with errors is refused before this"
    overlay = overlay_for(change, [loaded])
    context = SpecContext(
        spec=spec,
        preparation=_with_own_setup(options.preparation, spec),
        root=project.root,
        keep=_empty_folder_for(project, loaded.name),
        added=[file.path for file in overlay.product if not file.old],
        step_seconds=options.step_seconds,
        base_source=change.source,
        base_has_new_script=_lays_over_a_script(project, overlay),
    )
    spec_copies = SpecCopies(context)
    checks = [SceneCheck(scene, spec_copies, options.runs) for scene in spec.scenes]
    # A sabotage of the whole change is made once for all specs, afterwards.
    options = options._replace(preparation=context.preparation, sabotage=options.sabotage.short())
    verified = verify_checks(change, overlay, checks, options, commands=[*command_lines(spec), *overlay.followed.lines])

    passed, seconds = [], verified.setup_seconds
    for check, trial, scene in zip(checks, verified.trials, verified.result.scenes, strict=True):
        if scene.verdict is Verdict.PASS:
            seconds += trial.now[0].seconds
            if is_checked(check.scene):
                passed.append(check)
    return VerifiedSpec(verified.result, passed, context, seconds)


def overlay_for(change: Change, specs: Sequence[LoadedSpec], more: Sequence[str] = ()) -> Overlay:
    """Split the change into checks and product for these specs. `more` are other checks' lines, run from the root."""
    lines = [line for loaded in specs if loaded.spec for line in _checking_lines(loaded.spec)]
    change, judging = with_approved_scripts(change, specs)
    overlay = lay_over(change, [*lines, *more], folder=".", judging=judging)
    # A spec and its mockups are no product: they are neither a difference between the sides nor worth breaking.
    own = {path for loaded in specs if loaded.spec for path in (loaded.name, *loaded.spec.mockups)}
    return overlay._replace(product=tuple(file for file in overlay.product if file.path not in own))


def command_lines(spec: Spec) -> list[str]:
    """Return the shell lines of the spec's services and steps."""
    served = (line for service in spec.services.values() for line in (service.build, service.start, service.stop))
    return [*filter(None, served), *(step.action.command for step in spec.steps if isinstance(step.action, RunAction))]


def _with_own_setup(usual: Preparation, spec: Spec) -> Preparation:
    """The spec's set-up runs inside the project's: after its set-up, and torn down before it."""
    return usual._replace(
        setup=(*usual.setup, *spec.setup), teardown=(*spec.teardown, *usual.teardown), env={**usual.env, **spec.env}
    )


def _lays_over_a_script(project: Project, overlay: Overlay) -> bool:
    scripts = (file.path for file in overlay.checks if file.path in overlay.followed.scripts)
    return any(project.role(path) is not Role.TEST for path in scripts)


def _checking_lines(spec: Spec) -> Iterator[str]:
    """Yield each step's command as the overlay should read it.

    A program whose output the spec compares is the product, and must stay old on the base. The overlay treats a program
    inside `$(...)` in that way. Any other program may be a check, and be laid over the base.
    """
    for step in spec.steps:
        if not isinstance(step.action, RunAction):
            continue
        if _observes_the_product(step.expect):
            yield f"output=$(\n{step.action.command}\n)"
        else:
            yield step.action.command


def _observes_the_product(expect: Expect | None) -> bool:
    if expect is None:
        return True
    return not expect.tests and (reads_output(expect) or bool(expect.files) or expects_failure(expect))


def _empty_folder_for(project: Project, spec_name: str) -> Path | None:
    """Return an emptied folder for this spec's logs and captures, or None where none can be written."""
    with suppress(OSError):
        stem = re.sub(r"[^\w-]+", "-", Path(spec_name).stem)[:60]
        folder = local_folder(project.root) / "scenes" / f"{stem}-{digest_of(spec_name)[:4]}"
        # A cloned repository may bring a link by this name, to a folder that must not be emptied.
        if folder.parent.is_symlink():
            return None
        remove(folder)
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    return None
