"""The edits that a call made to the project's files."""

from collections.abc import Mapping

from truepass.agents.calls.names import ToolName, Verb
from truepass.agents.reader import PATH_KEYS, first_text, table_of
from truepass.agents.trace import Edit

_OLD_KEYS = ("old_string", "old_str", "oldString", "old_text", "oldText", "old", "TargetContent")
_NEW_KEYS = ("new_string", "new_str", "newString", "new_text", "newText", "new", "ReplacementContent")
_CONTENT_KEYS = ("content", "file_text", "contents", "text", "CodeContent")
_PATCH_KEYS = ("input", "patch", "patchText", "diff", "command")
_LIST_KEYS = ("edits", "replacements", "files", "changes", "ReplacementChunks")
_SUBCOMMANDS = ("create", "str_replace", "insert", "undo_edit", "write", "edit")
"""What `command` holds in an editor that is one tool for viewing and for editing."""
_WHOLE_FILE_WORDS = frozenset({"write", "create", "overwrite", "save"})
_FILE_WORDS = frozenset({"file", "files", "symbol", "lines", "line", "refactoring", "code", "notebook", "diff"})
_CHANGING_WORDS = frozenset({"edit", "multiedit", "notebookedit", "strreplace", "replace", "insert", "patch", "rename"})
_NO_FILE_WORDS = frozenset({"directory", "dir", "folder", "breakpoint", "screenshot", "image", "index", "bookmark"})
_REMOTE_KEYS = frozenset({"owner", "repo", "bucket", "host", "url", "project_id", "vault"})


def edits_of(name: ToolName, arguments: Mapping[str, object]) -> list[Edit]:
    """Return the edits of a call that succeeded. An edit without a path is to files that the call does not name."""
    if name.is_inert or name.is_remote or name.is_sandboxed or name.is_shell or not _is_about_files(name, arguments):
        return []
    path = first_text(arguments, *PATH_KEYS)
    listed = next((value for key in _LIST_KEYS if isinstance(value := arguments.get(key), list)), None)
    is_editor = name.verb is Verb.EDIT or arguments.get("command") in _SUBCOMMANDS
    if listed and (is_editor or path):
        parts = [(first_text(part, *PATH_KEYS) or path, part) for part in map(table_of, listed)]
        if edits := [edit for own, part in parts if own and (edit := _edit(own, part, name, is_editor=is_editor))]:
            return edits
    if path:
        return list(filter(None, [_edit(path, arguments, name, is_editor=is_editor)]))
    return _without_path(name, arguments) if is_editor else []


def _is_about_files(name: ToolName, arguments: Mapping[str, object]) -> bool:
    is_trial = arguments.get("dryRun") is True or arguments.get("dry_run") is True
    if is_trial or arguments.get("command") == "view":
        return False
    return name.own.isdisjoint(_NO_FILE_WORDS) and _REMOTE_KEYS.isdisjoint(arguments)


def _edit(path: str, part: Mapping[str, object], name: ToolName, *, is_editor: bool) -> Edit | None:
    """Return the edit to one file. An old and a new text make one whatever the tool is called."""
    old, new = first_text(part, *_OLD_KEYS), first_text(part, *_NEW_KEYS)
    if old is not None and new is not None:
        return Edit(path, old, new)
    if not is_editor:
        return None
    content = first_text(part, *_CONTENT_KEYS)
    creates = "create" in name.own or part.get("command") == "create"
    writes_whole = creates or bool(name.own & _WHOLE_FILE_WORDS) or part.get("command") == "write"
    if content is not None and writes_whole and part.get("mode") != "append":
        return Edit(path, "" if creates else None, content, whole=True)
    if name.own & {"delete", "remove"} and name.own <= {"delete", "remove", "file"}:
        return Edit(path, None, "", whole=True)
    is_plain = content is not None or "command" in part or name.own & (_CHANGING_WORDS | _FILE_WORDS)
    return Edit(path, old, new) if is_plain else None


def _without_path(name: ToolName, arguments: Mapping[str, object]) -> list[Edit]:
    patch = first_text(arguments, *_PATCH_KEYS) or ""
    if name.own & {"patch", "diff"} or patch.startswith("*** Begin Patch"):
        from truepass.agents.patches import edits_of_patch

        return edits_of_patch(patch) or ([Edit("")] if patch else [])
    if not name.own & _FILE_WORDS:
        return []
    moved = (first_text(arguments, "source", "sourcePath"), first_text(arguments, "destination", "destinationPath"))
    if all(moved):
        return [Edit(path) for path in moved if path]
    return [Edit("")] if name.own & _CHANGING_WORDS else []
