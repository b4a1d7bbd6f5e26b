"""The headings and labels that people give the parts of a record, in English and Korean."""

import re
from functools import lru_cache

from truepass.issues.records import NoteKind

DATE, STATUS, CLEARED = "date", "status", "cleared"

_LABELS = {
    DATE: "date|opened|날짜|일자|작성일|일시",
    STATUS: "status|state|상태",
    CLEARED: "cleared or withdrawn|해소 또는 철회",
    NoteKind.SYMPTOM: "symptom|symptoms|problem|issue|bug|증상|문제|현상|이슈",
    NoteKind.CAUSE: "root cause|root causes|cause|diagnosis|근본 원인|원인|원인 분석",
    NoteKind.FIX: "fix applied|fixes applied|fix|solution|changes|적용한 수정|적용된 수정|수정 내용"
    "|수정 사항|수정 적용|수정|조치|해결 방법",
    NoteKind.SAID: "verified|verification|what was verified|on someone's word"
    "|검증됨|검증 완료|검증|확인됨|말로만 전해진 것",
    NoteKind.UNVERIFIED: "unverified|not verified|not yet verified|미검증|검증 안 됨|검증되지 않음|미확인",
    NoteKind.LATER: "cannot verify|can't verify|cannot be verified|지금은 검증 불가|지금 검증 불가"
    "|현재 검증 불가|검증 불가|지금 검증할 수 없음|지금은 검증할 수 없음",
    NoteKind.RISK: "known risks|known risk|risks|risk|알려진 위험|알려진 리스크|위험|리스크",
    NoteKind.NEXT: "next session|next steps|다음 세션|다음 단계",
    NoteKind.EARLIER: "earlier attempts|previous attempts|prior attempts|attempts|history|이전 시도|이력",
    NoteKind.OTHER: "notes|메모",
    NoteKind.WITHDRAWN: "withdrawn|철회",
    NoteKind.CLOSED: "closed|종료",
    NoteKind.ABANDONED: "abandoned|중단",
}
# More may follow these, as in "Next session must check".
_OPENINGS = (
    "cannot verify",
    "can't verify",
    "cannot be verified",
    "next session",
    "다음 세션",
    "root cause",
    "verified",
)
_PARTS = {label.replace(" ", ""): part for part, labels in _LABELS.items() for label in labels.split("|")}
_FIXED = r"fixed|resolved|closed|done|complete|verified|해결|완료|종료|검증됨"
_NOT_QUITE = r"partial|\bun\w|\bnot\b|pending|open|progress|await|일부|부분|미해결|미완|미검증|아직|대기|진행"


@lru_cache(maxsize=256)
def part_of(label: str) -> str | None:
    """Return what a label names: a `NoteKind`, `DATE`, `STATUS` or `CLEARED`. Numbers and remarks are passed over."""
    plain = re.sub(r"\(.*|^[\W\d_]+", "", label.lower().replace("’", "'")).strip(" *_:#.✅❌⚠️")
    known = next((opening for opening in _OPENINGS if plain.startswith(opening)), plain)
    return _PARTS.get(known.replace(" ", "")) if len(plain) < 40 else None


def says_fixed(status: str) -> bool:
    return bool(re.search(_FIXED, status.lower())) and not re.search(_NOT_QUITE, status.lower())
