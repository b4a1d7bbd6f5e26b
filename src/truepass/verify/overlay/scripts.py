"""What a command runs and reads, followed through package scripts, Makefiles and other scripts.

A file that a command runs is either the check, which the base must be given too, or the product under test.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise

from truepass.core.messages import say
from truepass.core.textfile import decode_leniently, start_of
from truepass.repo.folders import DEPENDENCY_NAMES
from truepass.repo.roles import CHECK_WORD, Role, has_word
from truepass.shell import Purpose, Simple, parse, purpose_of
from truepass.shell.catalogue import INTERPRETERS, PACKAGE_MANAGERS
from truepass.shell.programs import operands, tool_name
from truepass.verify.change import Change
from truepass.verify.overlay import manifests
from truepass.verify.records import CannotRun

_LARGEST_SCRIPT = 2**20
_DEEPEST = 100
EXPECTED_WORD = r"expect(ed)?|golden|want(ed)?|snapshots?|baseline|approved"
FIXTURE_WORD = r"fixtures?|samples?|inputs?|cases?|examples?"
_ASSERTION = re.compile(
    r"\bassert|\bexpect(ed\b|\()|\b(PASS|FAIL)(ED)?\b|\bgrep -\w*q|(^|[|&;] *)(diff|cmp) ", re.MULTILINE
)
_SHELL_TEST = re.compile(r"(?m)^[ \t]*(if )?(\[\[?|test) .*\$\(")
_COMPARING = ("grep", "egrep", "rg", "diff", "cmp", "jq", "awk")
_CODE_ENDINGS = (
    *(".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx"),
    *(".sh", ".bash", ".rb", ".pl", ".php", ".go", ".rs"),
)
_OTHER_LAUNCHERS = ("source", ".", "go", "java", "Rscript", "pwsh", "tclsh", "expect")
_MAKES = ("make", "gmake", "just")
_PACKAGE_SCRIPT_RUNNERS = ("run-s", "run-p", "npm-run-all")


@dataclass
class Followed:
    """The files and tasks that a check's commands lead to.

    Paths are relative to the root, except those of scripts outside the repository.
    """

    scripts: set[str] = field(default_factory=set)
    """Checks, by their name or because they are new."""
    mixed: set[str] = field(default_factory=set)
    """Files that hold checks, and perhaps the product too."""
    data: set[str] = field(default_factory=set)
    """Inputs, expected outputs, and whatever else only checks read."""
    programs: set[str] = field(default_factory=set)
    """Every file that a command runs, whether check or product."""
    compared: set[str] = field(default_factory=set)
    """The files that `diff` or `cmp` is given."""
    mentioned: set[str] = field(default_factory=set)
    """Every file that an argument names."""
    goals: set[str] = field(default_factory=set)
    """Package scripts and Makefile targets."""
    lines: list[str] = field(default_factory=list)
    """Every shell line on the way."""

    def is_check(self, path: str) -> bool:
        return path in self.scripts or path in self.mixed or path in self.data


def follow(change: Change, commands: Iterable[str], *, folder: str, checks: Iterable[str] = ()) -> Followed:
    """Return what these shell lines reach when they start in `folder`. Raises CannotRun if they nest too deeply.

    `checks` are scripts that are known to be checks.
    """
    walk = _Walk(change)
    walk.followed.scripts.update(checks)
    for command in commands:
        walk.line(command, folder, direct=True)
    return walk.followed


def is_code(path: str) -> bool:
    return path.endswith(_CODE_ENDINGS) or "." not in os.path.basename(path)


def _goals(words: tuple[str, ...]) -> list[str]:
    return [word for word in operands(words) if word not in ("run", "run-script")]


class _Walk:
    """Follows shell lines into the scripts and tasks that they run, and sorts the files on the way into `followed`.

    A command is `observed` where something else judges its output, as in `./app | grep ok`. What it runs is then more
    likely the product than the check.
    """

    def __init__(self, change: Change) -> None:
        self.followed = Followed()
        self._project = change.project
        self._changed = {file.path for file in change.files if file.new}
        self._added = {file.path for file in change.files if not file.old}
        self._seen: set[tuple[str, str]] = set()
        self._depth = 0

    def line(self, line: str, folder: str, *, direct: bool, beside: str = "") -> None:
        """Follow a shell line that starts in `folder`.

        A `direct` line is the user's own or a task's. Any other stands in a script, whose folder is `beside`.
        """
        if (line, folder) in self._seen:
            return
        self._seen.add((line, folder))
        self.followed.lines.append(line)
        with self._deeper():
            self._line(line, folder, direct=direct, beside=beside)

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise CannotRun(say("verify.cannot.too_deep", depth=_DEEPEST), say("verify.do.name_test_files"))
        yield
        self._depth -= 1

    def _line(self, line: str, folder: str, *, direct: bool, beside: str) -> None:
        parsed = parse(line)
        # The parser keeps no `< FILE`, so those are looked for in each folder that the line enters.
        inputs = set(re.findall(r"<[ \t]*([^\s<(&]+)", line))
        searched = set()
        for command in parsed.substitutions:
            self._command(command, (folder, beside), direct=direct, observed=True)
        for pipeline in parsed.pipelines:
            for place, command in enumerate(pipeline.commands):
                if command.program in ("cd", "pushd") and command.words[1:]:
                    folder = self._find(command.words[-1], (folder,), folder=True) or folder
                compared = any(later.program in _COMPARING for later in pipeline.commands[place + 1 :])
                observed = compared or pipeline.background or pipeline.negated or bool(command.writes)
                self._command(command, (folder, beside), direct=direct, observed=observed)
                if folder not in searched:
                    searched.add(folder)
                    for word in inputs:
                        self._data(self._find(word, (folder, beside)), direct=direct)

    def _command(self, command: Simple, folders: tuple[str, str], *, direct: bool, observed: bool) -> None:
        if not command.words:
            return
        name = tool_name(command.words[0])
        purpose = purpose_of(command)
        if name in _MAKES:
            self._make_targets(command.words, folders[0])
        elif name in PACKAGE_MANAGERS or name in _PACKAGE_SCRIPT_RUNNERS:
            self._package_scripts(command.words, folders[0])
        program = self._program(name, command.words, folders)
        if program:
            self.followed.programs.add(program)
            self._script(program, folders[0], direct=direct and purpose is not Purpose.BUILD, observed=observed)
        self._arguments(command, program, folders, direct=direct)

    def _arguments(self, command: Simple, program: str | None, folders: tuple[str, str], *, direct: bool) -> None:
        purpose = purpose_of(command)
        for word in command.words[1:]:
            path = self._find(word, folders)
            if path and command.program in ("diff", "cmp"):
                self.followed.compared.add(path)
            if path and path != program:
                if purpose is Purpose.TEST and not program and is_code(path):
                    self._named_to_runner(path, command)
                else:
                    self._data(path, direct=direct and purpose not in (Purpose.BUILD, Purpose.LINT))
            elif purpose is Purpose.TEST:
                self._test_folder(word, folders)

    def _test_folder(self, word: str, folders: tuple[str, str]) -> None:
        """Where a runner is given a folder such as `checks/` or `smoke/*.js`, each changed file in it is a check."""
        suite = self._find(word.partition("*")[0], folders, folder=True) or ""
        if re.fullmatch(CHECK_WORD, os.path.basename(suite)):
            self.followed.scripts |= {path for path in self._changed if path.startswith(f"{suite}/")}

    def _program(self, name: str, words: tuple[str, ...], folders: tuple[str, str]) -> str | None:
        """Return the project's file that the command runs, if it runs one."""
        if "/" in words[0] and name not in INTERPRETERS and (path := self._find(words[0], folders)):
            return path
        if name not in INTERPRETERS and name not in _OTHER_LAUNCHERS:
            return None
        if "-m" in words[1:-1]:
            module = words[words.index("-m") + 1].replace(".", "/")
            return self._find(f"{module}.py", folders) or self._find(f"{module}/__main__.py", folders)
        first = [word for word in operands(words) if word != "run"][:1]
        if not first or "--test" in words or {"-c", "-e"} & set(words[1 : words.index(first[0])]):
            return None
        return self._find(first[0], folders) or self._find(f"{first[0]}.js", folders)

    def _script(self, path: str, folder: str, *, direct: bool, observed: bool) -> None:
        """Sort a file that a command runs, and follow it further unless it is plainly the product."""
        text = self._text(path)
        asserts = bool(_ASSERTION.search(text) or _SHELL_TEST.search(text))
        is_test = os.path.isabs(path) or path in self.followed.scripts or self._project.role(path) is Role.TEST
        if is_test or (has_word(path, CHECK_WORD) and (asserts or not observed)):
            self.followed.scripts.add(path)
        elif observed:
            return
        elif path in self._added and direct:
            self.followed.scripts.add(path)
        elif asserts:
            self.followed.mixed.add(path)
        elif path in self._changed:
            return
        self._follow_script(path, text, folder)

    def _follow_script(self, path: str, text: str, folder: str) -> None:
        if path.endswith((".sh", ".bash")) or re.match(r"#!.*\b(ba|z|da)?sh\b", text):
            self.line(text, folder, direct=False, beside=os.path.dirname(path))
        if path in self.followed.scripts or path in self.followed.mixed:
            self._mentioned_in(path, text)

    def _mentioned_in(self, script: str, text: str) -> None:
        """Sort the changed files that a check script names, or that lie beside it in a folder of checks."""
        words = set(re.findall(r"[\w.-]+", text))
        for path in self._changed:
            name, folder = os.path.basename(path), os.path.dirname(path)
            if name in words and not is_code(path):
                self._data(path, direct=False)
            elif folder == os.path.dirname(script) and re.fullmatch(CHECK_WORD, os.path.basename(folder)):
                self.followed.scripts.add(path)
            elif re.fullmatch(EXPECTED_WORD, os.path.basename(folder)) and os.path.basename(folder) in words:
                self.followed.data.add(path)

    def _named_to_runner(self, path: str, command: Simple) -> None:
        if self._project.role(path) is Role.TEST or has_word(os.path.basename(path), CHECK_WORD):
            self.followed.scripts.add(path)
        elif not any("doctest" in word or word == "related" for word in command.words):
            self.followed.mixed.add(path)

    def _data(self, path: str | None, *, direct: bool) -> None:
        if path is None or os.path.isabs(path):
            return
        is_new_input = path in self._added and (direct or (has_word(path, FIXTURE_WORD) and not is_code(path)))
        if is_new_input or (has_word(path, EXPECTED_WORD) and not path.endswith(_CODE_ENDINGS)):
            self.followed.data.add(path)

    def _make_targets(self, words: tuple[str, ...], folder: str) -> None:
        folder = self._task_folder(words, folder)
        texts = (self._text(os.path.join(folder, file)) for file in manifests.RECIPE_FILES)
        rules = manifests.recipe_rules(next(filter(None, texts), ""))
        default = [target for target in rules if not target.startswith(".")][:1]
        for goal in _goals(words) or default:
            self._rule(goal, rules, folder)

    def _package_scripts(self, words: tuple[str, ...], folder: str) -> None:
        folder = self._task_folder(words, folder)
        while folder not in (".", "", "/") and not self._text(os.path.join(folder, "package.json")):
            folder = os.path.dirname(folder) or "."
        scripts = manifests.package_scripts(self._text(os.path.join(folder, "package.json")))
        for word in _goals(words):
            goal = "test" if word == "t" else word
            for name in (f"pre{goal}", goal, f"post{goal}"):
                if name in scripts:
                    self.followed.goals.add(name)
                    self.line(scripts[name], folder, direct=True)

    def _task_folder(self, words: tuple[str, ...], folder: str) -> str:
        """Return the folder in which a task runner works, after options such as `make -C api`."""
        for option, value in pairwise(words):
            if option in ("-C", "--prefix", "--cwd", "--dir", "--directory"):
                folder = self._find(value, (folder,), folder=True) or folder
        return folder

    def _rule(self, goal: str, rules: dict[str, str], folder: str) -> None:
        """Follow a Makefile's rule and the checks that it depends on. It leaves `rules`, so that a cycle ends."""
        self.followed.goals.add(goal)
        head, _, recipe = rules.pop(goal, "").partition("\n")
        for needed in head.partition(":")[2].split():
            if has_word(needed, CHECK_WORD):
                with self._deeper():
                    self._rule(needed, rules, folder)
        recipe = re.sub(r"(?m)^\s+[@+-]*", "", recipe).replace("$(MAKE)", "make")
        recipe = re.sub(r"\$[({](PY|PYTHON\w*)[)}]", "python", recipe).replace("$$", "$")
        self.line(recipe, folder, direct=True)

    def _find(self, word: str, folders: Iterable[str], *, folder: bool = False) -> str | None:
        """Return the file, or with `folder` the folder, that a word names. A file is also noted as mentioned."""
        root = self._project.root
        for path in self._candidates(word, folders):
            if DEPENDENCY_NAMES.intersection(path.split("/")) or ("/bin/" in path and os.path.isabs(path)):
                continue
            if os.path.isdir(root / path) if folder else os.path.isfile(root / path):
                if not folder:
                    self.followed.mentioned.add(path)
                return path
        return None

    def _candidates(self, word: str, folders: Iterable[str]) -> Iterator[str]:
        word = word.partition("::")[0].rpartition("=")[2]
        # `"$(dirname "$0")/x"` and `$HERE/x` start at the script's folder, or at the root.
        word = re.sub(r"^(\$\(.*\)|\$\{?\w+\}?)/", "", word)
        if not word or "\0" in word or len(word) > 1000:
            return
        root = self._project.root
        for folder in (*folders, "."):
            path = os.path.normpath(root / folder / word)
            real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            yield os.path.relpath(real, root) if f"{real}/".startswith(f"{root}/") else path

    def _text(self, path: str) -> str:
        data = start_of(self._project.root / path, _LARGEST_SCRIPT)
        return "" if b"\0" in data else decode_leniently(data).replace("\r\n", "\n")
