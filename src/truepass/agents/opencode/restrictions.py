"""What the user's configuration forbids opencode and what a run is granted, as one table of permissions.

In that table the last rule that matches decides. Paths are absolute here; the run's plugin makes them relative.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from truepass.agents.headless.grants import tool_of
from truepass.agents.opencode import settings
from truepass.agents.reader import Record, table_of

_ON_FILES = ("read", "edit")
_ALWAYS = (*_ON_FILES, "glob", "grep", "list", "skill", "task", "todowrite", "doom_loop")
_WITHOUT_PATTERNS = ("webfetch", "websearch", "todowrite", "doom_loop")
# opencode asks before it reads these, unless the user has a rule for them.
_USUAL_RULES = (("read", "*.env", "ask"), ("read", "*.env.*", "ask"), ("read", "*.env.example", "allow"))


def read(projects: Sequence[Path]) -> list[Record]:
    """Return the rules of the user's configuration, then those of each project's."""
    layers = [_layer(settings.of_user(), projects)]
    return layers + [_layer(settings.of_project(project), [project]) for project in projects]


def unreadable(layers: Sequence[Record]) -> list[str]:
    """Return the files that a rule for `read` denies, as globs from the root. A list with exceptions gives none."""
    globs = []
    for layer in layers:
        for name, pattern, action in reversed(layer.get("rules", ())):
            if name == "read" and action == "allow" and pattern != "*.env.example":
                break
            if name == "read" and action == "deny" and pattern != "*" and pattern.startswith(("/", "*")):
                globs.append(re.sub(r"\*+", "**", pattern))
    return globs


def grants(permissions: Sequence[str], writable: Sequence[str], *, shell_is_confined: bool) -> dict[str, list[str]]:
    """Return the patterns that a run is granted, by the name of opencode's permission."""
    result = {name: ["*"] for name in _ALWAYS}
    result["external_directory"] = [f"{folder}/*" for folder in writable]
    if shell_is_confined:
        # With no pattern at all the model would have no shell, and nobody would learn that the skill needs one.
        result["bash"] = ["ls *"]
    for permission in permissions:
        tool, pattern = tool_of(permission), permission.partition("(")[2].removesuffix(")").strip()
        if tool == "Bash":
            result.setdefault("bash", []).append(re.sub(r":\*$", " *", pattern) or "*")
        elif tool in ("WebFetch", "WebSearch") and not pattern:
            result[tool.lower()] = ["*"]
        if tool in ("Bash", "Read") and pattern in ("", "*"):
            # This opens no place for writing: the plugin and the system see to that.
            result["external_directory"] = ["*"]
    return result


def merged(layers: Sequence[Record], granted: dict[str, list[str]], work: Path) -> Record:
    """Return the `permission` table: what is granted and no layer forbids. Only the first layer makes exceptions."""
    table: Record = {"*": "deny"}
    for name, patterns in granted.items():
        rules = {"*": "deny"} | dict.fromkeys(patterns, "allow")
        for written, action, may_allow in _rules_for(name, layers):
            pattern = f"{work}/{written}" if _is_relative(name, written) else written
            if action != "allow":
                _append(rules, pattern, "deny")
            elif may_allow:
                for both in _narrowed(pattern, patterns):
                    _append(rules, both, "allow")
        table[name] = rules["*"] if name in _WITHOUT_PATTERNS else rules
    return table


def _append(rules: dict[str, str], pattern: str, action: str) -> None:
    """Make this the last rule, also if there is one for the pattern already."""
    rules.pop(pattern, None)
    rules[pattern] = action


def _rules_for(name: str, layers: Sequence[Record]) -> Iterator[tuple[str, str, bool]]:
    """Yield the pattern and action of each rule that bears on a permission, and whether it may make an exception."""
    for number, layer in enumerate(layers):
        for permission, pattern, action in (*(_USUAL_RULES if number == 0 else ()), *layer.get("rules", ())):
            if _matches(permission, name):
                yield pattern, action, number == 0


def _narrowed(exception: str, granted: Sequence[str]) -> Iterator[str]:
    """Yield patterns for what is both an exception and granted. Where they only overlap, there is none."""
    for pattern in granted:
        if _matches(pattern, exception):
            yield exception
        elif _matches(exception, pattern):
            yield pattern


def _matches(pattern: str, text: str) -> bool:
    """Match as opencode does. A `*` in the text stands for anything, so only a `*` matches it."""
    expression = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "[^*]")
    return bool(re.fullmatch(re.sub(r"\\ \.\*$", "(?: .*)?", expression), text, re.DOTALL))


def _layer(config: Record, projects: Sequence[Path]) -> Record:
    agent = table_of(table_of(config.get("agent")).get(str(config.get("default_agent") or "build")))
    rules = [
        [name, each, action]
        for name, pattern, action in (*_rules_in(config), *_rules_in(agent))
        for each in _anchored(name, pattern, projects)
    ]
    return {"rules": rules} if rules else {}


def _rules_in(config: Record) -> Iterator[tuple[str, str, str]]:
    """Yield the rules of a configuration or of one agent's, those in the older form `tools` first."""
    for tool, is_on in table_of(config.get("tools")).items():
        yield "edit" if tool in ("write", "patch") else tool, "*", "allow" if is_on else "deny"
    permission = config.get("permission")
    for name, value in ({"*": permission} if isinstance(permission, str) else table_of(permission)).items():
        for pattern, action in (value if isinstance(value, dict) else {"*": value}).items():
            yield name, pattern, str(action)


def _anchored(name: str, pattern: str, projects: Sequence[Path]) -> list[str]:
    """Return a pattern for the files that it means at home, and for the run's folder, which replaces the project."""
    pattern = re.sub(r"^(?:~|\$HOME)(?=/|$)", lambda _found: os.fspath(Path.home()), pattern)
    if _is_relative(name, pattern):
        return [pattern, *(f"{project}/{pattern}" for project in projects)]
    return [pattern]


def _is_relative(name: str, pattern: str) -> bool:
    return name in _ON_FILES and not pattern.startswith(("/", "*"))
