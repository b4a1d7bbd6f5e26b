"""Trigger queries: reading a set, splitting it, and having a model draft one."""

import json
import random
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from truepass.agents.headless.records import Fixture
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.judge.evidence import shortened
from truepass.judge.questions import Question, material
from truepass.judge.session import Judge, JudgeAnswer
from truepass.skills.plugins.notes import on_left_out
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.finding import find_tests
from truepass.skills.suites.inputs import Inputs
from truepass.skills.suites.reading import read_suite
from truepass.system.filesets import Files

TRAINING_SHARE = 0.6
OF_THE_BODY = 8000
"""How many characters of a skill's instructions a model is shown."""

_HALVES = ({"train", "training"}, {"validation", "val", "test", "holdout"})
_DRAFTING = """\
You write requests that test whether a coding agent picks a skill at the right times. Write {count} in \
`should_trigger` that the skill is meant for, and {count} in `should_not_trigger` that are near misses: they share \
its subject or its words, yet need something else. An unrelated request tests nothing.

Make each read as a real person's message, and concrete: file names, figures, names, some background. Mix formal and \
casual, one line and several sentences. Let some of the first kind show the need without naming the skill's subject. \
Let some have typos or abbreviations. Never name the skill, copy its description, or repeat a request. \
Write in {language}."""


class Query(NamedTuple):
    text: str
    should_trigger: bool
    tags: tuple[str, ...] = ()
    inputs: Files = {}  # noqa: RUF012
    copy: int = 0
    """How many queries with the same text stand before this one. Each copy gets runs of its own."""
    fixture: Fixture = Fixture()


class QuerySet(NamedTuple):
    paths: tuple[Path, ...]
    queries: tuple[Query, ...]
    model_labelled: bool = False
    notes: tuple[Message, ...] = ()


class _QueryDraft(msgspec.Struct):
    should_trigger: list[str]
    should_not_trigger: list[str]


def same_words(text: str) -> str:
    """Return a key that is equal for two texts that differ only in case, spacing and punctuation."""
    return "".join(re.findall(r"\w", text.casefold())) or text


def query_paths(skill: SkillFile) -> list[Path]:
    """Return the skill's files of queries; or else its suite, if that labels any case. Raises InputError."""
    found = find_tests(skill)
    if found.problem and not found.queries:
        raise InputError(found.problem)
    return list(found.queries)


def read_queries(paths: Sequence[Path], skill: SkillFile) -> QuerySet:
    """Read files of queries. A case with checks and no label is an eval, and is skipped. Raises InputError."""
    queries = []
    copies: Counter[str] = Counter()
    model_labelled, left_out = False, dict[str, list[str]]()
    for path in paths:
        suite = read_suite(path, skill=skill.name, skill_folder=skill.folder)
        inputs = Inputs(suite, skill.folder)
        model_labelled = model_labelled or suite.model_labelled
        # A file such as `train_queries.json` tags its queries with its half, which `split` then keeps.
        half = re.findall(r"^(train|validation|val|test)[_-]", path.name.lower()) if len(paths) > 1 else []
        for case in suite.cases:
            if case.should_trigger is not None:
                files, _unnamed = inputs.of(case)
                query = Query(case.prompt, case.should_trigger, (*case.tags, *half), files, copies[case.prompt])
                queries.append(query._replace(fixture=inputs.fixture(case)))
                left_out[case.label] = inputs.left_out(case)
                copies[case.prompt] += 1
            elif not case.graded:
                raise InputError(say("skill_errors.trigger.unlabelled", path=path, label=case.label))
    if not queries:
        raise InputError(say("skill_errors.trigger.none_labelled", paths=paths[0]))
    return QuerySet(tuple(paths), tuple(queries), model_labelled, tuple(on_left_out(left_out)))


def distinct(queries: Sequence[Query], *, apart_from: Collection[Query] = ()) -> list[Query]:
    """Drop each query that has the same words as an earlier one, or as one of `apart_from`."""
    seen = {same_words(query.text) for query in apart_from}
    firsts: dict[str, Query] = {}
    for query in queries:
        firsts.setdefault(same_words(query.text), query)
    return [query for words, query in firsts.items() if words not in seen]


def split(queries: Sequence[Query], seed: int) -> tuple[list[Query], list[Query]]:
    """Split queries into those for training and those for the test, with both labels in the same proportion.

    If the user's tags already divide all the queries, and each part has both labels, that division is kept.
    """
    training, test = ([query for query in queries if names & set(query.tags)] for names in _HALVES)
    if len(training) + len(test) == len(queries) and fewer_kind(training) and fewer_kind(test):
        return training, test
    chance = random.Random(seed)
    training, test = [], []
    for label in (True, False):
        # Sorted first, so that the order of the file does not change the split.
        side = sorted((query for query in queries if query.should_trigger is label), key=lambda query: query.text)
        chance.shuffle(side)
        size = max(min(round(len(side) * TRAINING_SHARE), len(side) - 1), 1)
        training += side[:size]
        test += side[size:]
    return training, test


def fewer_kind(queries: Sequence[Query]) -> int:
    """Count the queries that should fire and those that should not, and return the smaller count."""
    return min(sum(query.should_trigger is label for query in queries) for label in (True, False))


def is_two_sided(queries: Sequence[Query]) -> bool:
    """Whether a quarter or more have each label. Otherwise always firing, or never, would seem a gain."""
    return fewer_kind(queries) * 4 >= len(queries) > 0


def _is_korean(skill: SkillFile) -> bool:
    words = f"{skill.description} {skill.body[:OF_THE_BODY]}".split()
    return sum(bool(re.search("[가-힣]", word)) for word in words) * 4 > len(words)


def language_of(skill: SkillFile) -> str:
    """Name the language in which a model is to write a skill's tests."""
    return "Korean" if _is_korean(skill) else "the language of the skill"


def draft(judge: Judge, skill: SkillFile, each: int) -> JudgeAnswer[list[Query]]:
    """Have a model write `each` queries that should fire the skill, and as many near misses. Raises Halted."""

    def queries(reply: _QueryDraft) -> list[Query]:
        sides = ((reply.should_trigger, True), (reply.should_not_trigger, False))
        found = distinct([Query(text.strip(), label) for texts, label in sides for text in texts if text.strip()])
        return [query for label in (True, False) for query in [q for q in found if q.should_trigger is label][:each]]

    def objection(reply: _QueryDraft) -> str | None:
        found = queries(reply)
        if len(found) < 2 * each:
            return f"each list needs {each} different requests"
        in_korean = sum(bool(re.search("[가-힣]", query.text)) for query in found)
        return "the requests must be in Korean" if _is_korean(skill) and in_korean < each else None

    task = _DRAFTING.format(count=each, language=language_of(skill))
    prompt = material(f"the skill {skill.name}", f"{skill.description}\n\n{shortened(skill.body, OF_THE_BODY)}")
    answer = judge.ask(Question(task, prompt, _QueryDraft, objection, steady=False))
    found = queries(answer.value) if answer.value else []
    if (fewest := fewer_kind(found)) < 0.8 * each:
        return JudgeAnswer(
            None, answer.problem or str(say("run_faults.judge.too_few_queries", fewest=fewest, each=each)), answer.raw
        )
    return JudgeAnswer(found)


def drafted_text(queries: Sequence[Query]) -> str:
    """Write drafted queries as a bare JSON list, which skill-creator reads too."""
    rows = [{"query": each.text, "should_trigger": each.should_trigger, "labels": "model-labelled"} for each in queries]
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"


def positives_of(skill: SkillFile) -> list[Query]:
    """Return the queries that should fire a skill; none if it has no file of them that can be read."""
    try:
        paths = query_paths(skill)
        return [query for query in read_queries(paths, skill).queries if query.should_trigger] if paths else []
    except InputError:
        return []
