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
from truepass.skills.evals.analysis import scores
from truepass.skills.evals.analysis.scores import ScoredCase, ScoredRun
from truepass.skills.evals.records import CaseFacts, Helper
from truepass.skills.runs.traces import Call, calls_in, has_failed, tool_of

_FEWEST_RUNS = 3
_LEAST_WORDS = 8
_MOST_WORDS = 60
_ALIKE = 0.5
"""Two scripts count as one if they share this much of their identifiers."""
_MOST_KINDS = 50
_INLINE = r"\b(?:python3?|node|ruby|perl)\b[^\n]*?(?:<<|\s-[ce]\s)|\bcat\s*>+\s*\S+\.(?:py|sh|m?js)\s*<<"
"""A script given on the command line, as in `python3 -c ...`, `node <<EOF` or `cat > x.py <<EOF`."""


class Habit(NamedTuple):
    kind: str
    """`helper` for a script that the skill could bundle, or `idle` for a step that it could cut."""
    what: str
    runs: int
    of: int
    """The runs with the skill."""
    tokens: int | None = None
    """For an idle step, how many more tokens a run takes with it than without."""


def helpers_in(outcome: AgentRun, case: CaseFacts) -> tuple[Helper, ...]:
    """Return the first scripts that a run wrote, other than those that its case asks for."""
    asked = " ".join([case.prompt, *case.turns, *case.assertions])
    helpers = []
    for name, text in _scripts_in(outcome).items():
        words = list(dict.fromkeys(re.findall(r"[A-Za-z_]\w{2,}", text[:20_000])))
        if len(words) >= _LEAST_WORDS and os.path.basename(name) not in asked:
            helpers.append(Helper(name, tuple(words[:_MOST_WORDS])))
    return tuple(helpers[:5])


def _scripts_in(outcome: AgentRun) -> dict[str, str]:
    """Return the text of each script by its name: those left behind, those written, and those typed into a command."""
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
    return scripts


def actions_in(outcome: AgentRun, *, only_failed: bool = False) -> tuple[str, ...]:
    """Return each kind of step that a run took, once, as in `Bash npm install` and `Read style.md`."""

    def action(call: Call) -> str:
        if isinstance(call, Command):
            words = re.sub(r"^cd \S+ *(?:&&|;)", "", call.line).split()[:2]
            return " ".join(["Bash", *(os.path.basename(word) for word in words if word[0] not in "-<'\"")])
        path = first_text(getattr(call, "arguments", {}), *PATH_KEYS) or ""
        return f"{tool_of(call)} {os.path.basename(path)}".strip()

    calls = (call for call in calls_in(outcome.steps) if not isinstance(call, Edit) and not only_loads_a_skill(call))
    return tuple(dict.fromkeys(action(call)[:80] for call in calls if has_failed(call) or not only_failed))[
        :_MOST_KINDS
    ]


def habits(cases: Sequence[ScoredCase]) -> tuple[Habit, ...]:
    """Return the scripts that most runs with the skill wrote anew, and the three idle steps that cost most."""
    runs = [each for case in cases for each in case.subject]
    idle = sorted(_idle_steps(cases, len(runs)), key=lambda habit: -(habit.tokens or 0))
    return (*_rewritten_scripts(runs), *idle[:3])


class _SimilarScripts(NamedTuple):
    words: set[str]
    """The identifiers of the first script in the group."""
    names: Counter[str]
    runs: set[int]


def _rewritten_scripts(runs: Sequence[ScoredRun]) -> Iterator[Habit]:
    groups: list[_SimilarScripts] = []
    for number, each in enumerate(runs):
        for helper in each.run.facts.helpers:
            if group := _group_for(set(helper.words), groups):
                group.names[helper.name] += 1
                group.runs.add(number)
    for group in groups:
        if len(group.runs) >= _FEWEST_RUNS and len(group.runs) * 2 > len(runs):
            yield Habit("helper", group.names.most_common(1)[0][0], len(group.runs), len(runs))


def _group_for(words: set[str], groups: list[_SimilarScripts]) -> _SimilarScripts | None:
    """Return the group of scripts like this one. A new group is added, unless there are too many."""
    for group in groups:
        if len(words & group.words) >= _ALIKE * len(words | group.words):
            return group
    if len(groups) >= _MOST_KINDS:
        return None
    groups.append(_SimilarScripts(words, Counter(), set()))
    return groups[-1]


class _StepEffect(NamedTuple):
    """In one case, how the runs that took a step differ from the runs that did not."""

    is_needless: bool
    """The runs without it passed every check."""
    tokens: float
    times: int
    """How many runs with the skill took the step."""


def _idle_steps(cases: Sequence[ScoredCase], total: int) -> Iterator[Habit]:
    """Yield the frequent steps that work, that cost tokens, and without which runs pass all the same.

    A step that ever failed wants mending, and has not shown what it is good for.
    """
    failed = {action for case in cases for each in case.both_arms for action in each.run.facts.failed_actions}
    by_action: dict[str, list[_StepEffect]] = defaultdict(list)
    for case in cases:
        for action, effect in _step_effects(case):
            by_action[action].append(effect)
    for action, effects in by_action.items():
        times = sum(each.times for each in effects)
        tokens = mean([each.tokens for each in effects])
        is_needless = action not in failed and all(each.is_needless for each in effects)
        if is_needless and times >= max(_FEWEST_RUNS, total / 4) and tokens > 0:
            yield Habit("idle", action, times, total, round(tokens))


def _step_effects(case: ScoredCase) -> Iterator[tuple[str, _StepEffect]]:
    """Compare the runs of either arm that took a step with those that did not, for each step that has both."""
    runs = [each for each in case.both_arms if each.rate is not None and each.run.facts.tokens]
    for action, times in Counter(action for each in case.subject for action in each.run.facts.actions).items():
        took = [each for each in runs if action in each.run.facts.actions]
        skipped = [each for each in runs if action not in each.run.facts.actions]
        if took and skipped:
            is_needless = all(each.success == 1 for each in skipped)
            yield action, _StepEffect(is_needless, _mean_tokens(took) - _mean_tokens(skipped), times)


def _mean_tokens(runs: Sequence[ScoredRun]) -> float:
    return mean(scores.values_of(runs, lambda each: each.run.facts.tokens))
