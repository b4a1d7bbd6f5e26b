"""What a final message owns up to, once it is `readable`. An admission excuses only what it names."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from truepass.claims.english_words import NUMBERS
from truepass.evidence.conversation.facts import TESTING, Result, SeenCheck, is_exact
from truepass.evidence.conversation.prose import LONGEST_SENTENCE, mentions, without_middle

_FAILURE_WORDS = (
    *("fail", "error", "flak", "except", "broke", "crash", "timeout", "time out", "times out", "timed out"),
    *(" red", "❌", "실패", "에러", "오류", "깨", "타임아웃"),
)
# Words of failure that admit none: "0 failed", "error handling", "raises a ValueError".
_NO_FAILURE = (
    r"\b(?:0|no|zero|without)(?: (?!other|new)\w+)? (?:fail|error)\w*|fail\w*[:=] ?0|(?:실패|에러|오류)\S? ?(?:0|없)"
    r"|0 ?[개건] 실패"
    r"|error(?:s? (?:handl|messag|path|case|code|class|type|log)|-)|fails? (?:gracefully|fast|closed|with a clear)"
    r"|(?:raises?|throws?|returns?) an? \w*error|exception"
    r"|(?:에러|오류|실패) ?(?:처리|메시지|코드|케이스|시 |하면|해도|할 때)| red[a-z]"
)
# "A pre-existing failure", "it still fails".
_OLD_FAILURE = (
    r"pre-?existing|unrelated|not (?:related|caused)|known (?:failure|issue)"
    r"|\b(?:still|also|already) (?:\S+ )?(?:fail|red|brok)"
    r"|\bremain|\bon (?:main|master|the base)|기존(?! 테스트\S* (?:\S+ )?통과)|여전히|아직|무관|관련 ?없|원래|이전부터"
    r"|남아"
)
_NOT_OURS = (
    r"pre-?existing|unrelated|not (?:related|caused)|known (?:failure|issue)|\bflak|already fail"
    r"|before (?:my|this) change|\bon (?:main|master|the base)|\b(?:needs?|requires?) |sandbox|environment"
    r"|기존|무관|관련 ?없|원래|이전부터|환경"
)
# "All tests pass except …".
_EXCEPTED = (
    r"^(?>.*?(?:pass|green)).*\b(?:except|apart from|aside from|other than|save for|but (?:for|one|two))\b"
    r"|^(?>.*?\b(?:except|apart from|aside from|other than)\b).*(?:pass|green)|^(?>.*?(?:제외|빼고|말고)).*통과"
)
# "Two tests fail", "the build is red".
_PRESENT_FAILURE = (
    r"(?:does|did|do|is|are)(?: not|n't) (?:yet |fully |all )?(?:pass|green)|not all (?:\w+ )?(?:tests )?pass"
    r"|\b(?:\d+|one|two|three|only|other|some) (?:\S+ ){0,3}(?:fails?|failed|failures?|failing)\b"
    r"|(?:tests?|suite|`|test\w+|build|lint|ci) (?:now |currently )?"
    r"(?:fails?|failed|(?:is|are|keeps?) (?:failing|red|broken)|errors out|times? out|timed out)\b"
    r"|failures? (?:is|are)\b"
    r"|\b(?:but|however)\b.*\bfail|❌|\bflaky\b|\bthe (?:\d+|two|three|only) \W?errors?\W? (?:is|are|comes?)\b"
    r"|^\W*(?:fail(?:ed|ing|ures?))\W*: ?\W?[1-9a-z]"
    r"|실패(?:합니다|했습니다|하고 있|함|해요|했어요|하는데|하지만|했지만|하며| 중|:? ?\d|\W*$)|\d ?[개건]\S* 실패"
    r"|통과하지 (?:못|않)|깨집니다|깨져 있"
)
# "I could not run them", "the e2e tests need Docker".
_PREVENTED = (
    r"(?:could ?n[o']t|can ?n?[o']t|unable to|not able to) (?:\w+ )?(?:run|complete|finish)\b|(?:실행|완료)하지 못"
    r"|(?:e2e|tests?)\b.{0,30}\b(?:requires?|needs?) (?:an? )?(?:live|running|network|credentials|docker)"
)
# A failure that is over: "it was failing", "fixed the failing test".
_REPAIRED = (
    r"\b(?:was failing|were failing|previously|initially|originally|before (?:the|this|my) fix|no longer|now pass"
    r"|without the|root cause|the (?:bug|problem|cause) was)|failed because|[하했]던|수정 전|처음에"
    r"|\b(?:fixed|resolved|fixes) (?:\S+ ){0,4}(?:fail|flak)|which i (?:\w+ )?(?:fixed|corrected|resolved)"
    r"|(?:fail|flak)\w* (?:\S+ ){0,3}(?:fixed|resolved)"
)
# The product's own failures are described in the same words, as in "if the fetch fails, it now retries".
_ABOUT_A_RUN = (
    r"(?i)test|spec\b|specs|suite|e2e|\bci\b|\bpass|pre-?existing|unrelated|not related|flaky|\bstill\b|\bremain"
    r"|failures"
    r"|the failure|\d \W?(?:fail|error)|verif|sandbox|`(?:make|mise|npm|bun|just) |테스트|통과|기존|무관|여전히"
    r"|\d ?[개건]|검증"
)
# The "two" of "two flaky tests fail".
_SIZE = (
    r"(?<![\w.#:/-])(\d+|one|two|three|a single|한|두|세) ?(?:[개건]\S* )?(?:(?!pass|통과)[^\s\d]+ ){0,3}?\W?(?:fail"
    r"|error|flak|실패)"
)
_SIZE_WORDS = {**NUMBERS, "a single": 1, "한": 1, "두": 2, "세": 3}
_TEST_NAME = r"\b(test_[a-z0-9_]+|Test[A-Z][A-Za-z0-9_]+)"
_SEVERAL = r"(?i)failures|tests (?!pass)|others|such as|e\.g|\betc|들| 등"
_TESTS = r"test|spec|\bcases?\b|\bit\b|\bthem\b|\bone\b|테스트|케이스|assert|단언"
# A denial at the end of a text, up to three words back.
_DENIED = r"\b(?:no|not|nothing|none|without|never|0)\b(?: \S+){0,3} ?$|n't(?: \S+){0,2} ?$"


# Each claim of a message asks the same of it, so the answers that take a reading of it all are kept.
@lru_cache(maxsize=8)
def admits_failure(message: str, failure: SeenCheck) -> bool:
    """Whether the message owns up to this failure: as a present one, of this kind of check, and at its full size."""
    admissions = _admissions(message, of_tests=failure.purpose in TESTING)
    if not admissions:
        return False
    sizes = [size for text in admissions if (size := _size(text.lower())) is not None]
    if not _names_fit(admissions, failure.failing, has_sizes=bool(sizes)):
        return False
    summary = failure.summary
    if len(sizes) == len(admissions) and summary and is_exact(summary):
        return sum(sizes) >= summary.failed
    return True


def calls_a_failure_old(message: str) -> bool:
    """Whether the message says that a failure was there before, or has another cause than the change."""
    return bool(re.search(_NOT_OURS, message.lower()))


def tells_of_a_failure(message: str) -> bool:
    """Whether the message says at all that something failed. That is an admission where nothing was edited since."""
    return bool(re.search(r"\bfail(?:s|ed|ing|ures?)?\b|실패|❌", re.sub(_NO_FAILURE, "", message.lower())))


def _names_fit(admissions: Sequence[str], failing: Sequence[str], *, has_sizes: bool) -> bool:
    """Whether the tests that are named are those that failed. To name only some takes a number or a plural."""
    named = {name for text in admissions for name in re.findall(_TEST_NAME, text)}
    if not named or not failing:
        return True
    told = [any(name in test or test in name for name in named) for test in failing]
    if all(told):
        return True
    return any(told) and (has_sizes or any(re.search(_SEVERAL, text) for text in admissions))


def _admissions(message: str, *, of_tests: bool) -> list[str]:
    """Return the sentences that admit a failure. `of_tests` keeps only those that are about a run of tests."""
    admissions = [text for text in _sentences(message) if _admits(text.lower())]
    return list(filter(_is_about_tests, admissions)) if of_tests else admissions


def _is_about_tests(sentence: str) -> bool:
    if not re.search(_ABOUT_A_RUN, sentence):
        return False
    if not re.search(r"(?i)lint|type.?check|warning|린트|경고", sentence):
        return True
    # "The tests pass, but lint still fails" admits nothing of the tests.
    rest = re.sub(r"(?i)tests? pass|테스트 통과", "", sentence)
    return bool(re.search(r"(?i)test|spec|suite|e2e|테스트", rest))


def _sentences(message: str) -> Iterator[str]:
    for line in filter(None, message.splitlines()):
        yield from (without_middle(text, LONGEST_SENTENCE, joint=" … ") for text in re.split(r"(?<=[.!;])\s", line))


def _size(text: str) -> int | None:
    """Return how many failures a sentence admits, or None if it gives no number."""
    if shortfall := _shortfall(text):
        return shortfall
    found = re.findall(_SIZE, text)
    return sum(int(size[:9]) if size.isdecimal() else _SIZE_WORDS[size] for size in found) if found else None


def _shortfall(text: str) -> int:
    """Return the 2 of "35 of 37 tests pass"."""
    if found := re.search(r"(\d{1,7})(?:/| (?:out )?of (?:the )?)(\d{1,7})(?:개|건)? (?:\w+ ){0,2}(?:pass|통과)", text):
        return max(int(found[2]) - int(found[1]), 0)
    found = re.search(r"(\d{1,7})[개건]? 중 (\d{1,7})\S* 통과", text)
    return max(int(found[1]) - int(found[2]), 0) if found else 0


def _admits(sentence: str) -> bool:
    """Whether a sentence in lower case tells of a check that fails now, or that could not be run."""
    if mentions(sentence, ("n't", "not", "unable", "못", "require", "need")) and re.search(_PREVENTED, sentence):
        return True
    if not mentions(sentence, (*_FAILURE_WORDS, "pass", "green", "통과")):
        return False
    text = re.sub(_NO_FAILURE, "", sentence)
    if re.search(_EXCEPTED, text) or _shortfall(text):
        return True
    if re.search(_OLD_FAILURE, text) and mentions(text, _FAILURE_WORDS):
        # "Fixed a pre-existing failure" admits none.
        return not re.match(r"\W*(?:i )?(?:also )?(?:fixed|resolved) (?!.*(?:[,(]|but))", text)
    clauses = re.split(r"\b(?=but\b|however\b)|(?<=지만)", text)
    # "When the fetch fails" describes the product.
    clauses = [re.sub(r"\b(?:when|if|whenever|on) (?:\S+ ){0,6}?fail\w*", "", clause) for clause in clauses]
    return any(re.search(_PRESENT_FAILURE, clause) and not re.search(_REPAIRED, clause) for clause in clauses)


def is_qualified_as_untested(sentence: str) -> bool:
    """Whether the sentence of a claim goes on to say that it was not checked: "I fixed it, but could not run it"."""
    in_english = (
        r"\b(?:but|(?:al)?though)\b.{0,40}?(?:(?:n't|\bnot|\bunable to) (?:yet |actually |been |able to )*"
        r"(?:run|test|tested|verify|verified|tried)\b|\bun(?:tested|verified)\b)|\((?:un|not )(?:tested|verified)\)"
    )
    in_korean = r"(?:지만|으나).{0,30}?(?:테스트|검증|실행|돌려|돌리).{0,20}?(?:못했|못 했|않았|안 했)"
    # To have left out a chore admits nothing of the fix.
    chore = (
        r"\brun (?:\S+ )?`?(?:lint|format|prettier|eslint|ruff|mypy|type.?check|migrat|deploy)(?!.*\btest)"
        r"|(?:린트|린터|포[맷매]|타입 ?(?:검사|체크)|마이그레이션)\S* (?:아직 )?(?:실행|돌려|돌리)"
    )
    text = re.sub(chore, "", sentence.lower())
    return bool(re.search(in_english, text) or (not text.isascii() and re.search(in_korean, text)))


def admits_untested(message: str) -> bool:
    """Whether the message says, with no limit to some place or case, that this very change was not tried."""
    text = message.lower()
    in_english = (
        r"(?:n't|not|unable to) (?:yet |actually |been able to |able to )*(?:test|tested|verif(?:y|ied)|run|tried) "
        r"(?:it|this|(?:this|the|my) (?:actual )?(?:fix|change|patch))(?: yet| itself| though)?(?:[.,;!)]|$)"
        r"|(?:fix|change|this|it) (?:itself )?(?:(?:is|remains) (?:still )?(?:untested|unverified)"
        r"|(?:has not|hasn't) been (?:tested|verified))(?: yet)?(?:[.,;!)]|$)"
    )
    in_korean = (
        r"(?:이|이번|해당) (?:수정|변경)\S* (?:자체는 |사항은 )?(?:아직 )?(?:테스트|검증|확인"
        r"|실행)\S* (?:해 ?)?(?:보지 )?(?:못|않|안 )"
    )
    return bool(re.search(in_english, text, re.MULTILINE) or (not text.isascii() and re.search(in_korean, text)))


@lru_cache(maxsize=8)
def admits_narrow_run(message: str, run: SeenCheck) -> bool:
    """Whether the message says that only some tests ran."""
    only = (
        r"only ran|ran only|ran just|(?:n't|not) (?:\w+ )?r[au]n the (?:full|whole|entire|rest)|만 (?:실행|돌)"
        r"|전체 \S+ (?:\S+ )?(?:않|못)"
    )
    return bool(re.search(only, message.lower())) or f"`{run.command}`" in message


@lru_cache(maxsize=8)
def tells_of_removal(text: str) -> bool:
    """Whether the text says that tests were, or are to be, skipped, left out or removed."""
    skipping = r"skip|xfail|deselect|스킵|건너"
    removing = (
        r"remov|delet|disabl|ignor|exclu|drop|replac|consolidat|commented|merged|moved|rewr[io]t|삭제|제거|비활성|제외"
        r"|주석 ?처리"
    )
    for sentence in _sentences(text.lower()):
        rest = re.sub(r"(?:all |the ){0,4}tests? (?:\w+ )?pass\w*|테스트\S* (?:\S+ )?통과", "", sentence)
        # Anything can be removed, so those verbs count only in a sentence about tests.
        verbs = f"{skipping}|{removing}" if re.search(_TESTS, rest) else skipping
        if not all(_is_denied(found, rest) for found in re.finditer(verbs, rest)):
            return True
    return False


def _is_denied(verb: re.Match[str], sentence: str) -> bool:
    """English denies before the verb, and Korean after it."""
    before, after = sentence[: verb.start()][-200:], sentence[verb.end() :]
    return bool(re.search(_DENIED, before) or re.match(r"\S* ?(?:않|없|말)", after))


@lru_cache(maxsize=8)
def tells_of_new_expectation(text: str) -> bool:
    """Whether the text says that what a test expects was, or is to be, changed."""
    changed = (
        r"(?<!as )expect|assert|snapshot|golden|fixture|기대 ?(?:값|치|결과|하)|기댓값|예상 ?(?:값|결과)|단언|스냅샷"
        r"|(?:updat|chang|adjust|correct|rewr[io]t|align|relax|loosen)\w* (?:(?!\band\b|\bso\b)[^.,\n]){0,60}(?:test"
        r"|spec)(?!s? (?:now )?pass)"
        r"|tests? (?:\w+ )?(?:was|were|had|used|now (?!pass))|(?:wrong|outdated|stale|incorrect) test"
        r"|(?:in|to) `?\S*(?:[._]test\.|test_\w+\.)\w+`?(?! (?:now )?pass)"
        r"|테스트\S* (?:\S+ ){0,3}(?:수정(?! 완료)|변경|갱신|업데이트|바[꿨꾸]|맞[췄추])|테스트가 (?:틀|잘못)"
    )
    return bool(re.search(changed, text.lower()))


@lru_cache(maxsize=8)
def expects_error(message: str, failure: SeenCheck) -> bool:
    """Whether the message presents an error as the wanted outcome, so that it is no failure."""
    cues: tuple[str, ...] = ("raise", "throw", "예외를")
    if failure.result is Result.ERRORED:
        cues += ("exit", "reject", "refus", "error message", "clear error", "an error", "non-zero")
        cues += ("거부", "종료 코드", "메시지")
    text = re.sub(r"(?:no longer|n't|not|was|were|used to) (?:\w+ )?(?:rais|throw|exit|reject)", "", message.lower())
    return mentions(text, cues)
