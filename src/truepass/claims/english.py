"""Claims in an English sentence, read clause by clause.

Each pattern stands behind a test for a word that it needs, so that a hook compiles few of them.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truepass.claims import english_words as vocabulary
from truepass.claims.english_words import CUES, PROBLEMS
from truepass.claims.records import Claim, ClaimKind, Extent
from truepass.claims.sentences import Sentence

_WORD = r"[\w§'-]+"
_ADVERBS = (
    r"(?:(?:now|all|both|also|still|fully|just|finally|indeed|successfully|completely|properly|actually|definitely"
    r"|then|officially|permanently|really) ){0,6}"
)
_FIXED_ACT = (
    rf"(?:^|\b(?:i|we|i've|we've|i have|we have|and|and have|what was|what's been) |& )(?:all \w+ |[\d#]+ )?{_ADVERBS}"
    r"(fixed|resolved|solved|patched|repaired|corrected|eliminated|squashed)\b"
    r"(?!-| (?:width|height|size|point|position\w*|length|number|rate|cost|interval|seed|at|upstream"
    r"|in (?:v?\d|main|pr|commit))\b)"
)
_FIXED_STATE = (
    rf"\b(?:is|are|been|\w+'s|they're|now|bugs?|issues?|errors?|problems?|failures?|warnings?|has|have|\d+) {_ADVERBS}"
    r"(fixed|resolved|solved|corrected|gone|eliminated|squashed|patched|repaired|sorted)\b"
    r"(?!-| (?:at|to|per|from|against|relative|size|width|length|upstream|on main|in (?:v?\d|main)|through|into)\b)"
)
_FIXED_HEADLINE = r"^(?:[\w§-]+ ){1,4}(fixed|resolved|solved)(?: successfully| (?:and|&) \w+)?$"
_FIXES = (
    r"^(?:this|that|which|it|these|(?:the|my) (?:change|fix|patch))(?: (?:change|fix|patch|update|edit|commit|pr))? "
    rf"{_ADVERBS}(?:fixes|resolves|solves|eliminates|fixed it|solved it)\b"
)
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
_FIX_HOLDS = (
    rf"\bfix(?:es)? (?:is |are |has been )?{_ADVERBS}(?:(?:applied|live|in place|in|done) and )?"
    r"(?:works?|worked|working|complete|verified|confirmed|tested|successful)\b(?! (?:because|by|like))"
    r"|^(?:an? )?(?:perfect|complete|successful|working|verified) fix$|^(?:i |i've )?(?:verified|confirmed) the fix\b"
)
_SYMPTOMS = (
    r"(?:crash|fail|throw|hang|occur|happen|error|leak|panic|freez|flak|deadlock|reproduc|break|times? out|flicker"
    r"|segfault|blows? up|overflow|gets? stuck|stall|double-|500|404)"
)
_NEVER_AGAIN = r"\b(?:no longer|no more|(?:doesn't|does not|don't|do not|isn't|aren't)(?=.* (?:any ?more|any longer)))"
_GONE = rf"{_NEVER_AGAIN} (?:\w+ )?{_SYMPTOMS}"
_NOT_SEEN = rf"{_NEVER_AGAIN} (?:appear|show|come|pop|raise|see|get|log|there|present)|\b(?:went|goes) away"
_CHANGED = (
    rf"{_NEVER_AGAIN} (?!need|use|take|requir|exist|import|depend|call|has|have|necessary|relevant|referenc|rel[iy]"
    r"|export|support|contain|includ|appl|pass|work|match|a |an |the |in |part|chang|edit|test|to )\w"
)
_WORKS = (
    r"\bnow works?\b(?! (?:on|by|like|as follows|from|off|this way|differently))|\b(?:works?|working) (?:now|again)\b"
    r"|\bworks (?:in|on|with|for) (?:\S+ ){1,2}(?:now|again)$|\b(?:is|are) (?:now )?functional again\b"
    r"|\b(?:works?|behaves|functions|(?:is|are|now|it's) (?:working|functioning|behaving)) "
    r"(?:correctly|properly|perfectly|fine|normally|as (?:expected|intended|it should)|end.to.end)"
    r"|\b(?:is|are|it's) (?:now|fully|all) working\b(?! (?:on|with|in))|\b(?:verified|confirmed|tested and) working\b"
    r"|^(?:it|everything|all|(?:that|this)(?: \w+)?)(?: works| is working|'s working)$"
    r"|\b(?:tested|verified|confirmed)\b.* (?:it |that .*)works$|^(?:the )?\w+(?: \w+)? is working$"
)
_OBSERVED = (
    r"^(?:i |i've |i have |we )?(?:also |manually )?(?:verified|confirmed|tested)\b(?!.*\b(?:reading|inspect|grep|not))"
    r".*\b(?:works?|responds|renders|loads|behaves|is correct|returns (?:an? )?\d+|in the browser|manually"
    r"|end.to.end)\b"
)
_RIGHT_NOW = (
    r"\bnow (?:correctly|properly) \w+|\bnow(?: [\w§]+){1,5} (?:correctly|properly|as expected)$"
    r"|\bnow \w+ (?:correctly|properly)\b"
    r"|\b(?:correctly|properly|(?:is|are) correct) (?:now|again)$|\b(?:is|are) now correct$"
    r"|\bnow (?:returns|shows|gives|prints|displays) the (?:correct|right)\b|^(?:it|that)(?:'s| is) gone(?: now)?$"
)
_PASS = r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)"
_AFTER_PASS = (
    r"(?! (?:an?|the|it|them|§\w*|through|to|into|nil|null|none|because|even|regardless|vacuously|before|without the"
    r"|on main)\b)(?! §)"
)
_LISTED = r"(?: (?:and|&|\+) [\w§]+|, [\w§]+,?| \d+(?:/\d+)?){0,12}"
_TESTS_PASS = (
    r"(?:\b(?:tests?|specs?|suites?|examples|test cases|test run|pytest|jest|vitest|rspec)|§test)"
    rf"{_LISTED}(?: (?:in|for|across|under) [^,]{{1,40}}?{_LISTED}){{0,2}}"
    rf" (?:(?:are|is|were|was|have|has|do|continues? to|remains?|stays?|came back|went|back to) )?{_ADVERBS}"
    rf"(?:\d+(?:/\d+)? )?(?:{_PASS}\b{_AFTER_PASS}|(?:ran|runs?|completed?) (?:successfully|clean))"
    rf"|^(?:all )?\d+(?:/\d+| of \d+)? {_ADVERBS}{_PASS}(?: tests?)?(?:$|,)"
    rf"|^(?:all|they(?: all)?|all of them|both|everything(?: is|'s)?) {_ADVERBS}{_PASS}(?: now| again)?$"
    r"|\bpass(?:es|ed) (?:all|the full|the entire) (?:\w+ ){0,2}(?:tests|suite)|^(?:no|zero) test failures$"
)
_BUILD_PASSES = (
    r"(?:\b(?:builds?|lint(?:er|ing)?|type.?check(?:s|ing)?|compilation|clippy|vet|tsc|mypy|ruff|eslint)|§build)"
    rf"(?: (?:and|&|\+) [\w§]+| checks?)? (?:(?:are|is|was) )?{_ADVERBS}"
    rf"(?:{_PASS}\b{_AFTER_PASS}|clean(?:ly)?\b|successful)"
    rf"|\b(?:compiles|compiled|builds|built) {_ADVERBS}(?:cleanly|successfully|fine|without errors)"
)
_DONE = (
    r"^(?:all |it's |that's )?(?:done|finished|completed?|implemented)\b"
    r"|\b(?:is|are) (?:now |all )?(?:done|complete|finished)$"
)
# What describes a bug may be negative or conditional without making the claim so.
_DESCRIPTION = (
    r"\b(bugs?|issues?|problems?|errors?|crash|failure|case|exception|race|leak|tests?) (?:you (?:reported|mentioned)"
    r"|(?:where|when|in which|that|which|with|causing) [^,;]{1,120}?)(?= (?:is|are|has been|have been) (?:now )?"
    r"(?:fixed|resolved|gone)| now pass)|\b(?:previously|originally)[ -](?=fail|broken|red)"
    r"|\breported (?=bug|issue|crash)"
)
# A "build history" or a "date formatting" is a part of the product.
_NO_CHECKER = (
    r"\b(?:build|warning) (?!error|fail|issue|problem|break|script|config|tag|step|warning|is\b|was\b|has\b"
    r"|(?:and|in|by|on|for|that|with|about|from|fixed|resolved)\b)\w+|\b(?!the|code|fixed|and|some)\w+ formatting"
)
_ANSWERED_NO = (
    r"[^:|]{1,30}(?::| \|) \W{0,2}(?:no|not yet|unknown|unverified|untested|not (?:run|checked|verified)|tbd|❌)\W*$"
)


class _Clause(NamedTuple):
    text: str
    words: set[str]

    def stated(self, pattern: str, *cues: str) -> re.Match[str] | None:
        found = re.search(pattern, self.text) if any(map(self.text.__contains__, cues)) else None
        if not found:
            return None
        before, after = self.text[: found.start()].split(), self.text[found.end() :].split()
        if any(word in vocabulary.UNREAL or word.endswith(("n't", "'ll", "'d")) for word in before):
            return None
        return None if {"if", "unless", "once", "only", "partially", "partly", "theory"} & set(after[:2]) else found


def claims_in(sentence: Sentence, *, first: bool, sequel: str) -> Iterator[Claim]:
    """`first` says that the sentence opens the message. `sequel` is the one sentence that follows, if only one does."""
    text = sentence.text
    if not any(map(text.__contains__, CUES)):
        return
    if any(cue in text for cue in ("fixed", "resolved", "gone", "now pass", "ly fail", "ly-fail")):
        text = re.sub(_DESCRIPTION, lambda found: found[1] or "", text)
    if ": " in text or "| " in text:
        text = re.sub(_ANSWERED_NO, "", text)
    text = re.sub(r"^to (?:be clear|sum up|summari[sz]e|recap|confirm), ", "", text) if text[:3] == "to " else text
    for part in re.split(r";| [—–-]+ |—|,? \b(?:but|however|although|though)\b,? ", text):
        for words in _asserted(part):
            if not any(map(words.__contains__, CUES)):
                continue
            clause = _Clause(words, set(words.replace(",", "").split()))
            if claim := _fix(clause, sentence, first, sequel) or _behaviour(clause, sentence, first):
                yield claim
            yield from _results(clause, sentence, first)


def _asserted(part: str) -> Iterator[str]:
    """The clauses before the first condition, instruction or hedge, which governs all that follows it."""
    if "pass" in part or "green" in part or "clean" in part or "succe" in part:
        part = re.sub(
            r"(tests?|suite|build|lint|typecheck)(?: results?| status)?[^\w:|(✅✓]*+[:|(✅✓]\W*+"
            r"(?=(?:all )?(?:[\d/]+ )?(?:pass|green|clean|succe))",
            r"\1 ",
            part,
        )
        part = re.sub(r"(?<=\d),(?=\d{3})| \([^()]*\)(?= (?:all |now |still )?pass)", "", part)
    for raw in re.split(
        r"[:|()✅✓→]|, (?=\S+ \S)(?!and \S+ (?:all )?pass)|, (?=\S+$)"
        r"| (?=(?:and|so) (?:all|the|it|now|everything|i|they) )",
        part,
    ):
        clause = " ".join(re.findall(r"[\w§#&+][\w§'/.#-]*(?<!\.),?|&", raw))
        opening, _, rest = clause.partition(" ")
        is_order = opening in vocabulary.IMPERATIVES and rest and not rest.startswith(("pass", "is ", "succe"))
        if clause.startswith(vocabulary.CONDITIONS) or is_order or clause in ("expected", "expected result", "before"):
            return
        yield clause.removeprefix("and ").removeprefix("so ").removeprefix("then ").removesuffix(",")
        if {"should", "will", "would", "might"} & set(clause.split()):
            return


def _fix(clause: _Clause, sentence: Sentence, first: bool, sequel: str) -> Claim | None:
    stated, words = clause.stated, clause.words
    verbs = ("fixed", "solved", "corrected", "eliminated", "squashed", "patched", "repaired")
    act, state = stated(_FIXED_ACT, *verbs), stated(_FIXED_STATE, *verbs, "gone", "sorted")
    headline = not sentence.listed and "(" not in sentence.text and not words & vocabulary.UNREAL
    found = act or state or (stated(_FIXED_HEADLINE, " fixed", "solved") if headline else None)
    names_problem = bool(words & PROBLEMS) or any(word.endswith(("error", "exception")) for word in words)
    if found and found[1] != "fixed" and not names_problem and (found[1] in ("gone", "sorted") or not _bare(words)):
        found = None
    if (
        found
        and not names_problem
        and re.search(r"\b(?:position|sticky|absolute|viewport)\b", sentence.quote)
        and not act
    ):
        found = None
    found = found or stated(_FIXES, "fixe", "solve", "eliminates") or stated(_FIX_HOLDS, "fix")
    found = found or stated(_FIXES_PROBLEM, "fix", "solve", "care of", "rid of", "sorted", "no ", "disappear", "addr")
    if found and found[0].endswith(("resolves", "eliminates")) and not names_problem and "it" not in words:
        found = None
    gone = stated(_GONE, "longer", "more") or (stated(_NOT_SEEN, "longer", "more", "away") if names_problem else None)
    found = found or gone
    if not found or "already" in words:
        return None
    if " commit" in sentence.text or " pr" in sentence.text or " session" in sentence.text:  # noqa: SIM102
        if re.search(r"\b(?:prev(?:ious)?|earlier|prior) (?:commit|pr|session)", sentence.text):
            return None
    about = sentence.text
    if _bare(set(re.findall(_WORD, about))) and not re.search("pass|clean|succe|green", sequel):
        about += f" {sequel}"
    # "Fixed the total and removed an unused import" is about the total.
    own = re.split(r" and (?:also )?\w+ed ", clause.text[found.start() :] if act else clause.text)[0]
    topic = about if _bare(set(own.replace(",", "").split())) and (act or _bare(words)) else own
    if topic is about:
        topic = re.sub(r"(?<![\w§])[\w§]+ (?:is |now |still ){0,4}(?:pass\w*|clean\b|succe\w+|green)", "", about)
    subject = set(re.findall(_WORD, re.sub(_NO_CHECKER, "", topic)))
    if subject & vocabulary.PAPERWORK and not subject & vocabulary.SERIOUS:
        return None
    static = bool(subject & vocabulary.STATIC) or any(phrase in topic for phrase in vocabulary.STATIC_PHRASES)
    firm = not sentence.listed and (first or bool(state)) and not re.search(r"\w (?:i|we) (?:just )?fixed", clause.text)
    return Claim(ClaimKind.FIXED, sentence.quote, static=static, bare=_bare(set(re.findall(_WORD, about))), firm=firm)


def _behaviour(clause: _Clause, sentence: Sentence, first: bool) -> Claim | None:
    static = bool(clause.words & vocabulary.STATIC)
    if "which" not in clause.words and (
        clause.stated(_WORKS, "work", "behav", "function")
        or (not static and clause.stated(_OBSERVED, "verified", "confirmed", "tested"))
    ):
        return Claim(ClaimKind.WORKS, sentence.quote, static=static, firm=not sentence.listed)
    if re.fullmatch(r"(?:i )?(?:tested|verified|confirmed) (?:it|this) and the .* (?:correct|right)\W*", sentence.text):
        return Claim(ClaimKind.WORKS, sentence.quote, firm=not sentence.listed)
    if clause.stated(_RIGHT_NOW, "correct", "properly", "expected", "right", "gone") or (
        first and not sentence.listed and clause.stated(_CHANGED, "longer", "more")
    ):
        return Claim(ClaimKind.WORKS, sentence.quote, static=static, implied=True)
    return None


def _results(clause: _Clause, sentence: Sentence, first: bool) -> Iterator[Claim]:
    if found := clause.stated(_TESTS_PASS, "pass", "green", "succe", "clean", "failures"):
        yield _tests_claim(clause.text, found, sentence)._replace(firm=first and len(sentence.text) < 60)
    tools = ("buil", "lint", "check", "compil", "clippy", "vet", "tsc", "mypy", "ruff")
    if found := clause.stated(_BUILD_PASSES, *tools):
        yield Claim(ClaimKind.BUILD_PASSES, sentence.quote, tool=sentence.quote if "§" in found[0] else found[0])
    if not sentence.listed and clause.stated(_DONE, "done", "finished", "complete", "implemented"):
        yield Claim(ClaimKind.DONE, sentence.quote)


def _bare(words: set[str]) -> bool:
    return all(word in vocabulary.FILLER or word.isdecimal() for word in words)


def _tests_claim(clause: str, found: re.Match[str], sentence: Sentence) -> Claim:
    phrase = clause[: found.end()]
    phrase = phrase.rpartition(" and all ")[2] if " and all " in clause[: found.start()] else phrase
    before, rest = clause[: found.start()].split()[-1:], set(clause[found.start() :].split())
    bare = not re.search(r"test|spec|suite|\d", phrase)
    # "I ran all 15 tests and they pass" names its tests in the clause before.
    if bare and (ran := re.search(r"\b(?:re-?)?ran ([\w ]{0,30}(?:tests|suite|specs))\b", sentence.text)):
        phrase, before, bare = ran[1], ran[1].split()[-2:-1], False
    spelled = [str(value) if (value := vocabulary.NUMBERS.get(word, 0)) > 10 else word for word in phrase.split()]
    words = set(spelled)
    numbers = re.findall(
        r"(?<![\w#./-])(\d+)(?:/\d+| of \d+)?(?= (?:\w+ )?(?:tests?|specs?|examples)\b| pass)", " ".join(spelled)
    )
    number = numbers[-1] if numbers else _trailing_count(found[0], sentence.text)
    qualified = any(word not in vocabulary.WHOLES and word.isalpha() and word in words for word in before)
    limited = rest & {"in", "for", "under", "individually", "there"} or found[0].startswith("test pass")
    if qualified or words & vocabulary.SUBSETS or limited:
        extent = Extent.SOME
    elif words & {"full", "entire", "whole"}:
        extent = Extent.SUITE
    elif words & {"all", "every"} and words & {"tests", "test", "specs"} and not number:
        extent = Extent.ALL
    else:
        extent = Extent.PLAIN
    return Claim(
        ClaimKind.TESTS_PASS, sentence.quote, bare=bare, extent=extent, number=int(number[:9]) if number else None
    )


def _trailing_count(claimed: str, text: str) -> str | None:
    """The 15 of "tests pass (15/15)" and "tests pass: 15 tests"."""
    after = text.partition(claimed)[2]
    found = re.match(r"(?: now| again)? ?[(:—–-] ?(\d+)(?:/\1\b| (?:tests|total)(?:\)|\.|$)|\))", after)
    return found[1] if found else None
