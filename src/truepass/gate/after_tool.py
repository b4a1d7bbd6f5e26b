"""After a tool call: record a command with the files that it left behind, and lint a spec that was written."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from truepass import specs
from truepass.agents.hook_events import HookReply, HookToolUse
from truepass.core.masking import masked_end, masked_start
from truepass.core.messages import say
from truepass.evidence.entries import CommandData, Data, Entry, PromptData
from truepass.gate import stopwatch
from truepass.gate.context import HookContext
from truepass.gate.control.events import after_command, may_run_tests
from truepass.gate.worktrees import adopt_prompt, entered_worktree
from truepass.repo.comparisons import changed_files
from truepass.repo.git import GitError

TEXT_KEPT = 2000
"""How many characters of a prompt or a command line go into the ledger."""

_PATHS_KEPT = 200
_OUTPUT_HEAD, _OUTPUT_TAIL = 500, 2500
_USUAL_COMMAND_NS = 60 * 10**9
"""How long a command is taken to have run if its start was missed."""


def after_tool(context: HookContext, tool: HookToolUse) -> HookReply:
    """Warn of an approval that the agent wrote, record a command, and tell the agent of a spec's problems."""
    paths = [Path(context.event.cwd, path).absolute() for path in tool.written]
    if any(path.resolve().is_relative_to(context.root / specs.APPROVALS) for path in paths):
        return HookReply(
            context=context.text(say("gate.approve.written")), notice=context.text(say("gate.approve.edited"))
        )
    if tool.command:
        folder = stopwatch.first_folder(str(context.root), context.event)
        started = stopwatch.stop(str(context.root), context.event)
        _take_command(context, tool, started, folder)
        if may_run_tests(tool.command) and (work := entered_worktree(context, tool.command, folder)):
            with closing(work):
                _take_command(work, tool, started, os.path.relpath(context.root / folder, work.root))
        paths = _specs_written(context, tool.command, started)
    if not paths:
        return HookReply()
    from truepass.gate.linting import problems_in

    return HookReply(context=problems_in(context, paths))


def _take_command(context: HookContext, tool: HookToolUse, started: int | None, folder: str) -> None:
    adopt_prompt(context)
    _record_command(context, tool, started, folder)
    after_command(context, tool, folder)


def _record_command(context: HookContext, tool: HookToolUse, started: int | None, folder: str) -> None:
    snapshot, output = context.project.snapshot, tool.output
    if len(output) > _OUTPUT_HEAD + _OUTPUT_TAIL:
        output = f"{masked_start(output, _OUTPUT_HEAD)}\n…\n{masked_end(output, _OUTPUT_TAIL)}"
    written = []
    if started:
        written = stopwatch.written_since(str(context.root), snapshot.edited + snapshot.untracked, started)
    data = CommandData(
        call=tool.id,
        command=masked_start(tool.command, TEXT_KEPT),
        checksum=stopwatch.checksum(tool.command),
        exit_code=tool.exit_code,
        finished=tool.finished,
        output=output,
        written=written[:_PATHS_KEPT],
        made=sorted(set(written).intersection(snapshot.untracked))[:_PATHS_KEPT],
        cwd=folder,
        seconds=round((time.time_ns() - started) / 10**9, 2) if started else None,
    )
    record_with_snapshot(context, data)


def _specs_written(context: HookContext, command: str, started: int | None) -> list[Path]:
    """Return the YAML files that a command both names and wrote.

    A command such as `git checkout` writes many that the agent has no part in.
    """
    if not any(ending in command for ending in specs.ENDINGS) or "truepass lint" in command:
        return []
    kept = (str(path.relative_to(context.root)) for path in (context.root / specs.FOLDER).rglob("*"))
    paths = (*kept, *context.project.snapshot.edited, *context.project.snapshot.untracked)
    named = tuple(path for path in paths if path.endswith(specs.ENDINGS) and os.path.basename(path) in command)
    since = started or time.time_ns() - _USUAL_COMMAND_NS
    return [context.root / path for path in stopwatch.written_since(str(context.root), named, since)]


def record_with_snapshot(context: HookContext, data: PromptData | CommandData) -> None:
    """Record a prompt or a command together with the files as they are now."""
    project = context.project
    earlier: list[Entry[Data]] = context.recall(PromptData, CommandData, limit=1)
    context.record(data, project.snapshot)
    if earlier and earlier[0].tree and earlier[0].tree != project.snapshot.tree:
        # Compared now, one at a time, the dozens of edits of a long turn do not add up at its stop.
        with suppress(GitError), project.comparisons() as known:
            changed_files(project.store, earlier[0].tree, project.snapshot.tree, known)
