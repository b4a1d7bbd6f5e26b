"""Edits as changes, whether an edit tool made them or the shell did."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

from truepass.agents.patches import edits_of_patch
from truepass.agents.trace import Edit
from truepass.evidence.conversation.facts import SeenEdit
from truepass.evidence.conversation.scratch_programs import is_trial, stands_alone
from truepass.evidence.conversation.strictness import with_test_changes
from truepass.repo.roles import Role, matches, role_of
from truepass.repo.staleness import EditEffect, effect_of
from truepass.shell import Simple
from truepass.shell.programs import inline_code, operands

LONGEST_PATH = 4096

_SCRATCH = ("/tmp/", "/private/", "/var/", "/dev/", "/run/", "~", "$", "tmp/", ".tmp/", "scratch/")
_BUILT = frozenset({"node_modules", "dist", "build", "target", "out", "coverage", ".venv", "venv", ".next", ".cache"})
_PROGRAMS = "py js jsx mjs cjs ts tsx mts go rs c h cc cpp hpp java kt scala cs swift dart php rb sh bash ex exs lua"
_SOURCES = f"{_PROGRAMS} vue svelte astro html css scss sql toml yml yaml gradle kts tf proto"
_SETTINGS = (".json", ".env", ".ini", ".cfg", ".conf", ".properties", "Makefile", "requirements.txt")
_CODE_FOLDERS = frozenset({"src", "lib", "app", "pkg", "internal", "cmd", "tests", "test", "spec"})
_SNAPSHOT_RUNNERS = frozenset({"jest", "vitest", "npm", "pnpm", "yarn", "pytest", "playwright"})
_SNAPSHOT_FLAGS = frozenset({"-u", "--updateSnapshot", "--update-snapshots", "--snapshot-update"})
_WHITE_SPACE = r"(?:\[\[:(?:space|blank):\]\]|\\[str]|\[ \\t\]| )(?:\*|\\?\+)?\$"
_WRITES = r"write_text\(|open\([^()]*,\s*['\"][wa]|writeFile(?:Sync)?\(|Bun\.write\(|File\.write"


def edit_fact(edit: Edit, *, tests: Sequence[str] = (), sources: Sequence[str] = ()) -> SeenEdit:
    """`tests` and `sources` are the settings of those names."""
    path, old, new = edit.path, edit.old, edit.new
    if len(path) > LONGEST_PATH:
        return SeenEdit("", id=edit.id)
    scratch = _is_scratch(path)
    is_test = _role(path, tuple(tests), tuple(sources)) is Role.TEST
    is_new = bool(edit.whole and new and not old)
    trial = (is_new or new == "") and edit.whole and is_trial(path, test=is_test)
    throwaway = bool(is_new and new and (scratch or trial) and stands_alone(path, new, scratch=scratch))
    aside = scratch or throwaway or (trial and not is_test and "/" not in path)
    effect = EditEffect.NONE if aside else effect_of(edit, tests=tests, sources=sources)
    change = SeenEdit(path, effect, is_test, created=edit.whole and old == "", throwaway=throwaway, id=edit.id)
    if edit.whole and new == "":
        return change._replace(undoes=f"create {path}", tests_added=-(is_test and path.endswith(_endings(_PROGRAMS))))
    if change.created or trial:
        change = change._replace(mark=f"create {path}")
    elif old is not None and new is not None and effect is EditEffect.BEHAVIOR:
        before, after = crc32(old.encode(errors="replace")), crc32(new.encode(errors="replace"))
        merges = any(mark in old and mark not in new for mark in ("<<<<<<< ", ">>>>>>> "))
        change = change._replace(mark=f"{path} {before} {after}", undoes=f"{path} {after} {before}", merges=merges)
    return with_test_changes(change, old, new) if new is not None and effect is EditEffect.BEHAVIOR else change


def shell_edits(command: Simple, folder: str, root: str) -> list[SeenEdit]:
    """What a command does to the project's files, as far as its words tell. `folder` is where it runs."""

    def located(name: str) -> str:
        path = name if name.startswith(("~", "$")) else os.path.normpath(os.path.join(folder, name))
        return path.removeprefix(f"{root}/") if root else path

    program, words = command.program, command.words
    if program == "git":
        return _git_changes(words, [located(name) for name in operands(words)[1:]])
    if program in ("apply_patch", "applypatch"):
        edits = edits_of_patch(command.stdin or " ".join(words[1:]))
        return [edit_fact(edit._replace(path=located(edit.path))) for edit in edits]
    written = [*command.writes, *(operands(words) if program == "tee" else ())]
    text = command.stdin if program in ("cat", "tee") and command.stdin else None
    if program in ("echo", "printf") and len(words) == 2 and written:
        text = words[1].replace("\\n", "\n")
    appends = ">>" in command.text or "-a" in words
    changes = [
        edit_fact(Edit(located(name), "" if appends and text else None, text, whole=not appends))
        for name in written
        if name.endswith(_endings(_SOURCES)) or (text is not None and (command.stdin or name.endswith(_SETTINGS)))
    ]
    if program == "find" and "-exec" in words:
        inner = words[words.index("-exec") + 1 :]
        names = [after for flag, after in pairwise(words) if flag in ("-name", "-iname")][:1]
        inner = tuple(next(iter(names), word) if word == "{}" else word for word in inner if word not in ("+", ";"))
        return shell_edits(Simple(inner, command.text), folder, root) if inner[:1] in (("sed",), ("perl",)) else []
    if program in _SNAPSHOT_RUNNERS and _SNAPSHOT_FLAGS.intersection(words):
        return [SeenEdit("snapshots", test=True, expectation_only=True)]
    if program in ("sed", "gsed", "perl") and any(
        re.fullmatch(r"-[a-zA-Z0]{0,3}i\S*|--in-place\S*", word) for word in words
    ):
        return changes + _substitutions(words, [located(name) for name in _files_after_script(words)])
    if program in ("cp", "mv", "rm") and (names := [located(name) for name in operands(words)]):
        return changes + _file_changes(program, names)
    if program == "patch" and "--dry-run" not in words:
        return [SeenEdit("")]
    if (code := inline_code(command)) and re.search(_WRITES, code):
        names = re.findall(r"['\"]([\w./@\[\]-]+\.[a-z]{1,6})['\"]", code)
        known = [name for name in dict.fromkeys(names) if name.endswith(_endings(f"{_SOURCES} md"))]
        changes += [edit_fact(Edit(located(name))) for name in known[:20]]
    return changes


def with_settings(change: SeenEdit, *, tests: Sequence[str], sources: Sequence[str]) -> SeenEdit:
    """Correct a change that was read from a command line, where a file's role is judged by its name alone."""
    if not matches(change.path, (*tests, *sources)) or change.mark.startswith("copy "):
        return change
    by_path = edit_fact(Edit(change.path), tests=tests, sources=sources)
    # Where the edit's text showed that it only touches comments, that still holds.
    effect = change.effect if change.effect is EditEffect.COSMETIC else by_path.effect
    return change._replace(effect=effect, test=by_path.test)


def _git_changes(words: tuple[str, ...], paths: list[str]) -> list[SeenEdit]:
    action, flags = next(iter(operands(words)), ""), set(words)
    if action == "stash":
        if flags & {"pop", "apply"}:
            return [SeenEdit("", undoes="stash")]
        return [] if flags & {"list", "show", "drop", "clear"} else [SeenEdit("", mark="stash")]
    if (action == "apply" and not flags & {"--check", "--stat", "--cached"}) or action == "revert":
        return [SeenEdit("")]
    if action == "reset" and "--hard" in flags:
        return [SeenEdit("")]
    if (action == "restore" and "--staged" not in flags) or (
        action == "checkout" and not flags & {"--ours", "--theirs", "-b"}
    ):
        named = [path for path in paths if path == "." or path.endswith(_endings(_SOURCES))]
        return [edit_fact(Edit(path)) for path in named]
    return _file_changes(action, paths) if action in ("mv", "rm") and paths and "--cached" not in flags else []


def _file_changes(program: str, paths: list[str]) -> list[SeenEdit]:
    code = [path for path in paths if path.endswith(_endings(_SOURCES)) and not _is_scratch(path)]
    if folders := [path for path in paths if _is_code_folder(path)] if program != "cp" and not code else []:
        is_test = role_of(f"{folders[0]}/") is Role.TEST
        return [SeenEdit(folders[0], test=is_test, tests_added=-(is_test and program == "rm"))]
    if program == "rm":
        return [edit_fact(Edit(path, None, "", whole=True)) for path in code]
    source, target = paths[0], paths[-1]
    if source in code and (_is_scratch(target) or target.endswith((".bak", ".orig", ".backup"))):
        return [SeenEdit(source, EditEffect.NONE if program == "cp" else EditEffect.BEHAVIOR, mark=f"copy {source}")]
    if target in code and source not in code:
        return [edit_fact(Edit(target))._replace(undoes=f"copy {target}")]
    return [edit_fact(Edit(path)) for path in (code if program == "mv" else [target] * (target in code))]


def _is_code_folder(path: str) -> bool:
    parts = path.split("/")
    is_made = any(part in _BUILT or re.search(r"[.*$]|cache|te?mp|output|result|generated", part) for part in parts)
    return parts[0] in _CODE_FOLDERS and not is_made


def _files_after_script(words: tuple[str, ...]) -> list[str]:
    names = [
        word
        for before, word in pairwise(words)
        if word and word[0] != "-" and not (before[:1] == "-" and before[-1] == "e")
    ]
    has_flagged_script = any(word[:1] == "-" and word[-1] == "e" and word != "--in-place" for word in words)
    return names if has_flagged_script else names[1:]


def _substitutions(words: tuple[str, ...], paths: list[str]) -> list[SeenEdit]:
    """A single `s/old/new/` is read as the edit that it is."""
    scripts = [found for word in words if (found := re.fullmatch(r"[\d,]*s([/|#])(?=.*\1g?$)(.+?)\1(.*?)\1g?", word))]
    if scripts and all(re.fullmatch(_WHITE_SPACE, found[2]) and not found[3].strip() for found in scripts):
        return []
    old, new = (scripts[0][2].replace("\\", ""), scripts[0][3].replace("\\", "")) if len(scripts) == 1 else (None, None)
    if old and new is not None and old.split() == new.split():
        old = new = None
    return [edit_fact(Edit("" if path[:1] in "${" else path, old, new)) for path in paths] or [SeenEdit("")]


def _is_scratch(path: str) -> bool:
    outside = path.startswith("/") or path[1:2] == ":"
    if path.startswith(_SCRATCH) or (
        outside and any(part in path for part in ("/.claude/p", "/.codex/m", "/.gemini/tmp", "/Temp/"))
    ):
        return True
    return not outside and path.partition("/")[0] in _BUILT - {"build"}


@lru_cache(maxsize=1024)
def _role(path: str, tests: tuple[str, ...], sources: tuple[str, ...]) -> Role:
    return role_of(path, tests=tests, sources=sources)


@lru_cache(maxsize=4)
def _endings(names: str) -> tuple[str, ...]:
    return tuple(f".{name}" for name in names.split())
