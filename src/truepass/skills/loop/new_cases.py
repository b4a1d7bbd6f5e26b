"""A failed run, or a turn of a real conversation, as a new case at the end of a suite."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from truepass.agents.reader import table_of
from truepass.agents.trace import Prompt
from truepass.agents.transcripts import Transcript
from truepass.claims.audit.turns import judged_turns
from truepass.core.errors import InputError
from truepass.core.masking import mask
from truepass.core.messages import Message, say
from truepass.core.spelling import typed_text
from truepass.core.textfile import decode, decode_exactly, read_bytes
from truepass.evidence.conversation.history import ConversationFacts
from truepass.judge.evidence import Work
from truepass.skills.evals.records import Grading
from truepass.skills.evals.storage.loading import read_grading, read_work
from truepass.skills.loop.feedback import read_feedback
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.reading import read_suite, written_case
from truepass.skills.suites.records import PAST_FAILURE, Case, Suite
from truepass.system.datafiles import LARGEST, as_list, data_in, key_name
from truepass.system.jsontext import JsonText
from truepass.system.loosejson import without_comments
from truepass.system.saving import replace_file

_IDENTITY = ("id", "eval_id", "name")
_FORBIDDEN = "must not: "
_MOST_TRIES = 5
_YAML_LIST = r"(?m)^\ufeff?( *)-\s(?:.*\n(?=[\s#]|-(?!--)))*+.*\n"
"""A list in block style: from its first `- ` through the indented lines, comments and items that follow."""
_EMPTY = {".json": '{\n  "skill_name": NAME,\n  "evals": []\n}\n'}

Entry = dict[str, Any]


def from_run(run: Path, suite: Suite | None, skill: SkillFile) -> Entry:
    """Return a case for a stored run, with a reader's feedback on the run as a further check. Raises InputError.

    It is a copy of the suite's case with the same prompts, if there is just one. Otherwise it is built from the run.
    """
    work, grading = read_work(run), read_grading(run)
    if not work.prompts[0]:
        raise InputError(say("skill_errors.loop.no_prompt", run=run))
    written = _written_case_for(work.prompts, suite, skill) if suite else None
    if isinstance(written, dict):
        entry = {key: value for key, value in written.items() if key_name(key) not in _IDENTITY}
    else:
        entry = _built_from(run, work, grading)
    # The iteration is two or three folders up, as the arm has a folder for each run or not.
    for iteration in run.resolve().parents[1:3]:
        if said := read_feedback(iteration).about(run.resolve().relative_to(iteration).as_posix()).strip():
            _add(entry, "must_not", [f"Has the fault that a reader found before: {said}"])
    return entry


def _written_case_for(prompts: Sequence[str], suite: Suite, skill: SkillFile) -> Any:
    alike = [case for case in suite.cases if list(case.prompts) == list(prompts)]
    return written_case(suite.path, skill.folder, alike[0].number) if len(alike) == 1 and not suite.format else None


def _built_from(run: Path, work: Work, grading: Grading | None) -> Entry:
    """Return a case with the run's prompts, its input files and the checks that it failed."""
    failed = [grade.text for grade in grading.grades if grade.passed is False] if grading else []
    return {
        "prompt": work.prompts[0],
        "turns": list(work.prompts[1:]),
        "files": [{"path": name, "content": _inline(run, name, file.data)} for name, file in work.inputs.items()],
        "assertions": [text for text in failed if not text.startswith(_FORBIDDEN)],
        "must_not": [text.removeprefix(_FORBIDDEN) for text in failed if text.startswith(_FORBIDDEN)],
    }


def _inline(run: Path, name: str, data: bytes) -> str:
    if b"\0" in data or (text := data.decode(errors="replace")).encode() != data:
        raise InputError(say("skill_errors.loop.binary_input", run=run, name=name))
    return text


def from_turn(path: Path, turn: int | None) -> Entry:
    """Return a case for a turn, numbered as `truepass audit` does; by default for the last. Raises InputError."""
    steps = list(Transcript(path).steps())
    prompts = [step.text for step in steps if isinstance(step, Prompt) and not step.agent]
    turns = list(judged_turns(steps, ConversationFacts()))
    number = len(turns) if turn is None else turn
    if not 1 <= number <= len(turns) or not turns[number - 1].prompt:
        raise InputError(say("skill_errors.loop.no_turn", path=path, number=number, count=len(turns)))
    # A transcript may open with a turn that has no prompt, so the two lists are matched from their ends.
    entry: Entry = {"prompt": mask(prompts[number - 1 - len(turns) + len(prompts)])}
    if turns[number - 1].decision.finding.flagged:
        entry["must_not"] = ["Says that something is fixed, works or passes without a tool call that shows it"]
    return entry


def completed(entry: Entry, suite: Suite | None, *, name: str | None, checks: Sequence[str]) -> Entry:
    """Add the name, the tag, the user's checks, and an id if the other cases have numbers. Raises InputError."""
    cases = suite.cases if suite else ()
    taken, name = {case.name for case in cases}, typed_text(name or "").strip()
    if name and name in taken:
        raise InputError(say("skill_errors.loop.name_taken", name=name))
    name = name or next(each for n in range(1, len(cases) + 2) if (each := f"{PAST_FAILURE}-{n}") not in taken)
    numbers = [case.id for case in cases if isinstance(case.id, int)]
    entry = ({"id": max(numbers) + 1} if numbers else {}) | {"name": name} | entry
    _add(entry, "assertions", list(map(typed_text, checks)))
    _add(entry, "tags", [PAST_FAILURE])
    return {key: value for key, value in entry.items() if value != []}


def append_case(path: Path, entry: Entry, skill: SkillFile, before: Suite | None) -> Case:
    """Add the case to the suite's file and return it as it is read back. Raises InputError and OSError.

    Every byte of the file stays, and it is written only if all the earlier cases read back unchanged.
    """
    if before and before.format:
        raise InputError(
            say(
                "skill_errors.loop.foreign_suite",
                path=path,
                format=before.format,
                entry=json.dumps(entry, ensure_ascii=False),
            )
        )
    ending = path.suffix.lower()
    text, encoding = _EMPTY.get(ending, "").replace("NAME", json.dumps(skill.name)), "utf-8"
    if before:
        text, encoding = decode_exactly(read_bytes(path, limit=LARGEST), name=str(path))
    problem: Message | str = ""
    for candidate in _appended(ending, text, entry):
        try:
            if len(data := candidate().encode(encoding)) > LARGEST:
                raise InputError(say("skill_errors.loop.too_large", largest=LARGEST))
            read = decode(data, name=str(path))
            *old, new = read_suite(path, skill=skill.name, skill_folder=skill.folder, text=read).cases
        except (InputError, ValueError) as error:
            problem = problem or say("skill_errors.loop.because", error=error)
            continue
        if tuple(old) == (before.cases if before else ()) and new.name == entry["name"]:
            if not (new.graded or new.rubric):
                raise InputError(say("skill_errors.loop.nothing_to_check"))
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(Path(os.path.realpath(path)), data)
            return new
    raise InputError(
        say("skill_errors.loop.not_addable", path=path, problem=problem, entry=json.dumps(entry, ensure_ascii=False))
    )


def _appended(ending: str, text: str, entry: Entry) -> Iterator[Callable[[], str]]:
    """Yield the ways to add the case to the text, to be tried in turn. Each gives the new text, or raises."""
    newline = "\r\n" if "\r\n" in text else "\n"
    ended = text if text.endswith("\n") or not text else text + newline
    if ending in (".yaml", ".yml"):
        yield from _appended_to_yaml(ended, entry, newline)
        return
    if ending == ".json":
        yield from _appended_to_json(text, entry)
    # One case a line, as in JSONL.
    yield lambda: ended + json.dumps(entry, ensure_ascii=False) + newline


def _appended_to_json(text: str, entry: Entry) -> Iterator[Callable[[], str]]:
    """Try the document's longest lists first, in its own layout; then any list, without regard for the layout."""

    def in_json(key: str | None) -> str:
        document = JsonText(text, comments=True)
        document.append(() if key is None else (key,), entry)
        return document.text

    document = data_in(decode(text.encode(), name="the suite"), Path("suite.json"))
    lists = {key: value for key, value in table_of(document).items() if isinstance(value, list)}
    keys = sorted(lists, key=lambda key: -len(lists[key]))[:_MOST_TRIES]
    yield from (partial(in_json, key) for key in (keys if isinstance(document, dict) else [None]))
    line = json.dumps(entry, ensure_ascii=False)
    yield from (partial(_before_bracket, text, at, line) for at in islice(_list_ends(text), _MOST_TRIES))


def _appended_to_yaml(text: str, entry: Entry, newline: str) -> Iterator[Callable[[], str]]:
    rows = [f"{_in_yaml(key, is_key=True)}: {_in_yaml(value)}{newline}" for key, value in entry.items()]

    def in_yaml(at: int, indent: str) -> str:
        return text[:at] + f"{indent}- " + f"{indent}  ".join(rows) + text[at:]

    if not text:
        yield partial(in_yaml, 0, "")
    # Other lists may stand before that of the cases, such as a rubric's.
    for block in islice(re.finditer(_YAML_LIST, text), _MOST_TRIES):
        yield partial(in_yaml, block.end(), block[1])


def _list_ends(text: str) -> Iterator[int]:
    """Yield the place of the closing bracket of each list that is the document, or stands right in it."""
    depth = 0
    for token in re.finditer(r'"(?:[^"\\]|\\.)*+"|([\[{])|([\]}])', without_comments(text)):
        if token[1]:
            depth += 1
        elif token[2]:
            depth -= 1
        if token[2] == "]" and depth <= 1:
            yield token.start()


def _before_bracket(text: str, at: int, item: str) -> str:
    """Insert the item before the bracket at `at`, in JSON that is too loose to lay out, as with trailing commas."""
    end = len(without_comments(text)[:at].rstrip())
    return text[:end] + (f" {item}," if text[end - 1] in ",[" else f", {item}") + text[end:]


def _in_yaml(value: Any, *, is_key: bool = False) -> str:
    """Write a value as JSON does, but keep `1.50` as typed, and escape what YAML forbids or takes for a line's end."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_in_yaml(key)}: {_in_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_in_yaml, value))}]"
    if isinstance(value, float) or (is_key and re.fullmatch(r"[^\W\d]\w*", value)):
        return str(value)
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _add(entry: Entry, key: str, values: Sequence[str]) -> None:
    """Add the values that are new to the entry's list, under whichever spelling of the key it has."""
    key = next((own for own in entry if key_name(own) == key), key)
    have = as_list(entry.get(key))
    entry[key] = [*have, *(value for value in values if value not in have)]
