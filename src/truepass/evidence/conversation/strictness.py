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
# The pattern above is slow, and is tried only on a text with one of these.
_SKIP_CUES = (
    *("kip", "xfail", "xit", "xtest", "xdesc", "xcont", "gnore", "Disabled", "pending", "Failure", ".only", ".todo"),
)
_RUNNER_SETTINGS = ("Makefile", "package.json", "pyproject.toml", ".ini", "setup.cfg", "conftest.py")
# In a runner's settings: a way to leave tests out, or to ignore their failure.
_EXCLUSION = (
    r"--deselect|--ignore[= ]\S{0,200}test|collect_ignore|testPathIgnorePatterns|-k .?not "
    r"|test\b.{0,300}\|\| (?:true|exit 0)"
)
_ASSERTION = r"assert|Assert|[Ee]xpect|\bwant|should|require\.|toBe|toEqual|t\.(?:Error|Fatal)"
# A string, a number, a boolean or a null.
_VALUE = r"\"[^\"]*\"|'[^']*'|-?\b\d[\d.]*|\b(?:[Tt]rue|[Ff]alse|None|null|nil)\b"


def with_test_changes(edit: SeenEdit, old: str | None, new: str) -> SeenEdit:
    """Return the edit with the tests and skips that it added, and whether it changed only what tests expect."""
    if old and _configures_runner(edit.path):
        return edit._replace(skips_added=max(_growth(_EXCLUSION, old, new), 0))
    # Rust keeps unit tests in the file that they test.
    if not edit.test and not edit.path.endswith(".rs"):
        return edit
    edit = edit._replace(tests_added=_growth(_TEST_DEFINITION, old or "", new))
    if not old:
        return edit
    skips = _growth(_SKIP, old, new) if any(cue in new for cue in _SKIP_CUES) else 0
    return edit._replace(skips_added=skips, expectation_only=edit.test and _changes_only_expectations(old, new))


def _configures_runner(path: str) -> bool:
    return path.endswith(_RUNNER_SETTINGS) or path.rpartition(".")[0].endswith(("jest.config", "vitest.config"))


def _growth(pattern: str, old: str, new: str) -> int:
    return len(re.findall(pattern, new)) - len(re.findall(pattern, old))


def _changes_only_expectations(old: str, new: str) -> bool:
    """Whether assertions were changed, removed or commented out, and no other line."""
    removed = _code_only_in(old, other=new)
    added = [line for line in _code_only_in(new, other=old) if line != "pass"]
    if not removed or len(added) > len(removed):
        return False
    if all(re.search(_ASSERTION, line) for line in (*removed, *added)):
        return True
    # A row of a table, or the part of a line that was replaced: values among brackets and operators.
    old_shapes = [re.sub(_VALUE, "", line) for line in removed]
    new_shapes = [re.sub(_VALUE, "", line) for line in added]
    return old_shapes == new_shapes and not any(re.search("[a-z]", shape) for shape in old_shapes)


def _code_only_in(text: str, *, other: str) -> list[str]:
    """Return the lines of `text` that `other` lacks, without their indentation and without comments."""
    known = {line.strip() for line in other.split("\n")}
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and line not in known and not line.startswith(("#", "//"))]
