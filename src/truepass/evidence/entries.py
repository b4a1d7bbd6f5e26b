"""The ledger's entries: one record for each kind, and the JSON that it is stored as.

A field's name is its key in the stored JSON, so it is never renamed. A field that an earlier release did not write has
a default. The records are NamedTuples because the hook loads them at every event, and msgspec is slow to import.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar

from truepass.core.verdict import Control, EvidenceClass, Verdict
from truepass.testruns.records import Summary


class StartData(NamedTuple):
    """A conversation began."""


class PromptData(NamedTuple):
    """A person sent a prompt."""

    head: str | None = None
    """The commit that was checked out."""
    text: str = ""
    recalled: Sequence[float] = ()
    """The times of the earlier fixes whose fault the prompt reports again."""


class CommandData(NamedTuple):
    """An agent's shell command returned."""

    call: str
    """The id of the tool call; empty where the agent's events have none."""
    command: str
    checksum: int
    """The checksum of the whole command, of which `command` may hold only the start."""
    exit_code: int | None
    finished: bool
    output: str
    written: Sequence[str] = ()
    """The files that changed while it ran."""
    made: Sequence[str] = ()
    """The untracked files among `written`."""
    cwd: str = "."
    """The folder in which it began, from the root."""
    seconds: float | None = None
    """How long it ran. None where its start was missed."""


class GateAction(StrEnum):
    """What the gate did at a stop."""

    ALLOW = "allow"
    NOTE = "note"
    """Let it stop, and tell the person how far the evidence goes."""
    WARN = "warn"
    """Let it stop on a claim that it has not earned, and tell the person."""
    BLOCK = "block"
    CAP = "cap"
    """As WARN, because it has been blocked often enough in this turn."""


MOST_BLOCKS = 2
"""How often the gate blocks in one turn before it gives way with `CAP`."""


class ClaimRow(NamedTuple):
    """One claim in a final message, with the finding on it."""

    kind: str
    quote: str
    finding: str


class UnearnedClaim(NamedTuple):
    """The claim that the gate objected to, and its reason in the user's language."""

    kind: str
    quote: str
    reason: str


class StopData(NamedTuple):
    """The gate judged an agent's final message."""

    action: GateAction
    finding: str
    claims: Sequence[ClaimRow]
    turn: Sequence[int]
    """The id of the prompt's entry, and the number of prompts in the transcript. Either is 0 where unknown."""
    mode: str = ""
    unearned: UnearnedClaim | None = None
    prompted_at: str = ""
    transcript: str = ""
    refusal: str = ""
    notice: str = ""
    repeated: bool = False
    """The agent says that a hook refused its previous stop."""
    length: int = 0
    """The length of the event's text. Some agents send the whole turn's text again at each stop."""
    proof: str | None = None
    """The name of the turn's `Proof`. Empty where no product code changed, and None from an earlier release."""


class EvidenceRow(NamedTuple):
    """The check behind a claim of a fix."""

    command: str
    result: str
    class_: str
    """The name of an `EvidenceClass`."""


class ClaimData(NamedTuple):
    """An agent said that it had fixed something."""

    request: str
    claim: str
    cause: str
    finding: str
    issue: str
    keys: str
    """The words that recall compares, separated by spaces."""
    controlled: bool = False
    evidence: EvidenceRow | None = None
    files: Sequence[str] = ()
    functions: Sequence[str] = ()
    """The functions that the turn changed, as `path::name`."""


class Note(NamedTuple):
    """One event in an issue's history."""

    kind: str
    text: str
    at: float
    facts: Mapping[str, Any]


class IssueData(NamedTuple):
    """`truepass issue` added to an issue's history."""

    name: str
    branch: str
    events: Sequence[Note]


class ApproveData(NamedTuple):
    """A person approved a spec, or answered its questions."""

    spec: str
    digest: str = ""
    answered: Sequence[str] = ()


class RunData(NamedTuple):
    """`truepass run` ran a command."""

    command: str
    cwd: str
    exit_code: int
    evidence: EvidenceClass
    summary: Summary | None = None
    output: str = ""
    result: str = ""
    """How the audit would read it: `passed`, `failed`, `errored`, `empty` or `unseen`."""
    detail: str = ""
    failing: Sequence[str] = ()
    lists: bool = False
    """The command asked the product for nothing but a list or a status."""
    made: Sequence[str] = ()
    """The untracked files that it left behind."""
    options: Sequence[str] = ()
    attempt: str | None = None
    """The attempt at an issue that it was run for."""
    covers: Sequence[str] = ()


class SceneRow(NamedTuple):
    """How one scene, or the command, ended in a `verify`."""

    spec: str | None
    name: str
    verdict: Verdict
    control: Control
    evidence: EvidenceClass = EvidenceClass.BEHAVIORAL
    reason: str = ""
    reasons: Mapping[str, str] = MappingProxyType({})
    """The reason in each language."""
    covers: Sequence[str] = ()
    guard: bool = False
    later: bool = False
    """The scene cannot be played yet, and `reason` says what it waits for."""
    misses_change: bool = False
    """It was seen to run none of the changed code."""


class SpecRow(NamedTuple):
    """How one spec ended in a `verify`."""

    name: str
    verdict: Verdict
    digest: str = ""
    """The digest of the spec and its mockups, as they were."""
    mockups: Sequence[str] = ()
    waiting: bool = False
    """Nothing failed: what is left is a person's answer, or a scene for later."""
    open_scenes: Sequence[str] = ()
    """The names of the scenes that did not pass."""
    questions: Sequence[str] = ()
    """The `human` scenes among `open_scenes`."""
    base: str | None = None
    head: str | None = None
    files: Sequence[str] = ()
    """The product files of the change."""


class ChangedTestRow(NamedTuple):
    """A changed test that waits for `approve --tests`. `key` names this one change of it."""

    key: str
    id: str
    file: str | None
    how: str
    old: str
    new: str


class BaseRow(NamedTuple):
    """The commit or tree that a `verify` compared with, and why it chose that one."""

    rev: str
    reason: str


class VerifyData(NamedTuple):
    """`truepass verify` ran a command, specs, or both."""

    verdict: Verdict = Verdict.CANNOT_RUN
    command: str = ""
    cwd: str = "."
    control: Control = Control.NONE
    evidence: EvidenceClass = EvidenceClass.BEHAVIORAL
    guard: bool = False
    misses_change: bool = False
    shows_fix: bool = False
    reason: str = ""
    reasons: Mapping[str, str] = MappingProxyType({})
    """The reason in each language."""
    summary: Summary | None = None
    red_to_green: Sequence[str] = ()
    changed_tests: Sequence[ChangedTestRow] = ()
    scenes: Sequence[SceneRow] = ()
    """The scenes that were played; empty where only a command ran."""
    specs: Sequence[SpecRow] = ()
    base: BaseRow | None = None
    risks: Sequence[str] = ()
    """The mutants that survived."""
    sabotaged: bool = False
    """A sabotage ran to its end."""
    options: Sequence[str] = ()
    attempt: str | None = None
    """The attempt at an issue that it was run for."""
    covers: Sequence[str] = ()
    unmended: str = ""
    """For a look: a fault that is still there on an element that changed."""
    automatic: bool = False
    """The gate ran it by itself, as the control of a test command that the agent had run."""
    gamed: bool = False
    """For an automatic one: the check went from red to green by something else than a fix."""
    unreached: Sequence[str] = ()
    """The files with changed functions of which the command was seen to run none."""
    unproven: Sequence[str] = ()
    """Those of which its tests that went from red to green ran none."""


CheckData = RunData | VerifyData
Data = StartData | PromptData | CommandData | StopData | ClaimData | IssueData | ApproveData | CheckData
DataT_co = TypeVar("DataT_co", bound=Data, covariant=True)

KINDS: Mapping[type[Any], str] = {
    StartData: "start",
    PromptData: "prompt",
    CommandData: "command",
    StopData: "stop",
    ClaimData: "claim",
    IssueData: "issue",
    ApproveData: "approve",
    RunData: "run",
    VerifyData: "verify",
}
"""What the ledger's column `kind` calls each record."""


class Entry(NamedTuple, Generic[DataT_co]):
    """One row of the ledger: a record, with when, where and on which files it was made."""

    data: DataT_co
    """Secrets in its texts are masked on the way in."""
    fingerprint: str | None = None
    """Equal for two entries on the same tree with the same `.env` files."""
    tree: str | None = None
    """The files that it was observed on, as a tree in the store."""
    session: str | None = None
    at: float = 0.0
    id: int = 0
    issue: str | None = None
    """For a check, the name of the issue that it was run for."""
    agent: str = ""
    """For an entry of the hook, the agent that called it."""
    scope: str = ""
    """Which installation of the hook that was."""
    subagent: str = ""


def of_kind(record: type[DataT_co], entries: Iterable[Entry[Any]]) -> list[Entry[DataT_co]]:
    """Return the entries whose data is a `record`."""
    return [entry for entry in entries if isinstance(entry.data, record)]


def to_json(entry: Entry[Data]) -> dict[str, Any]:
    """Return what the ledger's column `data` holds of an entry."""
    caller = {"agent": entry.agent, "scope": entry.scope, "subagent": entry.subagent} if entry.agent else {}
    return {**caller, **_plain(entry.data)}


def from_json(record: type[DataT_co], stored: Mapping[str, Any], columns: Sequence[Any]) -> Entry[DataT_co]:
    """Build an entry from its column `data` and its other `columns`, the fields from `fingerprint` to `issue`.

    Raises TypeError or ValueError if the entry is damaged.
    """
    caller = (stored.get("agent", ""), stored.get("scope", ""), stored.get("subagent", ""))
    data = _read(record, stored)
    if isinstance(data, PromptData):
        # An earlier release also listed the fixes that were only related, with their times negated.
        data = data._replace(recalled=[at for at in data.recalled if at >= 0])
    return Entry._make((data, *columns, *caller))


def _key(field: str) -> str:
    """Return a field's key in the JSON. A field that is named like a keyword ends in `_`, and its key does not."""
    return field.removesuffix("_")


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = {_key(field): item for field, item in value._asdict().items()}
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value


def _read(record: Any, stored: Mapping[str, Any]) -> Any:
    """Build a record from its JSON. Unknown keys are passed over, and a null stands for the field's default."""
    fields = {}
    for name in record._fields:
        key = _key(name)
        if key in stored and (stored[key] is not None or name not in record._field_defaults):
            fields[name] = stored[key]
    for name, convert in _CONVERTERS.get(record, {}).items():
        if name in fields:
            fields[name] = convert(fields[name])
    return record(**fields)


def _row_of(record: Any) -> Callable[[Any], Any]:
    return lambda row: _read(record, row)


def _rows_of(record: Any) -> Callable[[Any], Any]:
    return lambda rows: [_read(record, row) for row in rows]


# The fields that are more than plain JSON values.
_CONVERTERS: Mapping[type, Mapping[str, Callable[[Any], Any]]] = {
    StopData: {"action": GateAction, "claims": _rows_of(ClaimRow), "unearned": _row_of(UnearnedClaim)},
    ClaimData: {"evidence": _row_of(EvidenceRow)},
    IssueData: {"events": _rows_of(Note)},
    RunData: {"evidence": EvidenceClass, "summary": _row_of(Summary)},
    SceneRow: {"verdict": Verdict, "control": Control, "evidence": EvidenceClass},
    SpecRow: {"verdict": Verdict},
    VerifyData: {
        "verdict": Verdict,
        "control": Control,
        "evidence": EvidenceClass,
        "summary": _row_of(Summary),
        "changed_tests": _rows_of(ChangedTestRow),
        "scenes": _rows_of(SceneRow),
        "specs": _rows_of(SpecRow),
        "base": _row_of(BaseRow),
    },
}
