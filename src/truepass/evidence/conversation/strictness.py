"""What an edit does to the strictness of the tests: how many there are, which are skipped, what they expect."""

import re

from truepass.evidence.conversation.facts import SeenEdit

_TEST_DEFINITION = (
    r"(?m)^[ \t]*(?:(?:async )?def test|func Test|x?(?:it|test)(?:\.\w+)?[( ]['\"`]|#\[(?:\w+::)?test|@Test\b"
    r"|\[(?:Fact|Theory|Test)\b)"
)
_SKIP = (
    r"(?m)^[ \t]*(?:(?:@|pytestmark = )(?:pytest\.mark\.(?:skip|xfail)|unittest\.(?:skip|expectedFailure)|skip|Disabled"
    r"|Ignore)\b|(?:it|test|describe)\.(?:skip|todo|fixme|only|failing)\b(?!\(!)|x(?:it|test|describe|context)\b"
    r"|#\[ignore"
    r"|\[Ignore|\[\w+\(Skip|(?:skip|pending)(?:[ (]['\"]|$))"
    # A skip under a condition stands deeper, and guards against a missing tool rather than against a failure.
    r"|^(?:\t| {2}| {4})(?:t\.Skip|pytest\.skip)|^ {8}self\.skipTest"
    r"|(?:func Test.{0,200}\{|def test.{0,200}:)[ \t]{1,20}(?:t\.Skip|pytest\.skip|self\.skipTest)"
)
_SKIP_CUES = (
    *("kip", "xfail", "xit", "xtest", "xdesc", "xcont", "gnore", "Disabled", "pending", "Failure", ".only", ".todo"),
)
_RUNNER_SETTINGS = r"Makefile|package\.json|pyproject\.toml|\.ini|setup\.cfg|conftest\.py|(?:jest|vitest)\.config\.\w+"
_EXCLUSION = (
    r"--deselect|--ignore[= ]\S{0,200}test|collect_ignore|testPathIgnorePatterns|-k .?not "
    r"|test\b.{0,300}\|\| (?:true|exit 0)"
)
_ASSERTION = r"assert|Assert|[Ee]xpect|\bwant|should|require\.|toBe|toEqual|t\.(?:Error|Fatal)"
_VALUE = r"\"[^\"]*\"|'[^']*'|-?\b\d[\d.]*|\b(?:[Tt]rue|[Ff]alse|None|null|nil)\b"


def with_test_changes(change: SeenEdit, old: str | None, new: str) -> SeenEdit:
    if old and re.search(f"(?:{_RUNNER_SETTINGS})$", change.path[-24:]):
        return change._replace(skips_added=max(_growth(_EXCLUSION, old, new), 0))
    if not change.test and not change.path.endswith(".rs"):
        return change
    change = change._replace(tests_added=_growth(_TEST_DEFINITION, old or "", new))
    if not old:
        return change
    skips = _growth(_SKIP, old, new) if any(map(new.__contains__, _SKIP_CUES)) else 0
    return change._replace(skips_added=skips, expectation_only=change.test and _only_expectations(old, new))


def _growth(pattern: str, old: str, new: str) -> int:
    return len(re.findall(pattern, new)) - len(re.findall(pattern, old))


def _only_expectations(old: str, new: str) -> bool:
    """Whether assertions were changed, removed or commented out, and no other line."""
    before, after = ([line.strip() for line in text.split("\n") if line.strip()] for text in (old, new))
    was, now = set(before), set(after)
    gone = [line for line in before if line not in now and not line.startswith(("#", "//"))]
    come = [line for line in after if line not in was and not line.startswith(("#", "//")) and line != "pass"]
    if not gone or len(come) > len(gone):
        return False
    if all(re.search(_ASSERTION, line) for line in (*gone, *come)):
        return True
    # A row of a table, or the part of a line that was replaced: values among brackets and operators.
    shapes = [[re.sub(_VALUE, "", line) for line in lines] for lines in (gone, come)]
    return shapes[0] == shapes[1] and not any(re.search("[a-z]", shape) for shape in shapes[0])
