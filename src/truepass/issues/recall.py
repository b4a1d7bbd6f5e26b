"""What was declared fixed before: in issues, and in the claims that the hook stored by itself.

Recall compares words and uses no embedding model. It runs in the hook at every prompt, where loading one would cost
seconds.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from truepass.claims.requests import reports_again
from truepass.core.messages import Message, clipped, say
from truepass.core.words.terms import keys_of
from truepass.evidence.entries import ClaimData, Entry
from truepass.evidence.ledger import Ledger
from truepass.issues.index import IssueIndex
from truepass.issues.records import FixAttempt, Issue, NoteKind, day
from truepass.issues.resemblance import Resemblance, is_report, likeness, names_another_fault, same_cause

_CLAIMS_RECALLED = 2000
_MOST_COMPARED = 60
_MOST_TOLD = 4
_FUNCTIONS_OF_A_FIX = 12
"""A turn that changed more functions shares one with most later work, so that tells nothing."""
_MOMENT_SECONDS = 3600


class Memory(NamedTuple):
    """One time that a symptom was declared fixed."""

    at: float
    symptoms: tuple[str, ...]
    causes: tuple[str, ...]
    fix: str
    issue: str = ""
    """Empty for a claim outside any issue."""
    sessions: frozenset[str] = frozenset()
    """The conversations in which it was claimed."""
    was_backed: bool = True
    """False for a claim that lacked evidence, and for a fix that never closed its issue."""
    keys: frozenset[str] = frozenset()
    """The search keys of its symptoms, by which candidates are found before the slower comparison."""
    functions: frozenset[str] = frozenset()
    """The functions that the fix changed, as `path::name`."""

    @property
    def is_of_a_fault(self) -> bool:
        """False for the small talk and the features that an earlier release stored beside the fixes."""
        return bool(self.issue) or (bool(self.symptoms) and is_report(self.symptoms[0]))

    @property
    def date_and_cause(self) -> Message:
        """The memory in a line: its date and its causes, or else what was done."""
        what = "; ".join(clipped(cause, 140) for cause in self.causes[-2:]) or clipped(self.fix, 140)
        if self.causes:
            key = "cause"
        else:
            key = "fix" if what else "nothing"
        mark = say("issues.memory.backed" if self.was_backed else "issues.memory.unbacked")
        return say(f"issues.memory.{key}", date=day(self.at), text=what, mark=mark)

    @property
    def summary(self) -> Message:
        """The same line, with the symptom in front."""
        symptom = (f"{self.issue}: " if self.issue else "") + clipped(self.symptoms[0], 80)
        return say("issues.memory.summary", symptom=symptom, told=self.date_and_cause)


class Recollection(NamedTuple):
    same: list[Memory]
    """The oldest first."""
    related: list[Memory]


def memories(index: IssueIndex) -> list[Memory]:
    """Return every time that something was declared fixed, the newest first."""
    claims: dict[str, list[Entry[ClaimData]]] = {}
    for entry in reversed(index.ledger.entries(ClaimData, limit=_CLAIMS_RECALLED)) if index.ledger else ():
        claims.setdefault(entry.data.issue, []).append(entry)
    found = [memory for issue in index.issues for memory in _of_issue(issue, claims.pop(issue.name, []))]
    others = _by_request(entry for entries in claims.values() for entry in entries)
    return sorted([*found, *others], key=lambda memory: -memory.at)


def fixes_to(ledger: Ledger, files: Collection[str], *, before: float) -> list[Memory]:
    """Return the fixes that were claimed before a time and changed one of these files. No issue's record is read."""
    entries = reversed(ledger.entries(ClaimData, limit=_CLAIMS_RECALLED))
    return _by_request(each for each in entries if each.at < before and not set(each.data.files).isdisjoint(files))


def is_same_fault(fix: Memory, report: str, functions: Collection[str]) -> bool:
    """For an earlier fix to a file that is changed again: whether it was for the fault that is reported now.

    One file holds many faults, so words that are merely about the same thing count only within one function.
    """
    rating = max((likeness(symptom, report) for symptom in fix.symptoms), default=Resemblance.NONE)
    if rating is Resemblance.NONE or not fix.is_of_a_fault:
        return False
    if rating is Resemblance.SAME:
        return True
    is_same_code = len(fix.functions) <= _FUNCTIONS_OF_A_FIX and not fix.functions.isdisjoint(functions)
    return is_same_code and not names_another_fault(fix.symptoms[0], report)


def recollect(text: str, known: Sequence[Memory], *, session: str = "") -> Recollection:
    """Return the memories that a prompt or a new symptom resembles.

    A conversation is not reminded of its own fix, unless the text says that the symptom is back.
    """
    keys, is_back = keys_of(text), reports_again(text)
    candidates = [each for each in known if each.keys & keys and (is_back or session not in each.sessions)]
    # Many shared keys rank a memory high, the more so the fewer others it has.
    candidates.sort(key=lambda each: -(len(each.keys & keys) ** 2) / len(each.keys))
    rated = [(max(likeness(one, text) for one in each.symptoms), each) for each in candidates[:_MOST_COMPARED]]
    rated = [(rating, each) for rating, each in rated if rating and each.is_of_a_fault]
    same = [each for rating, each in rated if rating is Resemblance.SAME]
    # An issue's attempts belong together, however each was worded.
    names = {each.issue for each in same} - {""}
    same += [each for each in known if each.issue in names and each not in same]
    related = [each for rating, each in rated if rating is Resemblance.RELATED and each not in same]
    return Recollection(sorted(same, key=lambda each: each.at), related)


def recurrence_warning(same: Sequence[Memory]) -> Message:
    count = len(same)
    named = next((each for each in reversed(same) if each.issue), None)
    times = say(f"issues.times.{count}") if count < 3 else say("issues.times.many", count=count)
    symptom = clipped(next(iter((named or same[-1]).symptoms), ""), 100)
    what = say("issues.recall.issue", name=named.issue, symptom=symptom) if named else f'"{symptom}"'
    return say("issues.recall.came_back", what=what, times=times, causes=listed([each.date_and_cause for each in same]))


def listed(messages: Sequence[Message]) -> Message:
    """Return the last few messages as one, a line each."""
    lines = say("issues.lines", first="", rest="")
    for message in reversed(messages[-_MOST_TOLD:]):
        lines = say("issues.lines", first=say("issues.line", text=message), rest=lines)
    return lines


def fixed_before(issue: Issue, known: Sequence[Memory]) -> list[Memory]:
    """Return the earlier fixes of this issue, and of the same symptom elsewhere."""
    alike = (each for symptom in issue.attempt.symptoms for each in recollect(symptom, known).same)
    return sorted({*(each for each in known if each.issue == issue.name), *alike}, key=lambda each: each.at)


def repeats(cause: str, issue: Issue, own: Sequence[Memory], known: Sequence[Memory]) -> list[Memory]:
    """Return the fixes that already answered this cause.

    Among `own`, the fixes of this symptom, a similar cause counts. Among the others only the very same words do.
    """
    symptom = " ".join(issue.attempt.symptoms)
    words, found = cause.casefold().split(), []
    for memory in reversed(known):
        if memory in own:
            same = [earlier for earlier in memory.causes if same_cause(earlier, cause, symptom)]
        else:
            same = [earlier for earlier in memory.causes if earlier.casefold().split() == words]
        if same:
            found.append(memory._replace(causes=tuple(same)))
    return found


def _of_issue(issue: Issue, claims: Sequence[Entry[ClaimData]]) -> Iterator[Memory]:
    starts = [attempt.at for attempt in issue.attempts[1:]]
    for attempt, start, end in zip(issue.attempts, [0.0, *starts], [*starts, float("inf")], strict=True):
        symptoms = (*attempt.symptoms, issue.name.replace("-", " ").replace("_", " "))
        base = Memory(attempt.at, symptoms, (), "", issue.name, keys=keys_of(" ".join(symptoms)))
        yield from (base._replace(causes=(text,), was_backed=False) for text in attempt.texts(NoteKind.EARLIER)[-3:])
        yield from _of_attempt(base, attempt, [entry for entry in claims if start <= entry.at < end])


def _of_attempt(base: Memory, attempt: FixAttempt, claims: Sequence[Entry[ClaimData]]) -> Iterator[Memory]:
    """Yield a memory for each conversation that claimed a fix, and one for a fix that was noted after the last."""
    by_session = {entry.session: entry for entry in claims}
    since, closings = 0.0, attempt.of(NoteKind.CLOSED)
    notes = attempt.of(NoteKind.CAUSE, NoteKind.FIX)
    for entry in sorted(by_session.values(), key=lambda each: each.at):
        own = FixAttempt(tuple(event for event in notes if since < event.at <= entry.at))
        said = _of_claims([each for each in claims if each.session == entry.session])
        since = entry.at
        yield said._replace(
            issue=base.issue,
            symptoms=(*base.symptoms, *said.symptoms[:1]),
            causes=tuple(own.texts(NoteKind.CAUSE)) or said.causes,
            fix="; ".join(own.texts(NoteKind.FIX)) or said.fix,
            was_backed=any(event.at < entry.at for event in closings),
            keys=base.keys | said.keys,
        )
    rest = FixAttempt(tuple(event for event in notes if event.at > since))
    fixed_at = max((event.at for event in (*rest.of(NoteKind.FIX), *closings)), default=0.0)
    if attempt.was_declared_fixed and (rest.of(NoteKind.FIX) or not claims):
        # A cause noted a moment after the fix is that fix's. One noted much later is a new guess.
        causes = [event.text for event in rest.of(NoteKind.CAUSE) if closings or event.at < fixed_at + _MOMENT_SECONDS]
        fix = "; ".join(rest.texts(NoteKind.FIX))
        yield base._replace(at=fixed_at, causes=tuple(dict.fromkeys(causes)), fix=fix, was_backed=bool(closings))


def _by_request(entries: Iterable[Entry[ClaimData]]) -> list[Memory]:
    """Return one memory for all the claims with which a conversation answered one request."""
    turns: dict[tuple[str | None, str], list[Entry[ClaimData]]] = {}
    for entry in entries:
        turns.setdefault((entry.session, entry.data.request), []).append(entry)
    return list(map(_of_claims, turns.values()))


def _of_claims(entries: Sequence[Entry[ClaimData]]) -> Memory:
    last = entries[-1].data
    return Memory(
        entries[-1].at,
        tuple(filter(None, (last.request, last.claim))),
        tuple(dict.fromkeys(entry.data.cause for entry in entries if entry.data.cause)),
        last.claim,
        sessions=frozenset({entries[-1].session or ""}),
        was_backed=last.finding == "backed",
        keys=frozenset(last.keys.split()),
        functions=frozenset(name for entry in entries for name in entry.data.functions),
    )
