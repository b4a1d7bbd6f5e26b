"""What the gate does at each moment of an agent's work."""

import time
from collections.abc import Mapping
from contextlib import suppress

from truepass.agents.hook_events import Answer, Event, Moment, ToolUse
from truepass.hooks import Call, stopwatch
from truepass.hooks.visit import BOOKMARKS, Visit
from truepass.language import say
from truepass.worktree.git import GitError
from truepass.worktree.pruning import KEPT_SECONDS, prune

_TEXT_KEPT = 2000
_PATHS_KEPT = 200
_OUTPUT_HEAD, _OUTPUT_TAIL = 500, 2500


def answer(call: Call, event: Event) -> Answer:
    visit = Visit(call, event)
    with visit.ledger:
        match event.moment:
            case Moment.START:
                return _start(visit)
            case Moment.PROMPT:
                return _prompt(visit)
            case Moment.BEFORE_TOOL:
                return Answer()
            case Moment.AFTER_TOOL:
                return _after_tool(visit)
            case Moment.STOP:
                return _stop(visit)


def _stop(visit: Visit) -> Answer:
    from truepass.hooks.patterns import stored_patterns

    with stored_patterns(visit.root):
        from truepass.hooks.stop import at_stop

        return at_stop(visit)


def _start(visit: Visit) -> Answer:
    visit.record("start", {})
    _drop_old_files(visit)
    mode, lang = visit.settings.mode, visit.settings.lang
    rules = [say("gate.rules.common", program=visit.program), say(f"gate.rules.{mode}")]
    return Answer(context="\n".join(rule.text(lang) for rule in rules))


def _drop_old_files(visit: Visit) -> None:
    for name in (BOOKMARKS, stopwatch.FOLDER):
        with suppress(OSError):
            for path in (visit.root / ".truepass" / "local" / name).iterdir():
                if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()


def _prompt(visit: Visit) -> Answer:
    if _is_own_refusal(visit):
        return Answer()
    prune(visit.store)
    text = visit.event.text[:_TEXT_KEPT]
    _record_with_files(visit, "prompt", {"head": visit.repository.commit("HEAD"), "text": text})
    return Answer()


def _is_own_refusal(visit: Visit) -> bool:
    """Gemini CLI hands the reason for a block to the model as a prompt, which starts no turn."""
    if "truepass:" not in visit.event.text:
        return False
    latest = visit.recall("stop", "prompt", limit=3)
    return any(entry.data.get("refusal") and entry.data["refusal"][:40] in visit.event.text for entry in latest)


def _after_tool(visit: Visit) -> Answer:
    if (tool := visit.event.tool) and tool.command:
        _record_command(visit, tool)
    return Answer()


def _record_command(visit: Visit, tool: ToolUse) -> None:
    snapshot, output = visit.snapshot, tool.output
    if len(output) > _OUTPUT_HEAD + _OUTPUT_TAIL:
        output = f"{output[:_OUTPUT_HEAD]}\n…\n{output[-_OUTPUT_TAIL:]}"
    written = stopwatch.written_since_start(str(visit.root), visit.event, snapshot.edited + snapshot.untracked)
    data = {
        "call": tool.id,
        "command": tool.command[:_TEXT_KEPT],
        "checksum": stopwatch.checksum(tool.command),
        "exit_code": tool.exit_code,
        "finished": tool.finished,
        "output": output,
        "written": written[:_PATHS_KEPT],
        "made": sorted(set(written).intersection(snapshot.untracked))[:_PATHS_KEPT],
    }
    _record_with_files(visit, "command", data)


def _record_with_files(visit: Visit, kind: str, data: Mapping[str, object]) -> None:
    earlier = visit.recall("prompt", "command", limit=1)
    visit.record(kind, data, visit.snapshot)
    if earlier and earlier[0].tree and earlier[0].tree != visit.snapshot.tree:
        # Compared now, one at a time, the dozens of edits of a long turn do not add up at its stop.
        with suppress(GitError), visit.comparisons() as known:
            visit.changes(earlier[0].tree, visit.snapshot.tree, known)
