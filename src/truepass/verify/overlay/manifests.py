"""Files that configure both the product and its test runner, and how to take each part from another version."""

import json
import os
import re
from collections.abc import Collection
from typing import Any, NamedTuple

_RUNNER_SECTIONS = {
    "pyproject.toml": r"tool\.(pytest|coverage|tox)\b",
    "setup.cfg": r"tool:pytest|coverage:|tox:|testenv",
    "Cargo.toml": r"(target\..*\.)?dev-dependencies\b|\[test\]",
}
_RUNNER_KEYS = ("jest", "mocha", "ava", "vitest", "tap", "nyc", "c8")
RECIPE_FILES = ("Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", ".justfile")
BUILD_FILES = ("CMakeLists.txt", "meson.build")
"""These are spliced by `builds`."""

_CHECK_NAME = re.compile(r"(?i)test|check|spec\b|verify|e2e|smoke|jest|mocha|cover")
_BUILD_NAME = re.compile(r"(?i)(pre|post)?(build|compile|bundle|generate|install|migrate|start|dev|serve|all)\b")
_RECIPE_HEAD = re.compile(
    r"(?:(?:export|override) +)?(?P<variable>[\w.-]+) *(?:::?|[?+!])?=|@?(?P<rule>[^\s:=#][^:=#]*):(?!=)"
)


class _MakeBlock(NamedTuple):
    """A rule or an assignment of a Makefile or justfile, with all its lines."""

    kind: str
    """`rule`, `variable`, or empty for anything else."""
    name: str
    """The variable's name, or the rule's targets with spaces between them."""
    text: str


def splice(path: str, product: str, checks: str, *, goals: Collection[str]) -> str:
    """Return `product` with the runner's part of `checks`. `goals` are the scripts and targets that will run."""
    name = os.path.basename(path)
    if name in _RUNNER_SECTIONS:
        return _sections(product, checks, re.compile(_RUNNER_SECTIONS[name]))
    if name == "package.json":
        return _package(product, checks, goals)
    if name in RECIPE_FILES:
        return _recipes(product, checks, goals)
    return _vite(product, checks)


def is_manifest(path: str) -> bool:
    name = os.path.basename(path)
    return name in (*_RUNNER_SECTIONS, "package.json", *RECIPE_FILES, *BUILD_FILES) or name.startswith("vite.config.")


def package_scripts(text: str) -> dict[str, str]:
    scripts = json_object(text).get("scripts")
    return {name: line for name, line in scripts.items() if isinstance(line, str)} if isinstance(scripts, dict) else {}


def recipe_rules(text: str) -> dict[str, str]:
    """Return each target of a Makefile or justfile, with its whole rule."""
    return {target: block.text for block in _blocks(text) if block.kind == "rule" for target in block.name.split()}


def json_object(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _is_check(name: str, goals: Collection[str]) -> bool:
    return bool(_CHECK_NAME.search(name)) or (name in goals and not _BUILD_NAME.match(name))


def _sections(product: str, checks: str, runner: re.Pattern[str]) -> str:
    def split(text: str) -> tuple[str, list[str]]:
        own, theirs = [], []
        for part in re.split(r"(?m)^(?=\[[^\n,#]*\][ \t]*(?:#.*)?\r?$)", text.removeprefix("\ufeff")):
            if part.startswith("[") and runner.match(part, 1):
                theirs.append(part.replace("\r\n", "\n").strip())
            else:
                own.append(part)
        return "".join(own), theirs

    (own, before), (_, wanted) = split(product), split(checks)
    return product if before == wanted else "\n".join([own, *wanted, ""])


def _package(product: str, checks: str, goals: Collection[str]) -> str:
    before, theirs = json_object(product), json_object(checks)
    if not before or not theirs:
        return product
    merged = {key: value for key, value in before.items() if key not in _RUNNER_KEYS}
    merged |= {key: theirs[key] for key in _RUNNER_KEYS if key in theirs}
    scripts = package_scripts(product)
    taken = {
        name: line
        for name, line in package_scripts(checks).items()
        if _is_check(name, goals) or (name in goals and name not in scripts)
    }
    if taken:
        merged["scripts"] = scripts | taken
    return product if merged == before else json.dumps(merged, indent=2, ensure_ascii=False) + "\n"


def _blocks(text: str) -> list[_MakeBlock]:
    blocks = []
    for lines in map("".join, _paragraphs(text)):
        head = _RECIPE_HEAD.match(lines)
        if head and head.lastgroup:
            blocks.append(_MakeBlock(head.lastgroup, head[head.lastgroup].strip(), lines))
        else:
            blocks.append(_MakeBlock("", "", lines))
    return blocks


def _paragraphs(text: str) -> list[list[str]]:
    """Group each line with those that continue it or are indented under it."""
    found: list[list[str]] = []
    blanks: list[str] = []
    continued = False
    for line in (f"{line}\n" for line in text.removeprefix("\ufeff").rstrip("\n").split("\n")):
        if not continued and line.isspace():
            blanks.append(line)
            continue
        if found and (continued or line[0] in " \t"):
            found[-1] += [*blanks, line]
        else:
            found += [*([blank] for blank in blanks), [line]]
        blanks, continued = [], line.endswith(("\\\n", "\\\r\n"))
    return [*found, *([blank] for blank in blanks)]


def _recipes(product: str, checks: str, goals: Collection[str]) -> str:
    """Put the check blocks of `checks` where `product` has blocks of the same names, and the others at the end."""
    blocks = _blocks(product)
    taken = _check_blocks(_blocks(checks), goals, known={block.name for block in blocks})
    unplaced, parts = dict(taken), []
    for block in blocks:
        if block.name in taken:
            parts.append(unplaced.pop(block.name, ""))
        elif not (block.kind == "variable" and _is_check_block(block, goals)):
            parts.append(block.text)
    merged = "".join([*parts, *unplaced.values()])
    return product if merged.split() == product.removeprefix("\ufeff").split() else merged


def _check_blocks(blocks: list[_MakeBlock], goals: Collection[str], *, known: Collection[str]) -> dict[str, str]:
    """Return the text of the checks' blocks by name, with the blocks that they need and that are not `known`."""
    used = set(re.findall(r"[\w.-]+", "".join(block.text for block in blocks if _is_check_block(block, goals))))
    taken: dict[str, str] = {}
    for block in blocks:
        is_needed = block.name in used or block.name in goals
        if _is_check_block(block, goals) or (block.name and is_needed and block.name not in known):
            taken[block.name] = taken.get(block.name, "") + block.text
    return taken


def _is_check_block(block: _MakeBlock, goals: Collection[str]) -> bool:
    return block.name == ".PHONY" or any(_is_check(word, goals) for word in block.name.split())


def _vite(product: str, checks: str) -> str:
    """Vite's configuration holds Vitest's under `test`."""
    ours, theirs = _test_block(product), _test_block(checks)
    wanted = checks[theirs] if theirs else "test: {}"
    if ours:
        return product[: ours.start] + wanted + product[ours.stop :]
    opening = re.search(r"defineConfig\(\s*\{|export default \{", product)
    return f"{product[: opening.end()]} {wanted},{product[opening.end() :]}" if opening and theirs else product


def _test_block(text: str) -> slice | None:
    if not (start := re.search(r"\btest\s*:\s*(?=\{)", text)):
        return None
    depth = 0
    for brace in re.compile(r"[{}]").finditer(text, start.end()):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return slice(start.start(), brace.end())
    return None
