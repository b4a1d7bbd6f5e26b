"""The entry points of `truepass issue` and `truepass status`."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from truepass.core.errors import InputError
from truepass.core.masking import mask
from truepass.core.messages import Message, message_of, say
from truepass.core.spelling import as_written
from truepass.evidence.ledger import LedgerError
from truepass.evidence.prompts import turn_start
from truepass.issues import names
from truepass.issues.conditions import with_condition
from truepass.issues.index import IssueIndex
from truepass.issues.items import item_named
from truepass.issues.marks import without_marks
from truepass.issues.records import Issue, IssueEvent, IssueState, NoteKind, day, stamp
from truepass.issues.status import Status
from truepass.issues.store import IssueStore, open_issue_store
from truepass.repo.git import GitError
from truepass.repo.project import Project, existing_folder, open_project

_LONGEST_NOTE = 4000
_MOST_LINES = 200


@dataclass(frozen=True, kw_only=True)
class IssueUpdate:
    """What an opening, a note or a close did."""

    status: Status
    added: tuple[str, ...] = ()
    """The ids of the new items."""
    refused: bool = False
    """A close that the status does not allow."""
    warnings: tuple[Message, ...] = ()
    """They tell that the issue came back, or that its cause was fixed before."""
    earlier: tuple[Message, ...] = ()
    """What else was tried before, for a reader to compare."""


@dataclass(frozen=True, kw_only=True)
class IssueAttempt:
    opened: str
    """In UTC, as ISO 8601."""
    ended: str | None
    symptom: str
    causes: tuple[str, ...]
    fixes: tuple[str, ...]
    base: str | None
    spec: str | None


@dataclass(frozen=True, kw_only=True)
class IssueSummary:
    """An issue as people have told it."""

    name: str
    state: IssueState
    symptom: str
    recurrences: int
    record: str | None
    attempts: tuple[IssueAttempt, ...]
    """The oldest first."""


def open_issue(
    name: str,
    *,
    symptom: str = "",
    spec: str | os.PathLike[str] | None = None,
    base: str | None = None,
    cwd: str | os.PathLike[str] = ".",
) -> IssueUpdate:
    """Start a record and pin the base. For a closed issue this is a recurrence, and `symptom` may be left out.

    Raises InputError, as do all the functions for issues.
    """
    from truepass.issues.recall import memories, recollect, recurrence_warning

    with issues_in(cwd) as (project, issue_store), issue_store.changing() as index:
        before = index.find(name) if name.strip() else None
        name = before.name if before else names.checked(name)
        facts = {}
        if before:
            if before.is_open and not before.by_hand:
                issue_store.save(name)
                raise InputError(say("issue_errors.already_open", name=name))
            symptom = symptom if symptom.strip() else "; ".join(before.attempt.symptoms)
            facts["spec"] = before.attempt.fact("spec")
        symptom = _words(symptom, "--symptom")
        if spec:
            facts["spec"] = _spec(project, spec)

        known = memories(index)
        found = recollect(symptom, known)
        own = {memory for memory in known if memory.issue == name}
        # An open record that was kept by hand is taken over as it stands. It was never closed, so nothing came back.
        same = set(found.same) - own if before and before.is_open else set(found.same) | own

        issue = issue_store.save(name, [opening(issue_store, symptom, facts | _pinned(issue_store, before, base))])
        status = issue_store.status(issue)
        if same:
            return IssueUpdate(status=status, warnings=(recurrence_warning(sorted(same, key=lambda each: each.at)),))
        return IssueUpdate(status=status, earlier=tuple(memory.summary for memory in found.related[:2]))


def note_issue(
    name: str | None = None,
    *,
    cause: Sequence[str] = (),
    fix: Sequence[str] = (),
    risk: Sequence[str] = (),
    unverified: Sequence[str] = (),
    later: Sequence[str] = (),
    when: str = "",
    withdraw: Sequence[str] = (),
    cwd: str | os.PathLike[str] = ".",
) -> IssueUpdate:
    """Add words to a record; each argument is a text or several. `when` is the condition or date of `later`.

    `withdraw` names open items, and is a person's decision. `name` may be left out while one issue is open.
    """
    if when and not later:
        raise InputError(say("issue_errors.when_needs_later"))
    given = {
        NoteKind.CAUSE: cause,
        NoteKind.FIX: fix,
        NoteKind.RISK: risk,
        NoteKind.UNVERIFIED: unverified,
        NoteKind.LATER: later,
    }
    condition = _words(when, "--when") if when else ""
    events = [_note(kind, text, condition) for kind, texts in given.items() for text in _several(texts)]
    if not events and not withdraw:
        raise InputError(say("issue_errors.nothing_to_note"))
    with issues_in(cwd) as (_project, issue_store), issue_store.changing() as index:
        issue = _meant(issue_store, name)
        for words in _several(withdraw):
            events.append(IssueEvent(NoteKind.WITHDRAWN, item_named(issue_store, issue, words).id))
        warnings, earlier = _earlier_fixes(index, issue, [each.text for each in events if each.kind is NoteKind.CAUSE])
        status = issue_store.status(issue_store.save(issue.name, events))
        added = tuple(event.id for event in events if event.id)
        return IssueUpdate(status=status, added=added, warnings=warnings, earlier=earlier)


def _note(kind: NoteKind, text: str, condition: str) -> IssueEvent:
    words = _words(text, f"--{kind}")
    return IssueEvent(kind, with_condition(words, condition) if kind is NoteKind.LATER else words)


def _earlier_fixes(
    index: IssueIndex, issue: Issue, causes: Sequence[str]
) -> tuple[tuple[Message, ...], tuple[Message, ...]]:
    """For newly noted causes: return a warning if one was fixed before, and the last other fixes that were tried."""
    if not causes:
        return (), ()
    from truepass.issues.recall import fixed_before, listed, memories, repeats

    known = memories(index)
    own = fixed_before(issue, known)
    repeated = [memory for text in causes for memory in repeats(text, issue, own, known)]
    tried = [memory for memory in own if all(memory.at != other.at for other in repeated)]
    earlier = tuple(memory.summary for memory in tried[-3:])
    if not repeated:
        return (), earlier
    return (say("issues.warn.same_cause", fixes=listed([memory.date_and_cause for memory in repeated])),), earlier


def close_issue(
    name: str | None = None, *, abandon: str | None = None, cwd: str | os.PathLike[str] = "."
) -> IssueUpdate:
    """Close an issue as fixed, or refuse. `abandon` is a person's reason to close it without a fix."""
    with issues_in(cwd) as (_project, issue_store), issue_store.changing():
        issue = _meant(issue_store, name)
        if not issue.is_open:
            raise InputError(say("issue_errors.already_ended", name=issue.name, state=issue.state))
        status = issue_store.status(issue)
        if abandon is None and not status.may_claim_fixed:
            return IssueUpdate(status=status, refused=True)
        if abandon is None:
            end = IssueEvent(NoteKind.CLOSED, day(time.time()))
        else:
            end = IssueEvent(NoteKind.ABANDONED, _words(abandon, "--abandon"))
        return IssueUpdate(status=issue_store.status(issue_store.save(issue.name, [end])), warnings=status.warnings)


def issue_status(name: str | None = None, *, cwd: str | os.PathLike[str] = ".") -> Status:
    """Return what has been observed for an issue: by default the one at hand, or else for the current change."""
    with issues_in(cwd, writes=False) as (_project, issue_store):
        index = issue_store.index
        if name is not None:
            return issue_store.status(index.get(name))
        at_hand = issue_store.issue_at_hand()
        status = issue_store.status(at_hand) if at_hand else issue_store.status_of_change()
        others = tuple(issue.name for issue in index.open if issue.name != status.issue)
        return status._replace(open_issues=others, warnings=(*status.warnings, *index.warnings))


def list_issues(*, cwd: str | os.PathLike[str] = ".") -> tuple[IssueSummary, ...]:
    """Return the issues, the open ones first and then by their latest note. An unreadable record is left out."""
    return issues_and_problems(cwd)[0]


def issues_and_problems(cwd: str | os.PathLike[str]) -> tuple[tuple[IssueSummary, ...], tuple[Message, ...]]:
    with issues_in(cwd, writes=False) as (_project, issue_store):
        issues = sorted(issue_store.index.issues, key=lambda issue: not issue.is_open)
        return tuple(map(_summary, issues)), issue_store.index.warnings


def shown_issue(name: str | None, lang: str) -> tuple[IssueSummary, Status, str]:
    """Return an issue with its status, and with its record as that would be written now."""
    with issues_in(".", writes=False) as (_project, issue_store):
        issue = _meant(issue_store, name)
        return _summary(issue), issue_store.status(issue), without_marks(issue_store.document(issue, lang))


@contextmanager
def issues_in(cwd: str | os.PathLike[str], *, writes: bool = True) -> Iterator[tuple[Project, IssueStore]]:
    try:
        with open_project(existing_folder(cwd)) as project, open_issue_store(project, writes=writes) as issue_store:
            yield project, issue_store
    except (GitError, LedgerError) as error:
        raise InputError(message_of(error)) from error


def opening(issue_store: IssueStore, symptom: str, facts: dict[str, str]) -> IssueEvent:
    facts = {"base": issue_store.store.repository.commit("HEAD") or "", "tree": issue_store.snapshot.tree, **facts}
    return IssueEvent(NoteKind.OPEN, symptom, facts={name: value for name, value in facts.items() if value})


def _pinned(issue_store: IssueStore, before: Issue | None, asked: str | None) -> dict[str, str]:
    """Return the facts that pin the base. An agent often edits before it opens the issue, so its turn's start wins."""
    if asked is not None:
        return {"base": issue_store.store.repository.named_base(asked), "tree": ""}
    assert issue_store.ledger
    prompt = turn_start(issue_store.store, issue_store.ledger, after=before.events[-1].at if before else 0.0)
    return {"base": prompt.data.head or "", "tree": str(prompt.tree)} if prompt else {}


def _spec(project: Project, given: str | os.PathLike[str]) -> str:
    from truepass.specs.loading import load
    from truepass.specs.places import named_files

    files = named_files([given], project.cwd)
    if len(files) > 1:
        raise InputError(say("issue_errors.several_specs", given=given, count=len(files)))
    ((shown, path),) = files.items()
    if os.path.isabs(name := load(path, shown=shown, root=project.root).name):
        raise InputError(say("issue_errors.spec_outside", given=given))
    return name


def _meant(issue_store: IssueStore, name: str | None) -> Issue:
    """Return the issue of this name, or else the only one that can be meant. Raises InputError."""
    if name is not None:
        return issue_store.index.get(name)
    if len(candidates := issue_store.index.at_hand or issue_store.index.open) == 1:
        return candidates[0]
    listed = ", ".join(issue.name for issue in candidates[:10])
    raise InputError(say("issue_errors.which", names=listed) if listed else say("issue_errors.none_open"))


def _several(texts: Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _words(text: str, flag: str) -> str:
    """Return a flag's text as a record can hold it, masked. Raises InputError if it is empty or too long."""
    from truepass.testruns.summary import strip_escapes

    text = strip_escapes(as_written(text).encode(errors="replace").decode())
    if not (text := "\n".join(line.rstrip() for line in text.strip().split("\n"))):
        raise InputError(say("issue_errors.no_words", flag=flag))
    if len(text) > _LONGEST_NOTE or text.count("\n") >= _MOST_LINES:
        raise InputError(say("issue_errors.too_long", flag=flag, longest_note=_LONGEST_NOTE, most_lines=_MOST_LINES))
    return mask(text)


def _summary(issue: Issue) -> IssueSummary:
    attempts = tuple(
        IssueAttempt(
            opened=stamp(attempt.at),
            ended=stamp(attempt.end.at) if attempt.end else None,
            symptom="; ".join(attempt.symptoms),
            causes=tuple(attempt.texts(NoteKind.CAUSE)),
            fixes=tuple(attempt.texts(NoteKind.FIX)),
            base=attempt.fact("base") or None,
            spec=attempt.fact("spec") or None,
        )
        for attempt in issue.attempts
    )
    return IssueSummary(
        name=issue.name,
        state=issue.state,
        symptom=attempts[-1].symptom,
        recurrences=issue.recurrences,
        record=issue.record or None,
        attempts=attempts,
    )
