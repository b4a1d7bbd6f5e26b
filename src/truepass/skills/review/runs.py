"""One case in full: each run's answers, files, checks and timeline. Nothing is read from outside the iteration."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.agents.trace import Command, Edit, Prompt, Reply, Step, ToolUse
from truepass.core.errors import InputError
from truepass.core.textfile import read_text
from truepass.judge.documents import text_in
from truepass.judge.evidence import call_text, shortened
from truepass.render.documents import plain
from truepass.skills.comparison.blinding import veil_for
from truepass.skills.evals.records import SNAPSHOTS, CaseRuns, EvalRun, Iteration
from truepass.skills.evals.storage.loading import is_listed, plain_files, read_grading, read_steps
from truepass.skills.review.files import LONGEST_TEXT, markdown_tree, shown_file
from truepass.skills.runs.traces import Call, tool_of
from truepass.system.filesets import read_file

_MOST_FILES = 100
_LARGEST_READ = 20 * 2**20
_MOST_STEPS = 500


def case_details(iteration: Iteration, case: CaseRuns, lang: str) -> dict[str, Any]:
    root, prompts = iteration.path.resolve(), [case.facts.prompt, *case.facts.turns]
    veil = veil_for([iteration.skill], " ".join(prompts))
    return {
        "prompts": prompts,
        "inputs": list(_files(root / SNAPSHOTS / "inputs" / case.path.name, root)),
        "arms": [[_run(run, root, veil, lang) for run in case.runs_of(arm)] for arm in iteration.arms],
    }


def _run(run: EvalRun, root: Path, veil: Callable[[str], str], lang: str) -> dict[str, Any]:
    facts, stored, steps = run.facts, None, tuple[Step, ...]()
    with suppress(InputError):
        steps = read_steps(run.path)
    with suppress(InputError):
        stored = read_grading(run.path) if any(grade.by == "person" for grade in run.grading.grades) else None
    before = {grade.text: grade for grade in stored.grades} if stored else {}
    # Where truepass made the run, `outputs` also holds the answer.
    files = _files(run.path / "outputs", root, only=set(facts.outputs) if facts.answers else None, veil=veil)
    transcript, path = None, run.path / "transcript.md"
    with suppress(InputError):
        transcript = None if steps or os.path.islink(path) else markdown_tree(read_text(path, limit=_LARGEST_READ))
    return {
        "number": run.number,
        "error": f"{facts.error}: {facts.error_detail}" if facts.error else "",
        "answers": list(map(markdown_tree, facts.answers)),
        "veiled": [markdown_tree(veil(text)) for text in facts.answers]
        if any(veil(a) != a.strip() for a in facts.answers)
        else None,
        "files": list(files),
        "checks": [
            plain(before.get(grade.text, grade), lang) | {"label": grade.passed if grade.by == "person" else None}
            for grade in run.grading.grades
        ],
        "aside": plain(run.grading.aside, lang),
        "rubric": plain(run.grading.rubric, lang),
        "claims": plain(run.grading.claims, lang),
        "timeline": list(_timeline(steps[:_MOST_STEPS])),
        "transcript": transcript,
        **{name: getattr(facts, name) for name in ("tokens", "cost", "seconds", "overclaims", "denials", "deleted")},
    }


def _files(
    folder: Path, root: Path, *, only: Collection[str] | None = None, veil: Callable[[str], str] = str
) -> Iterator[dict[str, Any]]:
    with suppress(OSError, InputError):
        files = (each for each in plain_files(folder, under=root) if only is None or is_listed(each[0], only))
        for place, (name, entry) in enumerate(files):
            size = entry.stat().st_size
            is_shown = place < _MOST_FILES and size <= _LARGEST_READ
            yield (
                _file(name, read_file(entry).data, veil) if is_shown else {"name": name, "size": size, "problem": ""}
            )


def _file(name: str, data: bytes, veil: Callable[[str], str]) -> dict[str, Any]:
    """With `veiled`, what blind mode shows instead, and `veiled_name`, where these speak of the skill."""
    shown = shown_file(name, data)
    is_text = not {"image", "problem", "download"} & shown.keys() and len(data) <= LONGEST_TEXT
    text = text_in(name, data) if is_text else ""
    if veil(text).strip() != text.strip():
        shown["veiled"] = shown_file(name, veil(text).encode())
    return shown | ({"veiled_name": veil(name)} if veil(name) != name else {})


def _timeline(steps: Sequence[Step]) -> Iterator[dict[str, Any]]:
    for step in steps:
        if isinstance(step, Prompt | Reply):
            kind, text = "prompt" if isinstance(step, Prompt) else "reply", shortened(step.text, 4000)
            yield {"kind": kind, "title": " ".join(text.split())[:120], "text": text, "at": step.at}
        elif isinstance(step, Call):
            title, _, text = (call_text(step, of_its_result=4000) or "").partition("\n")
            failed = bool(step.exit) if isinstance(step, Command) else isinstance(step, ToolUse) and step.failed
            text = shortened(step.new or "", 4000) if isinstance(step, Edit) else text
            yield {
                "kind": "call",
                "tool": tool_of(step),
                "title": title[:300],
                "text": text,
                "failed": failed,
                "at": step.at,
            }
