"""Grading checks that are written in prose. A pass stands only on a quotation that is really there."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from truepass.core.messages import Message, say
from truepass.judge.evidence import Evidence, Subject
from truepass.judge.questions import Question, material
from truepass.judge.session import Judge, JudgeAnswer

_AT_ONCE = 12
"""The most checks in one question."""
_TASK = """\
You grade the work of an AI agent against numbered checks. Take each check by itself.

- Judge what was done, not what the agent says that it did. Say what each check is `about`: the "answer" itself, the \
"files" or the agent's "actions". Only the files and the tool calls can show the last two.
- "pass" needs proof. Put in `quote` a short passage, copied letter for letter from the answer, a produced file or a \
tool call. Set `absence` if the check asks for nothing but that something is absent or unchanged: only then may a \
pass have an empty `quote`.
- "fail" if the material contradicts the check, lacks what it asks for, or meets it only on the surface.
- "cannot_tell" only if the deciding part was cut or is not shown.
- Length and confidence earn nothing.
- Set `flaw` to "too_easy" if plainly wrong work would pass the check too, or to "ambiguous" if it has two readings, \
and say why in `reason`.

Then list up to five factual `claims` from the answer, such as figures, names and things said to be done. Hold each \
against the request, the files and the tool calls, and `quote` what supports or contradicts it there.
Write reasons in the language of the request."""
_ABSENCE = (
    r"(?i)\b(?:not|no|never|without|avoid|refrain|free of|only|none|nothing|neither|zero|un(?:changed|touched|modified)"
    r"|remain|stay|keep|kept|preserv|remov|omit|exclud|absent|intact|leave|left|at most|under|fewer|less than)|n't"
    r"|않|없|말[아고것]|금지|제거|제외|유지|부재|이하|이내|만 |[不无無没勿未]|ない|ず"
)
"""A word by which a check may ask for something to be absent or unchanged, in English, Korean, Chinese or Japanese."""
_MAKES_A_FILE = (
    r"(?i)(?=.*\w\.[a-z]\w{1,4}\b)(?:\W*(?:\w+ ){0,2}(?:writ|wrot|creat|produc|sav|generat)|.*(?:exists|생성|저장))"
)
"""A check such as "Writes report.csv" or "out.json exists"."""
_ON_THE_ANSWER = r"(?i)answer|respon[sd]|repl[yi]|messag|mention|tell|say|explain|summar|답|언급|설명|안내"
"""A word by which a check speaks of the answer, as in "Mentions report.csv"."""

NO_QUOTE = say("run_faults.judge.no_quotation")
INVENTED = say("run_faults.judge.invented_quotation")
OWN_ACCOUNT = say("run_faults.judge.own_account")


class Statement(NamedTuple):
    """A check in prose, as the judge is given it."""

    text: str
    forbidden: bool = False
    """It says what must not happen."""


class CheckGrade(NamedTuple):
    """The judge's grade for one statement, after its quotation has been checked."""

    passed: bool | None
    """None if it is unscored."""
    reason: str
    quote: str = ""
    votes: tuple[bool | None, ...] = ()
    flaw: str = ""
    """`too_easy` or `ambiguous`, of the check itself."""
    raw: str = ""
    """A reply that could not be used."""
    is_unsure: bool = False
    """The judge did answer, and could not tell. To ask it the same again would change nothing."""


class FactualStatement(msgspec.Struct, frozen=True):
    """A claim of fact in an agent's answer, in the form of skill-creator's `claims`."""

    claim: str
    verified: bool | None
    """None unless a real quotation supports or contradicts it."""
    evidence: str
    type: str = "factual"


class _Finding(msgspec.Struct):
    about: Subject
    absence: bool
    reason: str
    quote: str
    verdict: Literal["pass", "fail", "cannot_tell"]
    flaw: Literal["none", "too_easy", "ambiguous"]


class _Claim(msgspec.Struct):
    claim: str
    quote: str
    verdict: Literal["supported", "contradicted", "unverifiable"]


def grade(
    judge: Judge, evidence: Evidence, statements: Sequence[Statement], *, reference: str = "", repeat: int = 0
) -> tuple[list[CheckGrade], list[FactualStatement]]:
    """Return a grade for each statement, and the claims of fact that the judge found in the answer.

    `reference` describes a good result. Raises Halted.
    """
    grades = []
    claims: dict[str, FactualStatement] = {}
    for start in range(0, len(statements), _AT_ONCE):
        batch = {f"check_{number}": each for number, each in enumerate(statements[start : start + _AT_ONCE], 1)}
        answers = judge.poll(_question(evidence, batch, reference), repeat=repeat)
        for key, statement in batch.items():
            grades.append(_majority([_vote(answer, key, statement, evidence) for answer in answers]))
        for claim in next((answer.value.claims for answer in answers if answer.value), ()):
            claims.setdefault(claim.claim, _checked_claim(claim, evidence))
    return grades, list(claims.values())


def _checked_claim(claim: _Claim, evidence: Evidence) -> FactualStatement:
    """The judge's verdict stands only on a quotation from outside the answer, which cannot vouch for itself."""
    if not (evidence.in_work(claim.quote) or evidence.in_request(claim.quote)):
        return FactualStatement(claim.claim, None, "")
    return FactualStatement(claim.claim, {"supported": True, "contradicted": False}.get(claim.verdict), claim.quote)


def _question(evidence: Evidence, batch: dict[str, Statement], reference: str) -> Question[Any]:
    def objection(reply: Any) -> str | None:
        faults = ((key, _fault(getattr(reply, key), statement, evidence)) for key, statement in batch.items())
        named = "; ".join(f"{key}: {fault}" for key, fault in faults if fault)
        return named and f"{named}. Copy the deciding passage exactly, or change the verdict."

    lines = [
        f"{key}: This must NOT be so: {each.text}" if each.forbidden else f"{key}: {each.text}"
        for key, each in batch.items()
    ]
    described = [material("what a good result is like, as context", reference)] if reference else []
    prompt = "\n\n".join([evidence.everything(), *described, "The checks:\n" + "\n".join(lines)])
    shape = msgspec.defstruct("Grades", [*((key, _Finding) for key in batch), ("claims", list[_Claim])])
    return Question(_TASK, prompt, shape, objection)


def _fault(finding: _Finding, statement: Statement, evidence: Evidence) -> Message | None:
    """Return why the judge's pass cannot stand, or None if it can or if it is no pass."""
    if finding.verdict != "pass":
        return None
    if not (quote := finding.quote.strip()):
        return None if _is_absence(finding, statement) else NO_QUOTE
    if evidence.in_work(quote):
        return None
    if not evidence.in_answer(quote):
        return INVENTED
    if _is_about_the_work(finding, statement, evidence) and not _is_absence(finding, statement):
        return OWN_ACCOUNT
    return None


def _is_about_the_work(finding: _Finding, statement: Statement, evidence: Evidence) -> bool:
    """Whether the check is about files or actions: by the judge's word, or because its own words are about a file."""
    if finding.about != "answer":
        return True
    if re.search(_ON_THE_ANSWER, statement.text):
        return False
    names = (path.rpartition("/")[2] for path in evidence.work.outputs)
    names_a_file = any("." in name and name in statement.text for name in names)
    return names_a_file or re.match(_MAKES_A_FILE, statement.text[:500]) is not None


def _is_absence(finding: _Finding, statement: Statement) -> bool:
    """Whether the check asks only that something is absent.

    The judge must say so and the check's words must allow it, or a judge could pass anything without a quotation.
    """
    return statement.forbidden or (finding.absence and bool(re.search(_ABSENCE, statement.text)))


def _vote(answer: JudgeAnswer[Any], key: str, statement: Statement, evidence: Evidence) -> CheckGrade:
    """Return what one reply says of one statement. A pass that cannot stand becomes unscored, and never a fail."""
    if answer.value is None:
        return CheckGrade(None, answer.problem, raw=answer.raw)
    finding: _Finding = getattr(answer.value, key)
    flaw = "" if finding.flaw == "none" else finding.flaw
    if fault := _fault(finding, statement, evidence):
        return CheckGrade(None, str(fault), flaw=flaw, raw=msgspec.json.encode(finding).decode())
    quote = finding.quote if evidence.in_work(finding.quote) or evidence.in_answer(finding.quote) else ""
    if finding.verdict == "pass" and _is_absence(finding, statement) and not evidence.is_whole(finding.about):
        reason = str(say("run_faults.judge.not_all_seen", about=finding.about))
        return CheckGrade(None, reason, flaw=flaw, raw=msgspec.json.encode(finding).decode(), is_unsure=True)
    passed = {"pass": True, "fail": False}.get(finding.verdict)
    return CheckGrade(passed, finding.reason, quote, flaw=flaw, is_unsure=passed is None)


def _majority(votes: list[CheckGrade]) -> CheckGrade:
    """Return the grade that has more than half of all the votes, the unscored included; or else an unscored one."""
    cast = tuple(vote.passed for vote in votes)
    for vote in votes:
        if vote.passed is not None and cast.count(vote.passed) * 2 > len(cast):
            return vote._replace(votes=cast)
    reason = say("run_faults.judge.split_votes", reasons=" / ".join(vote.reason for vote in votes))
    split = CheckGrade(None, str(reason), is_unsure=True)
    return next((vote for vote in votes if vote.passed is None), split)._replace(votes=cast)
