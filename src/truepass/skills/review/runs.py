"""One case in full: each run's answers, files, checks and timeline. Nothing is read from outside the iteration."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.agents.trace import Edit, Prompt, Reply, Step
from truepass.core.errors import InputError
from truepass.core.textfile import read_text
from truepass.judge.documents import text_in
from truepass.judge.evidence import call_text, shortened
from truepass.render.documents import plain
from truepass.skills.comparison.blinding import redactor_for
from truepass.skills.evals.records import SNAPSHOTS, CaseRuns, EvalRun, Iteration
from truepass.skills.evals.storage.loading import is_listed, plain_files, read_grading, read_steps
from truepass.skills.review.files import LONGEST_TEXT, Tree, markdown_tree, shown_file
from truepass.skills.runs.traces import Call, has_failed, tool_of
from truepass.system.filesets import read_file

_MOST_FILES = 100
_LARGEST_READ = 20 * 2**20
_MOST_STEPS = 500


def case_details(iteration: Iteration, case: CaseRuns, lang: str) -> dict[str, Any]:
    root, prompts = iteration.path.resolve(), [case.facts.prompt, *case.facts.turns]
    redact = redactor_for([iteration.skill], " ".join(prompts))
    return {
        "prompts": prompts,
        "inputs": list(_files(root / SNAPSHOTS / "inputs" / case.path.name, root)),
        "arms": [[_run(run, root, redact, lang) for run in case.runs_of(arm)] for arm in iteration.arms],
    }


def _run(run: EvalRun, root: Path, redact: Callable[[str], str], lang: str) -> dict[str, Any]:
    facts = run.facts
    steps: Sequence[Step] = ()
    with suppress(InputError):
        steps = read_steps(run.path)
    # Where truepass made the run, `outputs` also holds the answer.
    files = _files(run.path / "outputs", root, only=set(facts.outputs) if facts.answers else None, redact=redact)
    return {
        "number": run.number,
        "error": f"{facts.error}: {facts.error_detail}" if facts.error else "",
        "answers": list(map(markdown_tree, facts.answers)),
        "veiled": _blinded_answers(facts.answers, redact),
        "files": list(files),
        "checks": _checks(run, lang),
        "aside": plain(run.grading.aside, lang),
        "rubric": plain(run.grading.rubric, lang),
        "claims": plain(run.grading.claims, lang),
        "timeline": list(_timeline(steps[:_MOST_STEPS])),
        "transcript": None if steps else _transcript(run.path / "transcript.md"),
        **{name: getattr(facts, name) for name in ("tokens", "cost", "seconds", "overclaims", "denials", "deleted")},
    }


def _blinded_answers(answers: Sequence[str], redact: Callable[[str], str]) -> list[Tree] | None:
    """Return what blind mode shows of the answers, or None if they give nothing away."""
    if all(redact(text) == text.strip() for text in answers):
        return None
    return [markdown_tree(redact(text)) for text in answers]


def _checks(run: EvalRun, lang: str) -> list[dict[str, Any]]:
    """Return each check as code or the judge graded it, with a person's correction as its `label`."""
    uncorrected = {}
    if any(grade.by == "person" for grade in run.grading.grades):
        with suppress(InputError):
            if stored := read_grading(run.path):
                uncorrected = {grade.text: grade for grade in stored.grades}
    return [
        plain(uncorrected.get(grade.text, grade), lang) | {"label": grade.passed if grade.by == "person" else None}
        for grade in run.grading.grades
    ]


def _transcript(path: Path) -> Tree | None:
    if os.path.islink(path):
        return None
    try:
        return markdown_tree(read_text(path, limit=_LARGEST_READ))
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
                yield _file(name, read_file(entry).data, redact)
            else:
                yield {"name": name, "size": size, "problem": ""}


def _file(name: str, data: bytes, redact: Callable[[str], str]) -> dict[str, Any]:
    """Describe a file. If its text or name speaks of the skill, `veiled` or `veiled_name` is what blind mode shows."""
    shown = shown_file(name, data)
    is_text = not {"image", "problem", "download"} & shown.keys() and len(data) <= LONGEST_TEXT
    text = text_in(name, data) if is_text else ""
    if redact(text).strip() != text.strip():
        shown["veiled"] = shown_file(name, redact(text).encode())
    if redact(name) != name:
        shown["veiled_name"] = redact(name)
    return shown


def _timeline(steps: Sequence[Step]) -> Iterator[dict[str, Any]]:
    for step in steps:
        if isinstance(step, Prompt | Reply):
            kind, text = "prompt" if isinstance(step, Prompt) else "reply", shortened(step.text, 4000)
            yield {"kind": kind, "title": " ".join(text.split())[:120], "text": text, "at": step.at}
        elif isinstance(step, Call):
            title, _, text = (call_text(step, of_its_result=4000) or "").partition("\n")
            text = shortened(step.new or "", 4000) if isinstance(step, Edit) else text
            yield {
                "kind": "call",
                "tool": tool_of(step),
                "title": title[:300],
                "text": text,
                "failed": has_failed(step),
                "at": step.at,
            }
