"""What the readers of other tools' suites share: the checks that they are made of, and the files that they name."""

import os
from collections.abc import Collection, Iterable, Sequence
from glob import glob
from itertools import count
from pathlib import Path
from typing import Any, Literal

from truepass.agents.headless.activation import slug
from truepass.core.errors import InputError
from truepass.core.messages import Message, clipped, say
from truepass.skills.suites.formats.dialects import RegexDialect, translated
from truepass.skills.suites.operands import brief
from truepass.skills.suites.records import CaseCheck, CheckKind, Input, Limit
from truepass.skills.suites.sources import Sources
from truepass.system.datafiles import DataFields, as_stripped_text, as_text, on_line_of

ANSWER = CaseCheck("", only="answer")
"""A place to look in, as the functions below take it: a check that has nothing but its scope."""
ANY_CALL = CaseCheck("uses tools", CheckKind.TOOL, counts_attempts=True)
HAS_ANSWER = CaseCheck("gives an answer", CheckKind.REGEX, r"\S", only="answer")


class Reading:
    """The reading of one suite: the skill that it is read for, the files that it draws on, and its idle keys."""

    def __init__(self, path: Path, skill: str, skill_folder: Path | None) -> None:
        self.path, self.skill, self.skill_folder = path, skill, skill_folder
        self.sources = Sources(path, skill_folder)
        self.ignored: list[str] = []
        self.parts: list[Path] = []

    def finish(self, fields: DataFields, prefix: str = "") -> None:
        """Note the keys that were not read. Those that only describe are not worth a word."""
        fields.take_all("description summary version schema_version $schema")
        self.ignored += [on_line_of(key, prefix + key) for key in fields.unread]

    def part(self, path: Path, place: Message | str) -> Path:
        """Note a further file of the suite, and return it. Raises InputError if it is missing or out of bounds."""
        found = self.sources.read("file", os.path.abspath(path), lambda real: real, place)
        self.parts.append(Path(os.path.abspath(path)))
        return found

    def matching(self, pattern: str, place: Message | str) -> list[Path]:
        """Return the files that a glob names from the suite's folder. Raises InputError if there is none."""
        names = sorted(glob(pattern.replace("\\", "/"), root_dir=self.path.parent, recursive=True))
        if not names:
            raise InputError(say("suite_errors.files.no_match", place=place, pattern=pattern))
        return [self.part(self.path.parent / name, place) for name in names]

    def is_own(self, name: str) -> bool:
        """Whether a skill's name, with or without its plugin's, is that of the skill under test."""
        own = (self.skill, self.skill_folder.name if self.skill_folder else "")
        return bool(name) and slug(name.rpartition(":")[2]) in map(slug, own)


def at(where: CaseCheck, text: str, kind: CheckKind, value: Any = None, *, negated: bool = False) -> CaseCheck:
    """Return a check that looks where `where` does. Its text is on the line of its value, for lint."""
    place = where.file or {"names": "new files", "trace": "trace"}.get(where.only, "")
    whole = f"{'not: ' if negated else ''}{place} {text}".replace(":  ", ": ").strip()
    return where._replace(text=on_line_of(value, whole), kind=kind, value=value, negated=negated)


def contains(where: CaseCheck, value: object, *, negated: bool = False, ignore_case: bool = False) -> CaseCheck:
    text = as_text(value)
    check = at(where, f"contains {brief(text)}", CheckKind.CONTAINS, text, negated=negated)
    return check._replace(ignore_case=ignore_case)


def matches(
    where: CaseCheck, pattern: object, dialect: RegexDialect, flags: str = "", *, negated: bool = False
) -> CaseCheck:
    text = as_text(pattern)
    check = at(where, f"matches /{clipped(text, 120)}/{flags}", CheckKind.REGEX, text, negated=negated)
    try:
        return check._replace(value=translated(text, dialect, flags))
    except ValueError as fault:
        return unsupported(check.text, "pattern", fault=fault)


def exists(where: CaseCheck, *, negated: bool = False) -> CaseCheck:
    return at(where, "exists", CheckKind.FILE_EXISTS, negated=negated)


def uses(tool: object, *, negated: bool = False) -> CaseCheck:
    name = as_stripped_text(tool)
    text = f"{'does not use' if negated else 'uses'} {name}"
    return ANY_CALL._replace(text=on_line_of(tool, text), negated=negated, tool=name)


def loads_skill(name: object, *, negated: bool = False) -> CaseCheck:
    text = f"{'does not load' if negated else 'loads'} the skill {name}"
    return CaseCheck(text, CheckKind.TOOL, negated=negated, tool="Skill", skill=slug(str(name).rpartition(":")[2]))


def counted(call: CaseCheck, least: int, most: int | None) -> CaseCheck:
    """Return the check on a kind of call, with how often it may be made."""
    if most == 0:
        return call._replace(text=f"never {call.text}", least=0, most=0)
    text = call.text + (f" at least {least} times" if least > 1 else "")
    return call._replace(text=text + ("" if most is None else f" at most {most} times"), least=least, most=most)


def in_order(calls: Sequence[CaseCheck], order: Literal["", "exact", "first"] = "") -> CaseCheck:
    text = ", then ".join(call.text for call in calls) + (", and no more" if order == "exact" else "")
    counts_attempts = any(call.counts_attempts for call in calls)
    return CaseCheck(text, CheckKind.TOOL_ORDER, tuple(calls), order=order, counts_attempts=counts_attempts)


def joined(kind: CheckKind, parts: Sequence[CaseCheck]) -> CaseCheck:
    """Join checks that code grades into one that needs any or all of them."""
    if len(parts) == 1:
        return parts[0]
    if lacking := next((part for part in parts if part.kind is CheckKind.UNSUPPORTED), None):
        return lacking
    text = (" or " if kind is CheckKind.ANY else " and ").join(part.text for part in parts)
    return CaseCheck(on_line_of(parts[0].text, text), kind, tuple(parts))


def within(limit: Limit) -> CaseCheck:
    return CaseCheck(f"takes at most {limit.most:,g} {limit.measure}", CheckKind.LIMIT, limit)


def by_rubric(rubric: str, *, scope: str = "") -> CaseCheck:
    """Return a check for the judge from instructions that say when work passes and when it fails."""
    statement = f"The work passes by this rubric.{f' Judge only {scope}.' if scope else ''}\n{rubric.strip()}"
    return CaseCheck(on_line_of(rubric, clipped(rubric, 160)), CheckKind.PROSE, statement)


def unsupported(text: str, why: str, **values: object) -> CaseCheck:
    """Return a check that stays ungraded, so that its case is never a full pass. `why` names a phrase."""
    return CaseCheck(text, CheckKind.UNSUPPORTED, say(f"suites.lacks.{why}", **values))


def named(name: str, check: CaseCheck) -> CaseCheck:
    return check._replace(text=on_line_of(check.text, f"{name}: {check.text}")) if name else check


def number(fields: DataFields, names: str) -> float | None:
    """Take a number that may have a fraction. Raises InputError."""
    if (value := fields.take(names)) is None:
        return None
    try:
        return float(value)
    except (TypeError, ValueError) as error:
        raise fields.error(
            say("suite_errors.format.not_a_number", key=names.split()[0], value=as_text(value)[:60])
        ) from error


def required(fields: DataFields, name: str) -> Any:
    """Take a key without which a check means nothing. Raises InputError."""
    if (value := fields.take(name)) in (None, "", []):
        raise fields.error(say("suite_errors.format.lacks", name=name.split()[0]))
    return value


def contents_of(folder: Path, *, without: Collection[Path], place: str = "") -> list[Input]:
    """Return a folder's contents as inputs at their own paths, less some files and folders. Raises InputError."""
    try:
        entries = [Path(os.path.abspath(folder / name)) for name in sorted(os.listdir(folder))]
    except OSError as error:
        raise InputError(say("errors.file.unreadable", path=os.path.relpath(folder), reason=error.strerror)) from error
    left_out = [Path(os.path.abspath(path)) for path in without if os.path.lexists(path)]
    found = []
    for entry in (entry for entry in entries if entry not in left_out):
        if any(path.is_relative_to(entry) for path in left_out):
            found += contents_of(entry, without=left_out, place=f"{place}{entry.name}/")
        else:
            found.append(Input(str(entry), place=place + entry.name))
    return found


def distinct(checks: Iterable[CaseCheck]) -> tuple[CaseCheck, ...]:
    """Drop each check that repeats an earlier one, and number the different checks that have the same text."""
    by_text, found = dict[str, list[CaseCheck]](), dict[str, CaseCheck]()
    for check in checks:
        if check not in (alike := by_text.setdefault(check.text, [])):
            alike.append(check)
            texts = (f"{check.text} ({each})" if each > 1 else check.text for each in count(len(alike)))
            text = next(text for text in texts if text not in found)
            found[text] = check._replace(text=on_line_of(check.text, text))
    return tuple(found.values())
