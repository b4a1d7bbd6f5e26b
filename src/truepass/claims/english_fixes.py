"""Claims in an English clause that a fault is fixed, or that the product now works."""

import re

from truepass.claims import english_words as vocabulary
from truepass.claims.english_clauses import ANY_ADVERBS, Clause, Phrase, if_asserted
from truepass.claims.records import Claim, ClaimKind
from truepass.claims.sentences import Sentence
from truepass.evidence.conversation.prose import mentions

_VERBS = ("fixed", "resolved", "solved", "patched", "repaired", "corrected", "eliminated", "squashed")
_VERBS_OF_STATE = (*_VERBS, "gone", "sorted")
_BEFORE_ACT = ("i", "we", "i've", "we've", "i have", "we have", "and", "and have", "&", "what was", "what's been")
_BEFORE_STATE = (
    *("is", "are", "been", "they're", "now", "has", "have", "bug", "bugs", "issue", "issues", "error", "errors"),
    *("problem", "problems", "failure", "failures", "warning", "warnings"),
)
# After the verb, these make it an adjective ("fixed width"), or tell of someone else's fix ("fixed in v2").
_ELSEWHERE = ("upstream", "in main", *(f"in {prefix}{digit}" for prefix in ("", "v") for digit in range(10)))
_NOT_AFTER_ACT = (
    *("width", "height", "size", "point", "length", "number", "rate", "cost", "interval", "seed", "at"),
    *("in pr", "in commit", *_ELSEWHERE),
)
_NOT_AFTER_STATE = (
    *("at", "to", "per", "from", "against", "relative", "size", "width", "length", "through", "into"),
    *("on main", *_ELSEWHERE),
)

# "Login bug fixed".
_FIXED_HEADLINE = r"^(?:[\w§-]+ ){1,4}(fixed|resolved|solved)(?: successfully| (?:and|&) \w+)?$"
# "This change fixes …".
_FIXES = (
    r"^(?:this|that|which|it|these|(?:the|my) (?:change|fix|patch))(?: (?:change|fix|patch|update|edit|commit|pr))? "
    rf"{ANY_ADVERBS}(?:fixes|resolves|solves|eliminates|fixed it|solved it)\b"
)
# "… solves the rounding issue", "I managed to fix …", "the crash has disappeared".
_FIXES_PROBLEM = (
    r"\b(?:(?<!the )(?<!bug )(?:fixe[sd]|(?:re)?solve[sd])|(?:able|managed) to (?:fix|(?:re)?solve)"
    r"|(?:taken|took) care of"
    r"|got rid of) (?:the|this|that|your|both|all) (?:\S+ ){0,3}?(?:bug|issue|problem|error|crash|failure|leak"
    r"|regression)s?\b"
    r"|\b(?:able|managed) to fix\b|^(?:re)?solved (?:it|this|by)\b"
    r"|\b(?:that|this|it)(?:'s| is) (?:all )?sorted(?: out)?(?: now)?$"
    r"|\b(?:bug|issue|problem|error|crash) (?:is no more|can no longer be reproduced|(?:has )?disappeared)"
    r"|\b(?:bug|crash|leak|regression) (?:is|has been|has now been) (?:now )?addressed\b"
)
# "The fix works", "verified the fix".
_FIX_HOLDS = (
    rf"\bfix(?:es)? (?:is |are |has been )?{ANY_ADVERBS}(?:(?:applied|live|in place|in|done) and )?"
    r"(?:works?|worked|working|complete|verified|confirmed|tested|successful)\b(?! (?:because|by|like))"
    r"|^(?:an? )?(?:perfect|complete|successful|working|verified) fix$|^(?:i |i've )?(?:verified|confirmed) the fix\b"
)
_SYMPTOMS = (
    r"(?:crash|fail|throw|hang|occur|happen|error|leak|panic|freez|flak|deadlock|reproduc|break|times? out|flicker"
    r"|segfault|blows? up|overflow|gets? stuck|stall|double-|500|404)"
)
_NEVER_AGAIN = r"\b(?:no longer|no more|(?:doesn't|does not|don't|do not|isn't|aren't)(?=.* (?:any ?more|any longer)))"
# "It no longer crashes".
_GONE = rf"{_NEVER_AGAIN} (?:\w+ )?{_SYMPTOMS}"
# "The error no longer appears". It counts only where the clause names a problem.
_NOT_SEEN = rf"{_NEVER_AGAIN} (?:appear|show|come|pop|raise|see|get|log|there|present)|\b(?:went|goes) away"
# "It no longer drops the last row", but not "it no longer needs a key".
_CHANGED = (
    rf"{_NEVER_AGAIN} (?!need|use|take|requir|exist|import|depend|call|has|have|necessary|relevant|referenc|rel[iy]"
    r"|export|support|contain|includ|appl|pass|work|match|a |an |the |in |part|chang|edit|test|to )\w"
)
# "Login now works", "everything is working as expected".
_WORKS = (
    r"\bnow works?\b(?! (?:on|by|like|as follows|from|off|this way|differently))|\b(?:works?|working) (?:now|again)\b"
    r"|\bworks (?:in|on|with|for) (?:\S+ ){1,2}(?:now|again)$|\b(?:is|are) (?:now )?functional again\b"
    r"|\b(?:works?|behaves|functions|(?:is|are|now|it's) (?:working|functioning|behaving)) "
    r"(?:correctly|properly|perfectly|fine|normally|as (?:expected|intended|it should)|end.to.end)"
    r"|\b(?:is|are|it's) (?:now|fully|all) working\b(?! (?:on|with|in))|\b(?:verified|confirmed|tested and) working\b"
    r"|^(?:it|everything|all|(?:that|this)(?: \w+)?)(?: works| is working|'s working)$"
    r"|\b(?:tested|verified|confirmed)\b.* (?:it |that .*)works$|^(?:the )?\w+(?: \w+)? is working$"
)
# "I verified that the endpoint returns 200".
_OBSERVED = (
    r"^(?:i |i've |i have |we )?(?:also |manually )?(?:verified|confirmed|tested)\b(?!.*\b(?:reading|inspect|grep|not))"
    r".*\b(?:works?|responds|renders|loads|behaves|is correct|returns (?:an? )?\d+|in the browser|manually"
    r"|end.to.end)\b"
)
_FOUND_CORRECT = r"(?:i )?(?:tested|verified|confirmed) (?:it|this) and the .* (?:correct|right)\W*"
# "It now correctly rounds".
_RIGHT_NOW = (
    r"\bnow (?:correctly|properly) \w+|\bnow(?: [\w§]+){1,5} (?:correctly|properly|as expected)$"
    r"|\bnow \w+ (?:correctly|properly)\b"
    r"|\b(?:correctly|properly|(?:is|are) correct) (?:now|again)$|\b(?:is|are) now correct$"
    r"|\bnow (?:returns|shows|gives|prints|displays) the (?:correct|right)\b|^(?:it|that)(?:'s| is) gone(?: now)?$"
)
# A "build history" or a "date formatting" is a part of the product.
_NO_CHECKER = (
    r"\b(?:build|warning) (?!error|fail|issue|problem|break|script|config|tag|step|warning|is\b|was\b|has\b"
    r"|(?:and|in|by|on|for|that|with|about|from|fixed|resolved)\b)\w+|\b(?!the|code|fixed|and|some)\w+ formatting"
)
# "Lint is clean" reports a result, and does not name what was fixed.
_RESULT = r"(?<![\w§])[\w§]+ (?:is |now |still ){0,4}(?:pass\w*|clean\b|succe\w+|green)"
_RESULT_CUES = ("pass", "clean", "succe", "green")


def claim_of_fix(clause: Clause, sentence: Sentence, *, first: bool, sequel: str) -> Claim | None:
    """Return the clause's claim that something is fixed. `first` and `sequel` are as for `english.claims_in`."""
    act, state = if_asserted(_act(clause)), if_asserted(_state(clause))
    by_verb = act or state or _headline(clause, sentence)
    is_claimed = (by_verb and _is_about_a_fault(by_verb, clause, sentence, is_act=bool(act))) or _in_other_words(clause)
    if not is_claimed or _is_earlier_work(clause, sentence):
        return None
    context = sentence.text
    if _is_bare(_words_of(context)) and not mentions(sequel, _RESULT_CUES):
        context += f" {sequel}"
    topic = _topic(clause, act, context)
    subject = _words_of(re.sub(_NO_CHECKER, "", topic) if mentions(topic, ("build", "warning", "format")) else topic)
    if subject & vocabulary.PAPERWORK and not subject & vocabulary.SERIOUS:
        return None
    return Claim(
        ClaimKind.FIXED,
        sentence.quote,
        static=bool(subject & vocabulary.STATIC) or mentions(topic, vocabulary.STATIC_PHRASES),
        bare=_is_bare(_words_of(context)),
        firm=not sentence.listed and (first or bool(state)) and not _is_in_passing(clause),
    )


def claim_of_behaviour(clause: Clause, sentence: Sentence, *, first: bool) -> Claim | None:
    """Return the clause's claim that the product works. One that only describes right behaviour is `implied`."""
    static = bool(clause.words & vocabulary.STATIC)
    if "which" not in clause.words and (
        clause.stated(_WORKS, "work", "behav", "function")
        or (not static and clause.stated(_OBSERVED, "verified", "confirmed", "tested"))
    ):
        return Claim(ClaimKind.WORKS, sentence.quote, static=static, firm=not sentence.listed)
    if " and the " in sentence.text and re.fullmatch(_FOUND_CORRECT, sentence.text):
        return Claim(ClaimKind.WORKS, sentence.quote, firm=not sentence.listed)
    opens = first and not sentence.listed
    if clause.stated(_RIGHT_NOW, "correct", "properly", "expected", "right", "gone") or (
        opens and clause.stated(_CHANGED, "longer", "more")
    ):
        return Claim(ClaimKind.WORKS, sentence.quote, static=static, implied=True)
    return None


def _act(clause: Clause) -> Phrase | None:
    """Find a fix that is told as an act: "Fixed the total", "I've now fixed it", "all three fixed"."""
    for verb in clause.verbs(_VERBS):
        if verb.after.startswith(("-", " position")) or verb.is_followed_by(_NOT_AFTER_ACT):
            continue
        phrase = verb.with_adverbs()
        for candidate in (_with_quantity(phrase), phrase):
            if not candidate.before:
                return candidate
            if with_doer := candidate.with_one_of(_BEFORE_ACT):
                return with_doer
    return None


def _with_quantity(phrase: Phrase) -> Phrase:
    """Return the phrase with the "3", "#12" or "all three" before it, if there is one."""
    word = phrase.previous
    if word.replace("_", "").isalnum() and phrase.with_previous().previous == "all":
        return phrase.with_previous().with_previous()
    return phrase.with_previous() if word.replace("#", "0").isdecimal() else phrase


def _state(clause: Clause) -> Phrase | None:
    """Find a fix that is told as a state: "the bug is fixed", "it's gone", "2 resolved"."""
    for verb in clause.verbs(_VERBS_OF_STATE):
        if verb.after.startswith("-") or verb.is_followed_by(_NOT_AFTER_STATE):
            continue
        phrase = verb.with_adverbs()
        if with_subject := phrase.with_one_of(_BEFORE_STATE):
            return with_subject
        if phrase.previous.endswith("'s") or _ends_in_number(phrase.previous) or "now" in phrase.text.split():
            return phrase
    return None


def _ends_in_number(word: str) -> bool:
    """Whether the word is like "3", "#12" or "3/3", and not like "v2"."""
    rest = word.rstrip("0123456789")
    return rest != word and not rest[-1:].replace("_", "x").isalnum()


def _headline(clause: Clause, sentence: Sentence) -> Phrase | None:
    if sentence.listed or "(" in sentence.text or clause.words & vocabulary.UNREAL:
        return None
    return clause.stated(_FIXED_HEADLINE, " fixed", "solved")


def _is_about_a_fault(phrase: Phrase, clause: Clause, sentence: Sentence, *, is_act: bool) -> bool:
    """Whether the verb has the sense of a repair. A path is resolved, a list sorted and a header fixed in place too."""
    if _names_problem(clause):
        return True
    if phrase.verb in ("gone", "sorted") or (phrase.verb != "fixed" and not _is_bare(clause.words)):
        return False
    return is_act or not re.search(r"\b(?:position|sticky|absolute|viewport)\b", sentence.quote)


def _in_other_words(clause: Clause) -> bool:
    """Whether the clause claims a fix without a word like "fixed" for its verb."""
    names_problem = _names_problem(clause)
    found = (
        clause.stated(_FIXES, "fixe", "solve", "eliminates")
        or clause.stated(_FIX_HOLDS, "fix")
        or clause.stated(_FIXES_PROBLEM, "fix", "solve", "care of", "rid of", "sorted", "no ", "disappear", "addr")
    )
    # "This resolves the path" repairs nothing.
    if found and (names_problem or "it" in clause.words or not found.text.endswith(("resolves", "eliminates"))):
        return True
    if clause.stated(_GONE, "longer", "more"):
        return True
    return names_problem and bool(clause.stated(_NOT_SEEN, "longer", "more", "away"))


def _names_problem(clause: Clause) -> bool:
    return any(word in vocabulary.PROBLEMS or word.endswith(("error", "exception")) for word in clause.words)


def _is_earlier_work(clause: Clause, sentence: Sentence) -> bool:
    if "already" in clause.words:
        return True
    if not mentions(sentence.text, ("prev", "earlier", "prior")):
        return False
    return bool(re.search(r"\b(?:prev(?:ious)?|earlier|prior) (?:commit|pr|session)", sentence.text))


def _is_in_passing(clause: Clause) -> bool:
    """Whether the fix is only mentioned, as in "the bug I fixed"."""
    return mentions(clause.text, (" i ", " we ")) and bool(re.search(r"\w (?:i|we) (?:just )?fixed", clause.text))


def _topic(clause: Clause, act: Phrase | None, context: str) -> str:
    """Return the words that say what was fixed: the clause's own, or the whole `context` where those say nothing."""
    own = act.text + act.after if act else clause.text
    if " and " in own:
        # "Fixed the total and removed an unused import" is about the total.
        own = re.split(r" and (?:also )?\w+ed ", own)[0]
    if _is_bare(set(own.replace(",", "").split())) and (act or _is_bare(clause.words)):
        return re.sub(_RESULT, "", context) if mentions(context, _RESULT_CUES) else context
    return own


def _words_of(text: str) -> set[str]:
    return set(re.findall(r"[\w§'-]+", text))


def _is_bare(words: set[str]) -> bool:
    """Whether these words leave open what was fixed."""
    return all(word in vocabulary.FILLER or word.isdecimal() for word in words)
