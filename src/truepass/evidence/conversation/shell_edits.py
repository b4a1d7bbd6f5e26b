"""The edits that a shell command makes, judged by its words: redirections, `sed -i`, `rm`, `git stash` and more."""

import os
import re
from itertools import pairwise

from truepass.agents.trace import Edit
from truepass.evidence.conversation.edits import GENERATED_FOLDERS, PROGRAM_ENDINGS, edit_fact, is_scratch
from truepass.evidence.conversation.facts import COPY_MARK, STASH_MARK, SeenEdit
from truepass.evidence.conversation.layout import ProjectLayout, is_rooted
from truepass.repo.roles import Role, matches, role_of
from truepass.repo.staleness import EditEffect
from truepass.shell import Simple
from truepass.shell.programs import inline_code, operands

_CODE_ENDINGS = (
    *PROGRAM_ENDINGS,
    *(".vue", ".svelte", ".astro", ".html", ".css", ".scss", ".sql", ".toml", ".yml", ".yaml", ".gradle", ".kts"),
    *(".tf", ".proto"),
)
_SETTINGS_ENDINGS = (".json", ".env", ".ini", ".cfg", ".conf", ".properties", "Makefile", "requirements.txt")
_BACKUP_ENDINGS = (".bak", ".orig", ".backup")
_BYPRODUCT_ENDINGS = (*_BACKUP_ENDINGS, ".log", ".out", ".tmp", ".pyc")
_CODE_FOLDERS = frozenset({"src", "lib", "app", "pkg", "internal", "cmd", "tests", "test", "spec"})
_SNAPSHOT_RUNNERS = frozenset({"jest", "vitest", "npm", "pnpm", "yarn", "pytest", "playwright"})
_SNAPSHOT_FLAGS = frozenset({"-u", "--updateSnapshot", "--update-snapshots", "--snapshot-update"})
_MOST_FILES_OF_A_SCRIPT = 20

# `-i`, `-i.bak`, `-Ei`, and Perl's `-0pi`.
_IN_PLACE_FLAG = r"-[a-zA-Z0]{0,3}i\S*|--in-place\S*"
# `3,5s/old/new/g`. The groups are the delimiter, the old text and the new one.
_SUBSTITUTION = r"[\d,]*s([/|#])(?=.*\1g?$)(.+?)\1(.*?)\1g?"
# The old text of `s/[[:space:]]*$//`.
_TRAILING_SPACE = r"(?:\[\[:(?:space|blank):\]\]|\\[str]|\[ \\t\]| )(?:\*|\\?\+)?\$"
_WRITES_A_FILE = r"write_text\(|open\([^()]*,\s*['\"][wa]|writeFile(?:Sync)?\(|Bun\.write\(|File\.write"
_QUOTED_FILE_NAME = r"['\"]([\w./@\[\]-]+\.[a-z]{1,6})['\"]"

_UNKNOWN_FILES = SeenEdit("")


class ShellEdits:
    """Reads the commands of one line in their order. `folder` is where the next one runs, and moves with `cd`."""

    def __init__(self, layout: ProjectLayout, folder: str) -> None:
        self.folder = folder
        self._layout, self._root, self._tests, self._sources = layout, layout.root, layout.tests, layout.sources

    def made_by(self, command: Simple) -> list[SeenEdit]:
        """Return what the command does to the project's files."""
        program, words = command.program, command.words
        if program == "git":
            return self._of_git(words)
        if program in ("apply_patch", "applypatch"):
            return self._of_patch(command.stdin or " ".join(words[1:]))
        if program == "find" and "-exec" in words:
            return self._of_find(command)
        if program in _SNAPSHOT_RUNNERS and _SNAPSHOT_FLAGS.intersection(words):
            return [SeenEdit("snapshots", test=True, expectation_only=True)]
        if program == "patch" and "--dry-run" not in words:
            return [_UNKNOWN_FILES]
        edits = self._of_redirections(command)
        if program in ("sed", "gsed", "perl") and any(re.fullmatch(_IN_PLACE_FLAG, word) for word in words):
            return edits + self._of_substitutions(words)
        if program in ("cp", "mv", "rm") and (names := operands(words)):
            return edits + self._of_file_operation(program, [self._path(name) for name in names])
        return edits + self._of_inline_code(command)

    def _path(self, name: str) -> str:
        """Return the path from the project's root of a file that a command names."""
        path = name if is_rooted(name) else os.path.normpath(os.path.join(self.folder, name))
        return path.removeprefix(f"{self._root}/") if self._root else path

    def _fact(self, edit: Edit) -> SeenEdit:
        return edit_fact(edit, self._layout)

    def _is_code(self, path: str) -> bool:
        return path.endswith(_CODE_ENDINGS) or self._is_in_settings(path)

    def _is_code_folder(self, path: str) -> bool:
        parts = path.split("/")
        if any(map(_is_file_or_generated, parts)):
            return False
        return parts[0] in _CODE_FOLDERS or self._is_in_settings(f"{path}/")

    def _is_in_settings(self, path: str) -> bool:
        """Whether `tests` or `sources` names the file. To name a folder is not to name the logs and caches in it."""
        if not matches(path, (*self._tests, *self._sources)) or path.endswith(_BYPRODUCT_ENDINGS):
            return False
        return not any(part in GENERATED_FOLDERS or part.endswith(("_cache", "cache__")) for part in path.split("/"))

    def _of_patch(self, patch: str) -> list[SeenEdit]:
        from truepass.agents.patches import edits_of_patch

        return [self._fact(edit._replace(path=self._path(edit.path))) for edit in edits_of_patch(patch)]

    def _of_find(self, command: Simple) -> list[SeenEdit]:
        """Read `find -name '*.py' -exec sed -i ... {} +` as `sed -i ... *.py`."""
        words = command.words
        name = next((after for flag, after in pairwise(words) if flag in ("-name", "-iname")), "{}")
        executed = [word for word in words[words.index("-exec") + 1 :] if word not in ("+", ";")]
        if not executed or executed[0] not in ("sed", "perl"):
            return []
        return self.made_by(Simple(tuple(name if word == "{}" else word for word in executed), command.text))

    def _of_redirections(self, command: Simple) -> list[SeenEdit]:
        """Return the writes by `>`, `>>` and `tee`, without those that only save a program's output."""
        names = written_files(command)
        if not names:
            return []
        text = _text_written(command)
        appends = ">>" in command.text or "-a" in command.words
        edits = []
        for name in names:
            is_typed_in = text is not None and bool(command.stdin or name.endswith(_SETTINGS_ENDINGS))
            if is_typed_in or self._is_code(self._path(name)):
                old = "" if appends and text else None
                edits.append(self._fact(Edit(self._path(name), old, text, whole=not appends)))
        return edits

    def _of_substitutions(self, words: tuple[str, ...]) -> list[SeenEdit]:
        """Return the edits of `sed -i` or `perl -i`. A single `s/old/new/` is read as that replacement."""
        scripts = [found for word in words if (found := re.fullmatch(_SUBSTITUTION, word))]
        if scripts and all(re.fullmatch(_TRAILING_SPACE, found[2]) and not found[3].strip() for found in scripts):
            return []
        old = new = None
        if len(scripts) == 1:
            old, new = scripts[0][2].replace("\\", ""), scripts[0][3].replace("\\", "")
            if old and old.split() == new.split():
                old = new = None
        paths = [self._path(name) for name in _files_after_script(words)]
        # A variable, or the `{}` of `find` and `xargs`, stands for files that the command does not name.
        edits = [self._fact(Edit("" if path.startswith(("$", "{")) else path, old, new)) for path in paths]
        return edits or [_UNKNOWN_FILES]

    def _of_inline_code(self, command: Simple) -> list[SeenEdit]:
        """A script such as that of `python -c`, if it writes at all, is taken to write each file that it names."""
        code = inline_code(command)
        if not code or not re.search(_WRITES_A_FILE, code):
            return []
        paths = [self._path(name) for name in dict.fromkeys(re.findall(_QUOTED_FILE_NAME, code))]
        written = [path for path in paths if self._is_code(path) or path.endswith(".md")]
        return [self._fact(Edit(path)) for path in written[:_MOST_FILES_OF_A_SCRIPT]]

    def _of_git(self, words: tuple[str, ...]) -> list[SeenEdit]:
        action, *names = operands(words) or [""]
        flags, paths = set(words), [self._path(name) for name in names]
        match action:
            case "worktree" if names[:1] == ["add"]:
                self._note_worktree(words)
            case "stash" if flags & {"pop", "apply"}:
                return [SeenEdit("", undoes=STASH_MARK)]
            case "stash" if not flags & {"list", "show", "drop", "clear"}:
                return [SeenEdit("", mark=STASH_MARK)]
            case "apply" if not flags & {"--check", "--stat", "--cached"}:
                return [_UNKNOWN_FILES]
            case "revert":
                return [_UNKNOWN_FILES]
            case "reset" if "--hard" in flags:
                return [_UNKNOWN_FILES]
            case "restore" if "--staged" not in flags:
                return self._of_restoring(paths)
            case "checkout" if not flags & {"--ours", "--theirs", "-b"}:
                return self._of_restoring(paths)
            case "mv" | "rm" if paths and "--cached" not in flags:
                return self._of_file_operation(action, paths)
        return []

    def _note_worktree(self, words: tuple[str, ...]) -> None:
        """Remember the folder of `git worktree add`. What follows `-b` is a branch."""
        rest = tuple(word for before, word in pairwise(("", *words)) if before not in ("-b", "-B"))
        for folder in operands(rest)[2:3]:
            self._layout.add_worktree(self._path(folder))

    def _of_restoring(self, paths: list[str]) -> list[SeenEdit]:
        return [self._fact(Edit(path)) for path in paths if path == "." or self._is_code(path)]

    def _of_file_operation(self, program: str, paths: list[str]) -> list[SeenEdit]:
        """Return the edits of `cp`, `mv` or `rm`."""
        code = [path for path in paths if self._is_code(path) and not is_scratch(path)]
        if not code:
            return [] if program == "cp" else self._of_folder_operation(program, paths)
        if program == "rm":
            return [self._fact(Edit(path, None, "", whole=True)) for path in code]
        source, target = paths[0], paths[-1]
        makes_backup = source in code and (is_scratch(target) or target.endswith(_BACKUP_ENDINGS))
        if makes_backup:
            effect = EditEffect.NONE if program == "cp" else EditEffect.BEHAVIOR
            return [SeenEdit(source, effect, mark=COPY_MARK + source)]
        restores_backup = target in code and source not in code
        if restores_backup:
            return [self._fact(Edit(target))._replace(undoes=COPY_MARK + target)]
        if program == "mv":
            return [self._fact(Edit(path)) for path in code]
        return [self._fact(Edit(target))] if target in code else []

    def _of_folder_operation(self, program: str, paths: list[str]) -> list[SeenEdit]:
        folder = next(filter(self._is_code_folder, paths), None)
        if not folder:
            return []
        is_test = role_of(f"{folder}/", tests=self._tests, sources=self._sources) is Role.TEST
        return [SeenEdit(folder, test=is_test, tests_added=-1 if is_test and program == "rm" else 0)]


def written_files(command: Simple) -> list[str]:
    """Return the names of the files that a command's output goes to."""
    if command.program == "tee":
        return [*command.writes, *operands(command.words)]
    return list(command.writes)


def _text_written(command: Simple) -> str | None:
    """Return what the command writes, where the line itself holds that text."""
    if command.program in ("cat", "tee") and command.stdin:
        return command.stdin
    if command.program in ("echo", "printf") and len(command.words) == 2:
        return command.words[1].replace("\\n", "\n")
    return None


def _is_file_or_generated(name: str) -> bool:
    """Whether a part of a path is anything but a plain folder of code: a file, a pattern, a variable or some output."""
    if name == "build" or name in GENERATED_FOLDERS:
        return True
    return any(cue in name for cue in (".", "*", "$", "cache", "tmp", "temp", "output", "result", "generated"))


def _files_after_script(words: tuple[str, ...]) -> list[str]:
    """Return the files that `sed` or `perl` edits. The script follows a flag like `-e`, or is the first operand."""

    def takes_script(word: str) -> bool:
        return word.startswith("-") and word.endswith("e")

    names = [word for before, word in pairwise(words) if word and word[0] != "-" and not takes_script(before)]
    has_script_flag = any(takes_script(word) and word != "--in-place" for word in words)
    return names if has_script_flag else names[1:]
