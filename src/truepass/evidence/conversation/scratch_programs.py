"""Programs that an agent writes only to try something, and whether they try the product."""

import re

from truepass.core.verdict import EvidenceClass
from truepass.shell import Purpose, evidence_class
from truepass.shell.snippets import purpose_of_snippet

_NAMES = frozenset(
    {"test", "tmp", "temp", "verify", "repro", "reproduce", "debug", "scratch", "check", "quick", "try", "simulate"}
)
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".go", ".rb", ".rs", ".php")
_COMPILED = (".java", ".kt", ".c", ".cc", ".cpp")


def is_trial(path: str, *, test: bool) -> bool:
    """Whether the file is named like `verify_fix.py`, and lies where such files are dropped."""
    folder, _, name = path.rpartition("/")
    # A path is absolute where the transcript does not name the project's folder.
    if folder.rpartition("/")[2] not in ("", "scripts", "script", "tools") and (
        path[0] != "/" or test or "/src" in path
    ):
        return False
    first = re.match(r"[._]*([A-Za-z][a-z]*)", name)
    return bool(first and first[1].lower() in _NAMES) and name.endswith((*_SCRIPTS, *_COMPILED, ".sh"))


def stands_alone(path: str, text: str, *, scratch: bool) -> bool:
    """Whether the program runs none of the product. A script in the project that reads files may be the product."""
    if path.endswith((".sh", ".bash")):
        return evidence_class(text) is not EvidenceClass.BEHAVIORAL
    if path.endswith(_COMPILED):
        return not re.search(
            r'(?m)^(?:package |import (?!(?:static )?(?:java|kotlin))|#include ")|Process|Http|Socket', text
        )
    if not path.endswith(_SCRIPTS) or path.endswith("_test.go") or re.search(r"\buse (?!std)\w+::|\bmod \w+;", text):
        return False
    if scratch and not re.search(r"def test\w*\((?!self\)|\))", text):
        # A test that takes no fixture reaches the product only through its imports.
        text = re.sub(r"(?m)^import (?:pytest$|.* from ['\"]vitest['\"].*)", "", text)
    purpose = purpose_of_snippet(text)
    return purpose is Purpose.NOTHING or (scratch and purpose is Purpose.READ)
