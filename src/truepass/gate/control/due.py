"""Which of a conversation's passing tests are worth a control on the current files. The stop and the worker ask."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from truepass.claims.requests import asks_about_static_errors
from truepass.core.verdict import Control, Verdict
from truepass.evidence.conversation.differences import Differences
from truepass.evidence.entries import CommandData, Entry, PromptData, VerifyData
from truepass.evidence.ledger import Ledger
from truepass.gate import stopwatch
from truepass.gate.control.commands import Replay, replays_in
from truepass.gate.control.events import WAIT_SECONDS, may_run_tests
from truepass.repo.memo import memo
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.repo.snapshot import take_snapshot
from truepass.testruns.records import Summary
from truepass.testruns.summary import read_summary

_COMMANDS_RECALLED = 40
_VERIFIES_RECALLED = 20
MOST_FOR_SAME_FILES = 4
_TRIES_KEPT = 100


class DueControl(NamedTuple):
    replay: Replay
    seen: Summary | None
    """The runner's count, as the agent saw it. None also where it may be that of several commands."""
    is_quick: bool = False
    """The agent's run was so short that the answer may come while its stop waits."""

    @property
    def key(self) -> int:
        return key_of(self.replay.folder, self.replay.line)


def due_controls(
    project: Project, ledger: Ledger, prompt: Entry[PromptData], unmasked: str = "", *, by_others: Sequence[str] = ()
) -> list[DueControl]:
    """Return the controls for the tests since a prompt, the most promising first.

    `unmasked` is a command's text. `by_others` are the files that other agents edited and that the tests never load.
    """
    # Tests are not expected to show a build, type or lint error.
    if asks_about_static_errors(prompt.data.text):
        return []
    entries = ledger.entries(CommandData, session=prompt.session, limit=_COMMANDS_RECALLED)
    commands = [entry for entry in entries if entry.id > prompt.id and may_run_tests(entry.data.command)]
    if not commands:
        return []
    with project.comparisons() as known:
        differences = Differences(project.store, project.snapshot, project.settings, known, products=_made(entries))
        differences.pass_over(by_others)
        commands = _on_current_files(commands, differences)
        answers = _answers(ledger, differences)
    tried = _tried(project, commands)
    if any(map(is_decisive, answers)) or len(tried) >= MOST_FOR_SAME_FILES:
        return []
    done = tried | {key_of(answer.cwd, answer.command) for answer in answers}
    due = [each for each in _passed(commands, project, unmasked) if each.key not in done]
    return sorted(due, key=lambda each: not _names_changed_test(each, project))


def has_answer(project: Project, ledger: Ledger) -> bool:
    """Whether the control or a `verify` has come to a verdict on the current files."""
    made = _made(ledger.entries(CommandData, limit=_COMMANDS_RECALLED))
    with project.comparisons() as known:
        differences = Differences(project.store, project.snapshot, project.settings, known, products=made)
        return bool(_answers(ledger, differences))


def has_same_files(project: Project, ledger: Ledger, session: str | None, by_others: Sequence[str]) -> bool:
    """Whether the files on disk still behave like the project's snapshot. What commands left behind is no edit."""
    made = _made(ledger.entries(CommandData, session=session, limit=_COMMANDS_RECALLED))
    differences = Differences(project.store, take_snapshot(project.store), project.settings, {}, products=made)
    differences.pass_over(by_others)
    return differences.is_current(Entry(VerifyData(), project.snapshot.fingerprint, project.snapshot.tree))


def is_decisive(answer: VerifyData) -> bool:
    """Whether no other control of the same files could change what the gate does."""
    return answer.gamed or (answer.verdict is Verdict.PASS and answer.control is Control.FIRM)


def note_tried(project: Project, keys: Collection[int]) -> None:
    """Remember that these are not to be run again on the project's files, be there an answer or none."""
    with _tries(project) as tries:
        tries[project.snapshot.fingerprint] = [*tries.pop(project.snapshot.fingerprint, []), *keys]


def key_of(folder: str, line: str) -> int:
    """Return a number that stands for a command, and shows none of its secrets."""
    return stopwatch.checksum(f"{folder} {' '.join(line.split())}")


def _answers(ledger: Ledger, differences: Differences) -> list[VerifyData]:
    verifies = _on_current_files(ledger.entries(VerifyData, limit=_VERIFIES_RECALLED), differences)
    return [entry.data for entry in verifies if entry.data.verdict is not Verdict.CANNOT_RUN]


def _tried(project: Project, commands: Sequence[Entry[CommandData]]) -> set[int]:
    fingerprints = {project.snapshot.fingerprint, *(entry.fingerprint or "" for entry in commands)}
    with _tries(project) as tries:
        return {key for fingerprint in fingerprints for key in tries.get(fingerprint, ())}


def _tries(project: Project) -> AbstractContextManager[dict[str, Any]]:
    return memo(project.root, "controls", version="1", most=_TRIES_KEPT)


def _made(entries: Sequence[Entry[CommandData]]) -> set[str]:
    return {path for entry in entries for path in entry.data.made}


def _on_current_files(entries: Sequence[Entry[Any]], differences: Differences) -> list[Entry[Any]]:
    current = differences.current_fingerprints(entries)
    return [entry for entry in entries if entry.fingerprint in current]


def _passed(entries: Sequence[Entry[CommandData]], project: Project, unmasked: str) -> list[DueControl]:
    """Return each test command whose latest run passed, the newest first."""
    latest: dict[int, DueControl | None] = {}
    for entry in entries:
        for replay, due in _runs_in(entry.data, project, unmasked):
            latest.setdefault(key_of(replay.folder, replay.line), due)
    return list(filter(None, latest.values()))


def _runs_in(data: CommandData, project: Project, unmasked: str) -> Iterator[tuple[Replay, DueControl | None]]:
    """Yield each test command of a line, with its control if it passed. A masked line is not the one that ran."""
    line = next((text for text in (data.command, unmasked) if stopwatch.checksum(text) == data.checksum), "")
    if not (replays := replays_in(line, data.cwd, project.root, data.output)):
        return
    summary = read_summary(data.output)
    is_quick = data.seconds is not None and data.seconds < WAIT_SECONDS
    for replay in replays:
        # Behind a pipe a failing run exits with 0, and some agents tell no exit code.
        has_passed = bool(summary.passed and not summary.failed) if summary else _exited_well(data, replay)
        is_sound = data.finished and not (data.exit_code and replay.has_own_exit_code)
        due = DueControl(replay, summary if len(replays) == 1 else None, is_quick)
        yield replay, due if has_passed and is_sound else None


def _exited_well(data: CommandData, replay: Replay) -> bool:
    return data.exit_code == 0 and replay.has_own_exit_code


def _names_changed_test(due: DueControl, project: Project) -> bool:
    """Such a command is the likeliest to fail on the base, and the quickest."""
    paths = (*project.snapshot.edited, *project.snapshot.untracked)
    named = (path for path in paths if os.path.basename(path).partition(".")[0] in due.replay.line)
    return any(project.role(path) is Role.TEST for path in named)
