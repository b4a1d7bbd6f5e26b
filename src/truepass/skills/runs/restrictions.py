"""What the user's agent settings forbid around a skill."""

import re
from functools import cached_property
from pathlib import Path

from truepass.agents import HEADLESS
from truepass.agents.headless.driver import driver_of
from truepass.agents.reader import Record
from truepass.repo.settings import project_root

_GLOB_PARTS = {"**/": "(?:.*/)?", "/**": "", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def restrictions_for(kind: str, skill: Path) -> tuple[Record, ...]:
    """Return the agent's restrictions for the user, for the current project and for the project of the skill."""
    folders = [Path.cwd(), Path(project_root()), Path(project_root(str(skill)))]
    # In the home, the files of a project would be the user's own, with their paths misread.
    projects = [folder for folder in dict.fromkeys(folders) if folder != Path.home().resolve()]
    return tuple(driver_of(kind).read_restrictions(projects))


class DeniedFiles:
    """The files around a skill that the user keeps from their agents.

    Copied into a run under another name, such a file would no longer match the rule that protects it.
    """

    def __init__(self, skill: Path) -> None:
        self._skill = skill.resolve()

    def __contains__(self, real_path: Path) -> bool:
        return not real_path.is_relative_to(self._skill) and self.matches(real_path)

    def matches(self, real_path: Path) -> bool:
        """Whether a rule names the path, even if it is the skill's own."""
        return any(pattern.fullmatch(str(real_path)) for pattern in self._patterns)

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        globs = [glob for kind in HEADLESS for glob in driver_of(kind).unreadable(restrictions_for(kind, self._skill))]
        return [_pattern(glob) for glob in dict.fromkeys(globs)]


def _pattern(glob: str) -> re.Pattern[str]:
    """Return a pattern for what the glob names and all beneath it. A set such as `[ab]` stands for any one letter."""
    parts = []
    for part in re.findall(r"\*\*/|/\*\*$|\*\*|\\.|\[[^]/]+\]|.", glob.rstrip("/"), re.DOTALL):
        if part.startswith("[") and len(part) > 1:
            parts.append("[^/]")
        else:
            parts.append(_GLOB_PARTS.get(part, re.escape(part[-1])))
    return re.compile("".join(parts) + "(?:/.*)?", re.DOTALL)
