"""The files as they were before an agent's latest work: the default base of a control while the gate is installed."""

import os
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from truepass.agents import SESSION_VARIABLES
from truepass.evidence.entries import Entry, GateAction, PromptData, StopData, VerifyData, of_kind
from truepass.evidence.ledger import Ledger, LedgerError, has_ledger
from truepass.repo.git import GitError, Repository
from truepass.repo.pruning import KEPT_SECONDS
from truepass.repo.roles import AGENT_FOLDERS, Role
from truepass.repo.settings import Settings
from truepass.repo.snapshot import Snapshot
from truepass.repo.store import SUBMODULE, FileChange, Store

_CANDIDATES = 500
_LATEST_EVENTS = 50
# With no prompt for this long, the work at hand is a person's own, and git's history describes it better.
_IDLE_SECONDS = 24 * 3600


class TurnBase(NamedTuple):
    """The snapshot at a prompt, as the base of a control."""

    tree: str
    at: float
    """When the snapshot was taken, in seconds since the epoch."""


def turn_base(store: Store, snapshot: Snapshot, settings: Settings, *, session: str | None = None) -> TurnBase | None:
    """Return the latest prompt's snapshot that differs from the current files in more than docs. Never raises.

    Return None if there is none, or if HEAD has since moved by anything but new commits: after a pull or a switch of
    branch, the difference would hold other people's work. `session` is the conversation, where no variable names it.
    """
    try:
        if not has_ledger(store.repository.root):
            return None
        with Ledger(store.repository.root, patience=2) as ledger:
            entry = _prompt_before_change(store, snapshot, settings, ledger, session)
        if entry and entry.tree and is_whole(store, store.changes(entry.tree, snapshot.tree)):
            return TurnBase(entry.tree, entry.at)
    except (LedgerError, GitError, OSError, ValueError, TypeError, AttributeError):
        pass
    return None


def turn_start(store: Store, ledger: Ledger, *, after: float) -> Entry[PromptData] | None:
    """Return the prompt that an agent is working on now, if that came after this time. Raises LedgerError."""
    latest: list[Entry[PromptData | StopData]] = ledger.entries(
        PromptData, StopData, session=_calling_session(), limit=_LATEST_EVENTS
    )
    last = [entry for entry in latest if _opens_or_ends_turn(entry)][:1]
    prompt = next(iter(of_kind(PromptData, last)), None)
    if not prompt or prompt.at < max(after, time.time() - _IDLE_SECONDS):
        return None
    return prompt if prompt.tree and prompt.data.head in own_commits(store.repository) else None


def latest_prompt(ledger: Ledger) -> Entry[PromptData] | None:
    """Return the caller's latest prompt, or else anyone's, if it is under a day old. Raises LedgerError."""
    prompts = ledger.entries(PromptData, session=_calling_session(), limit=1) or ledger.entries(PromptData, limit=1)
    return next((prompt for prompt in prompts if prompt.tree and prompt.at > time.time() - _IDLE_SECONDS), None)


def _calling_session() -> str | None:
    """Return the id of the conversation whose agent started this process."""
    return next(filter(None, map(os.environ.get, SESSION_VARIABLES)), None)


def _opens_or_ends_turn(entry: Entry[PromptData | StopData]) -> bool:
    was_refused = isinstance(entry.data, StopData) and entry.data.action is GateAction.BLOCK
    return not was_refused and not entry.subagent


def _prompt_before_change(
    store: Store, snapshot: Snapshot, settings: Settings, ledger: Ledger, session: str | None
) -> Entry[PromptData] | None:
    """Walk back through the prompts to the one after which more than tests changed. Else take the one before tests."""
    heads = own_commits(store.repository)
    before_tests = None
    for entry in _prompts(ledger, snapshot, session):
        if entry.data.head not in heads or not entry.tree:
            break
        try:
            roles = _roles(store.changes(entry.tree, snapshot.tree), settings)
        except GitError:
            break
        if roles - {Role.TEST}:
            # A test written one prompt after its fix is that fix's control, unless the fix had a check of its own.
            if before_tests and _was_checked(store, settings, ledger, entry, before_tests):
                return before_tests
            return entry
        if roles:
            before_tests = before_tests or entry
    return before_tests


def _prompts(ledger: Ledger, snapshot: Snapshot, session: str | None) -> Iterator[Entry[PromptData]]:
    """Yield the recent prompts, the newest first and one for each tree.

    Prompts to other agents while the caller worked are left out, because they would cut its change in two.
    """
    entries = ledger.entries(PromptData, limit=_CANDIDATES)
    if not entries or entries[0].at < time.time() - _IDLE_SECONDS:
        return
    callers = {session, *map(os.environ.get, SESSION_VARIABLES)} - {None}
    if own := [entry for entry in entries if entry.session in callers]:
        # Whatever others were asked before the caller's latest prompt is the past, and counts like its own.
        entries = [entry for entry in entries if entry.id <= own[0].id]
    seen = {snapshot.tree}
    for entry in entries:
        if entry.tree and entry.tree not in seen and entry.at > time.time() - KEPT_SECONDS:
            seen.add(entry.tree)
            yield entry


def _roles(changes: list[FileChange], settings: Settings) -> set[Role]:
    return {settings.role(change.path) for change in changes if not change.path.startswith(AGENT_FOLDERS)} - {Role.DOCS}


def _was_checked(
    store: Store, settings: Settings, ledger: Ledger, start: Entry[PromptData], end: Entry[PromptData]
) -> bool:
    """Whether the work between two prompts came with a test of its own, or with a `verify` that showed a fix."""
    if Role.TEST in _roles(store.changes(str(start.tree), str(end.tree)), settings):
        return True
    checks = ledger.entries(VerifyData, limit=_CANDIDATES)
    return any(start.id < check.id < end.id and check.data.shows_fix for check in checks)


def own_commits(repository: Repository) -> set[str | None]:
    """Return HEAD and the earlier HEADs from which only new commits led to it. None stands for no commit yet."""
    heads = {repository.commit("HEAD")}
    log = repository.ask("log", "--walk-reflogs", "--no-show-signature", "--max-count=200", "--format=%H %gs", "HEAD")
    moves = (log or "").splitlines()
    for move, earlier_move in pairwise([*moves, ""]):
        head, _, how = move.partition(" ")
        earlier = earlier_move.partition(" ")[0]
        is_commit = how.startswith(("commit:", "commit (amend):", "commit (initial):"))
        if head not in heads or not (is_commit or head == earlier):
            break
        heads.add(earlier or None)
    return heads


def is_whole(store: Store, changes: list[FileChange]) -> bool:
    """Whether the base's files are all still there: either store may have been pruned."""
    ids = "".join(f"{change.old.id}\n" for change in changes if change.old and change.old.mode != SUBMODULE)
    return b"missing" not in store.git("cat-file", "--batch-check", stdin=ids.encode())
