"""What an agent does in run after run: helper scripts that it writes anew, and steps that change nothing."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truepass.agents.headless.activation import only_loads_a_skill
from truepass.agents.headless.records import AgentRun
from truepass.agents.headless.scripts import SCRIPT_ENDINGS
from truepass.agents.reader import PATH_KEYS, first_text
from truepass.agents.trace import Command, Edit
from truepass.core.stats.lift import mean
from truepass.skills.evals.analysis.scores import Scored, ScoredCase
from truepass.skills.evals.records import CaseFacts, Helper
from truepass.skills.runs.traces import Call, calls_in, tool_of

_FEWEST_RUNS = 3
_LEAST_WORDS = 8
_MOST_WORDS = 60
_ALIKE = 0.5
_MOST_KINDS = 50
_INLINE = r"\b(?:python3?|node|ruby|perl)\b[^\n]*?(?:<<|\s-[ce]\s)|\bcat\s*>+\s*\S+\.(?:py|sh|m?js)\s*<<"


class Habit(NamedTuple):
    kind: str
    """`helper`, to bundle, or `idle`, to cut."""
    what: str
    runs: int
    of: int
    """The runs with the skill."""
    tokens: int | None = None
    """What a run with an idle step takes more."""


def helpers_in(outcome: AgentRun, case: CaseFacts) -> tuple[Helper, ...]:
    """The scripts that a run wrote, other than those that its case asks for."""
    scripts = {
        name: file.data[:20_000].decode(errors="replace")
        for name, file in outcome.outputs.items()
        if re.search(SCRIPT_ENDINGS, name)
    }
    for call in calls_in(outcome.steps):
        if isinstance(call, Edit) and call.whole and call.new and re.search(SCRIPT_ENDINGS, call.path):
            scripts.setdefault(call.path, call.new)
        elif isinstance(call, Command) and re.search(_INLINE, call.line[:2000]):
            scripts.setdefault(" ".join(call.line.split())[:60], call.line)
    asked = " ".join([case.prompt, *case.turns, *case.assertions])
    found = (
        (name, list(dict.fromkeys(re.findall(r"[A-Za-z_]\w{2,}", text[:20_000])))) for name, text in scripts.items()
    )
    return tuple(
        Helper(name, tuple(words[:_MOST_WORDS]))
        for name, words in found
        if len(words) >= _LEAST_WORDS and os.path.basename(name) not in asked
    )[:5]


def actions_in(outcome: AgentRun) -> tuple[str, ...]:
    """Each kind of step once, as in `Bash npm install` and `Read style.md`."""

    def action(call: Call) -> str:
        if isinstance(call, Command):
            words = re.sub(r"^cd \S+ *(?:&&|;)", "", call.line).split()[:2]
            return " ".join(["Bash", *(os.path.basename(word) for word in words if word[0] not in "-<'\"")])
        path = first_text(getattr(call, "arguments", {}), *PATH_KEYS) or ""
        return f"{tool_of(call)} {os.path.basename(path)}".strip()

    calls = (call for call in calls_in(outcome.steps) if not isinstance(call, Edit) and not only_loads_a_skill(call))
    return tuple(dict.fromkeys(action(call)[:80] for call in calls))[:_MOST_KINDS]


def habits(cases: Sequence[ScoredCase]) -> tuple[Habit, ...]:
    runs = [each for case in cases for each in case.subject]
    return (*_rewritten(runs), *sorted(_idle(cases, len(runs)), key=lambda habit: -(habit.tokens or 0))[:3])


def _rewritten(runs: Sequence[Scored]) -> Iterator[Habit]:
    kinds: list[tuple[set[str], Counter[str], set[int]]] = []
    for place, each in enumerate(runs):
        for helper in each.run.facts.helpers:
            words = set(helper.words)
            alike = (kind for kind in kinds if len(words & kind[0]) >= _ALIKE * len(words | kind[0]))
            if not (kind := next(alike, None)):
                kinds += [kind := (words, Counter(), set())] * (len(kinds) < _MOST_KINDS)
            kind[1][helper.name] += 1
            kind[2].add(place)
    for _words, names, places in kinds:
        if len(places) >= _FEWEST_RUNS and len(places) * 2 > len(runs):
            yield Habit("helper", names.most_common(1)[0][0], len(places), len(runs))


def _idle(cases: Sequence[ScoredCase], total: int) -> Iterator[Habit]:
    """Within each case, the runs of either arm that take a step are held against those that do not."""
    gains: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    for case in cases:
        runs = [
            (each.run.facts, each.rate)
            for each in (*case.subject, *case.baseline)
            if each.rate is not None and each.run.facts.tokens
        ]
        for action, times in Counter(action for each in case.subject for action in each.run.facts.actions).items():
            sides = [
                [(rate, facts.tokens or 0) for facts, rate in runs if (action in facts.actions) is took]
                for took in (True, False)
            ]
            if all(sides):
                rate, tokens = (
                    mean([run[at] for run in sides[0]]) - mean([run[at] for run in sides[1]]) for at in (0, 1)
                )
                gains[action].append((rate, tokens, times))
    for action, found in gains.items():
        times, tokens = sum(each[2] for each in found), mean([each[1] for each in found])
        rates = [each[0] for each in found]
        if times >= max(_FEWEST_RUNS, total / 4) and tokens > 0 and mean(rates) < 0.01 and max(rates) < 0.5:
            yield Habit("idle", action, times, total, round(tokens))
