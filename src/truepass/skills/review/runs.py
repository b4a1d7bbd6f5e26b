"""One case in full: each run's answers, files, checks and timeline. Nothing is read from outside the iteration."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.agents.trace import Edit, Prompt, Reply, Step
from truepass.core.errors import InputError
from truepass.core.messages.recorded import recognised
from truepass.core.textfile import read_text
from truepass.judge.budget import Spending
from truepass.judge.evidence import call_text, shortened
from truepass.judge.rubrics import Score
from truepass.render.documents import plain
from truepass.skills import figures
from truepass.skills.comparison.blinding import redactor_for
from truepass.skills.evals.records import SNAPSHOTS, CaseRuns, EvalRun, Grade, Iteration, RunFacts
from truepass.skills.evals.storage import stamps
from truepass.skills.evals.storage.loading import is_listed, plain_files, read_grading, read_steps
from truepass.skills.review.files import file_size, shown_file, shown_markdown
from truepass.skills.runs.traces import Call, has_failed, tool_of
from truepass.system.filesets import read_file

_MOST_FILES = 100
_LARGEST_READ = 20 * 2**20
_MOST_STEPS = 500


def case_details(iteration: Iteration, case: CaseRuns, lang: str) -> dict[str, Any]:
    root, prompts = iteration.path.resolve(), [case.facts.prompt, *case.facts.turns]
    redact = redactor_for([iteration.skill], " ".join(prompts))
    return {
        "name": case.facts.eval_name,
        "prompts": prompts,
        "inputs": list(_files(root / SNAPSHOTS / "inputs" / case.path.name, root)),
        "arms": [[_run(run, iteration.path, redact, lang) for run in case.runs_of(arm)] for arm in iteration.arms],
    }


def _run(run: EvalRun, iteration: Path, redact: Callable[[str], str], lang: str) -> dict[str, Any]:
    facts, root = run.facts, iteration.resolve()
    steps: Sequence[Step] = ()
    with suppress(InputError):
        steps = read_steps(run.path)
    # Where truepass made the run, `outputs` also holds the answer.
    files = _files(run.path / "outputs", root, only=set(facts.outputs) if facts.answers else None, redact=redact)
    return {
        "path": run.path.relative_to(iteration).as_posix(),
        "error": f"{facts.error}: {recognised(facts.error_detail).text(lang)}" if facts.error else "",
        "answers": list(map(shown_markdown, facts.answers)),
        "veiled": _veiled(facts, redact),
        "files": list(files),
        "checks": plain(uncorrected_grades(run), lang),
        "aside": plain(run.grading.aside, lang),
        "rubric": _rubric(run.grading.rubric),
        "claims": plain(run.grading.claims, lang),
        "timeline": list(_timeline(steps[:_MOST_STEPS])),
        "transcript": None if steps else _transcript(run.path / "transcript.md"),
        "price": _price(facts, lang),
        **{name: getattr(facts, name) for name in ("reused_from", "overclaims", "denials", "deleted")},
    }


def _veiled(facts: RunFacts, redact: Callable[[str], str]) -> dict[str, Any]:
    """Return the keys that blind mode shows in the place of a run's own."""
    veiled: dict[str, Any] = {"deleted": list(filter(None, map(redact, facts.deleted)))}
    if any(redact(text) != text.strip() for text in facts.answers):
        veiled["answers"] = [shown_markdown(redact(text)) for text in facts.answers]
    return veiled


def uncorrected_grades(run: EvalRun) -> Sequence[Grade]:
    """Return each check as code or the judge graded it. The page lays a person's own grades over these."""
    if any(grade.by == "person" for grade in run.grading.grades):
        with suppress(InputError):
            if stored := read_grading(run.path):
                return stored.grades
    return run.grading.grades


def _price(facts: RunFacts, lang: str) -> list[str]:
    took = figures.duration(facts.seconds) if facts.seconds else ""
    return list(filter(None, [took, figures.spending(Spending(0, facts.tokens or 0, facts.cost), lang)]))


def _rubric(scored: Score | None) -> dict[str, Any] | None:
    if not scored:
        return None
    marks = [
        {"criterion": mark.criterion, "reason": mark.reason, "score": figures.rounded(mark.score, ".2f")}
        for mark in scored.marks
    ]
    total = figures.rounded(scored.score, ".2f") if scored.score else figures.NONE
    return {"marks": marks, "score": total, "problem": scored.problem}


def _transcript(path: Path) -> dict[str, Any] | None:
    if os.path.islink(path):
        return None
    try:
        return shown_markdown(read_text(path, limit=_LARGEST_READ))
    except InputError:
        return None


def _files(
    folder: Path, root: Path, *, only: Collection[str] | None = None, redact: Callable[[str], str] = str
) -> Iterator[dict[str, Any]]:
    with suppress(OSError, InputError):
        files = (each for each in plain_files(folder, under=root) if only is None or is_listed(each[0], only))
        for place, (name, entry) in enumerate(files):
            size = entry.stat().st_size
            if place < _MOST_FILES and size <= _LARGEST_READ:
                shown = shown_file(name, read_file(entry).data, redact)
            else:
                shown = {"name": name, "size": file_size(size), "problem": ""}
            if redact(name) != name:
                shown.setdefault("veiled", {})["name"] = redact(name)
            yield shown


def _timeline(steps: Sequence[Step]) -> Iterator[dict[str, Any]]:
    start = next((stamps.from_date(step.at, 0) for step in steps if step.at), 0)
    for step in steps:
        if isinstance(step, Prompt | Reply):
            kind, text = "prompt" if isinstance(step, Prompt) else "reply", shortened(step.text, 4000)
            yield {"kind": kind, "title": " ".join(text.split())[:120], "text": text, "at": _since(start, step)}
        elif isinstance(step, Call):
            title, _, text = (call_text(step, of_its_result=4000) or "").partition("\n")
            text = shortened(step.new or "", 4000) if isinstance(step, Edit) else text
            yield {
                "kind": "call",
                "tool": tool_of(step),
                "title": title[:300],
                "text": text,
                "failed": has_failed(step),
                "at": _since(start, step),
            }


def _since(start: int, step: Step) -> str:
    milliseconds = stamps.from_date(step.at, start) - start
    return figures.duration(milliseconds / 1000) if milliseconds > 0 else ""
