"""A record as text. Each note stands in it once, in the section where it belongs now."""

from collections.abc import Iterable, Iterator, Sequence

from truepass.core.messages import say
from truepass.evidence.checks import CheckState, CheckStatus
from truepass.issues import marks
from truepass.issues.accounts import facts_for_record, recipe_of
from truepass.issues.code_spans import as_code
from truepass.issues.records import ENDS, Issue, IssueEvent, IssueEventKind, day, stamp
from truepass.issues.status import Status, StatusItem, result_of

_NOTED = ("noted", "later", "due")
_WORDS = ("said", "assumed")


def document(issue: Issue, status: Status, checks: Sequence[CheckStatus], lang: str) -> str:
    """`checks` are those of the latest attempt."""
    return _Writer(issue, status, checks, lang).text()


class _Writer:
    def __init__(self, issue: Issue, status: Status, checks: Sequence[CheckStatus], lang: str) -> None:
        self._issue, self._attempt, self._status, self._lang = issue, issue.attempt, status, lang
        self._checks = {check.id: check for check in checks}
        self._placed: set[str] = set()
        self._noted: dict[str, list[IssueEvent]] = {}
        for event in self._attempt.of(
            IssueEventKind.UNVERIFIED, IssueEventKind.LATER, IssueEventKind.RISK, IssueEventKind.NEXT
        ):
            self._noted.setdefault(event.id, []).append(event)
        told = ((recipe_of(event), event) for event in reversed(self._attempt.of(IssueEventKind.CHECK)))
        self._accounts = {(recipe.id, event.at): event for recipe, event in told if recipe}

    def text(self) -> str:
        status, attempt = self._status, self._attempt
        sections = {
            "symptom": self._notes(IssueEventKind.OPEN, IssueEventKind.SYMPTOM),
            "cause": self._notes(IssueEventKind.CAUSE),
            "fix": self._notes(IssueEventKind.FIX),
            "verified": self._items(status.verified),
            "unverified": self._items(status.unverified),
            "later": self._items(status.cannot_verify),
            "risk": self._items(status.risks),
            "next": [*self._next(), *self._notes(IssueEventKind.NEXT, only={item.id for item in status.unverified})],
            "earlier": list(self._earlier()),
        }
        unread = [event for event in attempt.of(IssueEventKind.CHECK) if not recipe_of(event)]
        extras = {
            "said": [*self._notes(IssueEventKind.SAID), *map(marks.marked, unread)],
            "cleared": list(self._cleared()),
        }
        parts = [f"# {self._issue.name}", f"<!-- truepass record {marks.FORMAT_VERSION}. {self._say('about')} -->"]
        parts.append("\n".join(self._header()))
        for name, lines in (*sections.items(), *((name, lines) for name, lines in extras.items() if lines)):
            parts += [
                f"## {self._say(f'label.{name}')}",
                "\n".join(lines or [marks.derived(self._say("none"))]).strip(),
            ]
        others: dict[str, list[str]] = {}
        for event in attempt.of(IssueEventKind.OTHER):
            heading = marks.one_line(str(event.facts.get("heading") or self._say("label.other")))
            others.setdefault(heading, []).append(marks.marked(event))
        parts += [part for heading, lines in others.items() for part in (f"## {heading}", "\n".join(lines))]
        return "\n\n".join(parts) + "\n"

    def _say(self, key: str, **values: object) -> str:
        return say(f"issues.record.{key}", **values).text(self._lang)

    def _header(self) -> Iterator[str]:
        attempt, status = self._attempt, self._status
        yield marks.derived(self._say("date", date=day(attempt.at)))
        yield marks.derived(self._say("status", state=say(f"issues.state.{status.state}"), headline=status.headline))
        if base := attempt.fact("base"):
            yield marks.derived(self._say("base", base=base[:12]))
        if spec := attempt.fact("spec"):
            yield marks.derived(self._say("spec", spec=as_code(spec)))
        yield from (self._labelled(event) for event in attempt.events if event.kind in ENDS)

    def _labelled(self, event: IssueEvent) -> str:
        labels = {IssueEventKind.OPEN: "symptom", IssueEventKind.CHECK: "", IssueEventKind.EARLIER: ""}
        label = labels.get(event.kind, event.kind.value)
        return marks.marked(event, label and self._say(f"label.{label}"))

    def _notes(self, *kinds: IssueEventKind, only: set[str] | None = None) -> list[str]:
        return self._place([event for event in self._attempt.of(*kinds) if only is None or event.id in only])

    def _place(self, events: Sequence[IssueEvent]) -> list[str]:
        self._placed.update(event.id for event in events)
        return [marks.marked(event) for event in events]

    def _items(self, items: Iterable[StatusItem]) -> list[str]:
        lines = []
        for item in items:
            check = self._checks.get(item.id)
            if item.kind in _NOTED and item.id in self._noted:
                lines += self._place([event for event in self._noted[item.id] if event.kind is not IssueEventKind.NEXT])
            elif check and item.kind == check.state and item.id not in self._placed:
                self._placed.add(item.id)
                lines.append(self._check(check))
                lines += [f"  {marks.derived(self._told(item))}"] if check.state is not CheckState.VERIFIED else []
            elif item.kind not in _WORDS:
                lines.append(marks.derived(self._told(item, with_command=True)))
        return lines

    def _check(self, check: CheckStatus) -> str:
        last = check.last
        if not last.entry:
            return marks.marked(self._accounts[check.id, last.at])
        when = f"{stamp(last.at)[:16].replace('T', ' ')} UTC"
        text = f"{as_code(last.saved_command.line)}: {result_of(last).text(self._lang)}, {when}"
        at = round(max(last.at, self._attempt.at + 0.001), 3)
        return marks.marked(IssueEvent(IssueEventKind.CHECK, text, at, facts_for_record(last)))

    def _told(self, item: StatusItem, *, with_command: bool = False) -> str:
        command = f"{as_code(item.command)}: " if with_command and item.command else ""
        condition = f" ({item.condition.text(self._lang)})" if item.condition else ""
        return f"{item.id}: {command}{item.text.text(self._lang)}{condition}"

    def _next(self) -> Iterator[str]:
        status, name = self._status, self._issue.name
        if self._checks or self._attempt.fact("spec"):
            yield marks.derived(self._say("again", command=as_code(f"truepass verify --issue {name}")))
        if not status.verified:
            yield marks.derived(self._say("observe", command=as_code(f"truepass verify --issue {name} -- COMMAND")))
        if waiting := [item.id for item in (*status.unverified, *status.cannot_verify) if item.kind in _NOTED]:
            yield marks.derived(self._say("cover", items=", ".join(waiting)))

    def _cleared(self) -> Iterator[str]:
        for event in self._attempt.events:
            if event.kind is IssueEventKind.WITHDRAWN or (event.id and event.id not in self._placed):
                yield self._labelled(event)
        for check in self._checks.values():
            if check.id not in self._placed and not check.last.entry:
                yield self._check(check)

    def _earlier(self) -> Iterator[str]:
        yield from map(self._labelled, self._attempt.of(IssueEventKind.EARLIER))
        for attempt in reversed(self._issue.attempts[:-1]):
            yield f"\n### {day(attempt.at)}\n"
            yield from map(self._labelled, attempt.events)
