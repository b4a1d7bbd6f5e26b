"""Programs that an agent writes only to try something out, and whether they run any of the product."""

import re

from truepass.core.verdict import EvidenceClass
from truepass.shell import Purpose, evidence_class
from truepass.shell.snippets import purpose_of_snippet

_FIRST_WORDS = frozenset(
    {"test", "tmp", "temp", "verify", "repro", "reproduce", "debug", "scratch", "check", "quick", "try", "simulate"}
)
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".go", ".rb", ".rs", ".php")
_COMPILED = (".java", ".kt", ".c", ".cc", ".cpp")

# A package, an import from outside the standard library, a header of the project, or a call to another process.
_COMPILED_REACHES_OUT = r'(?m)^(?:package |import (?!(?:static )?(?:java|kotlin))|#include ")|Process|Http|Socket'
_RUST_REACHES_OUT = r"\buse (?!std)\w+::|\bmod \w+;"
_TEST_WITH_FIXTURE = r"def test\w*\((?!self\)|\))"
_IMPORT_OF_RUNNER = r"(?m)^import (?:pytest$|.* from ['\"]vitest['\"].*)"


def is_named_like_experiment(path: str, *, is_test: bool) -> bool:
    """Whether the file is named like `verify_fix.py`, and lies where agents drop such files."""
    folder, _, name = path.rpartition("/")
    in_usual_folder = folder.rpartition("/")[2] in ("", "scripts", "script", "tools")
    # A path is absolute where the transcript does not name the project's folder, so it may be at the root.
    may_be_at_root = path.startswith("/") and not is_test and "/src" not in path
    if not (in_usual_folder or may_be_at_root):
        return False
    first_word = re.match(r"[._]*([A-Za-z][a-z]*)", name)
    return bool(first_word and first_word[1].lower() in _FIRST_WORDS) and name.endswith((*_SCRIPTS, *_COMPILED, ".sh"))


def avoids_product(path: str, text: str, *, in_scratch_folder: bool) -> bool:
    """Whether the program runs none of the product. A script in the project that reads files may be the product."""
    if path.endswith((".sh", ".bash")):
        return evidence_class(text) is not EvidenceClass.BEHAVIORAL
    if path.endswith(_COMPILED):
        return not re.search(_COMPILED_REACHES_OUT, text)
    if not path.endswith(_SCRIPTS) or path.endswith("_test.go") or re.search(_RUST_REACHES_OUT, text):
        return False
    if in_scratch_folder and not re.search(_TEST_WITH_FIXTURE, text):
        # A test that takes no fixture reaches the product only through its imports.
        text = re.sub(_IMPORT_OF_RUNNER, "", text)
    purpose = purpose_of_snippet(text)
    return purpose is Purpose.NOTHING or (in_scratch_folder and purpose is Purpose.READ)
