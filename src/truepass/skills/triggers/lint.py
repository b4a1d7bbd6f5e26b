"""Finding what makes a set of trigger queries too easy to measure anything."""

from collections.abc import Iterator, Sequence

from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.lint import line_of_case
from truepass.skills.suites.records import Case, Suite
from truepass.skills.triggers.queries import same_words
from truepass.skills.triggers.topics import topics_of
from truepass.specs.problems import Problem, brief, error, warning


def lint_queries(suite: Suite, skill: SkillFile) -> Iterator[Problem]:
    """Yield the problems of a file of queries. They point at their lines if it was read with `located`."""
    yield from _lint_labels(suite.cases)
    positives = [case for case in suite.cases if case.should_trigger is True]
    negatives = [case for case in suite.cases if case.should_trigger is False]
    fewer, more = sorted([len(positives), len(negatives)])
    if fewer * 4 < more:
        yield warning(1, "one_sided.queries", positives=len(positives), negatives=len(negatives))
    unrelated = _unrelated(negatives, positives, skill)
    # Words alone cannot tell that a single query is unrelated, so it takes a third of them.
    if unrelated and len(unrelated) * 3 >= len(negatives):
        yield warning(
            line_of_case(unrelated[0]),
            "unrelated_negatives.queries",
            count=len(unrelated),
            of=len(negatives),
            query=brief(unrelated[0].prompt),
        )


def _lint_labels(cases: Sequence[Case]) -> Iterator[Problem]:
    """Report each query that has no label, or that repeats an earlier one."""
    first_with: dict[str, Case] = {}
    for case in cases:
        if case.should_trigger is None:
            yield error(line_of_case(case), "no_label.query", query=brief(case.prompt))
            continue
        first = first_with.setdefault(same_words(case.prompt), case)
        if first is not case:
            phrase = (
                "skill_duplicate.query" if first.should_trigger == case.should_trigger else "skill_duplicate.labels"
            )
            yield warning(line_of_case(case), phrase, first=line_of_case(first))


def _unrelated(negatives: Sequence[Case], positives: Sequence[Case], skill: SkillFile) -> list[Case]:
    """Return the negatives that share no word with the skill's description, and none with its positives.

    If two thirds of the negatives share at most one word with the positives, that one word is overlooked.
    """
    claimed = _stems(f"{skill.name} {skill.description}")
    asked = _stems(*(case.prompt for case in positives))
    off_subject = [case for case in negatives if not _stems(case.prompt) & claimed]
    nearly_unrelated = [case for case in off_subject if len(_stems(case.prompt) & asked) <= 1]
    if len(nearly_unrelated) * 3 >= len(negatives) * 2:
        return nearly_unrelated
    return [case for case in nearly_unrelated if not _stems(case.prompt) & asked]


def _stems(*texts: str) -> set[str]:
    """Return the topics of the texts, cut short enough that `Swift` meets `SwiftUI`."""
    return {topic[:5] for text in texts for topic in topics_of(text)}
