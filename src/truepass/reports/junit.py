"""A verify result as JUnit XML, one test case a scene."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from truepass.reports import scenes, verify
from truepass.reports.terminal import harmless, plain_text
from truepass.verdict import Verdict
from truepass.verify.records import VerifyResult

# "Could not tell" must not look green in CI, so it is an error and never a skip.
_ELEMENTS = {
    Verdict.CODE_DEFECT: "failure",
    Verdict.SPEC_DEFECT: "failure",
    Verdict.NEEDS_HUMAN: "failure",
    Verdict.CANNOT_RUN: "error",
}


def document(result: VerifyResult, lang: str) -> str:
    kinds = [_ELEMENTS.get(scene.verdict) for scene in result.scenes]
    counts = {"tests": str(len(kinds)), "failures": str(kinds.count("failure")), "errors": str(kinds.count("error"))}
    root = Element("testsuites", counts, name="truepass")
    suite = SubElement(root, "testsuite", counts, name="truepass verify", skipped="0")
    properties = SubElement(suite, "properties")
    facts = {
        "verdict": result.verdict,
        "shows_fix": str(result.shows_fix).lower(),
        "base": result.base and result.base.rev,
    }
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=value or "")
    for scene, kind in zip(result.scenes, kinds, strict=True):
        seconds = sum(side.seconds for side in (scene.before, scene.now) if side)
        group = _legal(scene.spec or "truepass")
        case = SubElement(suite, "testcase", classname=group, name=_legal(scene.name), time=f"{seconds:.3f}")
        reason = _legal(scene.reason.text(lang))
        details = scenes.explanation(result, scene, lang) if scene.spec else verify.details(scene, lang)
        body = [reason, *map(plain_text, details), *(step.text(lang) for step in scene.advice)]
        child = SubElement(case, kind, type=scene.verdict, message=reason) if kind else SubElement(case, "system-out")
        child.text = _legal("\n".join(body))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _legal(text: str) -> str:
    return harmless(text).replace("\ufffe", "").replace("\uffff", "")
