"""What the gate does at each moment of an agent's work."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from truepass import specs
from truepass.agents.hook_events import EventKind, HookEvent, HookReply, HookToolUse
from truepass.core.masking import masked_end, masked_start
from truepass.core.messages import say
from truepass.evidence.entries import CommandData, Data, Entry, PromptData, StartData, StopData
from truepass.gate import HookArguments, stopwatch
from truepass.gate.context import BOOKMARKS, HookContext
from truepass.repo.comparisons import changed_files
from truepass.repo.git import GitError

_TEXT_KEPT = 2000
_INTRODUCTION = 1500
_PATHS_KEPT = 200
_OUTPUT_HEAD, _OUTPUT_TAIL = 500, 2500
_USUAL_COMMAND_NS = 60 * 10**9


def answer(call: HookArguments, event: HookEvent) -> HookReply:
    if not event.text.isascii():
        from truepass.agents.trace import composed

        event = event._replace(text=composed(event.text))
    with closing(HookContext(call, event)) as context:
        if call.scope == "plugin":
            from truepass.gate.plugin import is_needless

            if is_needless(context):
                return HookReply()
        match event.kind:
            case EventKind.START:
                return _start(context)
            case EventKind.PROMPT:
                return _after_compaction(context, _prompt(context))
            case EventKind.BEFORE_TOOL:
                from truepass.gate.approving import before_command

                return before_command(context, event.tool.command if event.tool else "")
            case EventKind.AFTER_TOOL:
                return _after_compaction(context, _after_tool(context, event.tool or HookToolUse()))
            case EventKind.STOP:
                return _stop(context)


def _start(context: HookContext) -> HookReply:
    context.record(StartData())
    _drop_old_files(context)
    # What was compacted before this start needs no second introduction.
    _was_compacted(context)
    return HookReply(context=_introduction(context))


def _was_compacted(context: HookContext) -> bool:
    if not context.event.compaction_sign:
        return False
    from truepass.gate.compaction import was_compacted

    return was_compacted(context)


def _after_compaction(context: HookContext, reply: HookReply) -> HookReply:
    return (
        reply._replace(context=f"{_introduction(context)}\n{reply.context}".strip())
        if _was_compacted(context)
        else reply
    )


def _introduction(context: HookContext) -> str:
    from truepass.gate.reminders import briefing

    topics = ["common", *(["specs"] if os.path.isdir(context.root / specs.FOLDER) else []), context.settings.mode]
    rules = "\n".join(context.text(say(f"gate.rules.{topic}", program=context.program)) for topic in topics)
    return f"{rules}\n{briefing(context, room=max(_INTRODUCTION - len(rules) - 1, _INTRODUCTION // 2))}".rstrip()


def _drop_old_files(context: HookContext) -> None:
    from truepass.repo.pruning import KEPT_SECONDS

    for name in (BOOKMARKS, stopwatch.FOLDER):
        folder = context.root / ".truepass" / "local" / name
        # A cloned repository may bring a link by this name, to a folder of the user's own files.
        if os.path.realpath(folder) != str(folder):
            continue
        with suppress(OSError):
            for path in folder.iterdir():
                if path.lstat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()


def _prompt(context: HookContext) -> HookReply:
    from truepass.gate.reminders import reminder
    from truepass.repo.pruning import prune

    if _is_own_refusal(context):
        return HookReply()
    prune(context.store)
    text = masked_start(context.event.text, _TEXT_KEPT)
    answer, recalled, related = HookReply(), list[float](), list[float]()
    try:
        answer, recalled, related = reminder(context)
    finally:
        _record_with_files(context, PromptData(context.repository.commit("HEAD"), text, recalled, related))
    return answer


def _is_own_refusal(context: HookContext) -> bool:
    """Gemini CLI hands the reason for a block to the model as a prompt, which starts no turn."""
    if "truepass:" not in context.event.text:
        return False
    latest: list[Entry[Data]] = context.recall(StopData, PromptData, limit=3)
    refusals = (entry.data.refusal for entry in latest if isinstance(entry.data, StopData))
    return any(refusal and refusal[:40] in context.event.text for refusal in refusals)


def _after_tool(context: HookContext, tool: HookToolUse) -> HookReply:
    paths = [Path(context.event.cwd, path).absolute() for path in tool.written]
    if any(path.resolve().is_relative_to(context.root / specs.APPROVALS) for path in paths):
        return HookReply(
            context=context.text(say("gate.approve.written")), notice=context.text(say("gate.approve.edited"))
        )
    if tool.command:
        started = stopwatch.stop(str(context.root), context.event)
        _record_command(context, tool, started)
        paths = _specs_written(context, tool.command, started)
    if not paths:
        return HookReply()
    from truepass.gate.linting import problems_in

    return HookReply(context=problems_in(context, paths))


def _record_command(context: HookContext, tool: HookToolUse, started: int | None) -> None:
    snapshot, output = context.snapshot, tool.output
    if len(output) > _OUTPUT_HEAD + _OUTPUT_TAIL:
        output = f"{masked_start(output, _OUTPUT_HEAD)}\n…\n{masked_end(output, _OUTPUT_TAIL)}"
    written = (
        stopwatch.written_since(str(context.root), snapshot.edited + snapshot.untracked, started) if started else []
    )
    data = CommandData(
        call=tool.id,
        command=masked_start(tool.command, _TEXT_KEPT),
        checksum=stopwatch.checksum(tool.command),
        exit_code=tool.exit_code,
        finished=tool.finished,
        output=output,
        written=written[:_PATHS_KEPT],
        made=sorted(set(written).intersection(snapshot.untracked))[:_PATHS_KEPT],
    )
    _record_with_files(context, data)


def _specs_written(context: HookContext, command: str, started: int | None) -> list[Path]:
    """The YAML files that a command both names and wrote. A checkout writes many that the agent has no part in."""
    if not any(ending in command for ending in specs.ENDINGS) or "truepass lint" in command:
        return []
    kept = (str(path.relative_to(context.root)) for path in (context.root / specs.FOLDER).rglob("*"))
    paths = (*kept, *context.snapshot.edited, *context.snapshot.untracked)
    named = tuple(path for path in paths if path.endswith(specs.ENDINGS) and os.path.basename(path) in command)
    since = started or time.time_ns() - _USUAL_COMMAND_NS
    return [context.root / path for path in stopwatch.written_since(str(context.root), named, since)]


def _record_with_files(context: HookContext, data: PromptData | CommandData) -> None:
    earlier: list[Entry[Data]] = context.recall(PromptData, CommandData, limit=1)
    context.record(data, context.snapshot)
    if earlier and earlier[0].tree and earlier[0].tree != context.snapshot.tree:
        # Compared now, one at a time, the dozens of edits of a long turn do not add up at its stop.
        with suppress(GitError), context.comparisons() as known:
            changed_files(context.store, earlier[0].tree, context.snapshot.tree, known)


def _stop(context: HookContext) -> HookReply:
    from truepass.gate.stop import at_stop

    return at_stop(context)
