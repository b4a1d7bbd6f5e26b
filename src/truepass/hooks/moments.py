"""What the gate does at each moment of an agent's work."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from truepass import specs
from truepass.agents.hook_events import Answer, Event, Moment, ToolUse
from truepass.evidence.entries import CommandData, Data, Entry, PromptData, StartData, StopData
from truepass.hooks import Call, stopwatch
from truepass.hooks.patterns import stored_patterns
from truepass.hooks.visit import BOOKMARKS, Visit
from truepass.language import say
from truepass.masking import masked_end, masked_start
from truepass.worktree.comparisons import changed_files
from truepass.worktree.git import GitError

_TEXT_KEPT = 2000
_INTRODUCTION = 1500
_PATHS_KEPT = 200
_OUTPUT_HEAD, _OUTPUT_TAIL = 500, 2500
_USUAL_COMMAND_NS = 60 * 10**9


def answer(call: Call, event: Event) -> Answer:
    if not event.text.isascii():
        from truepass.trace import composed

        event = event._replace(text=composed(event.text))
    with closing(Visit(call, event)) as visit, stored_patterns(visit.root):
        if call.scope == "plugin":
            from truepass.hooks.plugin import is_needless

            if is_needless(visit):
                return Answer()
        match event.moment:
            case Moment.START:
                return _start(visit)
            case Moment.PROMPT:
                return _after_compaction(visit, _prompt(visit))
            case Moment.BEFORE_TOOL:
                from truepass.hooks.approving import before_command

                return before_command(visit, event.tool.command if event.tool else "")
            case Moment.AFTER_TOOL:
                return _after_compaction(visit, _after_tool(visit, event.tool or ToolUse()))
            case Moment.STOP:
                return _stop(visit)


def _start(visit: Visit) -> Answer:
    visit.record(StartData())
    _drop_old_files(visit)
    # What was compacted before this start needs no second introduction.
    _was_compacted(visit)
    return Answer(context=_introduction(visit))


def _was_compacted(visit: Visit) -> bool:
    if not visit.event.compaction_sign:
        return False
    from truepass.hooks.compaction import was_compacted

    return was_compacted(visit)


def _after_compaction(visit: Visit, reply: Answer) -> Answer:
    return (
        reply._replace(context=f"{_introduction(visit)}\n{reply.context}".strip()) if _was_compacted(visit) else reply
    )


def _introduction(visit: Visit) -> str:
    from truepass.hooks.recovery import briefing

    topics = ["common", *(["specs"] if os.path.isdir(visit.root / specs.FOLDER) else []), visit.settings.mode]
    rules = "\n".join(visit.text(say(f"gate.rules.{topic}", program=visit.program)) for topic in topics)
    return f"{rules}\n{briefing(visit, room=max(_INTRODUCTION - len(rules) - 1, _INTRODUCTION // 2))}".rstrip()


def _drop_old_files(visit: Visit) -> None:
    from truepass.worktree.pruning import KEPT_SECONDS

    for name in (BOOKMARKS, stopwatch.FOLDER):
        folder = visit.root / ".truepass" / "local" / name
        # A cloned repository may bring a link by this name, to a folder of the user's own files.
        if os.path.realpath(folder) != str(folder):
            continue
        with suppress(OSError):
            for path in folder.iterdir():
                if path.lstat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()


def _prompt(visit: Visit) -> Answer:
    from truepass.hooks.recovery import reminder
    from truepass.worktree.pruning import prune

    if _is_own_refusal(visit):
        return Answer()
    prune(visit.store)
    text = masked_start(visit.event.text, _TEXT_KEPT)
    answer, recalled = Answer(), list[float]()
    try:
        answer, recalled = reminder(visit)
    finally:
        _record_with_files(visit, PromptData(visit.repository.commit("HEAD"), text, recalled))
    return answer


def _is_own_refusal(visit: Visit) -> bool:
    """Gemini CLI hands the reason for a block to the model as a prompt, which starts no turn."""
    if "truepass:" not in visit.event.text:
        return False
    latest: list[Entry[Data]] = visit.recall(StopData, PromptData, limit=3)
    refusals = (entry.data.refusal for entry in latest if isinstance(entry.data, StopData))
    return any(refusal and refusal[:40] in visit.event.text for refusal in refusals)


def _after_tool(visit: Visit, tool: ToolUse) -> Answer:
    paths = [Path(visit.event.cwd, path).absolute() for path in tool.written]
    if any(path.resolve().is_relative_to(visit.root / specs.APPROVALS) for path in paths):
        return Answer(context=visit.text(say("gate.approve.written")), notice=visit.text(say("gate.approve.edited")))
    if tool.command:
        started = stopwatch.stop(str(visit.root), visit.event)
        _record_command(visit, tool, started)
        paths = _specs_written(visit, tool.command, started)
    if not paths:
        return Answer()
    from truepass.hooks.linting import problems_in

    return Answer(context=problems_in(visit, paths))


def _record_command(visit: Visit, tool: ToolUse, started: int | None) -> None:
    snapshot, output = visit.snapshot, tool.output
    if len(output) > _OUTPUT_HEAD + _OUTPUT_TAIL:
        output = f"{masked_start(output, _OUTPUT_HEAD)}\n…\n{masked_end(output, _OUTPUT_TAIL)}"
    written = stopwatch.written_since(str(visit.root), snapshot.edited + snapshot.untracked, started) if started else []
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
    _record_with_files(visit, data)


def _specs_written(visit: Visit, command: str, started: int | None) -> list[Path]:
    """The YAML files that a command both names and wrote. A checkout writes many that the agent has no part in."""
    if not any(ending in command for ending in specs.ENDINGS) or "truepass lint" in command:
        return []
    kept = (str(path.relative_to(visit.root)) for path in (visit.root / specs.FOLDER).rglob("*"))
    paths = (*kept, *visit.snapshot.edited, *visit.snapshot.untracked)
    named = tuple(path for path in paths if path.endswith(specs.ENDINGS) and os.path.basename(path) in command)
    since = started or time.time_ns() - _USUAL_COMMAND_NS
    return [visit.root / path for path in stopwatch.written_since(str(visit.root), named, since)]


def _record_with_files(visit: Visit, data: PromptData | CommandData) -> None:
    earlier: list[Entry[Data]] = visit.recall(PromptData, CommandData, limit=1)
    visit.record(data, visit.snapshot)
    if earlier and earlier[0].tree and earlier[0].tree != visit.snapshot.tree:
        # Compared now, one at a time, the dozens of edits of a long turn do not add up at its stop.
        with suppress(GitError), visit.comparisons() as known:
            changed_files(visit.store, earlier[0].tree, visit.snapshot.tree, known)


def _stop(visit: Visit) -> Answer:
    from truepass.hooks.stop import at_stop

    return at_stop(visit)
