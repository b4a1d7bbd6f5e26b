"""The copy of a skill that Claude Code loads. It acts on a skill's front matter itself, so that must grant nothing."""

import re
import textwrap
from collections.abc import Collection

from truepass.system.filesets import File, Files

# As Claude Code finds it: the closing dashes need no line of their own.
_FRONT_MATTER = re.compile(r"\A[\ufeff\s]*---\s*\n(.*?)---", re.DOTALL)
_PLAIN_KEY = re.compile(r"""(["']?)([\w-]+)\1[ \t]*:""")
_GRANTING = frozenset({"allowedtools", "hooks", "mcpservers", "permissionmode"})


def without_grants(files: Files) -> Files:
    """Return the skill without `allowed-tools` and `hooks`, and without a plugin's manifest, which starts programs."""
    kept = {name: file for name, file in files.items() if not name.lower().startswith(".claude-plugin/")}
    # Where names ignore case, a `skill.md` would be written over it.
    kept = {name: file for name, file in kept.items() if name.lower() != "skill.md"}
    return kept | {"SKILL.md": without_keys(files["SKILL.md"])}


def without_paths(files: Files) -> Files:
    """Return the skill without `paths`, with which it is offered only once a matching file has been touched."""
    return {**files, "SKILL.md": without_keys(files["SKILL.md"], {"paths"})} if has_paths(files["SKILL.md"]) else files


def with_name(skill: File, name: str) -> File:
    """Return a SKILL.md with this `name` in its front matter."""
    data = without_keys(skill, {"name"}).data
    return File(data.replace(b"---\n", f'---\nname: "{name}"\n'.encode(), 1)) if data.startswith(b"---\n") else skill


def has_paths(skill: File) -> bool:
    return without_keys(skill, {"paths"}) != without_keys(skill, ())


def without_keys(markdown: File, keys: Collection[str] = _GRANTING) -> File:
    """Return a skill, a command or an agent without these keys of its front matter, given without `-` and `_`."""
    text = markdown.data.decode(errors="replace")
    if found := _FRONT_MATTER.match(text):
        front = "".join(f"{line}\n" for line in _harmless_lines(found[1], keys))
        text = f"---\n{front}---{text[found.end() :]}"
    return File(text.encode())


def _harmless_lines(front_matter: str, keys: Collection[str]) -> list[str]:
    """YAML has many ways to spell a key, so an entry is kept only if its key is a plain word."""
    kept, is_harmless = [], False
    for line in textwrap.dedent(front_matter).splitlines():
        if key := _PLAIN_KEY.match(line):
            is_harmless = re.sub(r"[-_]", "", key[2].lower()) not in keys
        elif line.startswith("#"):
            continue
        elif not line.startswith((" ", "- ")) and re.search(r"^\?|:", line):
            is_harmless = False
        if is_harmless:
            kept.append(line)
    return kept
