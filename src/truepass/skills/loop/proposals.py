"""Having a model propose one small edit to a skill's instructions, then reread and tighten it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from truepass.judge.evidence import shortened
from truepass.judge.questions import Question, material
from truepass.judge.quotations import words_of
from truepass.judge.session import Judge, JudgeAnswer

LONGEST_EDIT = 1200
"""Characters, of the old passage and of the new."""

_COPIED_WORDS = 5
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
    """Raises Halted."""

    def objection(edit: SkillEdit) -> str | None:
        return fault_in(edit, body, cases)

    prompt = f"{material('the instructions', shortened(body, 40_000))}\n\n{material('the findings', findings)}"
    draft = judge.ask(Question(_DRAFTING, prompt, SkillEdit, objection, steady=False))
    if draft.value is None or (fault := objection(draft.value)):
        return JudgeAnswer(None, draft.problem or fault or "", draft.raw or (draft.value.new if draft.value else ""))
    again = f"{prompt}\n\n{material('the drafted edit', msgspec.json.encode(draft.value).decode())}"
    tight = judge.ask(Question(_TIGHTENING, again, SkillEdit, objection, steady=False))
    return tight if tight.value and not objection(tight.value) else draft


def edited(body: str, edit: SkillEdit) -> str:
    return body.replace(edit.old, edit.new) if edit.old else f"{body.rstrip()}\n\n{edit.new.strip()}\n"


def fault_in(edit: SkillEdit, body: str, cases: CaseText) -> str | None:
    if edit.old and body.count(edit.old) != 1:
        return f"`old` stands {body.count(edit.old)} times in the instructions, and must stand there once"
    if max(len(edit.old), len(edit.new)) > LONGEST_EDIT:
        return "the edit is too large; change one thing"
    if re.search(r"[\x00-\x08\x0b-\x1f\x7f]", edit.new):
        return "the edit has a control character"
    if edit.old.split() == edit.new.split() or not edit.reason.strip():
        return "the edit changes nothing, or gives no reason"
    new, known = words_of(edit.new), words_of(body)
    words, copied = new.split(), words_of("\0".join(cases.passages))
    length = _COPIED_WORDS - (not edit.new.isascii())
    runs = (f" {' '.join(words[at : at + length])} " for at in range(len(words) - length + 1))
    literals = (each for literal in cases.literals if len(each := words_of(literal)) > 4)
    found = (
        *(run for run in runs if run in copied),
        *(each for each in literals if re.search(re.escape(each.rstrip()) + r"(?![a-z\d])", new)),
    )
    if passage := next((each for each in found if each not in known), None):
        return f"it copies from a case or its expected answer ({passage.strip()!r}); state the principle instead"
    return None
