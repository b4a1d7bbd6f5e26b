"""What the hook does for the control: start it after a passing test, and wait for it at a stop.

Both run while the agent waits, so each question is asked before the dearer ones, and imports only what it needs.
"""

import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.agents.hook_events import HookToolUse
from truepass.core.messages import say
from truepass.evidence.entries import PromptData
from truepass.gate.context import HookContext
from truepass.gate.control import marks

_LONGEST_LINE = 2000
WAIT_SECONDS = 10.0
_POLL_SECONDS = 0.05
_TEST_CUES = ("test", "spec", "jest", "mocha", "jasmine", "phpunit", "pest", "ginkgo", "bats", "nose2", "unit")
"""Every line that `commands` recognises has one of these, and most other lines have none."""


class Assignment(NamedTuple):
    """What a worker is started with."""

    agent: str
    session: str
    owner: tuple[int, int]
    """The agent's process, as a `ProcessId`."""
    line: str = ""
    """The command that has just passed. The ledger has it only with its secrets masked."""
    by_others: Sequence[str] = ()
    """The files that other agents edited and that the tests never load."""


def after_command(context: HookContext, tool: HookToolUse, folder: str) -> None:
    """Start the control if the command, which began in `folder` and is in the ledger, may be worth one."""
    # Not earlier, since a running worker looks for this command in the ledger.
    marks.note_activity(str(context.root))
    may_have_passed = tool.finished and not tool.exit_code and may_run_tests(tool.command)
    if not (may_have_passed and _is_on(context) and _is_fixing_a_fault(context)):
        return
    from truepass.gate.control.commands import replays_in

    if replays_in(tool.command, folder, context.root, tool.output):
        _start(context, tool.command)


def wait_for_control(context: HookContext, by_others: Sequence[str]) -> None:
    """For a stop that presents a fix: give the tests that passed on the current files 10 s to get their control.

    The answer is then in the ledger. This returns at once where no control is due.
    """
    end = time.monotonic() + WAIT_SECONDS
    if not _is_on(context):
        return
    # A control of files that were edited unseen then ends, and makes room.
    marks.note_activity(str(context.root))
    while time.monotonic() < end:
        if is_running(context.root, context.event.session):
            wait_for_worker(context.root, until=end, session=context.event.session)
        elif not _is_due(context, by_others):
            return
        else:
            has_started = _start(context, by_others=by_others)
            wait_for_worker(context.root, until=end, session=context.event.session if has_started else None)
            if has_started:
                return


def may_run_tests(line: str) -> bool:
    """Whether a shell line is worth parsing. One that the ledger has to cut is not."""
    return len(line) <= _LONGEST_LINE and any(cue in line.lower() for cue in _TEST_CUES)


def wait_for_worker(root: Path, *, until: float, session: str | None = None) -> None:
    """Return when no control runs, or none for a named session, or when the monotonic clock reaches `until`."""
    while is_running(root, session) and time.monotonic() < until:
        time.sleep(_POLL_SECONDS)


def _is_on(context: HookContext) -> bool:
    is_switched_off = os.environ.get("TRUEPASS_AUTO_CONTROL", "").lower() in ("false", "0")
    return sys.platform == "linux" and not is_switched_off and context.settings.auto_control


def _is_fixing_a_fault(context: HookContext) -> bool:
    from truepass.claims.requests import reports_trouble

    return any(reports_trouble(prompt.data.text) for prompt in context.recall(PromptData, limit=1))


def _is_due(context: HookContext, by_others: Sequence[str]) -> bool:
    from truepass.gate.control.due import due_controls

    prompts = context.recall(PromptData, limit=1)
    return any(due_controls(context.project, context.ledger, prompt, by_others=by_others) for prompt in prompts)


def is_running(root: Path, session: str | None = None) -> bool:
    """Whether a worker runs, and for this session if one is named. It may know a command that the ledger masks."""
    from truepass.system.process.files import lock_file, try_lock

    path = Path(marks.lock_path(root))
    if not path.exists():
        return False
    with lock_file(path) as lock:
        return not try_lock(lock) and (session is None or path.read_bytes() == _label(session))


def _label(session: str) -> bytes:
    return json.dumps(session).encode()


def _start(context: HookContext, line: str = "", *, by_others: Sequence[str] = ()) -> bool:
    """Start a worker, and return False if one runs already. That one takes up a new command of its conversation."""
    from truepass.system.process.background import calling_program, start_detached
    from truepass.system.process.files import lock_file, try_lock

    path = Path(marks.lock_path(context.root))
    try:
        if path.is_symlink():
            # A cloned repository may link it to any file.
            raise OSError(say("gate_errors.control.is_link", path=path))
        with lock_file(path) as lock:
            if not try_lock(lock):
                return False
            if not (owner := calling_program()):
                raise OSError(say("gate_errors.control.no_process"))
            lock.truncate(0)
            os.write(lock.fileno(), _label(context.event.session))
            assignment = json.dumps(Assignment(context.call.agent, context.event.session, owner, line, by_others))
            # Without `-P`, a file of the project could stand in for a module, and would run unconfined.
            argv = [sys.executable, "-P", "-m", "truepass.gate.control.worker"]
            start_detached(argv, cwd=context.root, stdin=assignment.encode(), holding=lock.fileno())
    except OSError as error:
        context.note_fault(say("gate_errors.control.not_started", error=error))
    return True
