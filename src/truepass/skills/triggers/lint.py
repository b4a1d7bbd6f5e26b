"""Finding what makes a set of trigger queries too easy to measure anything."""

from collections.abc import Iterator

from truepass.skills.lines import Lines
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.records import Case, Suite
from truepass.skills.triggers.queries import same_words
from truepass.skills.triggers.topics import topics_of
from truepass.specs.problems import Problem, brief, error, warning


def lint_queries(suite: Suite, text: str, skill: SkillFile) -> Iterator[Problem]:
    lines, seen, finder = dict[int, int](), dict[str, Case](), Lines(text)
    for case in suite.cases:
        line = lines[case.number] = finder.next(case.prompt)
        if case.should_trigger is None:
            yield error(line, "no_label.query", query=brief(case.prompt))
        elif (first := seen.setdefault(same_words(case.prompt), case)) is not case:
            rule = "skill_duplicate.query" if first.should_trigger == case.should_trigger else "skill_duplicate.labels"
            yield warning(line, rule, first=lines[first.number])
    positives, negatives = ([case for case in suite.cases if case.should_trigger is label] for label in (True, False))
    if min(len(positives), len(negatives)) * 4 < max(len(positives), len(negatives)):
        yield warning(1, "one_sided.queries", positives=len(positives), negatives=len(negatives))
    claimed, asked = _stems(f"{skill.name} {skill.description}"), _stems(*(case.prompt for case in positives))
    foreign = {case.number: len(stems & asked) for case in negatives if not (stems := _stems(case.prompt)) & claimed}
    apart, nearly = ([case for case in negatives if foreign.get(case.number, most) < most] for most in (1, 2))
    # Words alone cannot tell that a single query is unrelated, so it takes several.
    unrelated = nearly if len(nearly) * 3 >= 2 * len(negatives) else apart
    if unrelated and len(unrelated) * 3 >= len(negatives):
        example = unrelated[0]
        yield warning(
            lines[example.number],
            "unrelated_negatives.queries",
            count=len(unrelated),
            of=len(negatives),
            query=brief(example.prompt),
        )


def _stems(*texts: str) -> set[str]:
    """Short enough that `Swift` meets `SwiftUI`."""
    return {topic[:5] for text in texts for topic in topics_of(text)}
