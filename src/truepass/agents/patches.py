"""Making a unified diff, and reading one, or the `*** Begin Patch` format of `apply_patch`, as edits."""

from collections.abc import Sequence

from truepass.agents.trace import Edit


def diff_lines(old: Sequence[str], new: Sequence[str], *, context: int) -> list[str]:
    """Return the hunks of a unified diff, without the files' names and without line ends."""
    from difflib import unified_diff

    return list(unified_diff(old, new, n=context, lineterm=""))[2:]


def text_diff(old: str, new: str, *, name: str, context: int = 3) -> str:
    """Return a unified diff of two texts, which is empty if no line differs."""
    lines = diff_lines(old.splitlines(), new.splitlines(), context=context)
    return "\n".join([f"--- a/{name}", f"+++ b/{name}", *lines, ""]) if lines else ""


def edits_of_patch(patch: str) -> list[Edit]:
    """Return the edits in a patch for `apply_patch`."""
    edits: list[Edit] = []
    path = ""
    for section in f"\n{patch}".split("\n*** ")[1:]:
        head, _, body = section.partition("\n")
        action, _, name = head.partition(": ")
        if action == "Add File":
            edits.append(Edit(name.strip(), "", "\n".join(line[1:] for line in body.split("\n")), whole=True))
        elif action == "Delete File":
            edits.append(Edit(name.strip(), None, "", whole=True))
        elif action == "Update File":
            path = name.strip()
            edits += edits_of_hunks(path, body) if body else []
        elif action == "Move to":
            edits += [Edit(path), Edit(name.strip())]
    return edits


def paths_in_patch(patch: str) -> tuple[str, ...]:
    """Return the files that a patch for `apply_patch` writes."""
    return tuple(dict.fromkeys(edit.path for edit in edits_of_patch(patch)))


def edits_of_hunks(path: str, hunks: str) -> list[Edit]:
    """Return one edit for each hunk of a unified diff, its lines of context included."""
    edits = []
    for hunk in f"\n{hunks}".split("\n@@"):
        lines = hunk.split("\n")[1:]
        old = "\n".join(line[1:] for line in lines if line[:1] in " -")
        new = "\n".join(line[1:] for line in lines if line[:1] in " +")
        if old != new and not hunk.startswith(("\n--- ", "\ndiff ", "\nIndex: ")):
            edits.append(Edit(path, old, new))
    return edits or [Edit(path)]
