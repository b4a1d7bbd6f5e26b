"""The transcript's facts, corrected by the snapshots: it tells what was meant to change, they tell what did."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from truepass.evidence.conversation.differences import Differences, is_program
from truepass.evidence.conversation.facts import RUNNING, Fact, SeenCheck, SeenEdit, SeenPrompt
from truepass.evidence.conversation.hook_entries import HookEntries
from truepass.evidence.conversation.timeline import Timeline
from truepass.evidence.entries import CommandData, Data, Entry, PromptData, StartData
from truepass.repo.snapshot import Snapshot
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

_MOST_STRETCHES = 40
_MOST_COMPARED = 3
_GIT_MOVES = ("git pull", "git checkout", "git switch", "git merge", "git rebase", "git reset", "gh pr")
_WRITERS = ((Purpose.BUILD, Purpose.FORMAT, Purpose.LINT), (Purpose.RUN,), (Purpose.CHORE,))


class Segment(NamedTuple):
    """The facts up to a snapshot, from the one before it. The last of them are the entry's own."""

    facts: list[Fact]
    entry: Entry[Data]
    key: str
    """The id of the entry's command; empty for a prompt and for the present."""

    @property
    def written(self) -> Sequence[str]:
        """The files that changed while the entry's command ran."""
        return self.entry.data.written if isinstance(self.entry.data, CommandData) else ()


def corrected(
    snapshot: Snapshot,
    facts: Sequence[Fact],
    hook_entries: HookEntries,
    differences: Differences,
    *,
    has_other_agents: bool,
) -> list[Segment]:
    """`has_other_agents` says that other agents work on these files too."""
    # The present has no entry of its own. Only the files of this one are read.
    now = Entry(StartData(), snapshot.fingerprint, snapshot.tree)
    stretches = _split(facts, hook_entries, now)
    timeline = Timeline(facts)
    is_bystander = not timeline.edits(EditEffect.BEHAVIOR) and not timeline.checks(RUNNING, timeline.start)
    foreign: list[SeenEdit] = []
    moves = [
        place for place in range(1, len(stretches)) if stretches[place].entry.tree != stretches[place - 1].entry.tree
    ]
    for place in moves[-_MOST_STRETCHES:]:
        stretch = stretches[place]
        changes = _untold(stretches[place - 1].entry, stretch, differences)
        if is_bystander and _is_foreign(stretch, has_other_agents):
            foreign += changes
        else:
            _insert(stretch, changes)
    _add_changed_variables(stretches, differences)
    _cancel_what_was_undone(snapshot, stretches, differences)
    if foreign:
        # They expire earlier evidence, but do not make this a turn that changed code.
        opening = stretches[_turn_start(stretches)].facts
        place = max(Timeline(opening).start - 1, 0)
        opening[place:place] = foreign
    return stretches


def _turn_start(stretches: list[Segment]) -> int:
    """The place of the stretch that holds the last prompt."""
    prompts = (place for place, one in enumerate(stretches) if any(isinstance(fact, SeenPrompt) for fact in one.facts))
    return max(prompts, default=0)


def _split(facts: Sequence[Fact], hook_entries: HookEntries, now: Entry[Data]) -> list[Segment]:
    ends = {fact.id: place for place, fact in enumerate(facts) if not isinstance(fact, SeenPrompt)}
    marks: dict[int, tuple[Entry[Data], str]] = {
        ends[key]: (entry, key) for key, entry in hook_entries.commands.items() if key in ends and entry.tree
    }
    if hook_entries.prompt and (start := Timeline(facts).start):
        marks[start - 1] = (hook_entries.prompt, "")
    stretches: list[Segment] = []
    begin = 0
    for end, (entry, key) in sorted(marks.items()):
        stretches.append(Segment(list(facts[begin : end + 1]), entry, key))
        begin = end + 1
    return [*stretches, Segment(list(facts[begin:]), now, "")]


def _untold(before: Entry[Data], stretch: Segment, differences: Differences) -> list[SeenEdit]:
    written = stretch.written
    changes = [fact for fact in stretch.facts if isinstance(fact, SeenEdit)]
    told = [change for change in changes if change.id == stretch.key or change.path not in written]
    paths = {change.path for change in told if change.effect is EditEffect.BEHAVIOR or change.throwaway}
    found = differences.between(str(before.tree), str(stretch.entry.tree), known=paths.__contains__)
    return [SeenEdit("")] if found is None else found


def _is_foreign(stretch: Segment, has_other_agents: bool) -> bool:
    if any(isinstance(fact, SeenCheck) and fact.key.startswith(_GIT_MOVES) for fact in stretch.facts):
        return True
    return has_other_agents and not stretch.written


def _insert(stretch: Segment, changes: list[SeenEdit]) -> None:
    """Before the command that the stretch ends with; but code that this command wrote, after the part that wrote it."""
    facts = stretch.facts
    own = [place for place, fact in enumerate(facts) if stretch.key and getattr(fact, "id", "") == stretch.key]
    if not own:
        # Between two prompts, or after the last command that was seen. Later commands have only the transcript's word.
        facts[_unseen_place(stretch) : _unseen_place(stretch)] = changes
        return
    written = set(stretch.written)
    checks = [(place, fact) for place in own if isinstance(fact := facts[place], SeenCheck)]
    moved = [place for place, check in checks if check.key.startswith(_GIT_MOVES)]
    writers = moved or next(
        (
            found
            for purposes in _WRITERS
            if (found := [at for at, check in checks if check.purpose in purposes and not check.key.startswith("git ")])
        ),
        [],
    )
    late = [change for change in changes if writers and (moved or (change.path in written and is_program(change.path)))]
    if late:
        facts[writers[-1] + 1 : writers[-1] + 1] = late
    facts[own[0] : own[0]] = [change for change in changes if change not in late]


def _unseen_place(stretch: Segment) -> int:
    """Where an edit that nothing tells of most likely fell: before the prompt, or before the runs that were missed."""
    facts = stretch.facts
    if isinstance(stretch.entry.data, PromptData):
        return len(facts) - 1
    start = Timeline(facts).start
    runs = (
        place for place in range(len(facts) - 1, start - 1, -1) if getattr(facts[place], "purpose", None) in RUNNING
    )
    return next(runs, len(facts))


def _add_changed_variables(stretches: list[Segment], differences: Differences) -> None:
    for earlier, later in reversed(list(pairwise(stretches))[-_MOST_STRETCHES:]):
        if not differences.has_same_variables(earlier.entry):
            _insert(later, [SeenEdit(".env")])
            return


def _cancel_what_was_undone(now: Snapshot, stretches: list[Segment], differences: Differences) -> None:
    """Once a command has left files as good as the current ones, whatever was changed later came to nothing."""
    runs = [place for place, stretch in enumerate(stretches) if stretch.key and _runs_code(stretch)]
    holding = {now.fingerprint}
    for place in reversed(runs):
        entry = stretches[place].entry
        if entry.fingerprint not in holding:
            if len(holding) > _MOST_COMPARED or _was_run_again(stretches[place:]) or not differences.is_current(entry):
                break
            holding.add(str(entry.fingerprint))
    runs = [place for place in runs if stretches[place].entry.fingerprint in holding]
    turn = _turn_start(stretches)
    opening = stretches[turn].entry
    # A turn that goes back to the files of an earlier one has changed code all the same.
    if runs and runs[0] < turn and not (isinstance(opening.data, PromptData) and differences.is_current(opening)):
        runs = [place for place in runs if place >= turn]
    if not runs:
        return
    first = runs[0]
    # Snapshots do not show ignored files, nor an edit that overtook a command which was still running.
    unseen = (*(f"{path}/" for path in (*now.extras, *stretches[first].written)), "/", "../")
    for stretch in stretches[first + 1 :]:
        elsewhere = bool(stretch.key) and stretch.entry.fingerprint not in holding
        for place, fact in enumerate(stretch.facts):
            if (
                isinstance(fact, SeenEdit)
                and fact.effect is EditEffect.BEHAVIOR
                and not f"{fact.path}/".startswith(unseen)
            ):
                stretch.facts[place] = SeenEdit(fact.path, EditEffect.COSMETIC, id=fact.id)
            elif isinstance(fact, SeenEdit) and not fact.path:
                stretch.facts[place] = SeenEdit("", EditEffect.NONE, id=fact.id)
            elif isinstance(fact, SeenCheck) and elsewhere and fact.id == stretch.key and fact.purpose in RUNNING:
                stretch.facts[place] = fact._replace(aside=True)


def _was_run_again(stretches: list[Segment]) -> bool:
    """Whether the first stretch's checks all ran again, after an edit whose text is known to change behaviour."""
    first, *later = stretches
    facts = [fact for stretch in later for fact in stretch.facts]
    edits = (at for at, fact in enumerate(facts) if isinstance(fact, SeenEdit) and fact.effect is EditEffect.BEHAVIOR)
    edited = next((at for at in edits if getattr(facts[at], "mark", "")), len(facts))
    again = {fact.key for fact in facts[edited:] if isinstance(fact, SeenCheck)}
    return all(fact.key in again for fact in first.facts if isinstance(fact, SeenCheck) and fact.id == first.key)


def _runs_code(stretch: Segment) -> bool:
    checks = (fact for fact in stretch.facts if isinstance(fact, SeenCheck) and fact.id == stretch.key)
    return any(check.purpose not in (Purpose.READ, Purpose.CHORE, Purpose.NOTHING) for check in checks)
