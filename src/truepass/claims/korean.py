"""Claims in a Korean sentence. Negation, condition and tense follow the verb, so each claim is read by its ending."""

import re
from collections.abc import Iterator

from truepass.claims.records import Claim, Extent, Kind
from truepass.claims.sentences import Sentence

CUES = (
    "수정",
    "해결",
    "해소",
    "고쳤",
    "고침",
    "고쳐",
    "통과",
    "성공",
    "동작",
    "작동",
    "정상",
    "완료",
    "없어",
    "사라",
    "이상",
    "잡았",
    "패스",
    "않",
)

_PROBLEMS = r"버그|오류|에러|문제|이슈|현상|증상|크래시|결함|누수|예외|깨짐|장애|경고|실패"
_PAPERWORK = ("주석", "오타", "오탈자", "문서", "readme", "리드미", "충돌", "커밋 메시지", "맞춤법", "changelog")
_STATIC = ("린트", "lint", "빌드", "build", "컴파일", "타입", "경고", "import", "임포트", "포맷", "tsc", "문법")
_SUBSETS = ("새 ", "새로", "신규", "추가", "관련", "해당", "단위", "유닛", "통합", "회귀", "나머지", "e2e", "§")

# An assertive ending, or a bare noun at the end of its clause, as in a report's "수정 완료".
_DID = (
    r"(?: ?(?:했|하였|됐|되었|하였|시켰)(?!는지|다면|으면|을|다고|던|더라도|나요|습니까|어야|었|다는|는가)"
    r"|(?:합니다|됩니다|됨|함|한다|된다|해요|돼요|입니다)|(?:하고|되고|하며|되며) (?!나|싶|있는지|있지)|(?= ?(?:$|[,.!:;|()✅✓—–·/+→-]|및 )))"
)
_SEEN = rf"(?:(?:[을를이가도]|까지|(?:하|되|된|한)는? 것[을도]|[함됨]을)? ?(?:확인|검증))?(?: ?완료)?{_DID}"
_PAST = r"(?!는지|다면|으면|을|다고|던|나요|습니까|어야|다는)"
_FIXED = (
    rf"(?:수정|픽스|패치|조치)[을를이가]? ?(?:모두 )?완료{_DID}|(?:해결|해소){_SEEN}|(?:고쳤|고쳐졌|바로잡았){_PAST}|고침(?<!새로고침)(?<!새로 고침){_DID}"
    rf"|(?:{_PROBLEMS})(?:들)?[을를이가은는도]? ?(?:\S+ ){{0,2}}?(?:수정{_SEEN}|잡았{_PAST}|(?:없어|사라)(?:집니다|짐|졌{_PAST}))"
    rf"|(?:더 ?이상|이제|더는).{{0,40}}(?:발생|재현|크래시|실패|나타나|죽|깨지|멈추|터지)\S* 않(?:습니다|아요|음|는다)"
)
_WORKS = (
    rf"(?:정상(?:적으로)?|제대로|잘|문제 ?없이|올바르게|의도대로) ?(?:동작|작동){_SEEN}|(?:동작|작동)[을도]? ?(?:확인|검증)(?:했|됐|됨| ?완료)(?!는지|다면|으면)"
    rf"|이제.{{0,40}}(?:정상(?:적으로)?|제대로) \S+(?:됩니다|합니다)"
)
_PASSED = rf"(?:통과|성공|패스|pass(?:ed)?){_SEEN}"
_BETWEEN = r"(?:(?!실패|않|못|지만|[,;]).){0,30}?"
_TESTS_PASS = rf"(?:테스트|tests?|스펙){_BETWEEN}{_PASSED}|\d+ ?(?:개|건) (?:모두|전부) {_PASSED}"
_BUILD_PASSES = rf"(?:빌드|린트|컴파일|타입 ?(?:체크|검사)|lint|build|tsc|typecheck){_BETWEEN}{_PASSED}"
_UNREAL = r"(?:[하되으이다시지보]면|경우|[하되]려면|[되하]도록|아마|라고|다고) |아직|(?:^| )[안못미] ?$"


def claims_in(sentence: Sentence, *, first: bool) -> Iterator[Claim]:
    """`first` says that the sentence opens the message."""
    if not any(cue in sentence.text for cue in (*CUES, "pass")):
        return
    for clause in re.split(r"(?<=지만)|(?<=으나)|(?<=는데)|(?<=니다),|;| [—–] ", sentence.text):
        yield from _claims(clause.strip(), sentence, first)


def _claims(clause: str, sentence: Sentence, first: bool) -> Iterator[Claim]:
    def stated(pattern: str, *cues: str) -> re.Match[str] | None:
        for found in re.finditer(pattern, clause) if any(cue in clause for cue in cues) else ():
            before, after = clause[: found.start()], clause[found.end() :]
            # "…하면 죽던 문제를 고쳤습니다" has a condition inside the bug's description, not over the claim.
            past = re.search(r"[했됐었였쳤졌았]|완료|확인", found[0])
            unreal = re.search(r"아마|(?:^| )[안못] $|미$" if past else _UNREAL, before) or re.search(
                r" [안못] |미(?:해결|통과)", found[0]
            )
            if not unreal and not re.match(r"\W*(?:여부|필요|예정|불가|실패|미확인|안 ?됨|못|아님|❌)", after):
                return found
        return None

    quote = sentence.quote
    fixed = stated(
        _FIXED, "수정", "해결", "해소", "고쳤", "고쳐", "고침", "잡았", "픽스", "패치", "조치", "없어", "사라", "않"
    )
    # "해결:" and "문제 해결" head an explanation more often than they report a result.
    if fixed and not (
        fixed[0].strip() == "해결" and not re.search(rf"(?:{_PROBLEMS})\S* (?:모두 )?$", clause[: fixed.start()])
    ):
        if not any(word in clause for word in _PAPERWORK) or "버그" in clause:
            static, bare = any(word in clause for word in _STATIC), len(clause.replace(fixed[0], "")) < 8
            yield Claim(
                Kind.FIXED, quote, static=static, bare=bare, firm=not sentence.listed and (first or "니다" in clause)
            )
    elif stated(_WORKS, "동작", "작동", "이제"):
        yield Claim(Kind.WORKS, quote, firm=not sentence.listed)
    if found := stated(_TESTS_PASS, "통과", "성공", "패스", "pass"):
        yield _tests_claim(clause[max(found.start() - 16, 0) : found.end()].rpartition(", ")[2], quote)._replace(
            firm=first
        )
    if stated(_BUILD_PASSES, "통과", "성공", "패스", "pass"):
        yield Claim(Kind.BUILD_PASSES, quote)
    if not fixed and not sentence.listed and stated(rf"완료{_DID}", "완료"):
        yield Claim(Kind.DONE, quote)


def _tests_claim(phrase: str, quote: str) -> Claim:
    numbers = re.findall(r"(\d+)(?:/\d+| ?(?:개|건)(?! ?(?:파일|스위트|패키지|중))| pass)", phrase)
    if any(word in phrase for word in _SUBSETS):
        extent = Extent.SOME
    elif "전체" in phrase and not numbers:
        extent = Extent.SUITE
    else:
        extent = Extent.ALL if not numbers and re.search("모든|모두|전부", phrase) else Extent.PLAIN
    return Claim(Kind.TESTS_PASS, quote, extent=extent, number=int(numbers[-1][:9]) if numbers else None)
