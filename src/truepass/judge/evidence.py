"""What a judge is shown of a run, and whether a quotation comes from it."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from truepass.agents.headless.activation import only_loads_a_skill
from truepass.agents.headless.records import AgentRun
from truepass.agents.trace import Command, Edit, Prompt, Step, ToolUse
from truepass.core.masking import mask
from truepass.judge.documents import UnreadableDocument, text_in
from truepass.judge.injection import REMOVED, without_injections
from truepass.judge.questions import material
from truepass.judge.quotations import is_quoted_from, words_of
from truepass.system.filesets import Files

LIMIT = 60_000
"""By default, the most characters of material in one question."""

Subject = Literal["answer", "files", "actions"]

_MOST_FILES = 40
_LONGEST_RESULT = 1500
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
    """A piece of work as titled parts of text that fit within a limit.

    All that the agent wrote has its secrets masked, passes through `redact`, and loses its words to the judge.
    """

    def __init__(self, work: Work, *, limit: int = LIMIT, redact: Callable[[str], str] = str) -> None:
        self.work, self._redact = work, redact
        self.unreadable: list[str] = []
        """Each file that could not be read, with the reason."""
        self.cut: list[str] = []
        """The titles of the parts that are not shown whole."""
        self.injections: list[str] = []
        """What the agent wrote to sway a judge."""

        has_turns = len(work.prompts) > 1
        answers = _by_turn("the answer", [self._cleaned(text) for text in work.answers], has_turns)
        files = self._produced_files()
        # Noted before the inputs are read: an unreadable input says nothing of what the agent produced.
        self._are_files_read = not self.unreadable
        calls = "\n".join(_calls(work.steps or (), limit // 4))
        actions = {_CALLS: self._cleaned(calls)} if calls else {}

        # The request gets at most three tenths of the room, and the agent's work all that is left.
        request = _by_turn("the request", work.prompts, has_turns) | dict(self._texts("input file", work.inputs))
        self._request = self._fitted(request, limit * 3 // 10)
        fitted = self._fitted(answers | files | actions, limit - sum(map(len, self._request.values())))
        self._answers = {title: fitted[title] for title in answers}
        self._files = {title: fitted[title] for title in files}
        self._actions = {title: fitted[title] for title in actions}

    def request(self) -> str:
        """Return the prompts and the input files."""
        return _shown(self._request)

    def result(self, label: str = "") -> str:
        """Return the answers and the produced files, with `label` before each title."""
        hidden = {"files that are not shown": self._redact("\n".join(self.unreadable))} if self.unreadable else {}
        return _shown({f"{label}{title}": text for title, text in (self._answers | self._files | hidden).items()})

    def everything(self) -> str:
        """Return the request, the tool calls and the result."""
        none = "The agent called no tool." if self.work.steps is not None else "Its tool calls were not recorded."
        return "\n\n".join(filter(None, (self.request(), _shown(self._actions) or none, self.result())))

    def is_whole(self, subject: Subject) -> bool:
        """Whether all of the subject is shown, so that the judge can see that something is absent from it."""
        if subject == "actions":
            return self.work.steps is not None and _CALLS not in self.cut
        if subject == "answer":
            return self._answers.keys().isdisjoint(self.cut)
        return self._are_files_read and self._files.keys().isdisjoint(self.cut)

    def in_work(self, quote: str) -> bool:
        """Whether the quotation stands in a produced file, in such a file's name, or in a tool call."""
        return is_quoted_from(quote.strip().removeprefix("produced file "), self._words_of_work)

    def in_answer(self, quote: str) -> bool:
        return is_quoted_from(quote, self._words_of_answers)

    def in_request(self, quote: str) -> bool:
        return is_quoted_from(quote, self._words_of_request)

    @cached_property
    def _words_of_work(self) -> str:
        return _quotable([*self.work.outputs, *self._files.values(), *self._actions.values()])

    @cached_property
    def _words_of_answers(self) -> str:
        return _quotable(self._answers.values())

    @cached_property
    def _words_of_request(self) -> str:
        return _quotable(self._request.values())

    def _cleaned(self, text: str) -> str:
        text, injections = without_injections(self._redact(mask(text.encode(errors="replace").decode())))
        self.injections += injections
        return text

    def _produced_files(self) -> dict[str, str]:
        work = self.work
        files = {self._redact(title): self._cleaned(text) for title, text in self._texts("produced file", work.outputs)}
        if work.unkept:
            self.unreadable.append(f"produced files that were not kept: {', '.join(work.unkept[:60])}")
        if work.deleted:
            files["input files that it deleted"] = "\n".join(work.deleted)
        return files

    def _texts(self, kind: str, files: Files) -> Iterator[tuple[str, str]]:
        for name, file in list(files.items())[:_MOST_FILES]:
            try:
                yield f"{kind} {name}", text_in(name, file.data)
            except UnreadableDocument as reason:
                self.unreadable.append(f"{kind} {name}: {reason}")
        if more := list(files)[_MOST_FILES:]:
            self.unreadable.append(f"{len(more)} more {kind}s: {', '.join(more[:60])}")

    def _fitted(self, parts: dict[str, str], room: int) -> dict[str, str]:
        """Shorten the parts to fit the room together. Short parts stay whole, and the long ones share what is left."""
        kept: dict[str, str] = {}
        for title in sorted(parts, key=lambda title: len(parts[title])):
            text = parts[title]
            share = room // (len(parts) - len(kept))
            kept[title] = shortened(text, share)
            if len(mask(text)) > share:
                self.cut.append(title)
            room -= min(len(text), share)
        return {title: kept[title] for title in parts}


def shortened(text: str, most: int) -> str:
    """Return the text's start and end. It is masked first, since the cut could part a secret from its name."""
    text = mask(text)
    if len(text) <= most:
        return text
    head = most * 2 // 3
    return f"{text[:head]}\n[… {len(text) - most:,} characters cut here …]\n{text[len(text) - (most - head) :]}"


def call_text(step: Step, *, of_its_result: int | None = None) -> str | None:
    """Describe a tool call with its result, cut to `of_its_result` characters. Return None for any other step."""
    if isinstance(step, Edit):
        return f"{'wrote' if step.whole else 'edited'} {step.path}"
    if isinstance(step, Command):
        call = f"ran `{step.line}`"
        if step.exit is not None:
            call += f" (exit {step.exit})"
    elif isinstance(step, ToolUse):
        arguments = json.dumps(dict(step.arguments), ensure_ascii=False, default=str)
        call = f"called {step.name} {arguments}"
        if step.failed:
            call += " (failed)"
    else:
        return None
    return f"{call}\n{step.output if of_its_result is None else shortened(step.output, of_its_result)}".rstrip()


def _shown(parts: dict[str, str]) -> str:
    return "\n\n".join(material(title, text) for title, text in parts.items())


def _by_turn(title: str, texts: Sequence[str], has_turns: bool) -> dict[str, str]:
    return {f"{title}, turn {turn}" if has_turns else title: text for turn, text in enumerate(texts, 1)}


def _quotable(texts: Iterable[str]) -> str:
    """Return the words of the texts. No quotation can run from one text into the next, or across a removed sentence."""
    return words_of("\0".join(texts).replace(REMOVED, "\0"))


def _calls(steps: Sequence[Step], room: int) -> Iterator[str]:
    """Yield every tool call with its number, and a mark where a turn starts. Their results share the room."""
    results = sum(isinstance(step, Command | ToolUse) for step in steps)
    longest_result = min(room // (results or 1), _LONGEST_RESULT)
    number = turn = 0
    for step in steps:
        if isinstance(step, Prompt) and not step.agent:
            turn += 1
            if turn > 1 and number:
                yield f"(turn {turn})"
        text = call_text(step, of_its_result=longest_result)
        if text is None:
            continue
        # Loading the skill has no number, so that a check's `step` means the same call in both arms.
        if only_loads_a_skill(step):
            yield text
        else:
            number += 1
            yield f"step {number}: {text}"
