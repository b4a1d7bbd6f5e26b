"""What has changed in a skill since the last iteration: the names of the parts, and a diff."""

import re
from collections.abc import Iterator

from truepass.agents.patches import text_diff
from truepass.skills.bundles import Bundle
from truepass.skills.skillfile import FILE_NAME
from truepass.system.filesets import Files

DIFF = "change.diff"

_LARGEST_DIFFED = 200_000


def changed_parts(before: Bundle, after: Bundle) -> tuple[str, ...]:
    """Return what differs: keys of the front matter, headings of sections, and names of other files."""
    old, new = dict(_parts(before)), dict(_parts(after))
    changed = [name for name in {**new, **old} if old.get(name) != new.get(name)]
    # A section under a new heading is one change, and not two.
    gone = [name for name in changed if name not in new and name[0] == "#"]
    added = [name for name in changed if name not in old and name[0] == "#"]
    renamed = gone[: len(added)]
    return (*(name for name in changed if name not in renamed), *_shared_changes(before, after))


def diff_of(before: Bundle, after: Bundle) -> str:
    lines = []
    sides = [_with_shared(side, _shared_changes(before, after)) for side in (before, after)]
    for name in sorted({*sides[0], *sides[1]}):
        old, new = (side[name].data if name in side else b"" for side in sides)
        if old == new:
            continue
        # The time that a diff takes grows with the square of the lines.
        if max(len(old), len(new)) > _LARGEST_DIFFED or b"\0" in old + new:
            lines.append(f"Files a/{name} and b/{name} differ\n")
        else:
            lines.append(text_diff(old.decode(errors="replace"), new.decode(errors="replace"), name=name))
    return "".join(lines)


def _shared_changes(before: Bundle, after: Bundle) -> list[str]:
    """Return the files around the skill that it needs and that differ, by their paths from the plugin's root."""
    if not before.plugin or not after.plugin:
        return []
    return [name for name in after.needs if before.plugin.files.get(name) != after.plugin.files.get(name)]


def _with_shared(bundle: Bundle, names: list[str]) -> Files:
    shared = bundle.plugin.files if bundle.plugin else {}
    return {**{name: shared[name] for name in names if name in shared}, **bundle.files}


def _parts(bundle: Bundle) -> Iterator[tuple[str, object]]:
    yield from (bundle.skill.front or {}).items()
    # The text before the first heading goes by the file's name.
    lines: list[str] = []
    sections = {FILE_NAME: lines}
    fenced = False
    for line in bundle.skill.body.split("\n"):
        if line.lstrip().startswith("```"):
            fenced = not fenced
        if not fenced and re.match(r"#{1,6} ", line):
            lines = sections.setdefault(line.strip(), [])
        elif line.strip():
            lines.append(line.rstrip())
    yield from sections.items()
    yield from ((name, file.data) for name, file in bundle.files.items() if name != FILE_NAME)
