"""Reading a file of cases or of trigger queries, in any of the dialects in use."""

from collections import Counter
from itertools import count
from pathlib import Path
from typing import Any

from truepass.agents.headless.activation import slug
from truepass.core.errors import InputError
from truepass.judge.rubrics import Rubric
from truepass.skills.datafile import DataFields, as_list, as_text, data_in, read_data
from truepass.skills.suites.checks import CheckReader, scoped
from truepass.skills.suites.records import Case, CaseCheck, Input, Suite
from truepass.skills.suites.rubricfile import rubric_from
from truepass.skills.suites.sources import Sources

MOST_CASES = 20_000
MOST_TURNS = 50
MOST_CHECKS = 1000

_CONTAINERS = "evals cases test_cases tests queries eval_queries evaluations scenarios examples"
_POSITIVES = "should_trigger should_trigger_prompts positive positives"
_NEGATIVES = "should_not_trigger should_not_trigger_prompts negative negatives"
_PROMPTS = "prompt question task query user_prompt request"
_TURNS = "turns messages conversation"
_CHECKS = (
    "assertions expectations checks assert expected_behavior expected_behaviors expected_behaviour evaluation_criteria"
)
KEYS = (
    f"{_PROMPTS} {_TURNS} {_CHECKS} input must_have must_not forbidden_behaviors expected_tools expected_output"
    " ground_truth should_trigger files rubric tags"
).split()
"""The keys of a case whose misspelling would lose something."""


def read_suite(path: Path, *, skill: str = "", skill_folder: Path | None = None, text: str | None = None) -> Suite:
    """`skill` is the name of the skill under test, where known. `text` stands for the file's.

    Raises InputError, also for a file without cases.
    """
    reader = _SuiteReader(path, skill_folder)
    entries = reader.entries(read_data(path) if text is None else data_in(text, path))
    if not entries:
        raise InputError(f"{path}: holds no cases. Start with `truepass skill init`, or `skill trigger --generate`.")
    if len(entries) > MOST_CASES:
        raise InputError(f"{path}: holds {len(entries):,} cases, and the limit is {MOST_CASES:,}")
    read = [reader.case(number, *entry) for number, entry in enumerate(entries, 1)]
    routes = Counter(route for _, route in read if route)
    own = next((name for name in (skill, slug(reader.skill)) if name in routes), None)
    own = own or next((name for name, _ in routes.most_common(1)), "")
    cases = (
        case if case.should_trigger is not None or route is None else case._replace(should_trigger=route == own != "")
        for case, route in read
    )
    return Suite(path, tuple(cases), tuple(dict.fromkeys(reader.ignored)), reader.model_labelled)


def written_case(path: Path, skill_folder: Path, number: int) -> Any:
    """The case with this number, as its file has it. Raises InputError."""
    return _SuiteReader(path, skill_folder).entries(read_data(path))[number - 1][0]


class _SuiteReader:
    def __init__(self, path: Path, skill_folder: Path | None) -> None:
        self.path, self.sources = path, Sources(path, skill_folder)
        self.ignored: list[str] = []
        self.checks = CheckReader(self.sources, self.ignored)
        self.skill = ""
        self.model_labelled = False
        self.rubric: Rubric | None = None

    def entries(self, document: Any) -> list[tuple[Any, bool | None]]:
        """Each case as written, with the label that its list gives it."""
        if not isinstance(document, dict):
            if not isinstance(document, list | None):
                raise InputError(f"{self.path}: expected a list of cases, or an object with `evals`")
            return [(entry, None) for entry in as_list(document)]
        top = DataFields(document, str(self.path))
        has_sides = any(isinstance(top.peek(name), list) for name in f"{_POSITIVES} {_NEGATIVES}".split())
        if top.has(f"{_PROMPTS} {_TURNS} input") and not any(
            isinstance(top.peek(n), list) for n in _CONTAINERS.split()
        ):
            self.skill = str(top.peek("skill_name") or "")
            return [(document, None)]
        if document and not has_sides and not top.has(_CONTAINERS):
            raise top.error(
                f"holds no cases: expected `evals`, `cases` or `queries`, found {', '.join(top.unread)[:200]}"
            )
        found: list[tuple[Any, bool | None]] = []
        for name in _CONTAINERS.split():
            listed = top.take(name)
            if isinstance(listed, dict) and not DataFields(listed, top.place).has(f"{_PROMPTS} {_TURNS} input"):
                listed = [{"name": key} | each if isinstance(each, dict) else each for key, each in listed.items()]
            found += [(entry, None) for entry in as_list(listed)]
        if has_sides:
            found += [(entry, side == _POSITIVES) for side in (_POSITIVES, _NEGATIVES) for entry in top.take_all(side)]
        self.skill, self.model_labelled = top.text("skill_name skill"), "model" in top.text("labels")
        self.rubric = rubric_from(top.take("rubric"), self.sources, f"{self.path}: rubric")
        self.ignored += top.unread
        return found

    def case(self, number: int, written: Any, label: bool | None) -> tuple[Case, str | None]:
        """The case, and the skill that it is routed to: empty for none, None if it does not say."""
        fields = DataFields({"prompt": written} if isinstance(written, str) else written, f"{self.path}: case {number}")
        identity = fields.take("id eval_id")
        identity = identity if type(identity) is int or identity is None else as_text(identity)
        name = fields.text("name eval_name title")
        prompts, checks = self._turns(fields)
        checks += self._checks(fields)
        if len(checks) > MOST_CHECKS:
            raise fields.error(f"has {len(checks):,} checks, and the limit is {MOST_CHECKS:,}")
        if late := next((check for check in checks if (check.turn or 0) > len(prompts)), None):
            raise fields.error(f"the check {late.text!r} is for turn {late.turn}, but the case has {len(prompts)}")
        should_trigger = fields.flag("should_trigger expected_trigger expect_trigger should_activate trigger")
        route = slug(fields.text("expected_skill")) if fields.has("expected_skill") else None
        self.model_labelled |= "model" in fields.text("labels")
        own_rubric = rubric_from(fields.take("rubric"), self.sources, f"{fields.place}, rubric")
        case = Case(
            number,
            identity,
            name,
            tuple(prompts),
            _distinct(checks),
            should_trigger=label if should_trigger is None else should_trigger,
            expected_output=fields.text("expected_output ground_truth expected expected_answer reference"),
            baseline_prompt=fields.text("prompt_baseline baseline_prompt"),
            files=tuple(self._inputs(fields)),
            tags=_tags(fields),
            rubric=own_rubric or self.rubric,
            script=fields.text("expected_script"),
        )
        self.ignored += fields.unread
        return case, route

    def _turns(self, fields: DataFields) -> tuple[list[str], list[CaseCheck]]:
        first, given = fields.take(_PROMPTS), fields.take("input")
        turns = as_list(first) or (as_list(given) if not isinstance(given, dict) else [as_text(given)] * bool(given))
        if as_list(first) and as_list(given) and not isinstance(turns[0], dict):
            turns[0] = f"{as_text(turns[0]).strip()}\n\n{as_text(given)}"
        prompts, checks = list[str](), list[CaseCheck]()
        for turn in (*turns, *fields.take_all(_TURNS)):
            place = f"{fields.place}, turn {len(prompts) + 1}"
            inner = DataFields(turn if isinstance(turn, dict) else {"prompt": turn}, place)
            if (role := inner.text("role").lower()) not in ("", "user", "human"):
                self.ignored.append(f"turns[] of the role {role}")
                continue
            if len(prompts) == MOST_TURNS:
                raise fields.error(f"has more turns than the limit of {MOST_TURNS}")
            if not (text := inner.text(f"{_PROMPTS} user content input message text")):
                raise inner.error("has no `prompt`")
            prompts.append(text)
            checks += [scoped(check, len(prompts)) for check in self._checks(inner)]
            self.ignored += [f"turns[].{key}" for key in inner.unread]
        if not prompts:
            raise fields.error(f"has no `prompt`; its other keys are {', '.join(fields.unread) or 'none'}")
        return prompts, checks

    def _checks(self, fields: DataFields) -> list[CaseCheck]:
        found, place = [], fields.place
        for name in (*_CHECKS.split(), "must_have", "tool_assertions"):
            found += self.checks.checks(fields.take(name), place)
        for name in ("must_not", "must_not_have", "forbidden_behaviors"):
            found += self.checks.checks(fields.take(name), place, forbidden=True)
        found += self.checks.tools.expected(fields.take("expected_tools"), place)
        return found + [self.checks.tools.forbidden(each, place) for each in fields.take_all("forbidden_tools")]

    def _inputs(self, fields: DataFields) -> list[Input]:
        written = fields.take("files input_files")
        if isinstance(written, dict) and not DataFields(written, fields.place).has("path"):
            written = [{"path": path, "content": content} for path, content in written.items()]
        found = []
        for entry in as_list(written):
            file = DataFields(entry if isinstance(entry, dict) else {"path": entry}, f"{fields.place}, files")
            if not (path := file.text("path name filename")):
                raise file.error("a file needs a `path`")
            content = file.take("content contents")
            found.append(Input(path, None if content is None else as_text(content)))
            self.ignored += [f"files[].{key}" for key in file.unread]
        return found


def _tags(fields: DataFields) -> tuple[str, ...]:
    tags = []
    for each in fields.take_all("tags tag slice slices category area case_set split set"):
        tags += (
            [f"{key}={value}" for key, value in each.items()] if isinstance(each, dict) else as_text(each).split(",")
        )
    return tuple(dict.fromkeys(filter(None, map(str.strip, tags))))


def _distinct(checks: list[CaseCheck]) -> tuple[CaseCheck, ...]:
    """A check that stands in two lists counts once. Different checks with the same words are numbered."""
    named, found = dict[str, list[CaseCheck]](), dict[str, CaseCheck]()
    for check in checks:
        if check not in (alike := named.setdefault(check.text, [])):
            alike.append(check)
            texts = (f"{check.text} ({number})" if number > 1 else check.text for number in count(len(alike)))
            text = next(text for text in texts if text not in found)
            found[text] = check._replace(text=text)
    return tuple(found.values())
