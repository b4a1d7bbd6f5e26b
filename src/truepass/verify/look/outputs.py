"""Contrasting what a command printed on the two sides. Pure."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import zip_longest

from truepass.core.messages import Message, clipped, say
from truepass.verify.look.records import CRASH, SERVER_ERROR, LookFinding, LookView, Printed
from truepass.verify.look.request import Look

_MOST_LINES = 5000
_LONGEST_SHOWN = 160
_TOKEN = re.compile(r"\w+(?:[.:+-]\w+)*|\S")

_Tokens = tuple[str | None, ...]
"""A line's tokens, with None for one that differs from run to run."""


def lines_of(text: str) -> tuple[str, ...]:
    """Return the lines to compare. JSON gets one for each value, so that a change can be named."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict | list):
            return tuple(line.strip(" ,") for line in json.dumps(value, indent=1, ensure_ascii=False).split("\n"))
    return tuple(line.rstrip() for line in re.sub(r">\s*<(?!/)", ">\n<", text).splitlines() if line.strip())


def contrast_outputs(name: str, before: Sequence[Printed], after: Sequence[Printed], look: Look) -> LookView:
    was_faulty = any(_fault([run], with_exit=True) for run in before)
    # To refuse bad input may be the fix: where the person expects its words, or where that input used to crash.
    may_refuse = bool(look.expect) or any(run.crash for run in before)
    old, new = _fault(before, with_exit=True), _fault(after, with_exit=not may_refuse)
    if not (new or look.expect or look.gone):
        new = _lost_route(before, after)
    is_new = not was_faulty or before[0].lacks_a_name or _has_worsened(before, after)
    is_mended = not any(map(_is_unsound, after)) and not before[0].lacks_a_name
    return LookView(
        name=name,
        changes=(*_changed_endings(before, after), *_changed_lines(before, after)),
        broke=(new,) if new and is_new else (),
        mended=(old,) if old and is_mended else (),
        still_broken=(new,) if new and not is_new else (),
    )


def _has_worsened(before: Sequence[Printed], after: Sequence[Printed]) -> bool:
    """Whether a refusal, which is only an exit status or a 4xx, has become a stack trace or a 5xx."""
    if any(run.crash or run.status >= 500 for run in before):
        return False
    is_server_error = all(run.status >= 500 for run in after) and all(run.status for run in before)
    return is_server_error or all(run.crash for run in after)


def _is_unsound(run: Printed) -> bool:
    """A crash that gave way to a refusal, such as a 404, is not mended."""
    return bool(run.crash or run.exit_code or run.status >= 400 or run.is_excuse)


def _lost_route(before: Sequence[Printed], after: Sequence[Printed]) -> LookFinding | None:
    if all(0 < run.status < 400 for run in before) and all(run.status in (404, 405) for run in after):
        detail = say("look.detail.status", status=after[0].status)
        return LookFinding("failed_request", say("look.element.request"), detail)
    return None


def _fault(runs: Sequence[Printed], *, with_exit: bool) -> LookFinding | None:
    """Return the gravest fault that every run has."""
    first, command = runs[0], say("look.element.command")
    if all(run.status >= 500 for run in runs):
        return LookFinding(SERVER_ERROR, say("look.element.request"), say("look.detail.status", status=first.status))
    if all(run.crash for run in runs):
        return LookFinding(CRASH, command, say("look.detail.crash", line=clipped(first.crash, _LONGEST_SHOWN)))
    if with_exit and all(run.exit_code for run in runs):
        return LookFinding(CRASH, command, say("look.detail.exit", code=first.exit_code))
    return None


def _changed_endings(before: Sequence[Printed], after: Sequence[Printed]) -> Iterator[LookFinding]:
    for field in ("status", "exit_code"):
        old, new = ({getattr(run, field) for run in runs} for runs in (before, after))
        if len(old) == len(new) == 1 and old != new:
            detail = say("look.detail.was", before=old.pop() or "0", after=new.pop() or "0")
            yield LookFinding(field, say(f"look.element.{field}"), detail)


def _changed_lines(before: Sequence[Printed], after: Sequence[Printed]) -> Iterator[LookFinding]:
    if any(sorted(old.lines) == sorted(new.lines) and _is_shuffled(before, after) for old in before for new in after):
        return
    if any(old.lines == new.lines for old in before for new in after):
        return
    old_lines, new_lines = before[0].lines, after[0].lines
    old_steady, new_steady = _steady_tokens(before), _steady_tokens(after)
    for start, end, new_start, new_end in _differing(old_lines, new_lines):
        for old, new in zip_longest(range(start, end), range(new_start, new_end)):
            tokens = [side[at] for side, at in ((old_steady, old), (new_steady, new)) if at is not None]
            if None in tokens or (len(tokens) == 2 and _are_alike(*filter(None, tokens))):
                continue
            element = say("look.element.line", number=(old if new is None else new) + 1)
            yield _line_finding(
                element, None if old is None else old_lines[old], None if new is None else new_lines[new]
            )


def _is_shuffled(*sides: Sequence[Printed]) -> bool:
    return any(
        run.lines != runs[0].lines and sorted(run.lines) == sorted(runs[0].lines) for runs in sides for run in runs
    )


def _line_finding(element: Message, old: str | None, new: str | None) -> LookFinding:
    if old is None or new is None:
        kind = "extra" if old is None else "missing"
        return LookFinding(kind, element, say(f"look.detail.{kind}", line=clipped(old or new or "", _LONGEST_SHOWN)))
    # In a long line, the part from shortly before the first difference is the one to show.
    first = next((at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), 0)
    start = first - _LONGEST_SHOWN // 4 if first > _LONGEST_SHOWN // 2 else 0
    was, now = (clipped(f"{'…' if start else ''}{line[start:]}", _LONGEST_SHOWN) for line in (old, new))
    return LookFinding("text", element, say("look.detail.was", before=f"`{was}`", after=f"`{now}`"))


def _differing(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    """Return the spans of lines that differ. Beyond a size, lines are only compared place by place."""
    if max(len(old), len(new)) <= _MOST_LINES:
        return [span[1:] for span in SequenceMatcher(None, old, new).get_opcodes() if span[0] != "equal"]
    shared = min(len(old), len(new))
    spans = [(at, at + 1, at, at + 1) for at in range(shared) if old[at] != new[at]]
    return [*spans, (shared, len(old), shared, len(new))]


def _steady_tokens(runs: Sequence[Printed]) -> list[_Tokens | None]:
    """Return each line of the first run as far as the others agree with it; None for one that comes and goes."""
    steady: list[_Tokens | None] = [tuple(_TOKEN.findall(line)) for line in runs[0].lines]
    for run in runs[1:]:
        for start, end, other_start, other_end in _differing(runs[0].lines, run.lines):
            for at, other_at in zip_longest(range(start, end), range(other_start, other_end)):
                if at is None:
                    break
                own, other = steady[at], () if other_at is None else _TOKEN.findall(run.lines[other_at])
                is_alike = own is not None and len(own) == len(other)
                steady[at] = (
                    tuple(a if a == b else None for a, b in zip(own or (), other, strict=True)) if is_alike else None
                )
    return steady


def _are_alike(one: _Tokens = (), other: _Tokens = ()) -> bool:
    """Two lines that differ only in their spaces are not alike: that may be the fix."""
    has_noise = None in one or None in other
    return (
        has_noise
        and len(one) == len(other)
        and all(None in pair or pair[0] == pair[1] for pair in zip(one, other, strict=True))
    )
