"""What has changed in a skill since the last iteration: the names of the parts, and a diff."""

import re
from collections.abc import Iterator

from truepass.agents.patches import text_diff
from truepass.skills.bundles import Bundle
from truepass.skills.skillfile import FILE_NAME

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
    return tuple(name for name in changed if name not in renamed)


def diff_of(before: Bundle, after: Bundle) -> str:
    lines = []
    for name in sorted({*before.files, *after.files}):
        old, new = (side.files[name].data if name in side.files else b"" for side in (before, after))
        if old == new:
            continue
        # The time that a diff takes grows with the square of the lines.
        if max(len(old), len(new)) > _LARGEST_DIFFED or b"\0" in old + new:
            lines.append(f"Files a/{name} and b/{name} differ\n")
        else:
            lines.append(text_diff(old.decode(errors="replace"), new.decode(errors="replace"), name=name))
    return "".join(lines)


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
