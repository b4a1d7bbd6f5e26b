"""JUnit XML. "Could not tell" must not look green in CI, so it is an error and never a skip."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from truepass.render.terminal import harmless


class TestCase(NamedTuple):
    group: str
    name: str
    seconds: float
    kind: str | None
    """`failure` or `error`; None if it passed."""
    type: str
    message: str
    body: Sequence[str]


def junit_xml(name: str, facts: Mapping[str, str], cases: Sequence[TestCase]) -> str:
    """Return a report with one suite of this name. `facts` become the suite's properties."""
    kinds = [case.kind for case in cases]
    counts = {"tests": str(len(kinds)), "failures": str(kinds.count("failure")), "errors": str(kinds.count("error"))}
    root = Element("testsuites", counts, name="truepass")
    suite = SubElement(root, "testsuite", counts, name=_legal(name), skipped="0")
    properties = SubElement(suite, "properties")
    for key, value in facts.items():
        SubElement(properties, "property", name=key, value=_legal(value))
    for case in cases:
        names = {"classname": _legal(case.group), "name": _legal(case.name)}
        element = SubElement(suite, "testcase", names, time=f"{case.seconds:.3f}")
        told = {"type": case.type, "message": _legal(case.message)} if case.kind else {}
        SubElement(element, case.kind or "system-out", told).text = _legal("\n".join(case.body))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _legal(text: str) -> str:
    """Return the text without secrets, and without the characters that XML forbids."""
    return harmless(text).replace("\ufffe", "").replace("\uffff", "")
