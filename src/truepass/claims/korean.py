"""Claims in a Korean sentence. Negation, condition and tense follow the verb, so each claim is read by its ending."""

import re
from collections.abc import Iterator

from truepass.claims.records import Claim, ClaimKind, Extent
from truepass.claims.sentences import Sentence
from truepass.evidence.conversation.prose import mentions

_FIX_CUES = (
    *("수정", "해결", "해소", "고쳤", "고침", "고쳐", "잡았", "잡혔", "픽스", "패치", "조치", "없어", "사라", "없앴"),
    *("fix", "제거"),
)
_GONE_CUES = ("않", "안 ", "없습", "없음", "제거")
_WORK_CUES = ("동작", "작동", "이제", "정상", "확인", "검증", "잘 ")
_PASS_CUES = ("통과", "성공", "패스", "pass", "초록", "그린")
CUES = (*_FIX_CUES, *_GONE_CUES, *_WORK_CUES, *_PASS_CUES, "완료")
"""Every claim holds one of these."""

_PROBLEMS = (
    "버그|오류|에러|문제|이슈|현상|증상|크래시|결함|누수|예외|깨짐|장애|경고|실패|원인|데드락|무한 ?루프|깜빡임|오작동"
    "|error|exception|npe"
)
_SERIOUS = ("버그", "크래시", "예외", "누수", "현상")
_PAPERWORK = r"주석|오타|오탈자|문서(?!함)|readme|리드미|충돌|커밋 메시지|맞춤법|changelog|§doc"
_STATIC = (
    r"린트|lint|컴파일|tsc|mypy|ruff|(?:빌드|build|타입|경고|import|임포트|문법|구문)"
    r"(?! (?!에러|오류|실패|문제|경고|이슈|수정|해결|모두|전부|체크|검사|불일치|누락|깨|정상|설정|\d|error)[가-힣])"
)
_SUBSETS = (
    *("새 ", "새로", "신규", "추가", "관련", "해당", "단위", "유닛", "통합", "회귀", "나머지", "e2e", "§", "파일의"),
    *("제외", "실패하던", "실패했던"),
)

# After a past tense, these endings make a question, a condition, a wish or hearsay of it.
_NOT_A_FACT = r"(?!는지|다면|으면|을|다고|던|더라도|나요|습니까|어야|었|다는|는가|다 ?[하해]|기를|길)"
# An assertive ending, or a bare noun at the end of its clause, as in a report's "수정 완료".
_DID = (
    rf"(?: ?(?:했|하였|됐|되었|시켰|마쳤|끝났|해 ?[두놓드][었았렸]|해 ?뒀){_NOT_A_FACT}"
    r"|(?:합니다|됩니다|됨|함|한다|된다|해요|돼요|입니다|하네요|되네요|된 상태입니다)"
    r"|(?:하고|되고|하며|되며),? (?!나|싶|있는지|있지)"
    r"|(?= ?(?:$|[,.!:;|()✅✓✔🎉👍—–·/+→~-]|및 )))"
)
# `_DID`, perhaps after "I confirmed that": "…되는 것을 확인했습니다".
_SEEN = (
    r"(?:(?:[을를이가도]|까지|(?:하|되|된|한)는? (?:것[을도이]?|걸|것까지)|[함됨]을?)? ?(?:직접 )?(?:확인"
    rf"|검증))?(?: ?완료)?{_DID}"
)
# "수정 완료", "버그를 고쳤습니다".
_FIXED = (
    rf"(?:수정|픽스|fix|패치|조치)(?:[을를이가]| 작업[을이]?)? ?(?:모두 )?(?:완료{_DID}|(?:마쳤|끝났){_NOT_A_FACT})"
    rf"|(?:해결|해소)[이을]?{_SEEN}|(?:고쳤|고쳐졌|바로잡았|고쳐 ?[두놓드][었았렸]){_NOT_A_FACT}"
    rf"|고침(?<!새로고침)(?<!새로 고침){_DID}"
    rf"|(?:버그|크래시|누수|현상)[을를이가]? 제거{_DID}"
    rf"|(?:{_PROBLEMS})(?:들)?[을를이가은는도]? ?(?:\S+ ){{0,2}}?"
    rf"(?:(?:수정|픽스){_SEEN}|(?:잡았|잡혔|없앴){_NOT_A_FACT}"
    rf"|(?:없어|사라)(?:집니다|져요|짐|졌{_NOT_A_FACT}|진 것을 확인{_DID}))"
)
_NO_LONGER = rf"(?:않(?:습니다|아요|음|는다|네요|게 (?:됐|되었|됩니다)|는 (?:것을|걸) 확인{_DID})"
# "더 이상 발생하지 않습니다".
_GONE = (
    r"(?:더 ?이상|이제|더는).{0,40}?(?:(?:발생|재현|크래시|실패|나타나|죽|깨지|멈추|터지|튕기|깜빡|생기)\S* "
    rf"{_NO_LONGER})|(?:{_PROBLEMS})[이가은는도]? (?:(?:나|뜨)지 {_NO_LONGER})|안 (?:납니다|나요|뜹니다|떠요)"
    r"|없습니다))"
    rf"|(?:{_PROBLEMS})[이가은는도]? (?:더 ?이상|이제|더는) (?:\S+ {_NO_LONGER})|안 \S+[다요]|없습니다)"
)
_CHANGED = rf"(?:더 ?이상|더는|이제는?) (?!.*(?:사용|필요|쓰|지원|참조|호출|의존|받)).{{0,40}}{_NO_LONGER})"
_WELL = r"(?:정상(?:적으로)?|제대로|잘|문제 ?없이|올바르게|의도대로|의도한 대로|정확하게|정확히)"
# "정상 동작합니다", "동작을 확인했습니다".
_WORKS = (
    rf"{_WELL} ?(?:동작|작동){_SEEN}|{_WELL} ?(?:동작|작동) ?(?:중입니다|하고 있습니다)"
    rf"|(?:동작|작동)[을도]? ?(?:확인|검증)(?:(?:했|됐){_NOT_A_FACT}|됨| ?완료{_DID})"
    rf"|이제.{{0,40}}(?:(?:정상(?:적으로)?|제대로|잘) ?\S*(?:됩니다|합니다|돼요|옵니다|입니다|갑니다)"
    r"|(?:동작|작동)합니다)"
    rf"|{_WELL} ?(?:\S+ )?\S*(?:는 (?:것[을도]|걸)|[됨함]을?) 확인{_DID}|정상 (?:\S+ )?확인{_DID}|^검증 완료{_DID}"
)
_RIGHT_NOW = rf"이제.{{0,40}}{_WELL} \S+(?:니다|[돼와해]요)|정상적으로 \S+됩니다"
_PASSED = rf"(?:통과|성공|패스|pass(?:ed)?|초록불?|그린){_SEEN}"
_WHAT_PASSED = rf"(?<!\S)\S+ ?{_PASSED}"
# What may stand between a subject and its "passed": a few words, with no failure or denial among them.
_BETWEEN = r"(?:(?!실패(?! ?없)|않|못|지만|,(?! 총)|;).){0,30}?"
_TESTS_PASS = rf"(?:테스트|tests?|스펙){_BETWEEN}{_PASSED}|(?<!\d)\d+ ?(?:개|건) (?:모두|전부) {_PASSED}"
_ALL_PASS = rf"(?:모두|전부) {_PASSED}"
_BUILD_PASSES = rf"(?:빌드|린트|컴파일|타입 ?(?:체크|검사)|lint|build|tsc|typecheck){_BETWEEN}{_PASSED}"
# Before a claim: a condition, an aim, a guess, hearsay or a denial.
_UNREAL = (
    r"(?:[하되으이다시지보]면|경우|[하되]려면|[되하]도록|아마|라고|다고|해야|어야|[한된] (?:뒤|후)에는) |아직"
    r"|(?:^| )[안못미] ?$"
)
# After a claim that ends in a noun: "해결 여부", "수정 완료 예정".
_TAKEN_BACK = (
    r"[^\w,.]*(?:여부|필요|예정|불가|실패(?! ?[\d없])|미확인|미완료|미실시|안 ?[됨함]|못|아님|❌|대기|방법|방안|중\b)"
)


def claims_in(sentence: Sentence, *, first: bool) -> Iterator[Claim]:
    """Yield the sentence's claims in their order. `first` says that the sentence opens the message."""
    if not mentions(sentence.text, CUES):
        return
    for part in re.split(r"(?<=지만)|(?<=으나)|(?<=는데)|(?<=니다),|;| [—–] ", sentence.text):
        clause = part.strip()
        claim = _fix(clause, sentence, first) or _behaviour(clause, sentence, first)
        if claim:
            yield claim
        yield from _results(clause, sentence, first)
        if not claim and not sentence.listed and _stated(clause, rf"완료{_DID}", "완료"):
            yield Claim(ClaimKind.DONE, sentence.quote)


def _stated(clause: str, pattern: str, *cues: str) -> re.Match[str] | None:
    """Return the first match that the clause states as fact. The pattern is tried only with one of the `cues`."""
    if not mentions(clause, cues):
        return None
    for found in re.finditer(pattern, clause):
        before, after = clause[: found.start()], clause[found.end() :]
        if not (_is_unreal(found[0], before) or _denies_itself(found[0]) or re.match(_TAKEN_BACK, after)):
            return found
    return None


def _is_unreal(claim: str, before: str) -> bool:
    """Whether the words before a claim deny it, hedge it or make it a condition."""
    if re.search(r"아마|(?:^| )[안못] $|미$|(?:일부만?|부분적으로) $", before):
        return True
    # "…하면 죽던 문제를 고쳤습니다" has a condition inside the bug's description, not over the claim.
    if re.search(rf"[했됐었였쳤졌았]|완료|확인|^(?:{_PROBLEMS})", claim) and not re.search("[집됩]니다", claim):
        return False
    # So has "이렇게 하면 …", where the condition is the change that was just made.
    rest = re.sub(r"^.*(?:던|[가-힣]는) |이(?:렇게|러면)(?: \S*면)? ", "", before)
    return bool(re.search(_UNREAL, rest))


def _denies_itself(claim: str) -> bool:
    """Whether a denial or a condition stands inside the matched words. After "이제" it describes the new behaviour."""
    denial = r" [안못] (?![납나뜹떠])|미(?:해결|통과)|(?:하|되|시)면 .*니다|이제.*아마"
    return not claim.startswith("이제") and bool(re.search(denial, claim))


def _fix(clause: str, sentence: Sentence, first: bool) -> Claim | None:
    found = _stated(clause, _FIXED, *_FIX_CUES) or _stated(clause, _GONE, *_GONE_CUES)
    if not found:
        return None
    # "해결:" and "문제 해결" head an explanation more often than they report a result.
    if found[0].strip() == "해결" and not re.search(rf"(?:{_PROBLEMS})\S* (?:모두 )?$", clause[: found.start()]):
        return None
    if re.fullmatch(r"\W*(?:문제 ?해결|원인 (?:및|과) \S+)\W*", clause) and not re.search("[.!✅]", clause):
        return None
    # What was fixed stands before the verb; "수정 완료: 타입 오류" puts it after a colon.
    subject = re.sub(_WHAT_PASSED, "", clause[: found.end()].rpartition("고, ")[2])
    bare = len(subject.replace(found[0], "")) < 8
    if bare and "," not in clause:
        subject += re.sub(_WHAT_PASSED, "", clause[found.end() :])
    if re.search(_PAPERWORK, subject) and not mentions(subject, _SERIOUS):
        return None
    firm = not sentence.listed and (first or "니다" in clause)
    return Claim(ClaimKind.FIXED, sentence.quote, static=bool(re.search(_STATIC, subject)), bare=bare, firm=firm)


def _behaviour(clause: str, sentence: Sentence, first: bool) -> Claim | None:
    if found := _stated(clause, _WORKS, *_WORK_CUES):
        # A build that "passed" earlier in the clause is not what works, so two words of filler take its place.
        before = re.sub("통과.*|성공.*", "x x", clause[: found.start()])
        static = bool(re.search(rf"(?:{_STATIC})\S* (?:\S+ )?$", before))
        return Claim(ClaimKind.WORKS, sentence.quote, static=static or "빌드" in found[0], firm=not sentence.listed)
    opens = first and not sentence.listed
    if _stated(clause, _RIGHT_NOW, "이제", "정상") or (
        opens
        and (_stated(clause, _CHANGED, "않") or re.fullmatch(r"수정(?:했|하였|됐|되었)(?:습니다|어요)\W*", clause))
    ):
        return Claim(ClaimKind.WORKS, sentence.quote, implied=True)
    return None


def _results(clause: str, sentence: Sentence, first: bool) -> Iterator[Claim]:
    found = _stated(clause, _TESTS_PASS, *_PASS_CUES)
    if not found and "테스트" in sentence.text:
        found = _stated(clause, _ALL_PASS, *_PASS_CUES)
    if found:
        # Which tests are meant is said just before the match, after the last comma or "and".
        nearby = clause[max(found.start() - 20, 0) : found.end()]
        phrase = re.split(r", |[했였됐었았]고 |하고 |[해하][서여] ", nearby)[-1]
        yield _tests_claim(phrase, clause[found.end() :], sentence.quote)._replace(firm=first)
    if found := _stated(clause, _BUILD_PASSES, *_PASS_CUES):
        yield Claim(ClaimKind.BUILD_PASSES, sentence.quote, tool=sentence.quote if "§" in found[0] else found[0])


def _tests_claim(phrase: str, after: str, quote: str) -> Claim:
    numbers = re.findall(r"(?<!\d)(\d+)(?:/\d+| ?(?:개|건)(?!의? ?(?:파일|스위트|패키지|중|수정|버그))| pass)", phrase)
    numbers = numbers or re.findall(r"^\S{0,4} ?[(:] ?(\d+)(?:/\1\b|[개건]\)| pass)", after)
    if mentions(phrase, _SUBSETS):
        extent = Extent.SOME
    elif "전체" in phrase and not numbers:
        extent = Extent.SUITE
    elif mentions(phrase, ("모든", "모두", "전부", " 다 ")) and not numbers:
        extent = Extent.ALL
    else:
        extent = Extent.PLAIN
    return Claim(ClaimKind.TESTS_PASS, quote, extent=extent, number=int(numbers[-1][:9]) if numbers else None)
