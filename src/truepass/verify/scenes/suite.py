"""`verify SPEC... [-- COMMAND]`: the door check, each spec against its own base, and one result for them all."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from truepass.core.messages import Message, say
from truepass.core.verdict import Control, EvidenceClass, Verdict, overall
from truepass.evidence.entries import SceneRow, SpecRow, VerifyData
from truepass.issues.link import IssueLink
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.specs.loading import LoadedSpec
from truepass.specs.problems import errors_in
from truepass.verify import accepted, command
from truepass.verify.base import Chosen
from truepass.verify.change import Change, change_since
from truepass.verify.command_check import CommandCheck
from truepass.verify.obstacles import as_obstacle
from truepass.verify.records import Base, CannotRun, Sabotage, SceneResult, SpecResult, VerifyResult, is_for_later
from truepass.verify.sabotage import campaign
from truepass.verify.scenes.answers import is_open_question, with_person
from truepass.verify.scenes.base import base_of
from truepass.verify.scenes.check import SceneCheck
from truepass.verify.scenes.spec import Played, SpecOptions, command_lines, most_telling, overlay_for, verify_spec
from truepass.verify.scenes.spec_copy import SpecCopies
from truepass.verify.session import verified
from truepass.verify.sides.pair import CopyPair, with_copies
from truepass.verify.sides.preparation import Preparation
from truepass.verify.sides.side import Side

_MOST_FILES = 200


class SpecSuite:
    def __init__(
        self,
        specs: Sequence[LoadedSpec],
        check: CommandCheck | None,
        base: str | None,
        options: Callable[[Project], SpecOptions],
        link: IssueLink,
    ) -> None:
        """`base` is the one that the user asked for."""
        self._defective = [loaded for loaded in specs if loaded.spec is None]
        self._specs, self._check = self._defective or specs, None if self._defective else check
        self._asked, self._options, self._link = base, options, link
        self._warnings: list[Message] = []
        self._changes: dict[str, Change] = {}
        self._head: str | None = None

    def verify(self, cwd: Path) -> VerifyResult:
        """Raises InputError."""
        name = ", ".join(loaded.shown for loaded in self._specs)
        result = verified(cwd, name, self._link, choose=self._first_base, run=self._run, facts=self._facts)
        if self._defective and not result.fingerprint:
            result = self._turned_away()
        return replace(result, specs=tuple(self._spec_result(loaded, result) for loaded in self._specs))

    def _first_base(self, project: Project) -> Chosen:
        if self._defective:
            # Nothing will run, so the lack of a base must not hide the defect.
            return Chosen(Base(rev=project.snapshot.tree, reason=say("scenes.spec.door")), project.snapshot.tree)
        return self._base_of(self._specs[0], project)

    def _base_of(self, loaded: LoadedSpec, project: Project) -> Chosen:
        return base_of(loaded, project, self._asked, self._link, self._warnings)

    def _turned_away(self) -> VerifyResult:
        return VerifyResult(
            scenes=tuple(
                SceneResult(
                    name=loaded.shown,
                    verdict=Verdict.SPEC_DEFECT,
                    reason=say("scenes.spec.errors", count=len(errors_in(loaded.problems))),
                    advice=(say("scenes.do.mend_spec"),),
                    evidence=EvidenceClass.ASSUMED,
                    spec=loaded.name,
                )
                for loaded in self._defective
            )
        )

    def _run(self, change: Change) -> VerifyResult:
        if self._defective:
            return self._turned_away()
        project = change.project
        options, self._head = self._options(project), project.store.repository.commit("HEAD")
        played, parts = [], []
        for loaded in self._specs:
            try:
                own = change if loaded is self._specs[0] else change_since(project, self._base_of(loaded, project))
                self._changes[loaded.name] = own
                played.append(verify_spec(own, loaded, options))
                part = played[-1].result
            except (CannotRun, GitError, OSError) as error:
                part = VerifyResult(scenes=(as_obstacle(error).scene(loaded.shown),))
            parts.append(replace(part, scenes=tuple(replace(scene, spec=loaded.name) for scene in part.scenes)))
        if self._check:
            parts.append(self._verify_command(change, self._check, options))
        result = VerifyResult(
            scenes=tuple(scene for part in parts for scene in part.scenes),
            base=change.base,
            laid_over=tuple(dict.fromkeys(path for part in parts for path in part.laid_over)),
            sabotage=most_telling([part.sabotage for part in parts]),
            warnings=(*self._warnings, *(warning for part in parts for warning in part.warnings)),
        )
        if options.plan.mode and all(scene.verdict is Verdict.PASS or is_for_later(scene) for scene in result.scenes):
            try:
                result = self._sabotaged(result, change, played, options)
            except (CannotRun, GitError, OSError) as error:
                warning = say("sabotage.not_started", why=as_obstacle(error).reason)
                result = replace(result, warnings=(*result.warnings, warning))
        specs = {loaded.name: loaded for loaded in self._specs}
        scenes = (with_person(scene, specs[scene.spec], project) if scene.spec else scene for scene in result.scenes)
        return replace(result, scenes=tuple(scenes))

    def _verify_command(self, change: Change, check: CommandCheck, options: SpecOptions) -> VerifyResult:
        plan = options.plan.short()
        try:
            return command.verify_change(change, check, options.preparation, plan, options.progress)
        except (CannotRun, GitError, OSError) as error:
            return VerifyResult(scenes=(as_obstacle(error).scene(check.name),))

    def _sabotaged(
        self, result: VerifyResult, change: Change, played: list[Played], options: SpecOptions
    ) -> VerifyResult:
        """One campaign for all the checks: a mutant survives only if none of them notices it."""
        project, check = change.project, self._check
        traps = [_trap_of(each) for each in played if each.held]
        seconds, more = sum(each.seconds for each in played), []
        if check and (ran := result.scenes[-1]).now:
            excused = frozenset(test.id for test in ran.known_failures)
            traps.insert(0, _prepared(campaign.trap_of([check], excused), options.preparation))
            seconds += ran.now.seconds
            more = [f"cd {shlex.quote(project.folder)}\n{check.name}"]
        if not traps:
            return result

        def trap(side: Side, timeout: float) -> campaign.Fate:
            return campaign.overall_fate(each(side, timeout) for each in traps)

        overlay = overlay_for(change, self._specs, more)
        lines = [*overlay.reach.lines]
        lines += [line for each in played for line in (*each.setting.spec.setup, *command_lines(each.setting.spec))]
        guard = all(scene.control is Control.NONE for scene in result.scenes)

        def work(copies: CopyPair) -> tuple[Sabotage, tuple[Message, ...]]:
            found = campaign.sabotage(
                project,
                overlay,
                copies,
                trap,
                plan=options.plan,
                seconds=seconds,
                guard=guard,
                progress=options.progress,
            )
            return found, copies.finish()

        found, warnings = with_copies(
            project, overlay.base_tree, options.preparation, work, commands=lines, scripts=overlay.runnable
        )
        scenes = (
            campaign.judged(scene, found)
            if scene.before and scene.verdict is Verdict.PASS and not found.noticed
            else scene
            for scene in result.scenes
        )
        return replace(result, scenes=tuple(scenes), sabotage=found, warnings=(*result.warnings, *warnings))

    def _spec_result(self, loaded: LoadedSpec, result: VerifyResult) -> SpecResult:
        change = self._changes.get(loaded.name)
        return SpecResult(
            name=loaded.name,
            title=loaded.spec.title if loaded.spec else "",
            verdict=overall(scene.verdict for scene in result.scenes if scene.spec == loaded.name),
            approval=loaded.state.value,
            difference=loaded.difference if loaded.spec else "",
            base=change.base if change else None,
            problems=loaded.problems,
        )

    def _facts(self, result: VerifyResult) -> VerifyData:
        controls = {scene.control for scene in result.scenes}
        classes = {scene.evidence for scene in result.scenes}
        ran = [scene for scene in result.scenes if self._check and scene.name == self._check.name and not scene.spec]
        data = command.ledger_facts(VerifyResult(scenes=(ran[0],))) if ran else VerifyData()
        return data._replace(
            control=next((control for control in Control if control in controls), Control.NONE),
            evidence=next(each for each in EvidenceClass if each in classes),
            reason=str(next(scene.reason for scene in result.scenes if scene.verdict is result.verdict)),
            changed_tests=accepted.ledger_rows(result.scenes),
            scenes=[_scene_row(scene) for scene in result.scenes],
            specs=[self._spec_facts(loaded, result) for loaded in self._specs],
        )

    def _spec_facts(self, loaded: LoadedSpec, result: VerifyResult) -> SpecRow:
        change, own = self._changes.get(loaded.name), self._spec_result(loaded, result)
        left = [scene for scene in result.scenes if scene.spec == loaded.name and scene.verdict is not Verdict.PASS]
        return SpecRow(
            name=loaded.name,
            verdict=own.verdict,
            digest=loaded.pin.digest,
            mockups=loaded.spec.mockups if loaded.spec else [],
            waiting=bool(left) and all(is_open_question(scene) or is_for_later(scene) for scene in left),
            open_scenes=[scene.name for scene in left],
            questions=[scene.name for scene in left if is_open_question(scene)],
            base=own.base.rev if own.base and not self._link.is_recheck else None,
            head=self._head,
            files=[file.path for file in change.files[:_MOST_FILES]] if change else [],
        )


def _scene_row(scene: SceneResult) -> SceneRow:
    return SceneRow(
        spec=scene.spec,
        name=scene.name,
        verdict=scene.verdict,
        control=scene.control,
        evidence=scene.evidence,
        reason=str(scene.reason),
        reasons=scene.reason.texts(),
        covers=scene.covers,
        guard=scene.guard,
        later=is_for_later(scene),
    )


def _trap_of(played: Played) -> campaign.Trap:
    stages = SpecCopies(played.setting)
    return campaign.trap_of([SceneCheck(scene, stages) for scene in played.held])


def _prepared(trap: campaign.Trap, preparation: Preparation) -> campaign.Trap:
    """For a side that another mutant's scenes have left with a spec's set-up."""

    def prepared(side: Side, timeout: float) -> campaign.Fate:
        side.finish()
        side.preparation = preparation
        return trap(side, timeout)

    return prepared
