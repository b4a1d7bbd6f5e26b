"""Lint for a spec that the agent has just written, so that it hears of a vague check before it builds on it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from truepass import specs
from truepass.core.errors import InputError
from truepass.core.messages import message_of, say
from truepass.core.textfile import read_text
from truepass.gate.context import HookContext

_MOST_FILES = 3
_MOST_PROBLEMS = 10
_LARGEST_GUESSED = 2**18


def problems_in(context: HookContext, paths: Iterable[Path]) -> str:
    """Return the lint's report on those of the files that are specs, for the model. It is empty if all is well."""
    found = [path for path in dict.fromkeys(paths) if _is_spec(path, context.root)]
    return "\n".join(filter(None, (_report(context, path) for path in found[:_MOST_FILES])))


def _is_spec(path: Path, root: Path) -> bool:
    if path.suffix.lower() not in specs.ENDINGS or not os.path.isfile(path):
        return False
    if path.resolve().is_relative_to((root / specs.FOLDER).resolve()):
        return True
    try:
        text = read_text(path, limit=_LARGEST_GUESSED)
    except InputError:
        return False
    # Games and home automation have files of scenes too.
    return bool(re.search(r"(?m)^scenes:", text) and re.search(r"(?m)^[ -]+(?:if_broken|expect|human):", text))


def _report(context: HookContext, path: Path) -> str:
    import shlex

    from truepass.render.terminal import harmless, plain_text
    from truepass.specs.lint import lint_file
    from truepass.specs.places import name_in
    from truepass.specs.problems import Severity, errors_in
    from truepass.specs.report import format_hint, problem_lines

    name = name_in(context.root, path)
    try:
        problems = lint_file(path, root=context.root, name=name).problems
    except InputError as error:
        return f"truepass: {context.text(message_of(error))}"
    if not problems:
        return ""
    shown = sorted(problems, key=lambda problem: problem.severity is not Severity.ERROR)[:_MOST_PROBLEMS]
    lines = [context.text(say("gate.lint.errors" if errors_in(problems) else "gate.lint.warnings", spec=name))]
    lines += map(plain_text, problem_lines(shown, context.settings.lang))
    if len(problems) > len(shown):
        command = f"{context.program} lint {shlex.quote(name)}"
        lines.append(context.text(say("gate.lint.more", count=len(problems) - len(shown), command=command)))
    lines += format_hint(problems, context.settings.lang, context.program)
    return harmless("\n".join(lines))
