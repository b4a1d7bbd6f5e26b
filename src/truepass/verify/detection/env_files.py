"""Which `.env` files the app expects to be loaded for it, as by a Procfile runner, direnv or `source .env`."""

import re
from collections.abc import Sequence

from truepass.verify.detection.connections import development_files
from truepass.verify.detection.knowledge import knowledge
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.environment.lookups import is_inside


def unloaded_env_files(parts: Sequence[ProjectPart]) -> tuple[str, ...]:
    """Return the files that nothing in the project's code loads, from the root, the weakest first.

    A project that loads its files has its own order and syntax for them, which variables from outside would overrule.
    """
    unloaded = (part for part in parts if development_files(part) and not _has_a_loader(part, parts))
    files = (file for part in unloaded for file in reversed(development_files(part)))
    # That one is only for Flask's command line, which reads it.
    return tuple(file for file in files if not file.endswith(".flaskenv"))


def _has_a_loader(part: ProjectPart, parts: Sequence[ProjectPart]) -> bool:
    known = knowledge().env_files
    if not part.needs.isdisjoint(known.loading_packages):
        return True
    # Beside Compose, the file may name hosts that exist only between containers.
    if part.matching(known.compose, deep=False) and not _is_said_to_be_loaded(part):
        return True
    inner = (each for each in parts if each is part or is_inside(each.folder, part.folder))
    texts = (each.text(file) for each in inner for file in ("package.json", *each.sources))
    return any(re.search(known.loading_code, text) for text in texts)


def _is_said_to_be_loaded(part: ProjectPart) -> bool:
    known = knowledge().env_files
    instructions = map(part.text, part.matching(known.instructions, deep=False))
    return bool(part.matching(["Procfile*"], deep=False)) or any(re.search(known.by_hand, t) for t in instructions)
