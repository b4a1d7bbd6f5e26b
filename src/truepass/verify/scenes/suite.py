"""`verify SPEC... [-- COMMAND]`: each spec against its own base, and one result for them all."""

from dataclasses import replace

from truepass.core.messages import Message
from truepass.specs.loading import LoadedSpec
from truepass.verify.base import find_change
from truepass.verify.change import Change, SpecChanges
from truepass.verify.command.check import CommandCheck
from truepass.verify.command.flow import verify_command
from truepass.verify.obstacles import OBSTACLES, as_obstacle
from truepass.verify.records import VerifyResult, joined, spec_result
from truepass.verify.request import CheckOptions, VerifyRequest
from truepass.verify.scenes.answers import with_answer
from truepass.verify.scenes.flow import VerifiedSpec, verify_spec
from truepass.verify.scenes.sabotage import with_whole_sabotage


def verify_suite(first_change: Change, request: VerifyRequest) -> tuple[VerifyResult, SpecChanges]:
    """Verify each spec and the command, sabotage the change if that was asked for, and add what a person has answered.

    `first_change` is that of the first spec. An obstacle to one spec does not stop the others.
    """
    project = first_change.project
    options = request.options_in(project)
    head = project.store.repository.commit("HEAD")
    changes: dict[str, Change] = {}
    verified: list[VerifiedSpec] = []
    parts: list[VerifyResult] = []
    base_warnings: list[Message] = []

    for loaded in request.specs:
        try:
            is_first = loaded is request.specs[0]
            changes[loaded.name] = first_change if is_first else find_change(project, request, loaded, base_warnings)
            verified.append(verify_spec(changes[loaded.name], loaded, options))
            parts.append(_labelled(verified[-1].result, loaded))
        except OBSTACLES as error:
            parts.append(_labelled(VerifyResult(scenes=(as_obstacle(error).scene(loaded.shown),)), loaded))
    if request.command:
        parts.append(_verify_command(first_change, request.command, options))
    result = joined(parts, first_change.base)
    result = replace(result, warnings=(*base_warnings, *result.warnings))

    if options.sabotage.is_whole:
        result = with_whole_sabotage(result, first_change, request, verified)

    by_name = {loaded.name: loaded for loaded in request.specs}
    scenes = tuple(with_answer(scene, by_name[scene.spec], project) if scene.spec else scene for scene in result.scenes)
    bases = {name: change.base for name, change in changes.items()}
    specs = tuple(spec_result(loaded, scenes, bases.get(loaded.name)) for loaded in request.specs)
    return replace(result, scenes=scenes, specs=specs), SpecChanges(changes, head)


def _labelled(part: VerifyResult, loaded: LoadedSpec) -> VerifyResult:
    return replace(part, scenes=tuple(replace(scene, spec=loaded.name) for scene in part.scenes))


def _verify_command(change: Change, check: CommandCheck, options: CheckOptions) -> VerifyResult:
    try:
        return verify_command(change, check, options._replace(sabotage=options.sabotage.short()))
    except OBSTACLES as error:
        return VerifyResult(scenes=(as_obstacle(error).scene(check.name),))
