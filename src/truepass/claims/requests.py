"""What a person's prompt asks for or reports, as far as that changes the meaning of the answer."""

import re
from functools import lru_cache

from truepass.agents.reader import without_preamble
from truepass.claims.classifier import classifier
from truepass.evidence.conversation.prose import mentions, readable

_OPENING = 400
"""A prompt says what it wants at its start. The rest is mostly pasted logs and code."""
_CHECKERS = r"(?:lint\w*|build|compil\w+|type.?check\w*|clippy|tsc|mypy|ruff|formatting|빌드|린트|컴파일|타입)"
_CHECKER_CUES = (
    *("lint", "build", "compil", "type", "clippy", "tsc", "mypy", "ruff", "warning", "format", "error", ".go:"),
    *("빌드", "린트", "컴파일", "타입"),
)
_JOB_CUES = (
    *("schedul", "cron", "job", "fire", "firing", "timer", "remind", "alarm"),
    *("리마인더", "알람", "스케", "크론", "예약", "타이머"),
)
_PLAN = "Implement the following plan:"
"""Claude Code opens a prompt in this way when the person accepts a plan."""
_EDITORS_NOTES = ("system_instruction", "system-reminder", "ide_opened_file", "ide_selection")
_NEXT_FAULT = (
    r".{0,30}?(?:\b(?:another|one more|next|new|different|separate|unrelated) (?:one|bug|issue|problem|thing)\b"
    r"|(?:다른|다음|새) (?:버그|문제))"
)
_SURE_FAULT = 0.6
_SURE_AGAIN, _LIKELY_AGAIN = 0.7, 0.35


def reports_trouble(request: str) -> bool:
    """Whether the request reports something as wrong, in any words, or asks for a fix."""
    return chance_of_trouble(request) > _SURE_FAULT


def chance_of_trouble(request: str) -> float:
    return 1 - _chances(request)["other"]


def reports_again(request: str, *, after_edits: bool = False) -> bool:
    """Whether the request says that the previous attempt did not work. Where one is in sight, less will do."""
    least = _LIKELY_AGAIN if after_edits else _SURE_AGAIN
    if not reports_trouble(request) or _chances(request)["again"] <= least:
        return False
    text = as_read(request).lower()
    may_be_new = not after_edits or bool(re.match(_NEXT_FAULT, text))
    return not (may_be_new and _only_says_nevertheless(text))


def _only_says_nevertheless(text: str) -> bool:
    """Whether its "still" answers a step in using the product, as in "after I log out, the avatar is still there"."""
    step = (
        r"\b(?:after|when|once|if|even|although)\b[^.!?]{8,80}(?<!\bit)(?<!it's) still\b"
        r"|[을를] (?:\S+ )?\S+도 (?:\S+ ){0,2}(?:그대로|여전히)"
    )
    attempt = (
        r"\b(?:you|your|again|same|fixed|tried|last|earlier|(?:the|that|my|this) (?:fix|change|patch|update)"
        r"|re(?:start|buil|deploy|load|fresh|install)\w*|pull\w*|clear\w* the cache|still (?:broken|wrong|fail\w*))\b"
        r"|또|다시|고[친쳤쳐]|수정[한했]|어제|지난|아까|재시작|배포|빌드|캐시"
    )
    return bool(re.search(step, text)) and not re.search(attempt, re.sub(r"고쳐 ?[줘주]", "", text))


def as_read(request: str) -> str:
    """Return the part of a request that says what it wants, without addresses, code and attachments."""
    text = readable(without_preamble(request.lstrip(), *_EDITORS_NOTES)[: 2 * _OPENING]).strip()
    if text.startswith(_PLAN):
        # The context of any plan tells what is amiss today. Only its title tells a fix from a feature.
        text = text.removeprefix(_PLAN).strip().partition("\n")[0].lstrip("# ").removeprefix("Plan").lstrip(" :")
    if mentions(text, ("://", "`", "[Image")):
        text = re.sub(r"https?://\S+|`[^`\n]+`|\[Image[^\]]*\]", "§", text)
    return " ".join(text.split())


@lru_cache(maxsize=8)
def _chances(request: str) -> dict[str, float]:
    return classifier("prompts").chances(as_read(request))


def asks_for_text(request: str) -> bool:
    """Whether the answer is to be a piece of writing, whose sentences are not the agent's own."""
    asked = (
        r"\btranslate\b|\b(?:write|draft|suggest|give|generate)\b.{0,30}(?:commit message|description|release notes"
        r"|changelog"
        r"|reply|email|announcement)|번역|(?:커밋 ?메시지|릴리스 노트|pr 설명).{0,12}(?:작성|써|만들|추천)"
    )
    return bool(re.search(asked, request[:200].lower()))


def asks_about_static_errors(request: str) -> bool:
    """Whether the request asks to repair a build, type or lint error, or pastes one."""
    text = request.lower()
    if not mentions(text, _CHECKER_CUES):
        return False
    asked = (
        rf"(?<![a-z]){_CHECKERS}\S* (?:\w+ )?(?:error|fail|issue|warning|problem|broke|complain|red\b|에러|오류|실패"
        r"|경고|깨|안 ?[돼되됩])"
        rf"|type errors?|\bfix (?:\S+ ){{0,3}}(?:{_CHECKERS}|warnings)\b"
        r"|(?:n't|not|fails to) (?:compile|build|type.?check)"
        rf"|\b(?:make|get) (?:\S+ )?{_CHECKERS}\W? (?:to )?(?:pass|green|clean|happy)|{_CHECKERS}\S* (?:좀 )?고쳐"
    )
    pasted = (
        r"error ts\d+|\bts\d{4}\b|error\[e\d+\]|error cs\d+|\.go:\d+:\d+: |cannot find symbol|failed to compile"
        r"|\blint/\w+/"
        r"|:\d+:\d+: (?:error|[a-z]+\d{3})|module not found: |is not assignable to|unresolved reference"
    )
    return bool(re.search(asked, text[:_OPENING]) or re.search(pasted, text))


def asks_for_new_expectation(request: str) -> bool:
    """Whether the request asks to change what a test or a snapshot expects."""
    asked = (
        r"(?<!n't )(?<!not )\b(?:update|change|adjust|regenerate)\b.{0,40}\b(?:test|spec|expect|snapshot)"
        r"|(?:기대값|기댓값|스냅샷|테스트)\S* (?:\S+ )?(?:바꿔|갱신|업데이트|맞춰)"
    )
    return bool(re.search(asked, request[:_OPENING].lower()))


def asks_for_failure(request: str) -> bool:
    """Whether the person wants a test to fail, as in "write a failing test" or "it should fail, not skip"."""
    text = request[:_OPENING].lower()
    asked = (
        r"\b(?:should|must) fail\b|\b(?:write|add) (?:an? )?failing"
        r"|실패(?:해야|하는 테스트\S* (?:작성|추가|만들)|하게)"
    )
    return mentions(text, ("fail", "실패")) and bool(re.search(asked, text))


def asks_only_to_instrument(request: str) -> bool:
    """Whether the person wants logging put in, to learn more of a fault, and asks for no fix."""
    text = request[:_OPENING].lower()
    if not mentions(text, ("log", "print", "debug", "trac", "로그", "로깅", "디버그")):
        return False
    asked = (
        r"(?:^|[.,:;!?\n] ?|\b(?:you|please|just|let's|and|then) )(?:add|put|insert|sprinkle) (?:\S+ ){0,3}"
        r"(?:logs?|logging|prints?|console\.logs?|tracing|debug\w*)\b"
        r"|(?:로그|로깅|디버그|console\.log|print)[를을문]? ?(?:\S+ ){0,2}"
        r"(?:찍어|넣어|남겨|심어|달아|추가해) ?[줘주봐보]"
    )
    # In "so that I can fix it", the fix is the person's.
    fix = (
        r"(?<!n't )(?<!not )(?<!\bi can )(?<!\bwe can )(?<!'ll )\b(?:fix|repair|resolve|solve)\b"
        r"|(?:[.,;] |\b(?:and|then|also) )(?:make (?:it|them|that|the)|stop|prevent|handle|correct|patch|get it)\b"
        r"|고쳐|고치고|(?:수정|해결)(?:해|하고)|(?:않게|나게|되게) ?해"
    )
    return bool(re.search(asked, text)) and not re.search(fix, text)


def asks_about_speed(request: str) -> bool:
    """Whether the trouble is only that the product is slow, which ordinary tests do not see."""
    return mentions(
        request[:_OPENING].lower(), ("slow", "faster", "speed up", "latency", "느려", "느리", "느림", "속도")
    )


def asks_about_start(request: str) -> bool:
    """Whether the trouble is that the product does not come up."""
    return bool(
        re.search(r"\b(?:start|boot|launch|come up)|run dev|기동|구동|시작|실행|안 ?[떠뜨뜹켜]", request.lower())
    )


def asks_about_jobs(request: str) -> bool:
    """Whether the trouble is that something scheduled does not happen or does not last. A list of it shows neither."""
    text = request[:_OPENING].lower()
    if not mentions(text, _JOB_CUES) or re.search(r"\blist|\bstatus|\bshow|display|print|목록|리스트|표시|출력", text):
        return False
    jobs = r"schedul|\bcron|\bjobs?\b|\bfir(?:e|es|ing)\b|\btimers?\b|remind|\balarm"
    return bool(re.search(rf"{jobs}|리마인더|알람|스케[줄쥴]|크론|예약 ?작업|타이머", text))


def reports_own_step(request: str) -> bool:
    """Whether the person says that they restarted, deployed or tried something."""
    steps = (
        r"\b(?:restarted|redeployed|deployed|rebuilt|reloaded|refreshed|rebooted|reinstalled|bounced|re-?ran)\b"
        r"|\bi(?:'ve| have| just)* (?:ran|run|applied|cleared|tested|tried|checked)\b"
        r"|(?:재시작|재기동|재실행|배포|새로고침|리스타트|재부팅|적용)\S* ?(?:했|함|완료|해 ?[뒀놨봤])"
        r"|다시 (?:띄웠|켰|실행했|시작했)|껐다"
    )
    return bool(re.search(steps, request[:200].lower()))
