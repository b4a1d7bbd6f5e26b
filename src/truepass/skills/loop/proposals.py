"""Having a model propose one small edit to a skill's instructions, then reread and tighten it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from truepass.core.messages import say
from truepass.judge.evidence import shortened
from truepass.judge.questions import Question, material
from truepass.judge.quotations import words_of
from truepass.judge.session import Judge, JudgeAnswer

LONGEST_EDIT = 1200
"""Characters, of the old passage and of the new."""

_COPIED_WORDS = 5
"""This many words in a row from a case count as copying it; one fewer in a text that is not ASCII."""
_RULES = f"""\
`old` is one passage of the instructions, copied exactly, that stands there once; leave it empty to add at the end. \
`new` takes its place; leave it empty to cut. Each has at most {LONGEST_EDIT} characters. `reason` says what kind of \
failure the edit addresses and why it should work. `hypothesis` is one sentence that the next evaluation can refute.

The skill will meet requests that you have not seen. So state a principle, and never a patch for one case: use no \
wording, name, figure or expected answer from the cases. Say why in the instructions, since an agent follows a reason \
better than a MUST. Remove what earns nothing. Keep the language of the instructions."""
_DRAFTING = f"You improve an agent skill by one small edit, from its evaluation. Change one thing.\n\n{_RULES}"
_TIGHTENING = (
    "You reread a drafted edit to an agent skill with fresh eyes. Cut each word that earns nothing, generalise what"
    f" fits only these cases, and keep it to one change. Give the whole edit again.\n\n{_RULES}"
)


class SkillEdit(msgspec.Struct, frozen=True):
    reason: str
    old: str
    new: str
    hypothesis: str


class CaseText(NamedTuple):
    """What an edit may not copy."""

    passages: Sequence[str]
    """Prompts, input files and expected outputs."""
    literals: Sequence[str]
    """What the checks of single cases look for."""


def propose(judge: Judge, body: str, findings: str, cases: CaseText) -> JudgeAnswer[SkillEdit]:
    """Ask for an edit, then for a tighter one. The draft stands if the tighter one has a fault. Raises Halted."""

    def objection(edit: SkillEdit) -> str | None:
        return fault_in(edit, body, cases)

    prompt = f"{material('the instructions', shortened(body, 40_000))}\n\n{material('the findings', findings)}"
    draft = judge.ask(Question(_DRAFTING, prompt, SkillEdit, objection, steady=False))
    if draft.value is None:
        return draft
    if fault := objection(draft.value):
        return JudgeAnswer(None, fault, draft.value.new)
    again = f"{prompt}\n\n{material('the drafted edit', msgspec.json.encode(draft.value).decode())}"
    tight = judge.ask(Question(_TIGHTENING, again, SkillEdit, objection, steady=False))
    return tight if tight.value and not objection(tight.value) else draft


def edited(body: str, edit: SkillEdit) -> str:
    return body.replace(edit.old, edit.new) if edit.old else f"{body.rstrip()}\n\n{edit.new.strip()}\n"


def fault_in(edit: SkillEdit, body: str, cases: CaseText) -> str | None:
    """Return why the edit cannot be used, in words for the model, or None if it can."""
    if edit.old and body.count(edit.old) != 1:
        return str(say("run_faults.judge.edit_not_once", count=body.count(edit.old)))
    if max(len(edit.old), len(edit.new)) > LONGEST_EDIT:
        return str(say("run_faults.judge.edit_too_large"))
    if re.search(r"[\x00-\x08\x0b-\x1f\x7f]", edit.new):
        return str(say("run_faults.judge.edit_control_character"))
    if edit.old.split() == edit.new.split() or not edit.reason.strip():
        return str(say("run_faults.judge.edit_empty"))
    # What the instructions say already is not copied from a case.
    known = words_of(body)
    for passage in _shared_with_cases(edit.new, cases):
        if passage not in known:
            return str(say("run_faults.judge.edit_copies", passage=f"{passage.strip()!r}"))
    return None


def _shared_with_cases(text: str, cases: CaseText) -> Iterator[str]:
    """Yield the runs of words that the text shares with a case, and the checks' literals that it holds."""
    own = words_of(text)
    words = own.split()
    in_cases = words_of("\0".join(cases.passages))
    length = _COPIED_WORDS if text.isascii() else _COPIED_WORDS - 1
    for start in range(len(words) - length + 1):
        run = f" {' '.join(words[start : start + length])} "
        if run in in_cases:
            yield run
    for literal in map(words_of, cases.literals):
        if len(literal.strip()) > 2 and re.search(re.escape(literal.rstrip()) + r"(?![a-z\d])", own):
            yield literal
