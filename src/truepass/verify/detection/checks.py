"""The commands that may run a project's tests."""

import re
from collections.abc import Sequence

from truepass.verify.detection.knowledge import knowledge
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.detection.rules import RuleMatch, matches_in
from truepass.verify.environment.lookups import is_inside


def suites_in(parts: Sequence[ProjectPart]) -> list[list[RuleMatch]]:
    """Return the commands to try for each suite of tests, the likeliest first.

    A folder has one suite for each language, and the suite of a folder is taken to run those inside it.
    """
    suites: list[list[RuleMatch]] = []
    matches = matches_in(parts, knowledge().checks)
    matches = [match for match in matches if not match.part.only_supports] or matches
    for match in matches:
        suite = next((suite for suite in suites if _runs_the_tests_of(suite[0], match)), None)
        if suite is None:
            suites.append([match])
        elif suite[0].part is match.part and not any(_is_same(match, each) for each in suite):
            suite.append(match)
    return [suite for suite in suites if not _is_last_resort(suite[0], matches)] or suites


def _is_last_resort(match: RuleMatch, matches: Sequence[RuleMatch]) -> bool:
    """A script that only starts the scripts of other folders is one if all of those are."""
    script = match.script.text if match.script else ""
    if re.search(knowledge().only_starts_others, script):
        inner = [each for each in matches if each.part is not match.part and _runs_the_tests_of(match, each)]
        started = [each for each in inner if each.script]
        return bool(started) and all(_is_last_resort(each, inner) for each in started)
    return match.rule.is_last_resort or bool(re.search(knowledge().runs_in_a_browser, script))


def _is_same(one: RuleMatch, other: RuleMatch) -> bool:
    return one.command == other.command or (one.script is not None and one.script == other.script)


def _runs_the_tests_of(outer: RuleMatch, inner: RuleMatch) -> bool:
    if not is_inside(inner.part.folder, outer.part.folder):
        return False
    if outer.rule.kind == inner.rule.kind or not outer.rule.kind or not inner.rule.kind:
        return True
    # A script of `package.json` may run the tests of any language.
    names = filter(None, (inner.part.folder, *re.findall(r"python|pytest|unittest|go test|cargo", inner.command)))
    return any(outer.script and name in outer.script.text for name in names)


def as_one_line(commands: Sequence[str]) -> str:
    """Join commands that each start at the root."""
    if len(commands) == 1:
        return commands[0]
    return " && ".join(f"({command})" if command.startswith("cd ") else command for command in commands)
