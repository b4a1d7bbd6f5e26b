"""The demo's second half: the example skill through two iterations, run by a scripted agent."""

import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from truepass.cli.packaged import packaged
from truepass.core.messages import say
from truepass.render.terminal import Line
from truepass.skills.evals import report as evaluation
from truepass.skills.evals.api import evaluate_skill
from truepass.skills.evals.planning.planner import EvalOptions
from truepass.skills.evals.results import Effect
from truepass.skills.loop import report as loop
from truepass.skills.runs.options import RunOptions

NAME = "meeting-notes"


def play_skill(folder: Path, place: int, lang: str, show: Callable[[Iterable[Line]], None]) -> bool:
    """Whether the results are those that the story needs. The skill and its workspace are left in the folder."""
    source = packaged(f"examples/{NAME}")
    skill = folder / NAME
    # Without their permissions, since an installation may be read-only.
    for path in source.rglob("*"):
        if path.is_file() and "scripted" not in (name := path.relative_to(source)).parts:
            (skill / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, skill / name)
    command = shlex.join([sys.executable, "-I", "-S", str(source / "scripted" / "agent.py")])
    run, results = RunOptions(agent_command=command, runs=2, jobs=2), []
    for number, version in enumerate(("scripted/first-version.md", "SKILL.md")):
        shutil.copyfile(source / version, skill / "SKILL.md")
        hypothesis = say("demo.hypothesis").text(lang) * number
        flags = f" --hypothesis {shlex.quote(hypothesis)}" * number
        title = f"{place + number}. {say(f'demo.skill_{number + 1}').text(lang)}"
        show(
            [
                "",
                ((title, "bold cyan"),),
                ((f"$ truepass skill eval {NAME} --agent-command SCRIPTED_AGENT{flags}", "dim"),),
            ]
        )
        result = evaluate_skill(skill, EvalOptions(hypothesis=hypothesis), run=run, lang=lang)
        show(
            [
                *evaluation.slice_lines(result, lang),
                *loop.history_lines(result, lang),
                evaluation.verdict_line(result, lang),
            ]
        )
        results.append(result)
    first, second = results
    return (
        first.slices[0].tag == "missing"
        and second.verdict is Effect.HELPS
        and bool(second.since and second.since.has_gained)
    )
