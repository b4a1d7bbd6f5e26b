"""Reading an iteration: ours, skill-creator's or one made by hand, flat or with `run-K`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from truepass.agents.headless.records import FaultKind, Outcome
from truepass.agents.reader import Record, first_text, table_of
from truepass.errors import InputError
from truepass.filesets import File, entries_under, inner_path, read_file
from truepass.judge.evidence import Work
from truepass.skills import traces
from truepass.skills.datafile import as_list, key_name
from truepass.skills.evals.corrections import corrected, read_labels
from truepass.skills.evals.records import (
    SNAPSHOTS,
    CaseFacts,
    CaseRuns,
    Grade,
    Grading,
    Iteration,
    Manifest,
    Run,
    RunFacts,
)
from truepass.skills.evals.storing import GRADED, UNGRADED
from truepass.skills.skillfile import skill_file_in
from truepass.skills.suites.places import workspace_of
from truepass.skills.workspaces import numbered, read_manifest_as, read_record, stored_data
from truepass.trace import Step

_SUBJECTS = ("with_skill", "new_skill", "skill", "with", "new", "candidate", "treatment")
_BASELINES = ("without_skill", "old_skill", "baseline", "no_skill", "without", "old", "control", "previous")
_OF_A_RUN = {GRADED, UNGRADED, "timing.json", "outputs"}
_NOT_OUTPUTS = ("transcript.md", "user_notes.md", "metrics.json")


def iteration_at(path: Path) -> Path:
    """The folder itself, or the last iteration of a workspace or of a skill. Raises InputError."""
    if not path.is_dir():
        raise InputError(
            f"{path}: {'is no folder' if path.exists() else 'does not exist'}. Name an iteration's folder."
        )
    workspaces = (path, workspace_of(Path(os.path.abspath(path)))) if skill_file_in(path) else (path,)
    return next((found[max(found)] for each in workspaces if (found := numbered(each, "iteration"))), path)


def read_manifest(iteration: Path) -> Manifest | None:
    """Raises InputError."""
    return read_manifest_as(iteration, Manifest)


def read_iteration(path: Path, arms: Sequence[str] = ()) -> Iteration:
    """`arms` names the arm under test and its baseline, where their names do not tell. Raises InputError."""
    manifest = read_manifest(path)
    folders = _folders(path / "runs" if (path / "runs").is_dir() else path)
    cases = [case for number, folder in enumerate(folders, 1) if (case := _case(folder, number, bool(manifest)))]
    found = list(dict.fromkeys(name for case in cases for name in case.arms))
    if not found and not manifest:
        raise InputError(f"{path}: holds no runs. Expected eval-NAME/with_skill/grading.json, or run-1/ in between.")
    chosen = manifest.arms if manifest and not arms else _arms(found, [key_name(name) for name in arms], path)
    _correct(path, cases)
    cases.sort(key=lambda case: (isinstance(case.facts.eval_id, str), case.facts.eval_id))
    return Iteration(path, manifest, chosen, cases, tuple(name for name in found if name not in chosen))


def earlier_than(iteration: Iteration) -> Iterator[Iteration]:
    """The iterations before it, of the same skill, that have runs and can be read; the latest first."""
    path = iteration.path.resolve()
    siblings = list(numbered(path.parent, "iteration").values())
    for earlier in reversed(siblings[: siblings.index(path)] if path in siblings else []):
        try:
            found = read_iteration(earlier)
        except InputError:
            continue
        is_same = (
            not (found.manifest and iteration.manifest) or found.manifest.skill_path == iteration.manifest.skill_path
        )
        if is_same and any(case.arms.get(found.arms[0]) for case in found.cases):
            yield found


def inputs_of(case: Path) -> dict[str, File]:
    """`case` is its folder. Raises InputError."""
    return files_in(case.parent / SNAPSHOTS / "inputs" / case.name)


def read_outcome(run: Path) -> Outcome:
    """Of a run that truepass stored. Raises InputError."""
    facts = read_record(run / "run.json", RunFacts)
    steps, path = read_steps(run), run / "stream.txt"
    stream = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    kept = ("answers", "traced", "deleted", "unkept", "fired", "seen", "denials", "tokens", "cost", "model")
    produced = set(map(inner_path, facts.outputs))
    outputs = {name: file for name, file in files_in(run / "outputs").items() if name in produced}
    same = {name: getattr(facts, name) for name in kept}
    return Outcome(steps=steps, outputs=outputs, stream=stream, seconds=facts.seconds or 0.0, **same)


def read_steps(run: Path) -> tuple[Step, ...]:
    """Raises InputError."""
    try:
        return traces.restored(msgspec.json.decode((run / "trace.json").read_bytes()))
    except (OSError, msgspec.MsgspecError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{run}: its trace cannot be read: {error}") from error


def read_work(run: Path) -> Work:
    """What a judge is shown of any tool's run. Raises InputError."""
    case = next((up for up in (run.parent, run.parent.parent) if (up / "eval_metadata.json").is_file()), None)
    facts = _case_facts(run if (run / "eval_metadata.json").is_file() else case or run, 0)
    prompts = [facts.prompt, *facts.turns]
    if (run / "run.json").is_file():
        outcome = read_outcome(run)
        inputs = inputs_of(case) if case else {}
        return Work(
            prompts,
            outcome.answers,
            outcome.outputs,
            inputs,
            outcome.steps if outcome.traced else None,
            outcome.deleted,
        )
    if not (outputs := {name: file for name, file in files_in(run / "outputs").items() if name not in _NOT_OUTPUTS}):
        raise InputError(f"{run}: holds no outputs")
    return Work(prompts, [], outputs)


def read_grading(run: Path) -> Grading | None:
    """None if there is none. Raises InputError."""
    if not (path := next((each for name in (GRADED, UNGRADED) if (each := run / name).exists()), None)):
        return None
    document = stored_data(path)
    table = table_of(document)
    if table.get("error"):
        raise InputError(f"{path}: records an error: {str(table['error'])[:200]}")
    lists = (table.get(key) for key in ("expectations", "assertion_results", "assertions", "results"))
    rows = next((rows for rows in (document, *lists) if rows and isinstance(rows, list)), [])
    if "truepass" in table:
        own = table_of(table["truepass"]) | {
            "grades": rows + as_list(table.get("ungraded")),
            "claims": table.get("claims", ()),
        }
        with suppress(msgspec.ValidationError):
            return msgspec.convert(own, Grading)
    grades = tuple(_grade(row, number) for number, row in enumerate(rows, 1) if isinstance(row, dict))
    return Grading(grades=grades, stated_rate=None if grades else _stated_rate(table_of(table.get("summary")) or table))


def files_in(folder: Path) -> dict[str, File]:
    """Links are left out: they could lead anywhere. Raises InputError."""
    try:
        entries = (
            entries_under(folder, skip=lambda name: name.endswith((".git", "node_modules"))) if folder.is_dir() else ()
        )
        return {name: read_file(entry) for name, entry in entries if entry.is_file(follow_symlinks=False)}
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error


def _correct(iteration: Path, cases: Sequence[CaseRuns]) -> None:
    labels: dict[Path, dict[str, bool]] = defaultdict(dict)
    for label in read_labels(iteration):
        labels[iteration / label.run][label.check] = label.passed
    for runs in (runs for case in cases for runs in case.arms.values() if labels):
        runs[:] = [corrected(run, labels[run.path]) if run.path in labels else run for run in runs]


def _folders(parent: Path) -> list[Path]:
    try:
        with os.scandir(parent) as entries:
            names = [
                entry.name
                for entry in entries
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".")
            ]
    except OSError as error:
        raise InputError(f"{parent}: cannot be read: {error.strerror}") from error
    return [parent / name for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))]


def _case(folder: Path, number: int, is_ours: bool) -> CaseRuns | None:
    case = CaseRuns(folder, _case_facts(folder, number), {}, {}, [])
    for arm in _folders(folder):
        names, arm_name = os.listdir(arm), key_name(arm.name)
        is_flat = _OF_A_RUN.intersection(names) or (not is_ours and arm_name in (*_SUBJECTS[:2], *_BASELINES[:2]))
        places = {key: run for key, run in numbered(arm, "run").items() if not run.is_symlink()} or (
            {1: arm} if is_flat else {}
        )
        found = {key: _run(place, key, is_ours) for key, place in places.items()}
        tried = sorted(
            (int(m[1]), int(m[2]), name) for name in names if (m := re.fullmatch(r"error-(\d+)-(\d+)", name))
        )
        failed = [_run(arm / name, key, is_ours) for key, _attempt, name in tried]
        if runs := {run.number: run for run in failed} | found:
            case.attempts.extend(run.facts for run in failed)
            case.arms[arm_name] = [run for run in runs.values() if not run.facts.error]
            case.errors[arm_name] = [run for run in runs.values() if run.facts.error]
    return case if case.arms or is_ours else None


def _case_facts(folder: Path, number: int) -> CaseFacts:
    table: Record = {}
    with suppress(InputError, msgspec.ValidationError):
        table = table_of(stored_data(folder / "eval_metadata.json"))
        return msgspec.convert(table, CaseFacts)
    identity, label = table.get("eval_id", table.get("id")), table.get("should_trigger")
    return CaseFacts(
        eval_id=identity if isinstance(identity, int | str) else number,
        eval_name=first_text(table, "eval_name", "name") or folder.name.removeprefix("eval-"),
        prompt=first_text(table, "prompt") or "",
        should_trigger=label if isinstance(label, bool) else None,
        tags=tuple(map(str, as_list(table.get("tags") or table.get("category")))),
    )


def _run(path: Path, number: int, is_ours: bool) -> Run:
    try:
        grading = read_grading(path)
        if is_ours:
            return Run(path, number, read_record(path / "run.json", RunFacts), grading or Grading())
        if grading is None and not os.path.isdir(path / "outputs"):
            raise InputError(f"{path}: has neither {GRADED} nor outputs")
    except InputError as error:
        return Run(path, number, RunFacts(error=FaultKind.CRASH, error_detail=str(error)), Grading())
    timing, metrics = Record(), Record()
    with suppress(InputError):
        document = table_of(stored_data(path / GRADED))
        timing, metrics = table_of(document.get("timing")), table_of(document.get("execution_metrics"))
    with suppress(InputError):
        timing |= table_of(stored_data(path / "timing.json"))
    seconds, milliseconds = _number(timing.get("total_duration_seconds")), _number(timing.get("duration_ms"))
    facts = RunFacts(
        output_characters=int(_number(metrics.get("output_chars")) or _size(path / "outputs")),
        tools={name: used for name, used in table_of(metrics.get("tool_calls")).items() if type(used) is int},
        tokens=None if (tokens := _number(timing.get("total_tokens"))) is None else int(tokens),
        cost=_number(timing.get("total_cost_usd")),
        seconds=seconds or (milliseconds and milliseconds / 1000),
        error=None if grading else FaultKind.MISSING,
        error_detail="" if grading else f"{path}: has no {GRADED}",
    )
    return Run(path, number, facts, grading or Grading())


def _arms(found: list[str], named: list[str], path: Path) -> tuple[str, str]:
    if not named:
        subject, baseline = (next((name for name in usual if name in found), None) for usual in (_SUBJECTS, _BASELINES))
        baseline = "old_skill" if subject == "new_skill" and "old_skill" in found else baseline
        others = [name for name in found if name not in (subject, baseline)]
        if (subject or baseline) and (len(others) <= 1 or (subject and baseline)):
            return subject or next(iter(others), _SUBJECTS[0]), baseline or next(iter(others), _BASELINES[0])
    elif len(set(named)) == len(named) == 2 and set(named) <= set(found):
        return named[0], named[1]
    raise InputError(f"{path}: its arms are {', '.join(found)}. Say which two to compare: --arms TESTED,BASELINE")


def _grade(row: Record, number: int) -> Grade:
    word = next(
        (str(row[key]).strip().lower() for key in ("passed", "pass", "result", "status", "verdict") if key in row), ""
    )
    passed = (
        True if word in ("true", "pass", "passed", "1") else False if word in ("false", "fail", "failed", "0") else None
    )
    text = first_text(row, "text", "assertion", "description", "name") or f"check {number}"
    return Grade(text.strip(), passed, first_text(row, "evidence") or "")


def _stated_rate(summary: Record) -> float | None:
    passed, total, rate = (_number(summary.get(key)) for key in ("passed", "total", "pass_rate"))
    if total is None and passed is not None and (failed := _number(summary.get("failed"))) is not None:
        total = passed + failed
    rate = rate if total is None or passed is None else passed / total if total else None
    return rate if rate is not None and rate <= 1 else None


def _number(value: object) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if isinstance(value, int | float) and is_number and 0 <= value < 1e15 else None


def _size(folder: Path) -> int:
    with suppress(OSError):
        return sum(entry.stat().st_size for _, entry in entries_under(folder, skip=_NOT_OUTPUTS.__contains__))
    return 0
