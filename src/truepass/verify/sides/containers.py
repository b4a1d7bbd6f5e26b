"""What a check does with containers. They run outside any sandbox of ours, so their commands are read beforehand."""

import re
from collections.abc import Sequence
from pathlib import Path

from truepass.repo.reading import text_in

_COMPOSE = r"\b(?:docker|podman)[ -]compose\b"
_MANIFESTS = ("package.json", "pyproject.toml", "requirements*.txt", "go.mod", "Cargo.toml", "pom.xml", "build.gradle*")


def needs_engine(commands: Sequence[str], folders: Sequence[Path]) -> bool:
    """Whether the commands, or Testcontainers, start containers."""
    manifests = (file for folder in folders for pattern in _MANIFESTS for file in folder.glob(pattern))
    is_named = re.search(r"\b(docker|podman)\b", _text_of(commands))
    return bool(is_named) or any("testcontainers" in text_in(file) for file in manifests)


def users_container(commands: Sequence[str], folders: Sequence[Path]) -> str | None:
    """Return the words by which the commands would reach a container or volume that is not the copy's own."""
    lines = [line for line in _text_of(commands).split("\n") if not re.search("TRUEPASS_COPY|COMPOSE_PROJECT", line)]
    text = "\n".join(lines)
    starts_one = re.search(rf"\b(docker|podman) (run|create)\b|{_COMPOSE}.* up\b", _text_of(commands))
    patterns = [r"\bkubectl exec\b", rf"{_COMPOSE}( -[\w-]+[ =]\S+)* (-p|--project-name)[ =]\S+"]
    patterns.append(r"\b(docker|podman) (system|volume|container) prune\b")
    if not starts_one:
        patterns.append(r"\b(docker|podman) (exec|cp|start|restart|stop|rm|kill)\b")
        patterns.append(rf"{_COMPOSE}.* exec\b")
    for pattern in patterns:
        if found := re.search(pattern, text):
            return found[0]
    files = (file for folder in folders for file in folder.glob("*compose*.y*ml"))
    return next(filter(None, map(_fixed_volume, files)), None) if re.search(_COMPOSE, text) else None


def _fixed_volume(file: Path) -> str | None:
    """Return the setting that fixes a volume's name. All Compose projects share it, and `down -v` removes it."""
    section = re.search(r"(?m)^volumes:.*\n((?:[ \t#].*\n?|\n)+)", text_in(file))
    found = section and re.search(r"""(?m)^[^#\n]*\b(external: *true|name: *['"]?[\w.-]+['"]?(?=\s*$))""", section[1])
    return f"{found[1]} ({file.name})" if found else None


def _text_of(commands: Sequence[str]) -> str:
    return "\n".join(line[:2000] for command in commands for line in command.split("\n"))
