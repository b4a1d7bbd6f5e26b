"""Whether two texts tell of the same symptom or the same cause, and whether some work is on an issue."""

import re
from enum import IntEnum

from truepass.claims.requests import asks_for_fix
from truepass.core.messages.terms import TermOverlap, Terms, overlap, parts_of, terms_of
from truepass.issues.records import Issue, NoteKind

_ALIKE = 0.5
_ALIKE_WITH_MORE = 0.33
"""Enough where there is other ground too: the same fault, several shared subjects, or the word that it is back."""
_RELATED = 0.15
_AGAIN = (
    r"\b(?:again|still|is back|'s back|came back|come back|recur\w*|regress\w*|anymore|once more)\b"
    r"|(?:^|\s)또(?:\s|다시)|여전히|아직도|재발|도졌"
)
_CHORES = (
    r"\W*(?:(?:please|can (?:you|we)|could (?:you|we)|let's|now|also|next)\W+)*"
    r"(?:(?:add|write|document|refactor|rename|explain|create|implement|build|bump|translate|summari[sz]e|commit|review"
    r"|move|remove|update|change|make|let|show|port|support|continue|resume|great|thanks|nice|perfect)\b"
    r"(?![(_]| (?:\w+s|is|not)\b(?<!tests)(?<!docs)(?<!users))"
    r"|(?:which|what|where|how)\b(?!'s wrong| come)|i(?:'d like| want))"
    r"|.*(?:추가해|만들어 ?[줘주]|작성해|정리해|설명해|리팩[터토]|문서화"
    r"|(?:넣어|붙여|바꿔|옮겨|[게록] 해) ?[줘주]|커밋해"
    r"|고마워|고맙|감사합니다\W*$|이어서 (?:해|진행)|잘 (?:되네|된다|됩니다)"
    r"|(?:하|바꾸|빼|옮기)자\W*$|(?:뭘까|뭐야|뭔가|어디|얼마|어떻게|몇 ).*\?)"
)

_ERRANDS = r"\W*(?:please\W+)?(?:(?:re)?(?:start|run|deploy)|stop|list|try|test|does|do|is|are)\b(?![(_]| \w+s\b)"
_RELIEF = r"no longer (?:los|crash|hang|fail|drop|freez|duplicat|leak)|\bworks now\b|이제 (?:안|잘) "


class Resemblance(IntEnum):
    NONE = 0
    RELATED = 1
    """They are about the same thing. Whether the symptom is the same takes a reader to tell."""
    SAME = 2


def says_it_is_back(prompt: str) -> bool:
    return bool(re.search(_AGAIN, prompt[:400].lower()))


def is_chore(prompt: str) -> bool:
    """A feature or a question may be about the same thing as an old bug, and is not that bug come back."""
    opening = prompt[:400].lower()
    if re.search(_RELIEF, opening) and not re.search(r"\bbut\b|는데|지만", opening):
        return True
    if re.match(_ERRANDS, opening) and not (terms_of(prompt).faults or asks_for_fix(prompt) or "never" in opening):
        return True
    if not re.match(_CHORES, opening):
        return False
    return not (says_it_is_back(prompt) and (terms_of(prompt).faults or asks_for_fix(prompt)))


def likeness(earlier: str, now: str) -> Resemblance:
    """Of two symptoms."""
    before, after = terms_of(earlier), terms_of(now)
    whole = overlap(before, after)
    if not whole.shared or not (whole.shared & before.subjects or (whole.cosine > 0.9 and len(whole.shared) > 1)):
        return Resemblance.NONE
    is_back = says_it_is_back(now)
    differs = bool(before.faults and after.faults and not before.faults & after.faults)
    # "The scheduler is broken again" says no more than what it is about.
    if whole.cosine > 0.9 or (is_back and whole.weight >= whole.second):
        return Resemblance.SAME
    pairs = [(one, overlap(one, other)) for one in parts_of(earlier) for other in parts_of(now)]
    if any(_is_alike(one, found, is_back=is_back, differs=differs) for one, found in pairs):
        return Resemblance.SAME
    return Resemblance.RELATED if any(found.cosine >= _RELATED for _one, found in pairs) else Resemblance.NONE


def _is_alike(earlier: Terms, found: TermOverlap, *, is_back: bool, differs: bool) -> bool:
    """`differs` says that the two name different ways to go wrong."""
    subjects, has_same_fault = len(found.shared & earlier.subjects), bool(found.shared & earlier.faults)
    if not subjects or (subjects < 2 and not has_same_fault):
        return False
    if differs:
        return subjects > 2 and found.cosine >= _ALIKE
    has_more = subjects + has_same_fault + is_back > 2
    return found.cosine >= (_ALIKE_WITH_MORE if has_more else _ALIKE)


def same_cause(earlier: str, now: str, symptom: str = "") -> bool:
    """Every cause of one symptom may name that symptom, so to share only its words is not enough."""
    if earlier.casefold().split() == now.casefold().split():
        return True
    one, other, known = terms_of(earlier), terms_of(now), terms_of(symptom).weights
    if overlap(one, other).cosine > 0.8:
        return True
    own = (each._replace(weights={k: v for k, v in each.weights.items() if k not in known}) for each in (one, other))
    found = overlap(*own)
    subjects = len(found.shared & one.subjects)
    return subjects > 0 and found.cosine >= (_ALIKE_WITH_MORE if subjects > 1 else _ALIKE)


def is_about(issue: Issue, text: str, *, is_at_hand: bool) -> bool:
    """Whether a request or a claim is about the issue. It takes less for the issue that is being worked on."""
    name = issue.name.casefold()
    # A name that is one common word, such as `login`, may be in a text by chance.
    if not name.isalpha() and re.search(rf"(?<![\w-]){re.escape(name)}(?![a-z0-9-])", text.casefold()):
        return True
    if any(likeness(symptom, text) is Resemblance.SAME for symptom in issue.attempt.symptoms):
        return True
    terms, known = terms_of(text), _terms_of(issue)
    shared = overlap(terms, known).shared
    if not is_at_hand or not (subjects := shared & terms.subjects) or (terms.faults and not terms.faults & shared):
        return False
    if subjects == terms.subjects or len(subjects) > 2:
        return True
    has_more = len(subjects) > 1 or terms.faults or overlap(terms, terms_of(issue.name)).shared & subjects
    return bool(has_more) and 2 * len(subjects) >= len(terms.subjects)


def touches(issue: Issue, text: str) -> bool:
    """Whether the two have anything in common."""
    terms = terms_of(text)
    return bool(overlap(terms, _terms_of(issue)).shared & (terms.subjects | terms.faults))


def _terms_of(issue: Issue) -> Terms:
    notes = issue.attempt.texts(NoteKind.CAUSE, NoteKind.FIX, NoteKind.UNVERIFIED)
    return terms_of("\n".join([issue.name, *issue.attempt.symptoms, *notes]))
