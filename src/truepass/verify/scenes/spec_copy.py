"""One side as a spec needs it: set up, built once, and fresh for each scene."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from truepass.core.masking import mask
from truepass.core.messages import say
from truepass.repo.copies.listing import differing, scan
from truepass.repo.local import local_folder
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.specs.pins import digest_of
from truepass.specs.records import Spec
from truepass.system.process.files import is_real_folder
from truepass.system.scratch import is_behind_link, remove
from truepass.testruns.records import Results
from truepass.verify import obstacles
from truepass.verify.attempts import StepResult, timed_out
from truepass.verify.change import BaseSource, Change
from truepass.verify.checks import AttemptRequest, Occasion
from truepass.verify.overlay.trees import Overlay
from truepass.verify.runs import CommandRun, never_ran
from truepass.verify.sides.preparation import STEP_SECONDS, Preparation
from truepass.verify.sides.side import FailedSetup, Side

if TYPE_CHECKING:
    from truepass.verify.scenes.stage import Stage


class SpecContext(NamedTuple):
    """What is the same on every side."""

    spec: Spec
    preparation: Preparation
    root: Path
    """The user's repository. Mockups are read from here, so that every side is held against the same."""
    keep: Path | None
    """The folder for this spec's logs and captures; None where nothing can be written."""
    added: Collection[str]
    """The change's new files, which the base lacks."""
    step_seconds: float
    base_source: BaseSource
    base_has_new_script: bool
    """The base was given a script of the change as a check. That script may be the product itself."""

    @property
    def service_lines(self) -> list[str]:
        services = self.spec.services.values()
        return [line for service in services for line in (service.build, service.start, service.stop) if line]


def context_for(
    change: Change,
    overlay: Overlay,
    spec: Spec,
    preparation: Preparation,
    *,
    keep: Path | None,
    step_seconds: float = STEP_SECONDS,
) -> SpecContext:
    scripts = (file.path for file in overlay.checks if file.path in overlay.followed.scripts)
    return SpecContext(
        spec=spec,
        preparation=preparation,
        root=change.project.root,
        keep=keep,
        added=[file.path for file in overlay.product if not file.old],
        step_seconds=step_seconds,
        base_source=change.source,
        base_has_new_script=any(change.project.role(path) is not Role.TEST for path in scripts),
    )


def empty_folder_for(project: Project, kind: str, name: str, stem: str) -> Path | None:
    """Return an emptied folder for the logs and captures of the check of this name, or None if none can be written."""
    with suppress(OSError):
        readable = re.sub(r"[^\w-]+", "-", stem).strip("-")[:60] or kind
        folder = local_folder(project.root) / kind / f"{readable}-{digest_of(name)[:4]}"
        # A cloned repository may bring a link by this name, to a folder that must not be emptied.
        if folder.parent.is_symlink():
            return None
        remove(folder)
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    return None


class SpecCopy:
    """A side with the spec's set-up and builds. It lasts as long as the side holds one tree."""

    def __init__(self, side: Side, context: SpecContext) -> None:
        self.side, self.context = side, context
        self.occasion = Occasion.NOW
        self.limit = float("inf")
        """Caps every wait."""
        self._switches = side.files.switches
        self.stuck: dict[str, StepResult] = {}
        """Services that never became ready here, and are not waited for again."""
        self.kept_stage: Stage | None = None
        """The app, while it is up between attempts."""
        self.needs_new_ports = False
        """The app cannot start twice on one port, so each start is worth a new set-up and build."""
        self._failure: StepResult | None = None
        self._built: dict[Path, list[str]] | None = None
        """What the builds changed in the copy's root and in its temporary folder."""
        self._temporary: set[str] = set()
        side.finish()
        side.preparation, side.keeps_ports = context.preparation, False

    def reset(self) -> StepResult | None:
        """Make the files as the set-up and the builds left them. Return the failure of either."""
        if self._failure is None:
            self._failure = self._failed_setup(self._set_up()) or self._build()
            self._temporary = set(os.listdir(self.side.copy.temporary))
        return self._failure

    @property
    def is_current(self) -> bool:
        """Whether the side still holds the same files, and has not been used for another spec since."""
        return self._switches == self.side.files.switches and self.side.preparation is self.context.preparation

    @property
    def side_name(self) -> str:
        return Occasion.BASE if self.occasion is Occasion.BASE else Occasion.NOW

    def lacks_a_name(self, run: CommandRun) -> bool:
        if run.failures:
            texts = ((case.missing_name, case.message) for case in run.failures.values())
            return all(missing or obstacles.lacking_file(text, self.context.added) for missing, text in texts)
        lacks_file = obstacles.lacking_file(run.finished.output[-20_000:], self.context.added)
        return run.red and bool(obstacles.lacks_a_name(run) or lacks_file or obstacles.is_missing_something(run))

    def kept(self, name: str) -> Path | None:
        """Where to keep a log or a capture of this side, if anywhere."""
        if not self.context.keep or self.occasion not in (Occasion.BASE, Occasion.NOW):
            return None
        return self.context.keep / f"{self.occasion}-{name}"

    def keep_log(self, name: str, text: str) -> str | None:
        """Save a service's log, and return its path from the root."""
        if path := self.kept(name):
            with suppress(OSError):
                path.write_text(mask(text), encoding="utf-8", errors="replace")
                return os.path.relpath(path, self.context.root)
        return None

    def _set_up(self) -> FailedSetup | None:
        preparation = self.side.preparation
        if self.needs_new_ports:
            self._built = None
        self.side.keeps_ports = bool(self._built)
        new_ports_cost_nothing = preparation.app and not (preparation.setup or self.side.provision.commands)
        # A teardown says that the set-up makes something outside the files, such as a database.
        if preparation.teardown or new_ports_cost_nothing or self.needs_new_ports:
            self.side.finish()
        if not self.side.sandbox:
            self._temporary = set()
        folder = self.side.copy.temporary
        folder.mkdir(exist_ok=True)
        for name in set(os.listdir(folder)) - self._temporary:
            remove(folder / name)
        return self.side.refresh()

    def _failed_setup(self, failed: FailedSetup | None) -> StepResult | None:
        if failed is None:
            return None
        run = never_ran(failed)
        if run.finished.timed_out:
            return timed_out(say("scenes.what.command", command=failed.command), run.finished.seconds, run.tail)
        fault = self.side.with_likely_cause(say("scenes.code.setup", command=failed.command), run.tail)
        return StepResult(fault=fault, run=run, output=run.tail, missing_name=self.lacks_a_name(run))

    def _build(self) -> StepResult | None:
        """Build the services once. What the builds write is saved, and copied in again after each reset."""
        side, store = self.side, self.side.copy.folder / "built"
        if self._built is not None:
            for place, (folder, paths) in enumerate(self._built.items()):
                _copy(paths, store / str(place), folder)
            return None
        services = [service for service in self.context.spec.services.values() if service.build]
        if not services:
            return None
        before, earlier = side.files.listing(), set(os.listdir(side.copy.temporary))
        for service in services:
            timeout = side.preparation.timeout
            argv, env = side.shell(service.build), side.environment()
            run = CommandRun(side.with_users_paths(side.run(argv, env=env, timeout=timeout)), Results())
            side.check_run(run.complaints)
            if run.finished.timed_out:
                return timed_out(say("scenes.what.command", command=service.build), timeout, run.tail)
            if run.red:
                fault = say("scenes.code.build", name=service.name)
                return StepResult(fault=fault, run=run, output=run.tail, missing_name=True)
        # What was in the temporary folder before may be the data of a server that the set-up started.
        temporary = [path for path in scan(str(side.copy.temporary)) if path.partition("/")[0] not in earlier]
        in_root = differing(before, side.files.listing())
        self._built = {side.copy.root: sorted(in_root), side.copy.temporary: sorted(temporary)}
        side.keeps_ports = True
        remove(store)
        for place, (folder, paths) in enumerate(self._built.items()):
            _copy(paths, folder, store / str(place))
        return None


class SpecCopies:
    """A spec's copy on each side. Its scenes share them, and so the set-up and the builds."""

    def __init__(self, context: SpecContext) -> None:
        self.context = context
        self._spec_copies: dict[Side, SpecCopy] = {}

    def of(self, side: Side, request: AttemptRequest) -> SpecCopy:
        if side not in self._spec_copies or not self._spec_copies[side].is_current:
            self._spec_copies[side] = SpecCopy(side, self.context)
        spec_copy = self._spec_copies[side]
        spec_copy.occasion, spec_copy.limit = request.occasion, request.seconds or float("inf")
        return spec_copy


def _copy(paths: list[str], source: Path, target: Path) -> None:
    """A path that the source lacks is deleted from the target."""
    for path in paths:
        # A build may put a link in the place of a folder, whose files are then gone and not those behind the link.
        if is_behind_link(source, path):
            continue
        old, new = source / path, target / path
        if not (is_real_folder(old) and is_real_folder(new)):
            remove(new)
        if is_real_folder(old):
            new.mkdir(parents=True, exist_ok=True)
        elif old.is_file() or old.is_symlink():
            new.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(old, new, follow_symlinks=False)
