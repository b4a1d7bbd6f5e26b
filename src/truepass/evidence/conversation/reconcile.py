"""A conversation's facts, set against the snapshots and against the ledger's results of `verify` and `run`."""

from collections.abc import Mapping, Sequence

from truepass.agents.trace import Command
from truepass.core.verdict import EvidenceClass, Verdict
from truepass.evidence.conversation.commands import facts_of
from truepass.evidence.conversation.differences import Differences
from truepass.evidence.conversation.facts import RUNNING, Fact, Result, SeenCheck, SeenEdit
from truepass.evidence.conversation.hook_entries import HookEntries
from truepass.evidence.conversation.reconcile_edits import Segment, corrected
from truepass.evidence.conversation.results import verification
from truepass.evidence.conversation.timeline import Timeline
from truepass.evidence.entries import CheckData, CommandData, Entry, RunData, VerifyData
from truepass.evidence.ledger import Ledger
from truepass.repo.comparisons import comparisons
from truepass.repo.settings import Settings
from truepass.repo.snapshot import Snapshot
from truepass.repo.staleness import EditEffect
from truepass.repo.store import Store
from truepass.shell import Purpose
from truepass.testruns.records import Summary

_RECENT = 12
_MOST_COMPARED = 3


def on_current_files(
    store: Store,
    snapshot: Snapshot,
    settings: Settings,
    ledger: Ledger,
    facts: Sequence[Fact],
    hook_entries: HookEntries,
    *,
    has_other_agents: bool,
) -> list[Fact]:
    """Return the facts with the edits that really happened, and with the results in the ledger."""
    root = store.repository.root
    lines = [check.command for check in Timeline(facts).checks((*RUNNING, Purpose.NOTHING))]
    products = {path for entry in hook_entries.commands.values() for path in entry.data.made}
    since = hook_entries.prompt.id if hook_entries.prompt and not has_other_agents else None
    with comparisons(root, settings.tests, settings.sources) as known:
        differences = Differences(store, snapshot, settings, known, commands=lines, products=products)
        stretches = corrected(snapshot, facts, hook_entries, differences, has_other_agents=has_other_agents)
        return _with_results(str(root), snapshot, ledger, stretches, differences, since=since)


def _with_results(
    root: str,
    snapshot: Snapshot,
    ledger: Ledger,
    stretches: Sequence[Segment],
    differences: Differences,
    *,
    since: int | None,
) -> list[Fact]:
    """The facts, with the results that speak for the current files.

    Results on other files, after the entry with the id `since`, go before the last edit: they can be a control.
    """
    entries = _recent_results(ledger, snapshot)
    others = {entry.fingerprint: entry for entry in entries if entry.fingerprint != snapshot.fingerprint}
    holding = {key for key, entry in list(others.items())[:_MOST_COMPARED] if differences.is_current(entry)}
    holding.add(snapshot.fingerprint)

    facts = [fact for stretch in stretches for fact in stretch.facts]
    edits = [
        place for place, fact in enumerate(facts) if isinstance(fact, SeenEdit) and fact.effect is EditEffect.BEHAVIOR
    ]
    fresh = edits[-1] + 1 if edits else 0
    added: dict[int, list[Fact]] = {}
    for entry in reversed(entries):
        if entry.fingerprint in holding:
            added.setdefault(max(_place(entry, stretches), fresh), []).extend(_checks(entry, root))
        elif edits and since is not None and entry.id > since:
            added.setdefault(min(_place(entry, stretches), edits[-1]), []).extend(_checks(entry, root))
    # What the ledger has of a `verify` outranks its printed report, which the agent may have cut or made up.
    has_verdict = any(_verdict(entry) and entry.fingerprint in holding for entry in entries)
    return _merged(facts, added, printed_until=fresh if has_verdict else len(facts))


def _recent_results(ledger: Ledger, snapshot: Snapshot) -> list[Entry[CheckData]]:
    """The latest on these very files and the latest on any, the newest first."""
    found = ledger.checks(fingerprint=snapshot.fingerprint, limit=_RECENT)
    found += ledger.checks(limit=_RECENT)
    entries = sorted({entry.id: entry for entry in found}.values(), key=lambda entry: -entry.id)
    return [entry for entry in entries if _verdict(entry) is not Verdict.CANNOT_RUN]


def _merged(facts: Sequence[Fact], added: Mapping[int, Sequence[Fact]], *, printed_until: int) -> list[Fact]:
    """`added` go before the facts at their indexes. Printed verdicts are dropped from `printed_until` on."""
    merged: list[Fact] = []
    for place, fact in enumerate(facts):
        merged += added.get(place, ())
        is_printed = isinstance(fact, SeenCheck) and fact.key.startswith("truepass verify")
        if place < printed_until or not is_printed:
            merged.append(fact)
    return [*merged, *added.get(len(facts), ())]


def _verdict(entry: Entry[CheckData]) -> Verdict | None:
    return entry.data.verdict if isinstance(entry.data, VerifyData) else None


def _place(entry: Entry[CheckData], stretches: Sequence[Segment]) -> int:
    """After the command that was running when the entry was made, or before the prompt that followed it."""
    end = 0
    for stretch in stretches:
        end += len(stretch.facts)
        if stretch.entry.id > entry.id:
            is_its_own = isinstance(data := stretch.entry.data, CommandData) and "truepass" in data.command
            own = sum(getattr(fact, "id", None) == stretch.key for fact in stretch.facts) if stretch.key else 1
            return end if is_its_own else end - own
    return end


def _checks(entry: Entry[CheckData], root: str) -> list[SeenCheck]:
    data = entry.data
    line, summary = data.command, data.summary
    output, exit_code = (data.output, data.exit_code) if isinstance(data, RunData) else ("", 0)
    if summary and summary.line not in output:
        output += f"\n{summary.line}"
    command = Command(line, output, exit_code, f"entry {entry.id}", folder=data.cwd)
    checks = [fact._replace(entry=entry.id) for fact in facts_of(command, root=root) if isinstance(fact, SeenCheck)]
    inner = next((check for check in reversed(checks) if check.purpose in RUNNING), None)
    if isinstance(data, RunData):
        return [_with_count(check, summary) if check is inner else check for check in checks]
    shown = f"truepass verify -- {line}" if line else "truepass verify"
    check = verification(shown, data.verdict, data.control)._replace(summary=summary, id=command.id, entry=entry.id)
    if summary and summary.ran_nothing and check.result is Result.PASSED:
        check = check._replace(result=Result.EMPTY)
    if inner:
        return [check._replace(scope=inner.scope, purpose=Purpose.TEST if summary else inner.purpose)]
    if data.evidence is EvidenceClass.BEHAVIORAL:
        return [check]
    return [check._replace(purpose=checks[-1].purpose if checks else Purpose.NOTHING)]


def _with_count(check: SeenCheck, summary: Summary | None) -> SeenCheck:
    """A runner's count shows that a command ran tests, although its text did not."""
    if check.summary or not summary:
        return check
    result = Result.FAILED if summary.failed else Result.EMPTY if summary.ran_nothing else check.result
    return check._replace(purpose=Purpose.TEST, summary=summary, result=result)
