"""Reading an iteration: ours, skill-creator's or one made by hand, flat or with `run-K`."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

import msgspec

from truepass.agents.headless.records import AgentRun, FaultKind
from truepass.agents.reader import table_of
from truepass.agents.trace import Step
from truepass.core.errors import InputError
from truepass.core.textfile import read_bytes
from truepass.judge.evidence import Work, work_of
from truepass.skills.bundles import LARGEST, MOST_FILES
from truepass.skills.datafile import as_list, key_name, keyed
from truepass.skills.evals.records import (
    SNAPSHOTS,
    CaseFacts,
    CaseRuns,
    EvalRun,
    Grading,
    Iteration,
    IterationManifest,
    RunFacts,
)
from truepass.skills.evals.storage import foreign
from truepass.skills.evals.storage.corrections import corrected, read_corrections
from truepass.skills.evals.storage.storing import GRADED, UNGRADED
from truepass.skills.runs import traces
from truepass.skills.runs.stored import read_record, stored_data
from truepass.skills.runs.workspaces import numbered, read_manifest_as
from truepass.skills.skillfile import skill_file_in
from truepass.skills.suites.places import workspace_of
from truepass.system.filesets import File, entries_under, inner_path, read_file

_SUBJECTS = ("with_skill", "new_skill", "skill", "with", "new", "candidate", "treatment")
_BASELINES = ("without_skill", "old_skill", "baseline", "no_skill", "without", "old", "control", "previous")
_OF_A_RUN = {GRADED, UNGRADED, "timing.json", "outputs"}
_RUN = r"(?i)run[-_]?(\d{1,9})"
_METADATA = "eval_metadata.json"


class NoRuns(InputError):
    """A folder that is no iteration, or not yet one."""


def iteration_at(path: Path) -> Path:
    """The folder itself, or the last iteration of a workspace or of a skill. Raises InputError."""
    if not os.path.isdir(path):
        raise InputError(
            f"{path}: {'is no folder' if os.path.exists(path) else 'does not exist'}. Name an iteration's folder."
        )
    workspaces = (path, workspace_of(Path(os.path.abspath(path)))) if skill_file_in(path) else (path,)
    return next((found[max(found)] for each in workspaces if (found := numbered(each, "iteration"))), path)


def read_manifest(iteration: Path) -> IterationManifest | None:
    """Raises InputError."""
    return read_manifest_as(iteration, IterationManifest)


def read_iteration(
    path: Path,
    arms: Sequence[str] = (),
    *,
    likely_arms: Sequence[str] = (),
    only: Callable[[CaseFacts], bool] | None = None,
) -> Iteration:
    """`arms` names the arm under test and its baseline. Raises InputError.

    `likely_arms` is for where their names do not tell. With `only`, the runs of the other cases are not read.
    """
    runs = path / "runs"
    folders = _folders(runs if os.path.isdir(runs) and not os.path.islink(runs) else path)
    manifest, damaged = read_manifest(path), list[str]()
    facts = {folder: _case_facts(folder, number, damaged) for number, folder in enumerate(folders, 1)}
    read = (_case(folder, own, bool(manifest)) for folder, own in facts.items() if not only or only(own))
    cases = _named_apart(list(filter(None, read)))
    found = list(dict.fromkeys(name for case in cases for name in case.arms))
    if not found and not manifest:
        raise NoRuns(f"{path}: holds no runs. Expected eval-NAME/with_skill/grading.json, or run-1/ in between.")
    named = [key_name(name) for name in arms]
    chosen = manifest.arms if manifest and not arms else _arms(found, named, likely_arms, path)
    _correct(path, cases)
    cases.sort(key=lambda case: (isinstance(case.facts.eval_id, str), case.facts.eval_id))
    others = tuple(name for name in found if name not in chosen)
    return Iteration(path, manifest, chosen, cases, others, tuple(damaged))


def inputs_of(case: Path) -> dict[str, File]:
    """`case` is its folder. Raises InputError."""
    return files_in(case.parent / SNAPSHOTS / "inputs" / case.name, under=case.parent)


def read_outcome(run: Path) -> AgentRun:
    """Of a run that truepass stored. Raises InputError."""
    facts = read_record(run / "run.json", RunFacts)
    steps, path = read_steps(run), run / "stream.txt"
    has_stream = os.path.isfile(path) and not os.path.islink(path)
    stream = read_bytes(path, limit=LARGEST).decode(errors="replace") if has_stream else ""
    kept = ("answers", "traced", "deleted", "unkept", "fired", "seen", "denials", "tokens", "cost", "model")
    produced = set(map(inner_path, facts.outputs))
    outputs = {name: file for name, file in files_in(run / "outputs").items() if is_listed(name, produced)}
    same = {name: getattr(facts, name) for name in kept}
    return AgentRun(steps=steps, outputs=outputs, stream=stream, seconds=facts.seconds or 0.0, **same)


def is_listed(name: str, outputs: Container[str | None]) -> bool:
    """Whether a record's `outputs` name this file. They may have a question mark for each byte that was not decoded."""
    if name in outputs or name.encode(errors="replace").decode() in outputs:
        return True
    # A record that was written in an ASCII locale has one for each byte of every other letter.
    return os.fsencode(name).decode("ascii", "replace").replace("\ufffd", "?") in outputs


def read_steps(run: Path) -> tuple[Step, ...]:
    """Raises InputError."""
    try:
        return traces.restored(stored_data(run / "trace.json"))
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise InputError(f"{run}: its trace cannot be read: {error}") from error


def read_work(run: Path) -> Work:
    """What a judge is shown of any tool's run. Raises InputError."""
    case = next((up for up in (run.parent, run.parent.parent) if os.path.isfile(up / _METADATA)), None)
    facts = _case_facts(run if os.path.isfile(run / _METADATA) else case or run, 0, [])
    prompts = [facts.prompt, *facts.turns]
    if os.path.isfile(run / "run.json"):
        return work_of(prompts, inputs_of(case) if case else {}, read_outcome(run))
    outputs = {name: file for name, file in files_in(run / "outputs").items() if name not in foreign.NOT_OUTPUTS}
    if not outputs:
        raise InputError(f"{run}: holds no outputs")
    return Work(prompts, [], outputs)


def read_grading(run: Path) -> Grading | None:
    """None if there is none. Raises InputError."""
    if not (path := next((each for name in (GRADED, UNGRADED) if os.path.lexists(each := run / name)), None)):
        return None
    document = stored_data(path)
    table = keyed(document)
    if table.get("error"):
        raise InputError(f"{path}: records an error: {str(table['error'])[:200]}")
    if "truepass" in table:
        own = table_of(table["truepass"]) | {
            "grades": as_list(table.get("expectations")) + as_list(table.get("ungraded")),
            "claims": table.get("claims", ()),
        }
        with suppress(msgspec.ValidationError):
            return msgspec.convert(own, Grading)
    return foreign.grading(document)


def plain_files(folder: Path, *, under: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Links are left out, since they could lead anywhere. Raises InputError if the folder is not really `under`."""
    if not os.path.isdir(folder):
        return
    if not folder.resolve().is_relative_to(under.resolve()):
        raise InputError(
            f"{folder}: leads to {folder.resolve()}, outside the workspace. Put the files themselves there."
        )
    try:
        entries = entries_under(folder, skip=lambda name: name.rpartition("/")[2] in (".git", "node_modules"))
        yield from ((name, entry) for name, entry in entries if entry.is_file(follow_symlinks=False))
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error


def files_in(folder: Path, *, under: Path | None = None) -> dict[str, File]:
    """Those of `plain_files`; by default the folder itself may not be a link. Raises InputError."""
    files, size = dict[str, File](), 0
    try:
        for name, entry in plain_files(folder, under=under or folder.parent):
            if (size := size + entry.stat().st_size) > LARGEST or len(files) == MOST_FILES:
                raise InputError(f"{folder}: holds more than {MOST_FILES:,} files or {LARGEST // 2**20} MB")
            files[name] = read_file(entry)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    return files


def _correct(iteration: Path, cases: Sequence[CaseRuns]) -> None:
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for label in read_corrections(iteration):
        labels[normalize("NFC", str(iteration / label.run))][label.check] = label.passed
    for runs in (runs for case in cases for runs in case.arms.values() if labels):
        runs[:] = [corrected(run, own) if (own := labels.get(normalize("NFC", str(run.path)))) else run for run in runs]


def _named_apart(cases: list[CaseRuns]) -> list[CaseRuns]:
    """Results are kept by the case's name, so one that several cases share gets its folder's too."""
    counts = Counter(case.facts.eval_name for case in cases)
    return [
        case._replace(facts=msgspec.structs.replace(case.facts, eval_name=f"{name} ({case.path.name})"))
        if counts[name := case.facts.eval_name] > 1
        else case
        for case in cases
    ]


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


def _case(folder: Path, facts: CaseFacts, is_ours: bool) -> CaseRuns | None:
    case = CaseRuns(folder, facts, {}, {}, [])
    for arm in _folders(folder):
        inner, arm_name = _folders(arm), key_name(arm.name)
        places = {int(match[1]): each for each in inner if (match := re.fullmatch(_RUN, each.name))}
        is_usual = not is_ours and arm_name in (*_SUBJECTS[:2], *_BASELINES[:2])
        if not places and (is_usual or any(os.path.lexists(arm / name) for name in _OF_A_RUN)):
            places = {1: arm}
        found = {key: _run(place, key, is_ours) for key, place in places.items()}
        tried = ((int(match[1]), each) for each in inner if (match := re.fullmatch(r"error-(\d+)-\d+", each.name)))
        failed = [_run(place, key, is_ours) for key, place in tried]
        if runs := {run.number: run for run in failed} | found:
            case.attempts.extend(run.facts for run in failed)
            case.arms[arm_name] = [run for run in runs.values() if not run.facts.error]
            case.errors[arm_name] = [run for run in runs.values() if run.facts.error]
    return case if case.arms or is_ours else None


def _case_facts(folder: Path, number: int, damaged: list[str]) -> CaseFacts:
    """Why its file cannot be read is added to `damaged`."""
    document = None
    try:
        document = stored_data(folder / _METADATA)
        facts = msgspec.convert(document, CaseFacts)
    except msgspec.ValidationError:
        pass
    except InputError as error:
        damaged += [str(error)] * os.path.lexists(folder / _METADATA)
    else:
        return msgspec.structs.replace(facts, prompt=normalize("NFC", facts.prompt))
    return foreign.case_facts(document, folder, number)


def _run(path: Path, number: int, is_ours: bool) -> EvalRun:
    try:
        grading = read_grading(path)
        if is_ours:
            return EvalRun(path, number, read_record(path / "run.json", RunFacts), grading or Grading())
        if grading is None and not os.path.isdir(path / "outputs"):
            raise InputError(f"{path}: has neither {GRADED} nor outputs")
    except InputError as error:
        return EvalRun(path, number, RunFacts(error=FaultKind.CRASH, error_detail=str(error)), Grading())
    return EvalRun(path, number, foreign.run_facts(path, is_graded=grading is not None), grading or Grading())


def _arms(found: list[str], named: list[str], likely: Sequence[str], path: Path) -> tuple[str, str]:
    if not named:
        subject, baseline = (next((name for name in usual if name in found), None) for usual in (_SUBJECTS, _BASELINES))
        baseline = "old_skill" if subject == "new_skill" and "old_skill" in found else baseline
        others = [name for name in found if name not in (subject, baseline)]
        if (subject or baseline) and (len(others) <= 1 or (subject and baseline)):
            return subject or next(iter(others), _SUBJECTS[0]), baseline or next(iter(others), _BASELINES[0])
        if likely and set(likely) <= set(found):
            return likely[0], likely[1]
    elif len(set(named)) == len(named) == 2 and set(named) <= set(found):
        return named[0], named[1]
    raise InputError(f"{path}: its arms are {', '.join(found)}. Say which two to compare: --arms TESTED,BASELINE")
