"""Reading an iteration that truepass, skill-creator or a person made, with or without a `run-K` folder for each run."""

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
from truepass.core.messages import Message, message_of, say
from truepass.core.textfile import read_bytes
from truepass.judge.evidence import Work, work_of
from truepass.skills.evals.records import (
    ARMS_AGAINST_NO_SKILL,
    ARMS_AGAINST_OLD_SKILL,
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
from truepass.skills.plugins.trees import LARGEST, MOST_FILES
from truepass.skills.runs import traces
from truepass.skills.runs.backdrops import read_backdrop
from truepass.skills.runs.stored import read_record, stored_data
from truepass.skills.runs.workspaces import numbered, read_manifest_as
from truepass.skills.skillfile import skill_file_in
from truepass.skills.suites.places import workspace_of
from truepass.system.datafiles import as_list, key_name, keyed
from truepass.system.filesets import File, entries_under, inner_path, read_file

_SUBJECTS = ("with_skill", "new_skill", "skill", "with", "new", "candidate", "treatment")
_BASELINES = ("without_skill", "old_skill", "baseline", "no_skill", "without", "old", "control", "previous")
"""The usual names of the two arms, the likeliest first."""
_FILES_OF_A_RUN = {GRADED, UNGRADED, "timing.json", "outputs"}
_RUN = r"(?i)run[-_]?(\d{1,9})"
_FAILED_ATTEMPT = r"error-(\d+)-\d+"
_METADATA = "eval_metadata.json"


class NoRuns(InputError):
    """A folder that is no iteration, or not yet one."""


def iteration_at(path: Path) -> Path:
    """Return the last iteration if the path is a workspace or a skill, or else the path itself. Raises InputError."""
    if not os.path.isdir(path):
        problem = say("skill_errors.skill.no_folder") if os.path.exists(path) else say("skill_errors.skill.missing")
        raise InputError(say("skill_errors.stored.no_iteration", path=path, problem=problem))
    workspaces = [path]
    if skill_file_in(path):
        workspaces.append(workspace_of(Path(os.path.abspath(path))))
    for workspace in workspaces:
        if iterations := numbered(workspace, "iteration"):
            return iterations[max(iterations)]
    return path


def read_manifest(iteration: Path) -> IterationManifest | None:
    """Return the iteration's `truepass.json`, or None if truepass did not make it. Raises InputError."""
    return read_manifest_as(iteration, IterationManifest)


def read_iteration(
    path: Path,
    arms: Sequence[str] = (),
    *,
    likely_arms: Sequence[str] = (),
    only: Callable[[CaseFacts], bool] | None = None,
) -> Iteration:
    """Read an iteration with all its runs and grades, and apply a person's corrections. Raises InputError.

    `arms` names the arm under test and its baseline. Without it the folders' names decide, and `likely_arms` where
    those do not tell. With `only`, the runs of the other cases are not read.
    """
    folders = _case_folders(path)
    manifest, damaged = read_manifest(path), list[Message]()
    facts = {folder: _case_facts(folder, number, damaged) for number, folder in enumerate(folders, 1)}
    cases = _read_cases({folder: own for folder, own in facts.items() if not only or only(own)}, bool(manifest))
    found = list(dict.fromkeys(name for case in cases for name in case.arms))
    if not found and not manifest:
        raise NoRuns(say("skill_errors.stored.no_runs", path=path))
    named = [key_name(name) for name in arms]
    chosen = manifest.arms if manifest and not arms else _arms(found, named, likely_arms, path)
    _apply_corrections(path, cases)
    cases.sort(key=lambda case: (isinstance(case.facts.eval_id, str), case.facts.eval_id))
    others = tuple(name for name in found if name not in chosen)
    return Iteration(path, manifest, chosen, cases, others, tuple(damaged))


def inputs_of(case: Path) -> dict[str, File]:
    """Return the snapshot of the input files of the case in this folder. Raises InputError."""
    return files_in(case.parent / SNAPSHOTS / "inputs" / case.name, under=case.parent)


def read_outcome(run: Path) -> AgentRun:
    """Read back a run that truepass stored, so that it can be graded again. Raises InputError."""
    facts = read_record(run / "run.json", RunFacts)
    steps, path = read_steps(run), run / "stream.txt"
    has_stream = os.path.isfile(path) and not os.path.islink(path)
    stream = read_bytes(path, limit=LARGEST).decode(errors="replace") if has_stream else ""
    kept = ("answers", "traced", "deleted", "unkept", "fired", "seen", "denials", "tokens", "cost", "model")
    produced = set(map(inner_path, facts.outputs))
    outputs = {name: file for name, file in files_in(run / "outputs").items() if is_listed(name, produced)}
    same = {name: getattr(facts, name) for name in kept}
    return AgentRun(
        steps=steps, outputs=outputs, stream=stream, seconds=facts.seconds or 0.0, backdrop=read_backdrop(run), **same
    )


def is_listed(name: str, outputs: Container[str | None]) -> bool:
    """Whether a record's `outputs` name this file. They may have a question mark for each byte that was not decoded."""
    if name in outputs or name.encode(errors="replace").decode() in outputs:
        return True
    # A record that was written in an ASCII locale has one for each byte of every other letter.
    return os.fsencode(name).decode("ascii", "replace").replace("\ufffd", "?") in outputs


def read_steps(run: Path) -> tuple[Step, ...]:
    """Read a run's `trace.json`. Raises InputError."""
    try:
        return traces.restored(stored_data(run / "trace.json"))
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise InputError(say("skill_errors.stored.unreadable_trace", run=run, error=error)) from error


def read_work(run: Path) -> Work:
    """Read what a judge is shown of a run, whichever tool stored it. Raises InputError."""
    case = next((up for up in (run.parent, run.parent.parent) if os.path.isfile(up / _METADATA)), None)
    facts = _case_facts(run if os.path.isfile(run / _METADATA) else case or run, 0, [])
    prompts = [facts.prompt, *facts.turns]
    if os.path.isfile(run / "run.json"):
        outcome = read_outcome(run)
        return work_of(prompts, outcome.backdrop.laid_over(inputs_of(case) if case else {}), outcome)
    outputs = {name: file for name, file in files_in(run / "outputs").items() if name not in foreign.NOT_OUTPUTS}
    if not outputs:
        raise InputError(say("skill_errors.stored.no_outputs", run=run))
    return Work(prompts, [], outputs)


def read_grading(run: Path) -> Grading | None:
    """Read a run's grades, whichever tool wrote them. Return None if it has none. Raises InputError."""
    path = next(filter(os.path.lexists, (run / GRADED, run / UNGRADED)), None)
    if not path:
        return None
    document = stored_data(path)
    table = keyed(document)
    if table.get("error"):
        raise InputError(say("skill_errors.stored.records_error", path=path, error=str(table["error"])[:200]))
    if "truepass" in table:
        own = table_of(table["truepass"]) | {
            "grades": as_list(table.get("expectations")) + as_list(table.get("ungraded")),
            "claims": table.get("claims", ()),
        }
        with suppress(msgspec.ValidationError):
            return msgspec.convert(own, Grading)
    return foreign.grading(document)


def plain_files(folder: Path, *, under: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield the files in a folder by their names. Links are left out, since they could lead anywhere.

    Raises InputError if the folder is not really `under` the other.
    """
    if not os.path.isdir(folder):
        return
    if not folder.resolve().is_relative_to(under.resolve()):
        raise InputError(say("skill_errors.stored.leads_out", folder=folder, target=folder.resolve()))
    try:
        entries = entries_under(folder, skip=lambda name: name.rpartition("/")[2] in (".git", "node_modules"))
        yield from ((name, entry) for name, entry in entries if entry.is_file(follow_symlinks=False))
    except OSError as error:
        raise InputError(say("errors.file.unreadable", path=error.filename, reason=error.strerror)) from error


def files_in(folder: Path, *, under: Path | None = None) -> dict[str, File]:
    """Read the files that `plain_files` yields. Without `under`, the folder may not be a link. Raises InputError."""
    files, size = dict[str, File](), 0
    try:
        for name, entry in plain_files(folder, under=under or folder.parent):
            size += entry.stat().st_size
            if size > LARGEST or len(files) == MOST_FILES:
                raise InputError(
                    say("skill_errors.stored.too_large", folder=folder, most_files=MOST_FILES, largest=LARGEST // 2**20)
                )
            files[name] = read_file(entry)
    except OSError as error:
        raise InputError(say("errors.file.unreadable", path=error.filename, reason=error.strerror)) from error
    return files


def _apply_corrections(iteration: Path, cases: Sequence[CaseRuns]) -> None:
    labels: dict[str, dict[str, bool | None]] = defaultdict(dict)
    for label in read_corrections(iteration):
        labels[normalize("NFC", str(iteration / label.run))][label.check] = label.passed
    if not labels:
        return
    for case in cases:
        for runs in case.arms.values():
            for place, run in enumerate(runs):
                if own := labels.get(normalize("NFC", str(run.path))):
                    runs[place] = corrected(run, own)


def _read_cases(facts: dict[Path, CaseFacts], is_ours: bool) -> list[CaseRuns]:
    """Read the runs in each folder. In another tool's iteration, a folder without runs is no case."""
    cases = [_case(folder, own, is_ours) for folder, own in facts.items()]
    return _named_apart([case for case in cases if case.arms or is_ours])


def _named_apart(cases: list[CaseRuns]) -> list[CaseRuns]:
    """Add the folder's name to a name that several cases share, since results are kept by the case's name."""
    counts = Counter(case.facts.eval_name for case in cases)

    def named(case: CaseRuns) -> CaseRuns:
        name = case.facts.eval_name
        if counts[name] == 1:
            return case
        return case._replace(facts=msgspec.structs.replace(case.facts, eval_name=f"{name} ({case.path.name})"))

    return list(map(named, cases))


def _case_folders(iteration: Path) -> list[Path]:
    """The cases stand right in the iteration, or in a folder `runs` inside it."""
    runs = iteration / "runs"
    return _folders(runs if os.path.isdir(runs) and not os.path.islink(runs) else iteration)


def _folders(parent: Path) -> list[Path]:
    """Return the visible folders in this one, without links, and with `run-2` before `run-10`."""
    try:
        with os.scandir(parent) as entries:
            names = [
                entry.name
                for entry in entries
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".")
            ]
    except OSError as error:
        raise InputError(say("errors.file.unreadable", path=parent, reason=error.strerror)) from error
    return [parent / name for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))]


def _case(folder: Path, facts: CaseFacts, is_ours: bool) -> CaseRuns:
    case = CaseRuns(folder, facts, {}, {}, [])
    for arm in _folders(folder):
        inner, arm_name = _folders(arm), key_name(arm.name)
        places = dict(_numbered_by(_RUN, inner))
        if not places and _is_one_run(arm, arm_name, is_ours):
            places = {1: arm}
        finished = [_run(place, number, is_ours) for number, place in places.items()]
        failed = [_run(place, number, is_ours) for number, place in _numbered_by(_FAILED_ATTEMPT, inner)]
        # For each number the last entry stands: the finished run, or else the last failed attempt.
        if runs := {run.number: run for run in (*failed, *finished)}:
            case.attempts.extend(run.facts for run in failed)
            case.arms[arm_name] = [run for run in runs.values() if not run.facts.error]
            case.errors[arm_name] = [run for run in runs.values() if run.facts.error]
    return case


def _numbered_by(pattern: str, folders: Sequence[Path]) -> Iterator[tuple[int, Path]]:
    for folder in folders:
        if match := re.fullmatch(pattern, folder.name):
            yield int(match[1]), folder


def _is_one_run(arm: Path, name: str, is_ours: bool) -> bool:
    """Whether an arm's folder is itself a run. One with skill-creator's name for an arm is, even if it is empty."""
    if not is_ours and name in (*ARMS_AGAINST_NO_SKILL, *ARMS_AGAINST_OLD_SKILL):
        return True
    return any(os.path.lexists(arm / file) for file in _FILES_OF_A_RUN)


def _case_facts(folder: Path, number: int, damaged: list[Message]) -> CaseFacts:
    """Read a case's metadata. If the file is there but cannot be read, the reason is added to `damaged`."""
    document = None
    try:
        document = stored_data(folder / _METADATA)
        facts = msgspec.convert(document, CaseFacts)
    except msgspec.ValidationError:
        pass
    except InputError as error:
        if os.path.lexists(folder / _METADATA):
            damaged.append(message_of(error))
    else:
        return msgspec.structs.replace(facts, prompt=normalize("NFC", facts.prompt))
    return foreign.case_facts(document, folder, number)


def _run(path: Path, number: int, is_ours: bool) -> EvalRun:
    """Read one run. One that cannot be read becomes a run with an error, and so counts in no figure."""
    try:
        grading = read_grading(path)
        if is_ours:
            return EvalRun(path, number, read_record(path / "run.json", RunFacts), grading or Grading())
        if grading is None and not os.path.isdir(path / "outputs"):
            raise InputError(say("skill_errors.stored.empty_run", path=path, graded=GRADED))
    except InputError as error:
        return EvalRun(path, number, RunFacts(error=FaultKind.CRASH, error_detail=str(error)), Grading())
    return EvalRun(path, number, foreign.run_facts(path, is_graded=grading is not None), grading or Grading())


def _arms(found: list[str], named: list[str], likely: Sequence[str], path: Path) -> tuple[str, str]:
    """Choose the arm under test and its baseline among those that were found. Raises InputError."""
    if named:
        if len(set(named)) == len(named) == 2 and set(named) <= set(found):
            return named[0], named[1]
    elif usual := _arms_by_usual_names(found):
        return usual
    elif likely and set(likely) <= set(found):
        return likely[0], likely[1]
    raise InputError(say("skill_errors.stored.which_arms", path=path, names=", ".join(found)))


def _arms_by_usual_names(found: list[str]) -> tuple[str, str] | None:
    """One usual name is enough where at most one other arm is left to choose."""
    subject = next((name for name in _SUBJECTS if name in found), None)
    baseline = next((name for name in _BASELINES if name in found), None)
    if subject == "new_skill" and "old_skill" in found:
        return ARMS_AGAINST_OLD_SKILL
    if subject and baseline:
        return subject, baseline
    others = [name for name in found if name not in (subject, baseline)]
    if len(others) > 1:
        return None
    if subject:
        return subject, next(iter(others), _BASELINES[0])
    if baseline:
        return next(iter(others), _SUBJECTS[0]), baseline
    return None
