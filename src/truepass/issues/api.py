"""Issues: opening, noting on and closing them, and their status."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from truepass.core.errors import InputError
from truepass.core.masking import mask
from truepass.core.messages import Message, say
from truepass.core.spelling import as_written
from truepass.evidence.ledger import LedgerError
from truepass.evidence.prompts import turn_start
from truepass.issues import names
from truepass.issues.conditions import with_condition
from truepass.issues.items import item_named
from truepass.issues.marks import without_marks
from truepass.issues.records import Issue, IssueEvent, IssueEventKind, day, stamp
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
    """That it came back, or that its cause was already fixed."""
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
    state: str
    """`open`, `closed` or `abandoned`."""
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
    from truepass.issues.recall import came_back, memories, recollect

    with issues_in(cwd) as (project, issue_store), issue_store.changing() as index:
        before = index.find(name) if name.strip() else None
        name = before.name if before else names.checked(name)
        if before and before.state == "open" and not before.by_hand:
            issue_store.save(name)
            raise InputError(f"{name} is already open. Add to it with `truepass issue note {name}`.")
        symptom = _words(symptom if symptom.strip() or not before else "; ".join(before.attempt.symptoms), "--symptom")
        known = memories(index)
        found = recollect(symptom, known)
        same = sorted({*found.same, *(each for each in known if each.issue == name)}, key=lambda each: each.at)
        if before and before.state == "open":
            # A record kept by hand is taken over as it stands. It was never closed, so nothing came back.
            same = [each for each in same if each.issue != name]
        facts = {"spec": _spec(project, spec) if spec else before.attempt.fact("spec") if before else ""}
        issue = issue_store.save(name, [opening(issue_store, symptom, facts | _pinned(issue_store, before, base))])
        return IssueUpdate(
            status=issue_store.status(issue),
            warnings=(came_back(same),) if same else (),
            earlier=() if same else tuple(each.summary for each in found.related[:2]),
        )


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
    from truepass.issues.recall import fixed_before, listed, memories, repeats

    if when and not later:
        raise InputError("--when is the condition or date of a check for later. Give the check with --later.")
    given = {
        IssueEventKind.CAUSE: cause,
        IssueEventKind.FIX: fix,
        IssueEventKind.RISK: risk,
        IssueEventKind.UNVERIFIED: unverified,
        IssueEventKind.LATER: later,
    }
    condition = _words(when, "--when") if when else ""
    events = [
        IssueEvent(kind, with_condition(_words(text, f"--{kind}"), condition if kind is IssueEventKind.LATER else ""))
        for kind, texts in given.items()
        for text in _several(texts)
    ]
    if not events and not withdraw:
        raise InputError("nothing to note. Give --cause, --fix, --risk, --unverified or --later.")
    with issues_in(cwd) as (_project, issue_store), issue_store.changing() as index:
        issue = _meant(issue_store, name)
        events += [
            IssueEvent(IssueEventKind.WITHDRAWN, item_named(issue_store, issue, words).id)
            for words in _several(withdraw)
        ]
        causes = [event.text for event in events if event.kind is IssueEventKind.CAUSE]
        known = memories(index) if causes else []
        own = fixed_before(issue, known)
        repeated = [each for text in causes for each in repeats(text, issue, own, known)]
        tried = [each for each in own if all(each.at != other.at for other in repeated)]
        issue = issue_store.save(issue.name, events)
        return IssueUpdate(
            status=issue_store.status(issue),
            added=tuple(event.id for event in events if event.id),
            warnings=(say("issues.warn.same_cause", fixes=listed([each.told for each in repeated])),) * bool(repeated),
            earlier=tuple(each.summary for each in tried[-3:]),
        )


def close_issue(
    name: str | None = None, *, abandon: str | None = None, cwd: str | os.PathLike[str] = "."
) -> IssueUpdate:
    """Close an issue as fixed, or refuse. `abandon` is a person's reason to close it without a fix."""
    with issues_in(cwd) as (_project, issue_store), issue_store.changing():
        issue = _meant(issue_store, name)
        if issue.state != "open":
            raise InputError(
                f"{issue.name} is already {issue.state}. If it came back: truepass issue open {issue.name}"
            )
        status = issue_store.status(issue)
        if abandon is None and not status.may_claim_fixed:
            return IssueUpdate(status=status, refused=True)
        end = (
            IssueEvent(IssueEventKind.CLOSED, day(time.time()))
            if abandon is None
            else IssueEvent(IssueEventKind.ABANDONED, _words(abandon, "--abandon"))
        )
        return IssueUpdate(status=issue_store.status(issue_store.save(issue.name, [end])), warnings=status.warnings)


def issue_status(name: str | None = None, *, cwd: str | os.PathLike[str] = ".") -> Status:
    """What has been observed for an issue. With no name: for the one at hand, or else for the current change."""
    with issues_in(cwd, writes=False) as (_project, issue_store):
        index = issue_store.index
        if name is not None:
            return issue_store.status(index.get(name))
        status = issue_store.status(index.at_hand[0]) if len(index.at_hand) == 1 else issue_store.status_of_change()
        others = tuple(issue.name for issue in index.open if issue.name != status.issue)
        return status._replace(open_issues=others, warnings=(*status.warnings, *index.warnings))


def list_issues(*, cwd: str | os.PathLike[str] = ".") -> tuple[IssueSummary, ...]:
    """The open ones first, and the most recently noted first among those. A record that cannot be read is left out."""
    return issues_and_problems(cwd)[0]


def issues_and_problems(cwd: str | os.PathLike[str]) -> tuple[tuple[IssueSummary, ...], tuple[Message, ...]]:
    with issues_in(cwd, writes=False) as (_project, issue_store):
        issues = sorted(issue_store.index.issues, key=lambda issue: issue.state != "open")
        return tuple(map(_summary, issues)), issue_store.index.warnings


def shown_issue(name: str | None, lang: str) -> tuple[IssueSummary, Status, str]:
    """With its record as it would be written now."""
    with issues_in(".", writes=False) as (_project, issue_store):
        issue = _meant(issue_store, name)
        return _summary(issue), issue_store.status(issue), without_marks(issue_store.document(issue, lang))


@contextmanager
def issues_in(cwd: str | os.PathLike[str], *, writes: bool = True) -> Iterator[tuple[Project, IssueStore]]:
    try:
        with open_project(existing_folder(cwd)) as project, open_issue_store(project, writes=writes) as issue_store:
            yield project, issue_store
    except (GitError, LedgerError) as error:
        raise InputError(str(error)) from error


def opening(issue_store: IssueStore, symptom: str, facts: dict[str, str]) -> IssueEvent:
    facts = {"base": issue_store.store.repository.commit("HEAD") or "", "tree": issue_store.snapshot.tree, **facts}
    return IssueEvent(IssueEventKind.OPEN, symptom, facts={name: value for name, value in facts.items() if value})


def _pinned(issue_store: IssueStore, before: Issue | None, asked: str | None) -> dict[str, str]:
    """An agent often edits first and opens the issue later, so its turn's start is the better base."""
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
        raise InputError(f"--spec {given}: name one spec. That folder holds {len(files)}.")
    ((shown, path),) = files.items()
    if os.path.isabs(name := load(path, shown=shown, root=project.root).name):
        raise InputError(f"--spec {given}: outside the repository, where a clone would not find it")
    return name


def _meant(issue_store: IssueStore, name: str | None) -> Issue:
    if name is not None:
        return issue_store.index.get(name)
    if len(candidates := issue_store.index.at_hand or issue_store.index.open) == 1:
        return candidates[0]
    listed = ", ".join(issue.name for issue in candidates[:10])
    raise InputError(
        f"name the issue: {listed}" if listed else "no issue is open. Start one with `truepass issue open`."
    )


def _several(texts: Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _words(text: str, flag: str) -> str:
    from truepass.testruns.summary import strip_escapes

    text = strip_escapes(as_written(text).encode(errors="replace").decode())
    if not (text := "\n".join(line.rstrip() for line in text.strip().split("\n"))):
        raise InputError(f"{flag} needs some words")
    if len(text) > _LONGEST_NOTE or text.count("\n") >= _MOST_LINES:
        raise InputError(f"{flag}: longer than {_LONGEST_NOTE:,} letters or {_MOST_LINES} lines. Give the gist.")
    return mask(text)


def _summary(issue: Issue) -> IssueSummary:
    attempts = tuple(
        IssueAttempt(
            opened=stamp(attempt.at),
            ended=stamp(attempt.end.at) if attempt.end else None,
            symptom="; ".join(attempt.symptoms),
            causes=tuple(attempt.texts(IssueEventKind.CAUSE)),
            fixes=tuple(attempt.texts(IssueEventKind.FIX)),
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
