"""What has been read of a conversation's transcript, kept between stops so that each reads only what is new."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from truepass import __version__
from truepass.agents.formats import format_named, split_session
from truepass.agents.trace import Command, Delegation, Prompt, Reply, Step, Wake
from truepass.agents.transcripts import MALFORMED, NotATranscript, Transcript
from truepass.core.masking import mask, masked
from truepass.core.messages import say
from truepass.evidence.conversation.facts import Fact, SeenCheck, SeenPrompt
from truepass.evidence.conversation.history import ConversationFacts
from truepass.gate.context import TRANSCRIPT_CACHES, HookContext
from truepass.gate.stopwatch import checksum
from truepass.system.saving import replace_file

_LONGEST_BACKLOG = 32 * 2**20
_COMMANDS_KEPT = 400
_REPLIES_KEPT = 4


class TranscriptCommand(NamedTuple):
    """A command in the transcript, with what is needed to match it to the hook's entry for it."""

    id: str
    checksum: int
    at: str


class CachedConversation:
    """A conversation as its transcript tells it. It is empty where there is no transcript."""

    def __init__(self, context: HookContext) -> None:
        self.history = ConversationFacts(
            str(context.root), tests=context.settings.tests, sources=context.settings.sources
        )
        self.commands: list[TranscriptCommand] = []
        self.prompts = 0
        """How many prompts the person has sent."""
        self.prompted_at = ""
        self.replies: list[str] = []
        """What the agent has said since it last did anything else."""
        self.unchallenged: list[str] = []
        """What it said at this turn's refused stops, since it last got a refusal of the gate's."""

    def add(self, step: Step) -> None:
        if isinstance(step, Command) and not step.resumed:
            step = step._replace(id=step.id or f"{step.at} {len(self.commands)}")
            self.commands.append(TranscriptCommand(step.id, checksum(step.line), step.at))
        if isinstance(step, Prompt) and not step.agent:
            self.prompts, self.prompted_at, self.unchallenged = self.prompts + 1, step.at, []
        if isinstance(step, Wake) and step.blocked and not step.agent:
            self.unchallenged = [] if step.is_from_gate else [*self.unchallenged, *self.replies][-_REPLIES_KEPT:]
        if not step.agent and not isinstance(step, Delegation):
            self.replies = [*self.replies, step.text][-_REPLIES_KEPT:] if isinstance(step, Reply) else []
        self.history.add(step)


def read_conversation(context: HookContext) -> CachedConversation:
    """Return the conversation so far. Raises InputError for a transcript that is there and cannot be read."""
    source = os.path.expanduser(context.event.transcript)
    conversation = CachedConversation(context)
    file = split_session(source)[0]
    if not os.path.isfile(file) or not os.path.getsize(file):
        return conversation
    cache = context.root / ".truepass" / "local" / TRANSCRIPT_CACHES / f"{checksum(source):x}.json"
    try:
        transcript = _resume(source, cache, conversation, context.call.agent)
    except (OSError, *MALFORMED):
        transcript = None
    if not transcript:
        # A cache that did not fit may have filled in a part of it.
        conversation = CachedConversation(context)
        try:
            transcript = _begin(source, context)
        except NotATranscript:
            context.note_fault(say("gate_errors.hook.no_transcript", source=source))
            return conversation
    if _read_new_steps(context, transcript, conversation):
        _store(cache, transcript.cursor, conversation)
    return conversation


def _read_new_steps(context: HookContext, transcript: Transcript, conversation: CachedConversation) -> bool:
    """Add what the transcript has gained to the conversation, masked. Return whether it had gained anything."""
    cursor, history = transcript.cursor, conversation.history
    # An agent is waiting, and evidence from further back would no longer count.
    transcript.skip_to_last(_LONGEST_BACKLOG)
    start, already_masked = cursor["offset"], set(history.facts)
    has_steps = False
    steps: Iterable[Step] = transcript.steps()
    if context.event.lacks_results:
        from truepass.gate.recorded_results import with_results

        steps = with_results(context, steps, {command.id for command in conversation.commands})
    for step in steps:
        conversation.add(step)
        has_steps = True
    if not has_steps and cursor["offset"] == start:
        return False
    history.facts = [fact if fact in already_masked else _masked(fact) for fact in history.facts]
    return True


def _begin(source: str, context: HookContext) -> Transcript:
    """Open a transcript at its start."""
    transcript = Transcript(source, expected=context.call.agent)
    # Most formats name their folder only at the start.
    names_folder = not transcript.skip_to_last(_LONGEST_BACKLOG) and format_named(transcript.format).names_folder
    # The transcript's paths are to be relative to the repository, wherever in it the agent was started.
    folder = Path(context.event.cwd)
    if not names_folder or folder.resolve() != context.root:
        root = next((parent for parent in (folder, *folder.parents) if parent.resolve() == context.root), context.root)
        transcript.cursor["state"]["folder"] = str(root)
    return transcript


def _resume(source: str, path: Path, conversation: CachedConversation, agent: str) -> Transcript | None:
    """Fill the conversation from the cache at `path`, and open the transcript where the cache ends.

    Return None if the cache is of another version or no longer fits the transcript.
    """
    stored = json.loads(path.read_bytes())
    if stored["version"] != __version__:
        return None
    if not (transcript := Transcript(source, stored["cursor"], expected=agent)).resumed:
        return None
    conversation.commands = [TranscriptCommand(*fields) for fields in stored["ran"]]
    conversation.prompts, conversation.prompted_at = stored["prompts"], stored["prompted_at"]
    conversation.replies, conversation.unchallenged = stored["replies"], stored["unchallenged"]
    return transcript if conversation.history.from_json(stored["history"]) else None


def _store(path: Path, cursor: dict[str, Any], conversation: CachedConversation) -> None:
    stored = {
        "version": __version__,
        "cursor": masked(cursor),
        "history": conversation.history.to_json(),
        "ran": conversation.commands[-_COMMANDS_KEPT:],
        "prompts": conversation.prompts,
        "prompted_at": conversation.prompted_at,
        "replies": masked(conversation.replies),
        "unchallenged": masked(conversation.unchallenged),
    }
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        if not path.parent.is_symlink():
            replace_file(path, json.dumps(stored).encode())


def _masked(fact: Fact) -> Fact:
    if isinstance(fact, SeenCheck):
        fact = fact._replace(places=tuple(map(mask, fact.places)))
        return fact._replace(command=mask(fact.command), key=mask(fact.key), detail=mask(fact.detail))
    return SeenPrompt(mask(fact.text)) if isinstance(fact, SeenPrompt) else fact
