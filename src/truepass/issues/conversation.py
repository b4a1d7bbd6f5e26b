"""The latest conversation as the hook recorded it, so that `status` sees what the gate sees."""

from truepass.evidence.conversation.facts import Fact
from truepass.evidence.conversation.history import ConversationFacts
from truepass.evidence.conversation.hook_entries import HookEntries, step_of
from truepass.evidence.conversation.reconcile import on_current_files
from truepass.evidence.entries import CommandData, Entry, PromptData, of_kind
from truepass.evidence.ledger import Ledger
from truepass.repo.project import Project

_ENTRIES = 300
_TURNS = 4
"""Earlier turns matter only for a failure that a later pass turned green, and each command costs a parse."""


def latest_conversation(project: Project, ledger: Ledger, prompt: Entry[PromptData]) -> tuple[list[Fact], HookEntries]:
    """The facts of the conversation with this prompt. Edits are read from the snapshots, as there is no transcript."""
    entries: list[Entry[PromptData | CommandData]] = ledger.entries(
        PromptData, CommandData, session=prompt.session, limit=_ENTRIES
    )
    # Where the gate is installed twice, each event was recorded twice.
    entries = [entry for entry in reversed(entries) if entry.scope == prompt.scope]
    prompts = of_kind(PromptData, entries)
    if len(prompts) > _TURNS:
        entries = [entry for entry in entries if entry.id >= prompts[-_TURNS].id]
    if all(entry.id != prompt.id for entry in entries):
        entries.insert(0, prompt)
    history = ConversationFacts(str(project.root), tests=project.settings.tests, sources=project.settings.sources)
    for entry in entries:
        history.add(step_of(entry))
    hook_entries = HookEntries(prompt, {f"entry {entry.id}": entry for entry in of_kind(CommandData, entries)})
    has_other_agents = ledger.has_others(prompt.session or "", prompt.id)
    store, snapshot, settings = project.store, project.snapshot, project.settings
    return on_current_files(
        store, snapshot, settings, ledger, history.facts, hook_entries, has_other_agents=has_other_agents
    ), hook_entries
