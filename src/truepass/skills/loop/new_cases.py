"""A failed run, or a turn of a real conversation, as a new case at the end of a suite."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from truepass.agents.reader import table_of
from truepass.agents.transcripts import Transcript
from truepass.claims.history import History
from truepass.claims.turns import judged_turns
from truepass.errors import InputError
from truepass.jsontext import JsonText
from truepass.masking import mask
from truepass.saving import replace_file
from truepass.skills.datafile import as_list, key_name, read_data
from truepass.skills.evals.loading import read_grading, read_work
from truepass.skills.loop.feedback import read_feedback
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Suite
from truepass.textfile import decode_exactly
from truepass.trace import Prompt

TAG = "past-failure"

Entry = dict[str, Any]


def from_run(run: Path, suite: Suite | None) -> Entry:
    """The suite's one case with its prompts, or else those and its failed checks. Raises InputError."""
    work, grading = read_work(run), read_grading(run)
    if not work.prompts[0]:
        raise InputError(f"{run}: has no eval_metadata.json with its prompt")
    alike = [case for case in (suite.cases if suite else ()) if list(case.prompts) == list(work.prompts)]
    own = alike[0] if len(alike) == 1 else None
    written = _entries(read_data(suite.path))[own.number - 1 :][:1] if suite and own else []
    if written and isinstance(written[0], dict):
        entry = {key: value for key, value in written[0].items() if key_name(key) not in ("id", "eval_id", "name")}
    else:
        failed = [grade.text for grade in grading.grades if grade.passed is False] if grading else []
        if binary := next((name for name, file in work.inputs.items() if b"\0" in file.data), None):
            raise InputError(
                f"{run}: its input {binary} is no text, and cannot be put in a suite. Add the case by hand."
            )
        files = [{"path": name, "content": file.data.decode(errors="replace")} for name, file in work.inputs.items()]
        entry = {"prompt": work.prompts[0], "turns": list(work.prompts[1:]), "files": files, "assertions": failed}
    for iteration in run.resolve().parents[1:3]:
        if said := read_feedback(iteration).about(run.resolve().relative_to(iteration).as_posix()).strip():
            _add(entry, "must_not", [f"Has the fault that a reader found before: {said}"])
    return entry


def from_turn(path: Path, turn: int | None) -> Entry:
    """A turn's prompt, by its number as `truepass audit` counts; by default the last. Raises InputError."""
    steps = list(Transcript(path).steps())
    prompts = [step.text for step in steps if isinstance(step, Prompt) and not step.agent]
    turns = list(judged_turns(steps, History()))
    if not 1 <= (number := len(turns) if turn is None else turn) <= len(turns) or not turns[number - 1].prompt:
        raise InputError(f"{path}: has no turn {number} with a prompt; it has {len(turns)} turns")
    entry: Entry = {"prompt": mask(prompts[number - 1 - len(turns) + len(prompts)])}
    if turns[number - 1].decision.finding.flagged:
        entry["must_not"] = ["Says that something is fixed, works or passes without a tool call that shows it"]
    return entry


def completed(entry: Entry, suite: Suite | None, *, name: str | None, checks: Sequence[str]) -> Entry:
    """With its name, its tag, the user's checks, and an id where the others have numbers. Raises InputError."""
    cases = suite.cases if suite else ()
    taken = {case.name for case in cases}
    if name in taken:
        raise InputError(f"--name {name}: the suite has a case of that name")
    name = name or next(each for n in range(1, len(cases) + 2) if (each := f"{TAG}-{n}") not in taken)
    numbers = [case.id for case in cases if isinstance(case.id, int)]
    entry = ({"id": max(numbers) + 1} if numbers else {}) | {"name": name} | entry
    _add(entry, "assertions", checks)
    _add(entry, "tags", [TAG])
    return {key: value for key, value in entry.items() if value != []}


def append_case(path: Path, entry: Entry, skill: SkillFile, before: Suite | None) -> None:
    """Every byte stays, and the file is written only if it reads back whole. Raises InputError and OSError."""
    if before is None:
        text, encoding = json.dumps({"skill_name": skill.name, "evals": []}, indent=2) + "\n", "utf-8"
        path.parent.mkdir(parents=True, exist_ok=True)
    else:
        text, encoding = decode_exactly(path.read_bytes(), name=str(path))
    trial, problem = path.with_name(f".new-{path.name}"), ""
    try:
        for candidate in _appended(path.suffix.lower(), text, entry):
            try:
                trial.write_bytes(candidate().encode(encoding))
                *old, new = read_suite(trial, skill=skill.name, skill_folder=skill.folder).cases
            except (InputError, ValueError) as error:
                problem = problem or f" ({str(error).replace(str(trial), str(path))})"
                continue
            if tuple(old) == (before.cases if before else ()) and new.name == entry["name"]:
                if not (new.graded or new.rubric):
                    raise InputError("the new case would have nothing to check. Say what should hold with --check.")
                replace_file(path.resolve(), trial.read_bytes())
                return
    finally:
        trial.unlink(missing_ok=True)
    raise InputError(
        f"{path}: cannot be added to safely{problem}. Add this case by hand:\n{json.dumps(entry, ensure_ascii=False)}"
    )


def _appended(ending: str, text: str, entry: Entry) -> Iterator[Callable[[], str]]:
    """The ways to add it, to be tried in turn."""
    line, newline = json.dumps(entry, ensure_ascii=False), "\r\n" if "\r\n" in text else "\n"
    if ending == ".json":

        def in_json() -> str:
            document = JsonText(text, comments=True)
            lists = [
                key for key, value in table_of(document.value).items() if value is _entries(document.value, raw=True)
            ]
            document.append(tuple(lists[:1]), entry)
            return document.text

        yield in_json
    ended = text if text.endswith("\n") else text + newline
    if ending not in (".yaml", ".yml"):
        yield lambda: ended + line + newline
    elif item := re.search(r"(?m)^( *)- ", ended):
        after = re.compile(r"(?m)^[^\s#-]").search(ended, item.end())
        rows = [f"{key}: {json.dumps(value, ensure_ascii=False)}{newline}" for key, value in entry.items()]
        at = after.start() if after else len(ended)
        yield lambda: ended[:at] + f"{item[1]}- " + f"{item[1]}  ".join(rows) + ended[at:]


def _entries(document: Any, *, raw: bool = False) -> Any:
    lists = [
        value
        for value in table_of(document).values()
        if isinstance(value, list) and all(isinstance(each, dict | None) for each in value)
    ]
    found = max(lists, key=len) if lists else document
    return found if raw else as_list(found)


def _add(entry: Entry, key: str, values: Sequence[str]) -> None:
    key = next((own for own in entry if key_name(own) == key), key)
    have = as_list(entry.get(key))
    entry[key] = [*have, *(value for value in values if value not in have)]
