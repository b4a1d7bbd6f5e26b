"""`skill improve`: whether to go on, what the model is told, and writing its edit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.skills.description import rewrite_file
from truepass.skills.evals.analysis.earlier import EarlierIterations
from truepass.skills.evals.analysis.history import Since, since
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import EvalResult
from truepass.skills.evals.storage.loading import inputs_of
from truepass.skills.loop.feedback import Feedback, run_id
from truepass.skills.loop.proposals import CaseText, SkillEdit
from truepass.skills.runs.workspaces import resolved
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites import places
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import CaseCheck, CheckKind

_MOST_EXAMPLES = 3


class Advice(StrEnum):
    PROPOSED = "proposed"
    SATISFIED = "satisfied"
    NO_FEEDBACK = "no_feedback"
    """The review is finished, and all feedback is empty."""
    NOTHING_FAILS = "nothing_fails"
    NO_GAIN = "no_gain"
    """The last two changes of the skill brought none beyond noise."""
    NO_PROPOSAL = "no_proposal"


@dataclass(frozen=True, kw_only=True)
class Improvement:
    """What `skill improve` advises: an edit with its diff, or a reason to stop."""

    iteration: str
    advice: Advice
    reason: str = ""
    """Why the edit should work, or why the model's was refused."""
    hypothesis: str = ""
    diff: str = ""
    applied: bool = False

    @property
    def exit_code(self) -> int:
        return Verdict.CANNOT_RUN.exit_code if self.advice is Advice.NO_PROPOSAL else 0


def reason_to_stop(iteration: Iteration, result: EvalResult, feedback: Feedback) -> Advice | None:
    """Return why no further edit should be proposed, or None to go on. Raises InputError."""
    has_words = any(text.strip() for text in feedback.texts.values())
    if feedback.is_satisfied:
        return Advice.SATISFIED
    if not has_words and feedback.is_complete:
        return Advice.NO_FEEDBACK
    if not (has_words or result.diagnoses or result.habits):
        if _lacks_results(result):
            advice = (
                say("skill_errors.loop.finish_it", resume=result.resume)
                if result.resume
                else say("skill_errors.loop.grade_them")
            )
            raise InputError(say("skill_errors.loop.unfinished", iteration=result.iteration, advice=advice))
        return Advice.NOTHING_FAILS
    if _changed_without_gain(iteration, result.since) and (before := EarlierIterations(iteration).previous):
        return Advice.NO_GAIN if _changed_without_gain(before, since(EarlierIterations(before), before)) else None
    return None


def _lacks_results(result: EvalResult) -> bool:
    subject = result.arms[0]
    return bool(subject.errors or result.unfinished or result.ungraded or not subject.runs)


def _changed_without_gain(iteration: Iteration, change: Since | None) -> bool:
    is_changed = iteration.manifest and iteration.manifest.changed
    return bool(is_changed and change and change.difference and not change.has_gained)


def findings_of(iteration: Iteration, result: EvalResult, feedback: Feedback) -> str:
    """Return what the model is told of the iteration: the verdict, the feedback, and examples of each failure."""
    return "\n".join(_findings(iteration, result, feedback))


def _findings(iteration: Iteration, result: EvalResult, feedback: Feedback) -> Iterator[str]:
    yield str(result.headline)
    if result.hypothesis:
        yield f"The last change tested: {result.hypothesis}"
    if notes := list(dict.fromkeys(_feedback_lines(iteration, feedback)))[:30]:
        yield from ("", "The author's feedback on single runs, which counts most:", *notes)
    if result.slices:
        yield from ("", "Slices, the worst first:")
        yield from (f"- {each.tag}: {each.subject:.0%} passed" for each in result.slices[:5])
    yield from _failures(iteration, result)
    yield from (str(say(f"loop.habit.{each.kind}", **each._asdict())) for each in result.habits)


def _failures(iteration: Iteration, result: EvalResult) -> Iterator[str]:
    """Yield each pattern of failure, the commonest first, with examples from different cases."""
    runs = {run.path: (case, run) for case in iteration.cases for run in case.arms.get(iteration.arms[0], ())}
    for pattern, count in Counter(each.pattern for each in result.diagnoses).most_common():
        yield from ("", f"{count} runs: {say(f'loop.pattern.{pattern}')}. {say(f'loop.cause.{pattern}')}")
        examples = {each.case: each for each in result.diagnoses if each.pattern is pattern}
        for each in list(examples.values())[:_MOST_EXAMPLES]:
            case, run = runs[iteration.path / each.run]
            yield f"- Request: {case.facts.prompt[:600]}"
            yield f"  Answer: {' '.join(run.facts.answers[-1:])[:600]}\n  {each.detail}"
            yield from (f"  Failed: {g.text} ({g.evidence[:300]})" for g in run.grading.grades if g.passed is False)


def _feedback_lines(iteration: Iteration, feedback: Feedback) -> Iterator[str]:
    sides = ("With the skill", "Of the baseline, which did NOT have these instructions")
    about = {
        run_id(run.path.relative_to(iteration.path).as_posix()): f"{side}, asked {case.facts.prompt[:200]!r}: "
        for case in iteration.cases
        for arm, side in zip(iteration.arms, sides, strict=True)
        for run in case.arms.get(arm, ())
    }
    return (f"- {about.get(name, '')}{text.strip()[:1500]}" for name, text in feedback.texts.items() if text.strip())


def case_text(iteration: Iteration, skill: SkillFile) -> CaseText:
    """Gather what an edit may not copy from the cases, since it would then fit them and no others."""
    passages = [text for case in iteration.cases for text in (case.facts.prompt, *case.facts.turns)]
    inputs = {file.data[:200_000] for case in iteration.cases for file in inputs_of(case.path).values()}
    passages += [data.decode(errors="replace") for data in inputs]
    manifest, literals = iteration.manifest, Counter[str]()
    path = resolved(manifest.setup.evals, iteration.path.parent) if manifest else places.suite_file(skill.folder)
    with suppress(InputError):
        for case in read_suite(path, skill=skill.name, skill_folder=skill.folder).cases if path else ():
            passages.append(case.expected_output)
            literals.update(set(_literals(case.checks)))
    # What most cases look for is a convention of the format, and not one case's answer.
    return CaseText(passages, [text for text, cases in literals.items() if cases <= max(2, len(iteration.cases) // 5)])


def _literals(checks: Sequence[CaseCheck]) -> Iterator[str]:
    for check in checks:
        if check.kind in (CheckKind.ANY, CheckKind.ALL):
            yield from _literals(check.value)
        elif check.kind in (CheckKind.CONTAINS, CheckKind.EQUALS, CheckKind.STARTS_WITH, CheckKind.ENDS_WITH):
            yield check.value
        elif check.kind is CheckKind.REGEX:
            # Its names, which are the words with a capital or in another script.
            words = re.sub(r"\\.|\[[^\]]*\]|\(\?[a-z]+", " ", check.value)
            yield from re.findall(r"\b[A-Z]\w+|[^\W\x00-\x7f]+", words)


def apply_edit(skill: SkillFile, edit: SkillEdit) -> None:
    """Write the edit into SKILL.md, in the file's own encoding and line ends. Raises InputError and OSError."""

    def change(text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        return _with_replacement(text, skill, edit, newline) if edit.old else _with_addition(text, edit, newline)

    rewrite_file(skill, change)


def _with_addition(text: str, edit: SkillEdit, newline: str) -> str:
    """Add the passage after an empty line, for which the line ends already there are used."""
    added = f"\n\n{edit.new.strip()}\n".replace("\n", newline)
    trailing_space = text[len(text.rstrip()) :]
    return text + added.removeprefix(trailing_space)


def _with_replacement(text: str, skill: SkillFile, edit: SkillEdit, newline: str) -> str:
    """Replace the lines that hold the old passage.

    They are found by their numbers, since the file's `text` may differ from `skill.text` in its line ends and in how it
    spells Hangul.
    """
    start = len(skill.text) - len(skill.body) + skill.body.index(edit.old)
    end = start + len(edit.old)
    first_line, last_line = skill.text.count("\n", 0, start), skill.text.count("\n", 0, end)
    head = skill.text[:start].rpartition("\n")[2]
    tail = skill.text[end:].partition("\n")[0]
    if first_line == 0 and text.startswith("\ufeff"):
        head = "\ufeff" + head
    # The line ends are kept as pieces too, so line N is piece 2N.
    pieces = re.split(r"(\r\n?|\n)", text)
    pieces[2 * first_line : 2 * last_line + 1] = [head + edit.new.replace("\n", newline) + tail]
    return "".join(pieces)
