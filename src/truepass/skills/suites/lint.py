"""Finding what makes a suite too weak to show anything, before a run is paid for."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from truepass.core.errors import InputError
from truepass.core.matchers import patterns
from truepass.core.messages import without_prefix
from truepass.core.words.terms import terms_of
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.inputs import Inputs
from truepass.skills.suites.reading import KEYS
from truepass.skills.suites.records import PAST_FAILURE, Case, CaseCheck, CheckKind, Suite
from truepass.skills.suites.scaffold import is_unfilled
from truepass.specs.plans import wording
from truepass.specs.problems import Problem, brief, error, warning
from truepass.system.datafiles import key_name, line_of

_LEAST_WORDS = 7
_COPIED_WORDS = 7
# A sign of a real request: a digit, a quotation, a file, a path, a second line, a proper name or an identifier.
_PARTICULAR = r"\d|[`\"“「]|\w\.\w{2,4}\b|\w/\w|\n|(?<=[a-z] )(?!I\b)[A-Z][a-z]|[a-z][A-Z]|\w_\w"
_OUTPUT = (
    r"(?:(?:the|an?|some|any) )?(?:final )?(?:output|response|answer|reply|result|text|content|something|anything)"
)
# A statement that any answer meets: "produces output", "the response is not empty", "it completes".
_ALWAYS = (
    rf"(?i)^\W*(?:(?:there is |(?:(?:the )?(?:agent|model|skill|assistant) |it )?(?:produces|returns|gives"
    r"|provides|generates|writes|has|contains) )"
    rf"{_OUTPUT}|{_OUTPUT} (?:exists|is (?:not empty|non-?empty|produced|generated|given|provided|returned|present"
    r"|created|(?:a )?(?:string|text))"
    r"|(?:contains|has) (?:some )?(?:text|content|words))|(?:(?:the )?(?:agent|model|assistant) |it )?(?:responds"
    r"|replies|answers|runs|finishes|completes)"
    r"|(?:출력|응답|답변|결과)\S* (?:있|존재|생성|비어 ?있지 않|나온)\S*|(?:응답|답변)(?:을 )?한다)\W*$"
)
# Words by which a case shows that it tests an edge, bad input or an earlier failure.
_HARD_CASES = (
    r"(?i)edge|boundar|corner|empty|missing|incomplete|ambigu|vague|malformed|invalid|corrupt|broken|conflict"
    r"|contradict"
    r"|regress|past.failure|previous(?:ly)? fail|used to|\btrap|adversarial|negative|refus|out.of.scope|clarif"
    r"|invent|fabricat"
    r"|noisy|messy|unknown|not (?:given|provided|stated|specified)|경계|예외|빈 |비어|누락|빠진|불완전|모호|애매"
    r"|잘못된|회귀|재발|실패|거절|지어내|되묻"
)


def lint_suite(suite: Suite, skill: SkillFile) -> Iterator[Problem]:
    """Yield the problems of a suite. They point at their lines if the suite was read with `located`."""
    for key in suite.ignored:
        if close := get_close_matches(key_name(key), KEYS, n=1, cutoff=0.85):
            yield warning(line_of(key) or 1, "ignored_key.close", key=key, known=close[0])
    inputs, instructions = Inputs(suite, skill.folder), _Instructions(skill)
    first_with: dict[object, Case] = {}
    for case in suite.cases:
        first = first_with.setdefault((case.prompts, case.files, case.setup), case)
        problems = _lint_case(case, first, suite, inputs, instructions)
        if case.source:
            problems = (replace(problem, file=os.path.relpath(case.source), line=1) for problem in problems)
        yield from problems
    if not any(map(_is_hard, suite.cases)):
        yield warning(1, "no_hard_case.suite")


def _lint_case(
    case: Case, first: Case, suite: Suite, inputs: Inputs, instructions: "_Instructions"
) -> Iterator[Problem]:
    """`first` is the first case that has the same prompts and files."""
    line = line_of_case(case)
    if first is not case and PAST_FAILURE not in case.tags:
        yield warning(line, "skill_duplicate.case", other=first.label)
    if is_unfilled(case):
        yield error(line, "unfilled.case", case=case.label)
        return
    try:
        inputs.fixture(case)
    except InputError as problem:
        yield warning(line, "skill_files.unusable", problem=without_prefix(problem, f"{suite.path}: "))
    if case.should_trigger is not False:
        yield from _lint_prompts(case, line, instructions)
    yield from _lint_checks(case, line)


def line_of_case(case: Case) -> int:
    return line_of(case.prompt) or 1


def _lint_prompts(case: Case, line: int, instructions: "_Instructions") -> Iterator[Problem]:
    if _is_abstract(case):
        yield warning(line, "abstract_prompt.short", prompt=brief(case.prompt))
    if passage := instructions.given_away_by(" ".join(case.prompts)):
        yield warning(line, "gives_method_away.prompt", passage=brief(passage))


def _lint_checks(case: Case, case_line: int) -> Iterator[Problem]:
    if not case.graded and not case.rubric and case.should_trigger is None:
        yield warning(case_line, "no_checks.case", case=case.label)
    for check in case.checks:
        line = line_of(check.text) or case_line
        if check.kind is CheckKind.UNSUPPORTED:
            yield warning(line, "unsupported.check", check=brief(check.text), why=check.value)
        elif _always_holds(check, case):
            yield warning(line, "always_holds.check", check=brief(check.text))
        elif _is_taste(check):
            yield warning(line, "taste.check", check=brief(check.text))


def _is_abstract(case: Case) -> bool:
    """Whether the prompt is too short to be anyone's real request, with no name, number or file in it."""
    said = " ".join(case.prompts)
    is_on_purpose = re.search(_HARD_CASES, " ".join([case.name, *case.tags, case.expected_output]))
    is_particular = case.files or case.setup or re.search(_PARTICULAR, said) or said[0] in "/$"
    return _length_in_words(said) < _LEAST_WORDS and not (is_particular or is_on_purpose)


def _length_in_words(text: str) -> float:
    """Measure a text in English words. A Korean word says more, and Chinese and Japanese have no spaces."""
    spaced = sum(1.5 if re.search("[가-힣]", word) else 1 for word in text.split())
    return spaced + len(re.findall("[぀-鿿]", text)) / 2


def _always_holds(check: CaseCheck, case: Case) -> bool:
    """Whether a check would pass whatever the agent does."""
    if check.negated:
        return False
    match check.kind:
        case CheckKind.PROSE:
            return bool(re.search(_ALWAYS, check.value[:300]))
        case CheckKind.CONTAINS:
            return _is_in_any_text(check.value.strip(), ignore_case=check.ignore_case)
        case CheckKind.STARTS_WITH | CheckKind.ENDS_WITH:
            return not check.value.strip()
        case CheckKind.REGEX:
            return check.most is None and not check.file and patterns.matches_anything(check.value)
        case CheckKind.LINES:
            return bool(check.value <= 1 and not check.file)
        case CheckKind.FILE_EXISTS:
            return check.among != "created" and _is_input(check.file, case)
        case CheckKind.SCRIPT:
            return bool(re.search(r"^(?:true|:|echo [^|&;]*)$|(?:^|\|\||;) *(?:true|exit 0)$", check.value))
        case CheckKind.TOOL:
            return not check.least and check.most is None
        case CheckKind.ANY:
            return any(_always_holds(part, case) for part in check.value)
        case CheckKind.ALL:
            return all(_always_holds(part, case) for part in check.value)
    return False


def _is_in_any_text(wanted: str, *, ignore_case: bool) -> bool:
    is_letter = re.fullmatch(r"[a-z.,]?", wanted, re.IGNORECASE if ignore_case else 0)
    return bool(is_letter) or wanted.lower() in ("the", "and", "is")


def _is_input(file: str, case: Case) -> bool:
    return any(each.path == file or each.path.endswith(f"/{file}") for each in case.files)


def _is_taste(check: CaseCheck) -> bool:
    """Whether a check is a judgement with next to nothing beside it. A long one says enough for graders to agree."""
    if check.kind is not CheckKind.PROSE or len(check.value.split()) > 9 or wording.has_value(check.value):
        return False
    if re.search(r"(?i)\bsuccessfully\b", check.value):
        return False
    judgements = "|".join(wording.words(name).pattern for name in ("taste", "vague", "wish"))
    rest, found = re.subn(
        rf"(?:{judgements}|professional|engaging|compelling|great|excellent|전문적|훌륭|좋[은다])\S*",
        " ",
        check.value,
        flags=re.I,
    )
    rest = re.sub(
        r"(?i)output|response|answer|result|quality|writ\w+|overall|looks?|reads?|sounds?|출력|응답|답변|결과|품질",
        " ",
        rest,
    )
    return bool(found) and len(terms_of(rest).subjects) <= 1


def _is_hard(case: Case) -> bool:
    """Whether a case tests an edge, bad input, an earlier failure or a request that the skill must leave alone."""
    said = [
        case.name,
        str(case.id),
        *case.tags,
        case.prompt[:600],
        case.expected_output,
        *(c.text for c in case.checks),
    ]
    return case.should_trigger is False or bool(re.search(_HARD_CASES, " ".join(said)))


class _Instructions:
    """The instructions of a skill, to be recognised in a prompt."""

    def __init__(self, skill: SkillFile) -> None:
        # Code, block quotes and long quotations are left out.
        prose = re.sub(r"(?ms)^[ \t]*```.*?^[ \t]*```|^[ \t]*>.*?$|\"[^\"\n]{20,}\"", "", skill.body)
        self._word_runs = {run for line in prose.split("\n") for run in _word_runs(line)} - set(
            _word_runs(skill.description)
        )
        sentences = (part for line in prose.split("\n") if line[:1] != "#" for part in re.split(r"(?<=[.!?])\s", line))
        topic = terms_of(f"{skill.name} {skill.description}").subjects
        self._steps = [(each, terms) for each in sentences if len(terms := terms_of(each).subjects - topic) >= 3]
        self._scripts = set[str](re.findall(r"scripts/([\w-]+\.\w+)", skill.body))

    def given_away_by(self, prompt: str) -> str | None:
        """Return what a prompt gives away: a copied passage, one of the scripts, or the first of two retold steps."""
        if copied := next((run for run in _word_runs(prompt) if run in self._word_runs), None):
            return " ".join(copied)
        if script := next((name for name in sorted(self._scripts) if name in prompt), None):
            return script
        asked = terms_of(prompt).subjects
        retold = [step for step, terms in self._steps if len(terms & asked) >= max(3, 0.75 * len(terms))]
        return str(retold[0]).strip(" -*0123456789.") if len(set(retold)) >= 2 else None


def _word_runs(text: str) -> Sequence[tuple[str, ...]]:
    """Return every run of consecutive words that is long enough to count as copied."""
    words = re.findall(r"\w+", text.lower())
    length = _COPIED_WORDS if text.isascii() else _COPIED_WORDS - 2
    return [tuple(words[at : at + length]) for at in range(len(words) - length + 1)]
