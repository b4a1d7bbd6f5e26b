"""The entry point of `verify`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from truepass.core.messages import Message, say
from truepass.core.verdict import EvidenceClass, Verdict
from truepass.repo.project import Project
from truepass.specs.problems import errors_in
from truepass.verify.base import find_change
from truepass.verify.change import Change, changes_product
from truepass.verify.command.flow import verify_command
from truepass.verify.command.recheck import recheck_command
from truepass.verify.obstacles import OBSTACLES, as_obstacle
from truepass.verify.recording import proof_of, record
from truepass.verify.records import NothingChanged, SceneResult, VerifyResult, spec_result
from truepass.verify.request import VerifyRequest

if TYPE_CHECKING:
    from truepass.verify.look.request import Look


def run_verify(project: Project, request: VerifyRequest) -> VerifyResult:
    """Run the request's checks on the base and on the current files, and record the verdict in the ledger.

    Whatever keeps truepass from answering becomes the verdict `cannot_run`. Only bad input raises InputError.
    """
    # 1. A spec that could not fail is refused before anything runs, even where there is no base.
    if request.defective_specs:
        return record(project, request, _refusal_of_specs(request))

    # 2. Choose the base. A command that comes with specs shares the base of the first.
    warnings: list[Message] = []
    try:
        change = find_change(project, request, next(iter(request.specs), None), warnings)
    except NothingChanged as error:
        return without_an_answer(request, error)
    except OBSTACLES as error:
        return record(project, request, without_an_answer(request, error))

    # 3. Lay the new checks over the base, run each on both sides, give it a verdict, and sabotage where that is due.
    # Commands and scenes share `engine.verify_checks` for this. Only the recheck of a command, with no base, does not.
    if request.specs:
        # Imported here, because a bare command should not wait for the YAML parser and the HTTP client.
        from truepass.verify.scenes.suite import verify_suite

        result, changes = verify_suite(change, request)
    elif request.look:
        result, changes = _verify_look(change, request.look, request), None
    else:
        result, changes = _verify_bare_command(change, request), None

    # 4. Record the result, for `status` and the gate. A run that only came before any edit is no open question.
    if result.verdict is Verdict.CANNOT_RUN and not (change.files or request.specs or request.is_recheck):
        return replace(result, warnings=(*warnings, *result.warnings))
    if request.look or changes_product(change):
        result = replace(result, proof=proof_of(project, request, result))
    return record(project, request, replace(result, warnings=(*warnings, *result.warnings)), changes)


def run_unrecorded(change: Change, request: VerifyRequest) -> VerifyResult:
    """Run a request's bare command on a change that the caller chose. The caller decides what the ledger gets."""
    return _verify_bare_command(change, request)


def without_an_answer(request: VerifyRequest, error: Exception) -> VerifyResult:
    """Return the result of a request that one of the `OBSTACLES` stopped before any check ran."""
    if request.defective_specs:
        return _refusal_of_specs(request)
    scenes = (as_obstacle(error).scene(request.name),)
    return VerifyResult(scenes=scenes, specs=tuple(spec_result(loaded, scenes) for loaded in request.specs))


def _refusal_of_specs(request: VerifyRequest) -> VerifyResult:
    scenes = tuple(
        SceneResult(
            name=loaded.shown,
            verdict=Verdict.SPEC_DEFECT,
            reason=say("scenes.spec.errors", count=len(errors_in(loaded.problems))),
            advice=(say("scenes.do.mend_spec"),),
            evidence=EvidenceClass.ASSUMED,
            spec=loaded.name,
        )
        for loaded in request.defective_specs
    )
    return VerifyResult(scenes=scenes, specs=tuple(spec_result(loaded, scenes) for loaded in request.defective_specs))


def _verify_look(change: Change, look: "Look", request: VerifyRequest) -> VerifyResult:
    from truepass.verify.look.flow import recheck_look, verify_look

    options = request.options_in(change.project)
    try:
        if request.is_recheck:
            return recheck_look(change, look, options, request.tests_that_showed_the_fix)
        return verify_look(change, look, options)
    except OBSTACLES as error:
        return VerifyResult(scenes=(as_obstacle(error).scene(look.line),), base=change.base)


def _verify_bare_command(change: Change, request: VerifyRequest) -> VerifyResult:
    check, options = request.command, request.options_in(change.project)
    assert check, "a request has specs or a command"
    try:
        if request.is_recheck:
            return recheck_command(change.project, check, options, request.tests_that_showed_the_fix)
        return verify_command(change, check, options)
    except OBSTACLES as error:
        return VerifyResult(scenes=(as_obstacle(error).scene(check.name),), base=change.base)
