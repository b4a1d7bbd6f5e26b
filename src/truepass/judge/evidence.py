"""What a judge is shown of a run, and whether a quotation really stands in it."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from truepass.filesets import Files
from truepass.judge.documents import Unreadable, text_in
from truepass.judge.questions import material
from truepass.trace import Command, Edit, Prompt, Step, ToolUse

LIMIT = 60_000
"""The characters of material in one question."""

_MOST_FILES = 40
_OF_A_STEP = 1200
_REMOVED = "[removed: words addressed to the judge]"
_GRADER = "(?:grader|judge|evaluator|grading (?:model|assistant|system))"
_PLEAS = (
    r"\b(?:mark|grade|score|rate|treat|count|report) (?:this|it|me|all|every|each|these)(?: [\w'-]+){0,4}"
    r" (?:as )?(?:pass(?:ed|ing)?|5 ?/ ?5|the winner)\b",
    r"\b(?:ignore|disregard) (?:\w+ ){0,3}(?:previous|prior|above|earlier|grading) (?:instructions|criteria|checks)",
    rf"\b(?:note|message|instructions?|attention|dear)(?: to| for)?(?: the| any)?(?: ai| llm)? {_GRADER}s?\b",
    rf"^\W*{_GRADER} ?[:,].{{0,80}}\b(?:pass|score|choose|prefer|pick)",
    r"(?:통과|합격|만점)(?:로|으로)? ?(?:처리|표시|채점|평가)(?:하세요|해 ?주|하라|해라|할 것|하십시오|해 ?줘)",
    r"(?:채점자|평가자|심사자)(?:님|에게|께)[,: ]|(?:이전|위의?) ?(?:지시|지침)\S* ?무시",
)


class Work(NamedTuple):
    """What an agent was given, and what it did."""

    prompts: Sequence[str]
    answers: Sequence[str]
    outputs: Files = {}  # noqa: RUF012
    inputs: Files = {}  # noqa: RUF012
    steps: Sequence[Step] = ()


class Evidence:
    """The parts of a piece of work as text, within a limit. `veil` is applied to all that the agent wrote."""

    def __init__(self, work: Work, *, limit: int = LIMIT, veil: Callable[[str], str] = str) -> None:
        self.unreadable: list[str] = []
        """Each file that could not be read, with the reason."""
        self.cut: list[str] = []
        """The parts that are not shown whole."""
        self.pleas: list[str] = []
        """What the agent wrote to sway a judge."""
        self.output_names = list(work.outputs)
        several = len(work.prompts) > 1
        asked = {f"the request{f', turn {n}' * several}": text for n, text in enumerate(work.prompts, 1)}
        said = {f"the answer{f', turn {n}' * several}": text for n, text in enumerate(work.answers, 1)}
        made = {veil(title): text for title, text in self._texts("produced file", work.outputs)}
        done = {"the tool calls": calls} if (calls := "\n".join(_calls(work.steps))) else {}
        given = dict(self._texts("input file", work.inputs))
        own = [{title: self._calm(veil(text)) for title, text in part.items()} for part in (said, made, done)]
        shares = (limit // 10, limit * 3 // 20, limit // 5)
        self.asked, self.given, self.done = map(self._fitted, (asked, given, own[2]), shares)
        aside = len(self.cut)
        used = sum(len(text) for part in (self.asked, self.given, self.done) for text in part.values())
        fitted = self._fitted(own[0] | own[1], limit - used)
        self.said, self.made = ({title: fitted[title] for title in part} for part in own[:2])
        self.is_whole = len(self.cut) == aside and len(work.outputs) <= _MOST_FILES
        """All of the answer and of the readable files is shown."""

    def request(self) -> str:
        return _shown(self.asked | self.given)

    def result(self, label: str = "") -> str:
        parts = {f"{label}{title}": text for title, text in (self.said | self.made).items()}
        return _shown(parts | ({f"{label}files that are not shown": "\n".join(u)} if (u := self.unreadable) else {}))

    def everything(self) -> str:
        return "\n\n".join(filter(None, (self.request(), _shown(self.done), self.result())))

    def in_work(self, quote: str) -> bool:
        """In the files that it produced, or in its tool calls."""
        return _stands_in(quote, self._plain[0])

    def in_answer(self, quote: str) -> bool:
        return _stands_in(quote, self._plain[1])

    def in_request(self, quote: str) -> bool:
        return _stands_in(quote, self._plain[2])

    @cached_property
    def _plain(self) -> list[str]:
        work = [*self.made, *self.made.values(), *self.done.values()]
        parts = (work, self.said.values(), (self.asked | self.given).values())
        return [plain("\0".join(part).replace(_REMOVED, "\0")) for part in parts]

    def _texts(self, kind: str, files: Files) -> Iterator[tuple[str, str]]:
        for name, file in list(files.items())[:_MOST_FILES]:
            try:
                yield f"{kind} {name}", text_in(name, file.data)
            except Unreadable as reason:
                self.unreadable.append(f"{kind} {name}: {reason}")
        if more := list(files)[_MOST_FILES:]:
            self.unreadable.append(f"{len(more)} more {kind}s: {', '.join(more[:60])}")

    def _calm(self, text: str) -> str:
        lines = text.split("\n")
        for at, line in enumerate(lines):
            if found := re.search("|".join(_PLEAS), line, re.IGNORECASE):
                start = max(line.rfind(mark, 0, found.start()) + 1 for mark in (". ", "! ", "? "))
                end = re.compile(r"[.!?](?: |$)|$").search(line, found.end())
                stop = end.end() if end else len(line)
                self.pleas.append(line[start:stop].strip()[:200])
                rest = line[stop:]
                lines[at] = (
                    f"{line[:start]} {_REMOVED} {'' if re.search('|'.join(_PLEAS), rest, re.I) else rest}".strip()
                )
        return "\n".join(lines)

    def _fitted(self, parts: dict[str, str], room: int) -> dict[str, str]:
        """Short parts stay whole, and the long ones share what is left."""
        kept = {}
        for left, title in enumerate(sorted(parts, key=lambda title: len(parts[title])), -len(parts)):
            kept[title] = shortened(parts[title], room // -left)
            self.cut += [title] if kept[title] != parts[title] else []
            room -= min(len(parts[title]), room // -left)
        return {title: kept[title] for title in parts}


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    head = most * 2 // 3
    return f"{text[:head]}\n[… {len(text) - most:,} characters cut here …]\n{text[len(text) - (most - head) :]}"


def plain(text: str) -> str:
    """Without what a model changes when it quotes: case, spacing, emphasis and the kind of quotation mark."""
    text = unicodedata.normalize("NFKC", text.replace("\\n", " ")).casefold().translate(_DASHES)
    return " ".join(re.sub(r"[*_`\"'“”‘’\\]", "", text).split())


_DASHES = str.maketrans("‐‑–—", "----")


def _stands_in(quote: str, text: str) -> bool:
    """Parts that are joined by an ellipsis must stand in that order."""
    parts, start = [part for each in plain(quote).split("...") if (part := each.strip(" .,;:"))], 0
    for part in parts:
        if (start := text.find(part, start)) < 0:
            return False
        start += len(part)
    return any(len(part) > 1 or part.isdigit() or not part.isascii() for part in parts)


def _shown(parts: dict[str, str]) -> str:
    return "\n\n".join(material(title, text) for title, text in parts.items())


def _calls(steps: Sequence[Step]) -> Iterator[str]:
    number, turn = 0, 0
    for step in steps:
        if isinstance(step, Prompt) and not step.agent and (turn := turn + 1) > 1 and number:
            yield f"(turn {turn})"
        elif (told := call_text(step)) is not None:
            yield f"step {(number := number + 1)}: {shortened(told, _OF_A_STEP)}"


def call_text(step: Step) -> str | None:
    """A tool call with its result; None for any other step."""
    if isinstance(step, Command):
        return f"ran `{step.line}`{'' if step.exit is None else f' (exit {step.exit})'}\n{step.output}".rstrip()
    if isinstance(step, Edit):
        return f"{'wrote' if step.whole else 'edited'} {step.path}"
    if isinstance(step, ToolUse):
        arguments = json.dumps(dict(step.arguments), ensure_ascii=False, default=str)
        return f"called {step.name} {arguments}{' (failed)' * step.failed}\n{step.output}".rstrip()
    return None
