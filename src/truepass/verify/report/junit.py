"""A verify result as JUnit XML, one test case a scene."""

from truepass.core.verdict import Verdict
from truepass.render.junit import TestCase, junit_xml
from truepass.render.terminal import plain_text
from truepass.verify.records import VerifyResult
from truepass.verify.report import command, scenes

_ELEMENTS = {
    Verdict.CODE_DEFECT: "failure",
    Verdict.SPEC_DEFECT: "failure",
    Verdict.NEEDS_HUMAN: "failure",
    Verdict.CANNOT_RUN: "error",
}


def document(result: VerifyResult, lang: str) -> str:
    cases = []
    for scene in result.scenes:
        seconds = sum(side.seconds for side in (scene.before, scene.now) if side)
        reason, kind = scene.reason.text(lang), _ELEMENTS.get(scene.verdict)
        details = scenes.explanation(result, scene, lang) if scene.spec else command.details(scene, lang)
        body = [reason, *map(plain_text, details), *(step.text(lang) for step in scene.advice)]
        cases.append(TestCase(scene.spec or "truepass", scene.name, seconds, kind, scene.verdict, reason, body))
    facts = {"verdict": result.verdict, "shows_fix": str(result.shows_fix).lower()}
    return junit_xml("truepass verify", facts | {"base": result.base.rev if result.base else ""}, cases)
