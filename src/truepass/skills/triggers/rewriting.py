"""Having a model rewrite a description from the training failures alone."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import msgspec

from truepass.core.messages import say
from truepass.judge.evidence import shortened
from truepass.judge.questions import Question, material
from truepass.judge.session import Judge, JudgeAnswer
from truepass.skills.skillfile import LONGEST_DESCRIPTION, SkillFile
from truepass.skills.triggers.probing import Poll
from truepass.skills.triggers.queries import OF_THE_BODY, Query, same_words

_COPIED_WORDS = 6
_SHORTEST_QUOTED = 4
_TASK = f"""\
An agent decides whether to load a skill by its description alone. You rewrite the description so that the skill \
fires on the requests that it is meant for, and on no others.

First say in `reason` what kind of need the missed requests share, and what sets the false fires apart. Then write \
the `description` about those kinds: what the skill does, when to use it, and where its boundary lies. It will be \
tested on requests that you have not seen, so never list or quote the requests, nor the names and figures in them. \
Promise nothing that the skill's instructions do not cover, and leave other skills their own work. Keep the language \
of the current description. Use no angle brackets, and at most {LONGEST_DESCRIPTION} characters; shorter is better."""


class _Rewrite(msgspec.Struct):
    reason: str
    description: str


def rewrite(
    judge: Judge,
    skill: SkillFile,
    current: str,
    training: Sequence[Poll],
    *,
    tried: Sequence[str],
    siblings: Sequence[SkillFile],
    hidden: Sequence[Query],
    miss_weight: float,
) -> JudgeAnswer[str]:
    """Ask the model for a description that mends the failures of `current` on the training queries. Raises Halted.

    `hidden` has the queries that the model must never see, even where the skill itself quotes one.
    """

    def objection(reply: _Rewrite) -> str | None:
        queries = [poll.query for poll in training]
        return _fault(_one_line(reply.description), queries, [current, *tried], skill.description)

    parts = {
        f"the instructions of the skill {skill.name}": shortened(skill.body, OF_THE_BODY),
        "other skills that are installed": "\n".join(f"{each.name}: {each.description}" for each in siblings),
        "descriptions that did no better": "\n\n".join(each for each in tried if each != current),
        "the current description": current,
        "requests on which it should have fired, and did not": _failures(training, should_trigger=True),
        "requests on which it fired, and should not have": _failures(training, should_trigger=False),
    }
    prompt = "\n\n".join(material(title, _without(text, hidden)) for title, text in parts.items() if text)
    if miss_weight != 1:
        prompt += f"\n\nA miss costs {miss_weight:g} times as much as a false fire."
    answer = judge.ask(Question(_TASK, prompt, _Rewrite, objection, steady=False))
    if answer.value is None:
        return JudgeAnswer(None, answer.problem, answer.raw)
    if fault := objection(answer.value):
        return JudgeAnswer(None, answer.problem or fault, answer.raw or answer.value.description)
    return JudgeAnswer(_one_line(answer.value.description))


def _failures(polls: Sequence[Poll], *, should_trigger: bool) -> str:
    wrong = [poll.query for poll in polls if poll.is_right is False]
    return "\n\n".join(query.text for query in wrong if query.should_trigger is should_trigger)


def _one_line(text: str) -> str:
    return normalize("NFC", "".join(filter(str.isprintable, " ".join(text.split()))))


def _fault(description: str, training: Sequence[Query], tried: Sequence[str], original: str) -> str | None:
    """Return what to tell the model if its description cannot be used, or None."""
    if not 0 < len(description) <= LONGEST_DESCRIPTION:
        return str(say("run_faults.judge.description_length", count=len(description), most=LONGEST_DESCRIPTION))
    if re.search("[<>]", description) or "[…]" in description:
        return str(say("run_faults.judge.description_gap"))
    if same_words(description) in map(same_words, tried):
        return str(say("run_faults.judge.description_tried"))
    new, old = same_words(description), same_words(original)
    # A passage that the original description has too is no quotation.
    if any(passage in new and passage not in old for query in training for passage in _passages(query.text)):
        return str(say("run_faults.judge.description_quotes"))
    return None


def _passages(text: str) -> list[str]:
    """Return each run of words that is long enough to count as quoted, spelt as `same_words` spells it."""
    words = re.findall(r"\w+", text.casefold())
    if len(words) < _SHORTEST_QUOTED:
        return []
    length = min(len(words), _COPIED_WORDS)
    return ["".join(words[at : at + length]) for at in range(len(words) - length + 1)]


def _without(text: str, hidden: Sequence[Query]) -> str:
    """Replace each hidden query in the text by a gap, whatever its case and punctuation there."""
    for query in sorted(hidden, key=lambda each: -len(each.text)):
        if len(words := re.findall(r"[^\W_]+", query.text)) > 1:
            pattern = r"(?<![^\W_])" + r"[\W_]*".join(map(re.escape, words)) + r"(?![A-Za-z\d])"
            text = re.sub(pattern, "[…]", text, flags=re.IGNORECASE)
    return text
