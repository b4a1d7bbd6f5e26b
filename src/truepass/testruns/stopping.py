"""The ways of stopping at the first failure that no probe can override."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.repo.reading import text_in


class _Option(NamedTuple):
    pattern: str
    files: tuple[str, ...] = ()
    """Where it stands. With none, that is the command line."""


_OPTIONS = {
    # The command line wins over GOFLAGS.
    "go": _Option(r"(?<!\S)--?(?:test\.)?failfast\b(?!=false)"),
    # A task starts Deno by its own path, past the wrapper.
    "deno": _Option(r"--fail-fast\b", ("deno.json", "deno.jsonc")),
    # PHPUnit has no flag that turns this off.
    "phpunit": _Option(
        r"""stopOn(?:Failure|Error|Defect)=["']true["']""", ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
    ),
}


def option_that_stops(runners: Collection[str], lines: Sequence[str], folder: Path) -> str | None:
    """Return such an option of one of these runners, in a check's shell lines or in the folder where it starts."""
    for option in (option for runner, option in _OPTIONS.items() if runner in runners):
        texts = [text_in(folder / name) for name in option.files] if option.files else lines
        if found := re.search(option.pattern, "\n".join(texts)):
            return found[0]
    return None
