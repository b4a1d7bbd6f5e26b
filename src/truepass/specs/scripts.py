"""The scripts by which a spec's scenes judge the product, as opposed to the product's own programs."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from truepass.core.textfile import start_of
from truepass.repo.roles import CHECK_WORD, Role, has_word, role_by_name
from truepass.specs.records import RunAction, Scene, Spec, Step

_LARGEST = 2**17
_CODE_ENDINGS = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".bash", ".rb", ".pl", ".php")
_SIDE_FOLDERS = ("tools", "tool", "scripts", "script", "dev", "hack", "qa", "scenes", "probes", "acceptance", "support")
_VERDICT = (
    r"(?i)\b(ok(ay)?|pass(ed)?|good|success|true|yes|match(es)?|same|correct|valid|fail(ed)?|bad)\b|통과|정상|성공"
)
_COMPARES = r"[=!]=|[<>]=| [<>] |\b(diff|cmp|grep|test)\b|\[ |-(eq|ne)\b|(?i:equal)"
_ASSERTS = r"(?m)^\s*assert\b|\bassert(\.\w+)?\(|\bexpect\(|\bAssertionError"
_TAKES_INPUT = r"argv|argparse|\bclick\b|typer|stdin|input\(|ARGV|\$\{?[1@*]"
# An import of a script's neighbours, a request, or another program.
_REACHES_OUT = r"""["']\.\.?/|subprocess|child_process|urllib|\bfetch\(|\b(curl|python3?|node|ruby)\b +\S|\./\w"""


def judging_scripts(spec: Spec, root: Path) -> dict[str, str]:
    """Return the text of each script that a scene names and that judges the product, by its path from the root."""
    found = {}
    for scene in spec.scenes:
        for step in scene.steps:
            for path in _named_files(step):
                is_inside = os.path.realpath(root / path) == os.path.join(os.path.realpath(root), path)
                data = start_of(root / path, _LARGEST) if is_inside else b""
                text = data.decode(errors="surrogateescape")
                if 0 < len(data) < _LARGEST and judges(path, text, scene, step, root):
                    found[path] = text
    return dict(sorted(found.items()))


def judges(path: str, text: str, scene: Scene, step: Step, root: Path) -> bool:
    """Whether a script that this step runs decides about the product, and is no part of it.

    It must use other code of the project. Then it judges if it gives a verdict of its own, or if it only puts fixed
    questions to that code for a guard. A program that takes input and prints a result is the product.
    """
    if not (step.expect and (path.endswith(_CODE_ENDINGS) or text.startswith("#!"))):
        return False
    if role_by_name(path) is Role.TEST:
        return True
    if not (re.search(_REACHES_OUT, re.sub(r"\A#!.*", "", text)) or _imports_own_code(path, text, root)):
        return False
    is_aside = not set(path.split("/")[:-1]).isdisjoint(_SIDE_FOLDERS) or has_word(path, CHECK_WORD)
    has_fixed_input = not re.search(_TAKES_INPUT, text)
    if _gives_a_verdict(text, step):
        return is_aside or (has_fixed_input and "/" not in path)
    return is_aside and has_fixed_input and scene.guard


def _gives_a_verdict(text: str, step: Step) -> bool:
    """Whether the script compares, and the scene expects its word for "right" or its exit status and no value."""
    assert step.expect
    if re.search(_ASSERTS, text):
        return True
    matchers = filter(None, (step.expect.stdout, step.expect.stderr))
    wanted = [str(condition.value).strip() for matcher in matchers for condition in matcher.conditions]
    if not wanted:
        has_verdict = not (step.expect.json or step.expect.files) and bool(re.search(r"\bexit|\b(raise|throw)\b", text))
    else:
        has_verdict = any(re.search(_VERDICT, words) and words in text for words in wanted)
    return has_verdict and bool(re.search(_COMPARES, text))


def _imports_own_code(path: str, text: str, root: Path) -> bool:
    names = re.findall(r"(?m)(?:^|;)[ \t]*(?:from (\w+)|import ([\w., ]+))", text)
    modules = {module.strip().partition(".")[0] for pair in names for listed in pair for module in listed.split(",")}
    folders = (root, root / "src", root / "lib", root / posixpath.dirname(path))
    return any(
        os.path.exists(folder / f"{module.partition(' ')[0]}{ending}")
        for module in filter(None, modules)
        for folder in folders
        for ending in ("", ".py")
    )


def _named_files(step: Step) -> Iterator[str]:
    """Yield the paths inside the repository that the words of a step's command could stand for."""
    if not isinstance(step.action, RunAction):
        return
    command = step.action.command
    modules = (f"{module.replace('.', '/')}.py" for module in re.findall(r"-m +([\w.]+)", command))
    for word in (*re.findall(r"[\w./-]+", command), *modules):
        for folder in (".", *re.findall(r"\bcd +([\w./-]+)", command)):
            path = posixpath.normpath(posixpath.join(folder, word))
            if not path.startswith(("/", "..")):
                yield path
