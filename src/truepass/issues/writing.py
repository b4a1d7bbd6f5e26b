"""A record as text. Each note stands in it once, in the section where it belongs now."""

from collections.abc import Iterable, Iterator, Sequence

from truepass.core.messages import say
from truepass.evidence.checks import CheckState, CheckStatus
from truepass.issues import marks
from truepass.issues.code_spans import as_code
from truepass.issues.recorded_checks import facts_for_record, saved_command_of
from truepass.issues.records import ENDS, Issue, IssueEvent, NoteKind, day, stamp
from truepass.issues.status import ItemKind, Status, StatusItem, result_of

_NOTED = (ItemKind.NOTED, ItemKind.LATER, ItemKind.DUE)
# These items repeat a note that has a section of its own.
_WORDS = (ItemKind.SAID, ItemKind.ASSUMED)


def document(issue: Issue, status: Status, checks: Sequence[CheckStatus], lang: str) -> str:
    """Return the record's Markdown. `checks` are those of the latest attempt."""
    return _Writer(issue, status, checks, lang).text()


class _Writer:
    def __init__(self, issue: Issue, status: Status, checks: Sequence[CheckStatus], lang: str) -> None:
        self._issue, self._attempt, self._status, self._lang = issue, issue.attempt, status, lang
        self._checks = {check.id: check for check in checks}
        self._placed: set[str] = set()
        """The ids that have a line already. The items that get none are listed as cleared."""
        self._noted: dict[str, list[IssueEvent]] = {}
        for event in self._attempt.of(NoteKind.UNVERIFIED, NoteKind.LATER, NoteKind.RISK, NoteKind.NEXT):
            self._noted.setdefault(event.id, []).append(event)
        told = ((saved_command_of(event), event) for event in reversed(self._attempt.of(NoteKind.CHECK)))
        self._recorded_checks = {(saved.id, event.at): event for saved, event in told if saved}

    def text(self) -> str:
        status, attempt = self._status, self._attempt
        sections = {
            "symptom": self._notes(NoteKind.OPEN, NoteKind.SYMPTOM),
            "cause": self._notes(NoteKind.CAUSE),
            "fix": self._notes(NoteKind.FIX),
            "verified": self._items(status.verified),
            "unverified": self._items(status.unverified),
            "later": self._items(status.cannot_verify),
            "risk": self._items(status.risks),
            "next": [*self._next(), *self._notes(NoteKind.NEXT, only={item.id for item in status.unverified})],
            "earlier": list(self._earlier()),
        }
        unread = [event for event in attempt.of(NoteKind.CHECK) if not saved_command_of(event)]
        extras = {
            "said": [*self._notes(NoteKind.SAID), *map(marks.marked, unread)],
            "cleared": list(self._cleared()),
        }
        parts = [f"# {self._issue.name}", f"<!-- truepass record {marks.FORMAT_VERSION}. {self._say('about')} -->"]
        parts.append("\n".join(self._header()))
        for name, lines in (*sections.items(), *((name, lines) for name, lines in extras.items() if lines)):
            parts += [
                f"## {self._say(f'label.{name}')}",
                "\n".join(lines or [marks.derived(self._say("none"))]).strip(),
            ]
        return "\n\n".join([*parts, *self._own_sections()]) + "\n"

    def _own_sections(self) -> Iterator[str]:
        """Yield what people wrote under headings of their own."""
        sections: dict[str, list[str]] = {}
        for event in self._attempt.of(NoteKind.OTHER):
            heading = marks.one_line(str(event.facts.get("heading") or self._say("label.other")))
            sections.setdefault(heading, []).append(marks.marked(event))
        for heading, lines in sections.items():
            yield f"## {heading}"
            yield "\n".join(lines)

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
        labels = {NoteKind.OPEN: "symptom", NoteKind.CHECK: "", NoteKind.EARLIER: ""}
        label = labels.get(event.kind, event.kind.value)
        return marks.marked(event, label and self._say(f"label.{label}"))

    def _notes(self, *kinds: NoteKind, only: set[str] | None = None) -> list[str]:
        return self._place([event for event in self._attempt.of(*kinds) if only is None or event.id in only])

    def _place(self, events: Sequence[IssueEvent]) -> list[str]:
        self._placed.update(event.id for event in events)
        return [marks.marked(event) for event in events]

    def _items(self, items: Iterable[StatusItem]) -> list[str]:
        lines = []
        for item in items:
            check = self._checks.get(item.id)
            if item.kind in _NOTED and item.id in self._noted:
                lines += self._place([event for event in self._noted[item.id] if event.kind is not NoteKind.NEXT])
            elif check and item.kind == check.state and item.id not in self._placed:
                self._placed.add(item.id)
                lines.append(self._check(check))
                if check.state is not CheckState.VERIFIED:
                    lines.append(f"  {marks.derived(self._item_text(item))}")
            elif item.kind not in _WORDS:
                lines.append(marks.derived(self._item_text(item, with_command=True)))
        return lines

    def _check(self, check: CheckStatus) -> str:
        last = check.last
        if not last.entry:
            return marks.marked(self._recorded_checks[check.id, last.at])
        when = f"{stamp(last.at)[:16].replace('T', ' ')} UTC"
        text = f"{as_code(last.saved_command.line)}: {result_of(last).text(self._lang)}, {when}"
        # A check must sort after the opening of its attempt, whatever the clocks said.
        at = round(max(last.at, self._attempt.at + 0.001), 3)
        return marks.marked(IssueEvent(NoteKind.CHECK, text, at, facts_for_record(last)))

    def _item_text(self, item: StatusItem, *, with_command: bool = False) -> str:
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
            if event.kind is NoteKind.WITHDRAWN or (event.id and event.id not in self._placed):
                yield self._labelled(event)
        for check in self._checks.values():
            if check.id not in self._placed and not check.last.entry:
                yield self._check(check)

    def _earlier(self) -> Iterator[str]:
        yield from map(self._labelled, self._attempt.of(NoteKind.EARLIER))
        for attempt in reversed(self._issue.attempts[:-1]):
            yield f"\n### {day(attempt.at)}\n"
            yield from map(self._labelled, attempt.events)
