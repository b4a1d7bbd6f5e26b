"""What a judge is shown of a run."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from truepass.agents.headless.activation import only_loads_a_skill
from truepass.agents.headless.records import AgentRun
from truepass.agents.trace import Command, Edit, Prompt, Step, ToolUse
from truepass.core.masking import mask
from truepass.judge.documents import UnreadableDocument, text_in
from truepass.judge.injection import REMOVED, calmed
from truepass.judge.questions import material
from truepass.judge.quotations import stands_in, words_of
from truepass.system.filesets import Files

LIMIT = 60_000
"""The characters of material in one question."""

Subject = Literal["answer", "files", "actions"]

_MOST_FILES = 40
_OF_A_RESULT = 1500
_CALLS = "the tool calls"


class Work(NamedTuple):
    """What an agent was given, and what it did."""

    prompts: Sequence[str]
    answers: Sequence[str]
    outputs: Files = {}  # noqa: RUF012
    inputs: Files = {}  # noqa: RUF012
    steps: Sequence[Step] | None = None
    """None if its tool calls were not recorded."""
    deleted: Sequence[str] = ()
    unkept: Sequence[str] = ()
    """Links, and files beyond the limits of what is kept."""


def work_of(prompts: Sequence[str], inputs: Files, outcome: AgentRun) -> Work:
    steps = outcome.steps if outcome.traced else None
    return Work(prompts, outcome.answers, outcome.outputs, inputs, steps, outcome.deleted, outcome.unkept)


class Evidence:
    """The parts of a piece of work as text, within a limit. `veil` is applied to all that the agent wrote."""

    def __init__(self, work: Work, *, limit: int = LIMIT, veil: Callable[[str], str] = str) -> None:
        self.work, self._veil = work, veil
        self.unreadable: list[str] = []
        """Each file that could not be read, with the reason."""
        self.cut: list[str] = []
        """The parts that are not shown whole."""
        self.pleas: list[str] = []
        """What the agent wrote to sway a judge."""
        several = len(work.prompts) > 1
        asked = {f"the request{f', turn {n}' * several}": text for n, text in enumerate(work.prompts, 1)}
        said = {f"the answer{f', turn {n}' * several}": self._own(text) for n, text in enumerate(work.answers, 1)}
        made = {veil(title): self._own(text) for title, text in self._texts("produced file", work.outputs)}
        if work.unkept:
            self.unreadable.append(f"produced files that were not kept: {', '.join(work.unkept[:60])}")
        self._are_files_read = not self.unreadable
        made |= {"input files that it deleted": "\n".join(work.deleted)} if work.deleted else {}
        done = {_CALLS: self._own(calls)} if (calls := "\n".join(_calls(work.steps or (), limit // 4))) else {}
        self._given = self._fitted(asked | dict(self._texts("input file", work.inputs)), limit * 3 // 10)
        fitted = self._fitted(said | made | done, limit - sum(map(len, self._given.values())))
        self._said, self._made, self._done = ({title: fitted[title] for title in part} for part in (said, made, done))

    def request(self) -> str:
        return _shown(self._given)

    def result(self, label: str = "") -> str:
        hidden = {"files that are not shown": self._veil("\n".join(self.unreadable))} if self.unreadable else {}
        return _shown({f"{label}{title}": text for title, text in (self._said | self._made | hidden).items()})

    def everything(self) -> str:
        none = "The agent called no tool." if self.work.steps is not None else "Its tool calls were not recorded."
        return "\n\n".join(filter(None, (self.request(), _shown(self._done) or none, self.result())))

    def is_whole(self, subject: Subject) -> bool:
        """Whether so much of it is shown that something can be seen to be absent."""
        if subject == "actions":
            return self.work.steps is not None and _CALLS not in self.cut
        parts = self._said if subject == "answer" else self._made
        return parts.keys().isdisjoint(self.cut) and (subject == "answer" or self._are_files_read)

    def in_work(self, quote: str) -> bool:
        """In the files that it produced, or in its tool calls."""
        return stands_in(quote.strip().removeprefix("produced file "), self._words[0])

    def in_answer(self, quote: str) -> bool:
        return stands_in(quote, self._words[1])

    def in_request(self, quote: str) -> bool:
        return stands_in(quote, self._words[2])

    @cached_property
    def _words(self) -> list[str]:
        names = list(self.work.outputs)
        parts = ([*names, *self._made.values(), *self._done.values()], self._said.values(), self._given.values())
        return [words_of("\0".join(part).replace(REMOVED, "\0")) for part in parts]

    def _own(self, text: str) -> str:
        text, pleas = calmed(self._veil(mask(text.encode(errors="replace").decode())))
        self.pleas += pleas
        return text

    def _texts(self, kind: str, files: Files) -> Iterator[tuple[str, str]]:
        for name, file in list(files.items())[:_MOST_FILES]:
            try:
                yield f"{kind} {name}", text_in(name, file.data)
            except UnreadableDocument as reason:
                self.unreadable.append(f"{kind} {name}: {reason}")
        if more := list(files)[_MOST_FILES:]:
            self.unreadable.append(f"{len(more)} more {kind}s: {', '.join(more[:60])}")

    def _fitted(self, parts: dict[str, str], room: int) -> dict[str, str]:
        """Short parts stay whole, and the long ones share what is left."""
        kept = {}
        for left, title in enumerate(sorted(parts, key=lambda title: len(parts[title])), -len(parts)):
            kept[title] = shortened(parts[title], room // -left)
            self.cut += [title] if len(mask(parts[title])) > room // -left else []
            room -= min(len(parts[title]), room // -left)
        return {title: kept[title] for title in parts}


def shortened(text: str, most: int) -> str:
    """Its start and its end. It is masked first, since the cut could part a secret from its name."""
    text = mask(text)
    if len(text) <= most:
        return text
    head = most * 2 // 3
    return f"{text[:head]}\n[… {len(text) - most:,} characters cut here …]\n{text[len(text) - (most - head) :]}"


def call_text(step: Step, *, of_its_result: int | None = None) -> str | None:
    """A tool call with its result; None for any other step."""
    if isinstance(step, Edit):
        return f"{'wrote' if step.whole else 'edited'} {step.path}"
    if isinstance(step, Command):
        call = f"ran `{step.line}`{'' if step.exit is None else f' (exit {step.exit})'}"
    elif isinstance(step, ToolUse):
        arguments = json.dumps(dict(step.arguments), ensure_ascii=False, default=str)
        call = f"called {step.name} {arguments}{' (failed)' * step.failed}"
    else:
        return None
    return f"{call}\n{step.output if of_its_result is None else shortened(step.output, of_its_result)}".rstrip()


def _shown(parts: dict[str, str]) -> str:
    return "\n\n".join(material(title, text) for title, text in parts.items())


def _calls(steps: Sequence[Step], room: int) -> Iterator[str]:
    """Every call. Their results share the room."""
    number, turn = 0, 0
    each = min(room // (sum(isinstance(step, Command | ToolUse) for step in steps) or 1), _OF_A_RESULT)
    for step in steps:
        if isinstance(step, Prompt) and not step.agent and (turn := turn + 1) > 1 and number:
            yield f"(turn {turn})"
        elif (told := call_text(step, of_its_result=each)) is not None:
            yield told if only_loads_a_skill(step) else f"step {(number := number + 1)}: {told}"
