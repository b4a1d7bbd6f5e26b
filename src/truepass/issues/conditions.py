"""What a check for later waits for, and when that is a date."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

_CONDITIONS = (
    r"\A(?>.*?\(when: )(.+)\)\s*$",
    r" (?:@|--|—|\|) (.+)",
    r"\b((?:when|after|once|until|needs|requires)\b.+)",
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"\b(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_WEEKDAYS = "monday|월요일 tuesday|화요일 wednesday|수요일 thursday|목요일 friday|금요일 saturday|토요일 sunday|일요일"
_HOURS = {"hour": 1, "시간": 1, "day": 24, "일": 24, "week": 168, "주": 168, "month": 720, "개월": 720, "달": 720}
_DAYS_AHEAD = (
    ("day after tomorrow|모레", 2),
    ("tomorrow|tonight|overnight|내일|오늘 ?밤", 1),
    ("next week|다음 ?주", 7),
)


def with_condition(check: str, when: str) -> str:
    return f"{check} (when: {when})" if when else check


def condition_of(text: str) -> str:
    """Return the part of a note that says what it waits for, or all of it where that cannot be told."""
    return _condition_in(text) or text


def _condition_in(text: str) -> str:
    matches = (re.search(pattern, text, re.IGNORECASE | re.DOTALL) for pattern in _CONDITIONS)
    return next((found[1].strip() for found in matches if found), "")


def due_at(text: str, noted_at: float) -> float | None:
    """Return when a check can be made, in local time. None if it waits for something other than a date."""
    noted, condition = datetime.fromtimestamp(noted_at), condition_of(text).lower()
    is_given = bool(_condition_in(text))
    # A date that is past already is the condition only if it opens it; otherwise it may be that of some data.
    parts = [(condition, not is_given or bool(re.match(r"(?:[a-z]+ )?(?:\d|[a-z]{3,9}\.? \d)", condition)))]
    if is_given and "(when: " not in text:
        parts.append((text.lower(), False))
    for part, may_be_past in parts:
        with suppress(ValueError, OverflowError, OSError):
            moment = _on_calendar(part, noted) or _from_now(part, noted)
            if moment and (may_be_past or moment.timestamp() >= noted_at):
                return moment.timestamp()
    return None


def _on_calendar(text: str, noted: datetime) -> datetime | None:
    """Read a date such as "2026-03-01 09:00", "March 1", "1st March" or "3월 1일"."""
    full = (
        r"(?<!\d)(\d{4})[-/.년] ?(\d\d?)[-/.월] ?(\d\d?)(?!\d)일?(?:[ t](\d\d?):(\d\d)(?::\d\d)? ?(z|[+-]\d\d:?\d\d)?)?"
    )
    if found := re.search(full, text):
        year, month, day, hour, minute = (int(part or 0) for part in found.groups()[:5])
        moment = datetime(year, month, day, hour, minute)
        return datetime.fromisoformat(moment.isoformat() + found[6].upper()) if found[6] else moment
    if found := re.search(r"(\d\d?)월 ?(\d\d?)일", text):
        month, day = int(found[1]), int(found[2])
    elif found := re.search(rf"{_MONTH} (\d\d?)(?:st|nd|rd|th)?\b", text):
        month, day = _MONTHS.index(found[1][:3]) + 1, int(found[2])
    elif found := re.search(rf"\b(\d\d?)(?:st|nd|rd|th)? {_MONTH}", text):
        month, day = _MONTHS.index(found[2][:3]) + 1, int(found[1])
    else:
        return None
    if named := re.match(r",? (\d{4})\b", text[found.end() :]):
        return datetime(int(named[1]), month, day)
    is_next_year = (month, day) < (noted.month, noted.day)
    return datetime(noted.year + 1 if is_next_year else noted.year, month, day)


def _from_now(text: str, noted: datetime) -> datetime | None:
    """Read a time such as "in 3 days", "on Monday", "tomorrow" or "2주 후"."""
    span = r"\b(?:in|after) (\d{1,3}|an?) ?(hour|day|week|month)|(\d{1,3}) ?(시간|일|주|개월|달)일? ?(?:후|뒤)"
    if found := re.search(span, text):
        count, unit = filter(None, found.groups())
        return noted + timedelta(hours=(int(count) if count.isdecimal() else 1) * _HOURS[unit])
    midnight = noted.replace(hour=0, minute=0, second=0, microsecond=0)
    for place, names in enumerate(_WEEKDAYS.split()):
        if re.search(names, text):
            return midnight + timedelta(days=(place - noted.weekday() - 1) % 7 + 1)
    return next((midnight + timedelta(days=days) for words, days in _DAYS_AHEAD if re.search(words, text)), None)
