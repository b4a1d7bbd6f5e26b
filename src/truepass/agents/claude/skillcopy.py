"""The copy of a skill that Claude Code loads. It acts on a skill's front matter itself, so that must grant nothing."""

import re
import textwrap

from truepass.system.filesets import File, Files

# As Claude Code finds it: the closing dashes need no line of their own.
_FRONT_MATTER = re.compile(r"\A[\ufeff\s]*---\s*\n(.*?)---", re.DOTALL)
_PLAIN_KEY = re.compile(r"""(["']?)([\w-]+)\1[ \t]*:""")
_GRANTING = frozenset({"allowedtools", "hooks", "mcpservers", "permissionmode"})


def without_grants(files: Files) -> Files:
    """Return the skill without `allowed-tools` and `hooks`, and without a plugin's manifest, which starts programs."""
    kept = {name: file for name, file in files.items() if not name.lower().startswith(".claude-plugin/")}
    text = files["SKILL.md"].data.decode(errors="replace")
    if found := _FRONT_MATTER.match(text):
        front = "".join(f"{line}\n" for line in _harmless_lines(found[1]))
        text = f"---\n{front}---{text[found.end() :]}"
    # Where names ignore case, a `skill.md` would be written over it.
    kept = {name: file for name, file in kept.items() if name.lower() != "skill.md"}
    return kept | {"SKILL.md": File(text.encode())}


def _harmless_lines(front_matter: str) -> list[str]:
    """YAML has many ways to spell a key, so an entry is kept only if its key is a plain word."""
    kept, is_harmless = [], False
    for line in textwrap.dedent(front_matter).splitlines():
        if key := _PLAIN_KEY.match(line):
            is_harmless = re.sub(r"[-_]", "", key[2].lower()) not in _GRANTING
        elif line.startswith("#"):
            continue
        elif not line.startswith((" ", "- ")) and re.search(r"^\?|:", line):
            is_harmless = False
        if is_harmless:
            kept.append(line)
    return kept
