"""What has been read of a conversation's transcript, kept between stops so that each reads only what is new."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from truepass import __version__
from truepass.agents.trace import Command, Delegation, Prompt, Reply, Step
from truepass.agents.transcripts import MALFORMED, NotATranscript, Transcript
from truepass.core.masking import mask, masked
from truepass.evidence.conversation.facts import Fact, SeenCheck, SeenPrompt
from truepass.evidence.conversation.history import ConversationFacts
from truepass.gate.context import BOOKMARKS, HookContext
from truepass.gate.stopwatch import checksum
from truepass.system.saving import replace_file

_LONGEST_BACKLOG = 32 * 2**20
_COMMANDS_KEPT = 400


class Ran(NamedTuple):
    """A command in the transcript."""

    id: str
    checksum: int
    at: str


class CachedConversation:
    """A conversation as its transcript tells it. Empty where there is no transcript."""

    def __init__(self, context: HookContext) -> None:
        self.history = ConversationFacts(
            str(context.root), tests=context.settings.tests, sources=context.settings.sources
        )
        self.ran: list[Ran] = []
        self.prompts = 0
        self.prompted_at = ""
        self.replies: list[str] = []
        """What the agent has said since it last did anything else."""

    def add(self, step: Step) -> None:
        if isinstance(step, Command) and not step.resumed:
            step = step._replace(id=step.id or f"{step.at} {len(self.ran)}")
            self.ran.append(Ran(step.id, checksum(step.line), step.at))
        if isinstance(step, Prompt) and not step.agent:
            self.prompts, self.prompted_at = self.prompts + 1, step.at
        if not step.agent and not isinstance(step, Delegation):
            self.replies = [*self.replies[-3:], step.text] if isinstance(step, Reply) else []
        self.history.add(step)


def read_conversation(context: HookContext) -> CachedConversation:
    """Raises InputError for a transcript that is there and cannot be read."""
    source = os.path.expanduser(context.event.transcript)
    reading = CachedConversation(context)
    if not os.path.isfile(source) or not os.path.getsize(source):
        return reading
    path = context.root / ".truepass" / "local" / BOOKMARKS / f"{checksum(source):x}.json"
    try:
        transcript = _resume(source, path, reading)
    except (OSError, *MALFORMED):
        transcript = None
    if not transcript:
        reading = CachedConversation(context)
        try:
            transcript = _begin(source, context)
        except NotATranscript:
            context.note_fault(f"{source}: not a transcript that truepass can read; the stop was judged without it")
            return reading
    cursor, known = transcript.cursor, set(reading.history.facts)
    if not cursor["document"] and (end := os.path.getsize(source)) - cursor["offset"] > _LONGEST_BACKLOG:
        # An agent is waiting, and evidence from that far back would no longer count.
        cursor["offset"] = end - _LONGEST_BACKLOG
    offset, is_new = cursor["offset"], False
    for step in transcript.steps():
        reading.add(step)
        is_new = True
    if is_new or cursor["offset"] != offset:
        reading.history.facts = [fact if fact in known else _masked(fact) for fact in reading.history.facts]
        _store(path, cursor, reading)
    return reading


def _begin(source: str, context: HookContext) -> Transcript:
    transcript = Transcript(source)
    # The transcript's paths are to be relative to the repository, wherever in it the agent was started.
    folder = Path(context.event.cwd)
    if context.call.agent == "gemini" or folder.resolve() != context.root:
        root = next((parent for parent in (folder, *folder.parents) if parent.resolve() == context.root), context.root)
        transcript.cursor["state"]["folder"] = str(root)
    return transcript


def _resume(source: str, path: Path, reading: CachedConversation) -> Transcript | None:
    stored = json.loads(path.read_bytes())
    if stored["version"] != __version__ or not (transcript := Transcript(source, stored["cursor"])).resumed:
        return None
    reading.ran = [Ran(*fields) for fields in stored["ran"]]
    reading.prompts, reading.prompted_at, reading.replies = stored["prompts"], stored["prompted_at"], stored["replies"]
    return transcript if reading.history.from_json(stored["history"]) else None


def _store(path: Path, cursor: dict[str, Any], reading: CachedConversation) -> None:
    stored = {
        "version": __version__,
        "cursor": masked(cursor),
        "history": reading.history.to_json(),
        "ran": reading.ran[-_COMMANDS_KEPT:],
        "prompts": reading.prompts,
        "prompted_at": reading.prompted_at,
        "replies": masked(reading.replies),
    }
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        if not path.parent.is_symlink():
            replace_file(path, json.dumps(stored).encode())


def _masked(fact: Fact) -> Fact:
    if isinstance(fact, SeenCheck):
        return fact._replace(command=mask(fact.command), key=mask(fact.key), detail=mask(fact.detail))
    return SeenPrompt(mask(fact.text)) if isinstance(fact, SeenPrompt) else fact
