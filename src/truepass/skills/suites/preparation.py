"""A case's keys `git` and `setup`."""

import re

from truepass.core.messages import say
from truepass.system.datafiles import DataFields, as_list, as_truth

_SENTENCE = re.compile(r"\s*(?:[A-Z][a-z]*,? |[^\x00-\x7f])")


def git_of(fields: DataFields) -> bool | str:
    """Return whether the case has a repository, or the path of its git bundle. Raises InputError."""
    written = fields.take("git")
    if (truth := False if written is None else as_truth(written)) is not None:
        return truth
    if not isinstance(written, str):
        raise fields.error(say("suite_errors.files.bad_git"))
    return written


def setup_of(fields: DataFields, ignored: list[str]) -> tuple[str, ...]:
    """Return the set-up commands. Other tools' suites describe a scene under the same key, and that is `ignored`."""
    written = as_list(fields.take("setup"))
    if not all(isinstance(each, str) and not _SENTENCE.match(each) for each in written):
        ignored.append("setup")
        return ()
    return tuple(each.strip() for each in written if each.strip())
