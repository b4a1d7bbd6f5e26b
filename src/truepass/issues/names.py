"""An issue's name, which becomes part of a file's."""

import re

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.spelling import as_written

_LONGEST = 60


def checked(name: str) -> str:
    """Return the name of a new issue. Raises InputError for one that is no plain part of a file's name."""
    name = as_written(name.strip())
    if len(name) > _LONGEST or len(name.encode(errors="replace")) > 3 * _LONGEST:
        raise InputError(say("issue_errors.name_too_long", longest=_LONGEST))
    if not re.fullmatch(r"[^\W_][\w.-]*", name) or ".." in name:
        example = re.sub(r"[\W_]+", "-", name).strip("-") or "lost-jobs"
        raise InputError(say("issue_errors.bad_name", name=name, example=example))
    return name


def folded(name: str) -> str:
    """Return a form that is equal for names that some file systems do not tell apart."""
    return as_written(name.strip()).casefold()
