"""The suite of `claude plugin eval`: a folder for each case, with `prompt.md` or `case.yaml`, and `graders/`."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from truepass.agents.headless.activation import slug
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.textfile import read_text
from truepass.skills.skillfile import parse_skill
from truepass.skills.suites import places
from truepass.skills.suites.formats import building
from truepass.skills.suites.formats.building import Reading
from truepass.skills.suites.formats.claude_graders import PluginSkills, grader
from truepass.skills.suites.records import Case, CaseCheck, Input
from truepass.system.datafiles import DataFields, as_stripped_text, keyed, read_data


def cases(reading: Reading) -> list[Case]:
    """Read the cases that are about the skill, or all if no skill is named. Raises InputError.

    A case is about the skills that it expects to fire; else about the one that a tag or one of its folders is named
    after; else about those that it forbids to fire; and else about every skill of the plugin.
    """
    skills = _skills_of_plugin(reading)
    found: list[Case] = []
    for folder in places.case_folders(reading.path):
        before = len(reading.ignored), len(reading.parts)
        case = _case(len(found) + 1, folder, skills, reading)
        about = _skills_tested_by(case, folder.relative_to(reading.path).parts, skills)
        if not reading.skill or not about or any(map(reading.is_own, about)) or _label(case, reading) is not None:
            found.append(_with_activation(case, reading))
        else:
            del reading.ignored[before[0] :], reading.parts[before[1] :]
    return found


def _skills_of_plugin(reading: Reading) -> PluginSkills:
    if not (skill := reading.skill_folder):
        return PluginSkills("", ())
    plugin = places.plugin_around(skill)
    folders = plugin.skills if plugin else (skill,)
    return PluginSkills(plugin.name if plugin else skill.name, tuple(folder.name for folder in folders))


def _skills_tested_by(case: Case, folders: Sequence[str], skills: PluginSkills) -> list[str]:
    expected = [check.skill for check in case.checks if check.skill and check.least]
    labels = [*map(slug, case.tags), *map(slug, folders)]
    # The longest name wins, so that `review-pr-empty` is about `review-pr` and not about `review`.
    by_length = sorted(map(slug, skills.names), key=len, reverse=True)
    named = (next((name for name in by_length if f"{label}-".startswith(f"{name}-")), "") for label in labels)
    return expected or list(filter(None, named)) or [check.skill for check in case.checks if check.skill]


def _label(case: Case, reading: Reading) -> bool | None:
    """Whether the case's graders say that the skill should fire."""
    for check in case.checks:
        if check.skill and reading.is_own(check.skill) and (check.least or check.most == 0):
            return check.least > 0
        if check.tool == "Skill" and not check.skill and not check.input_pattern and check.most == 0:
            return False
    return None


def _with_activation(case: Case, reading: Reading) -> Case:
    """Give the case its label, in place of the check that says no more than the label does."""
    label = _label(case, reading)

    def is_label(check: CaseCheck) -> bool:
        return reading.is_own(check.skill) and (check.least, check.most) in ((1, None), (0, 0))

    checks = [check for check in case.checks if not is_label(check)]
    if all(check.with_skill_only for check in checks):
        checks = [check._replace(with_skill_only=False) for check in checks]
    return case._replace(checks=tuple(checks), should_trigger=label)


def _case(number: int, folder: Path, skills: PluginSkills, reading: Reading) -> Case:
    reading.parts.append(Path(os.path.abspath(folder)))
    fields, source = _fields(folder, reading)
    context = DataFields(fields.take("context") or {}, say("errors.place.its_key", place=fields.place, key="context"))
    checks = [grader(each, skills, reading) for each in _graders(fields, folder, reading)]
    if not checks:
        raise fields.error(say("suite_errors.format.no_graders"))
    prompt = as_stripped_text(building.required(fields, "prompt"))
    if instructions := fields.text("append_system_prompt"):
        prompt = f"{instructions}\n\n{prompt}"
    case = Case(
        number,
        None,
        fields.text("name") or Path(os.path.abspath(folder)).name,
        (prompt,),
        files=tuple(_added_folder(folder, name) for name in map(as_stripped_text, context.take_all("add_dirs"))),
        tags=tuple(map(as_stripped_text, fields.take_all("tags"))),
        setup=_scaffold(folder, context, reading),
        source=source,
    )
    lacking = [*context.unread, *(["env"] if fields.take("env") else []), *_mocks(folder, reading.path)]
    checks += [building.unsupported(key, "condition") for key in lacking]
    fields.take_all("expected_outcome plugins")
    reading.finish(fields)
    return case._replace(checks=tuple(checks))


def _fields(folder: Path, reading: Reading) -> tuple[DataFields, Path]:
    """Return the keys of `case.yaml` with those of `prompt.md` over them, and the file that has the prompt."""
    table: dict[str, Any] = {}
    source = folder / "case.yaml"
    if source.is_file():
        written = read_data(reading.part(source, str(folder)))
        DataFields(written, str(source))
        table = keyed(written)
        table |= keyed(table.pop("execution", None))
    if (folder / "prompt.md").is_file():
        source = folder / "prompt.md"
        front, body = _markdown(source, reading)
        table |= keyed(front) | ({"prompt": body} if body else {})
    return DataFields(table, str(folder)), source


def _graders(fields: DataFields, folder: Path, reading: Reading) -> Iterator[DataFields]:
    for number, written in enumerate(fields.take_all("graders"), 1):
        yield DataFields(written, say("errors.place.grader", place=folder / "case.yaml", number=number))
    for path in sorted((folder / "graders").glob("[!.]*.[mM][dD]")):
        front, body = _markdown(path, reading)
        # A file without front matter is a note, and no grader.
        if front is None:
            reading.ignored.append(f"{folder.name}/graders/{path.name}")
        else:
            yield DataFields({"name": path.stem, **front, "body": body}, str(path))


def _markdown(path: Path, reading: Reading) -> tuple[dict[str, Any] | None, str]:
    read = parse_skill(path, read_text(reading.part(path, str(path.parent))))
    if read.invalid:
        raise InputError(say("errors.at", place=f"{path}:{read.invalid.line + 1}", problem=read.invalid.message))
    return read.front, read.body.strip()


def _added_folder(case: Path, name: str) -> Input:
    path = os.path.abspath(case / name)
    is_inside = Path(path).is_relative_to(os.path.abspath(case))
    return Input(path, place=os.path.normpath(name) if is_inside else os.path.basename(path))


def _scaffold(folder: Path, context: DataFields, reading: Reading) -> tuple[str, ...]:
    if not (name := context.text("scaffold_script")):
        return ()
    script = reading.sources.read("script", os.path.abspath(folder / name), Path.resolve, context.place)
    from_suite = os.path.relpath(script, reading.path.resolve().parent)
    return (f"bash {shlex.quote(f'./{from_suite}')}",)


def _mocks(folder: Path, suite: Path) -> list[str]:
    """Name the mocked MCP servers of a case, its own and those of the folders above it."""
    owners = [each for each in (folder, *folder.parents) if each.is_relative_to(suite)]
    return sorted({f"mocks/{server.name}" for each in owners for server in (each / "mocks").glob("[!.]*/")})
