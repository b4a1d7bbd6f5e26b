"""A person's decisions: approving a spec, answering its `human` scenes, accepting changed tests."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.masking import mask
from truepass.core.messages import say
from truepass.core.spelling import as_written
from truepass.core.verdict import Verdict
from truepass.evidence.entries import ApproveData, Entry, VerifyData
from truepass.evidence.ledger import Ledger, LedgerError, has_ledger
from truepass.repo.git import GitError
from truepass.repo.project import Project, open_project
from truepass.repo.roles import matches
from truepass.specs import approvals
from truepass.specs.active import LastRun, last_runs
from truepass.specs.approvals import AcceptedTest, Approval, ApprovalState, HumanAnswer
from truepass.specs.loading import LoadedSpec, load
from truepass.specs.places import named_files
from truepass.specs.problems import Problem, errors_in
from truepass.specs.records import Spec
from truepass.specs.scripts import judging_scripts

_RUNS_RECALLED = 50


@dataclass(frozen=True, kw_only=True)
class ApprovalResult:
    spec: str
    """Its path from the root."""
    problems: tuple[Problem, ...]
    """What lint found in the spec. If one is an error, nothing was approved."""
    file: str | None = None
    """The approval's path from the root. It is meant to be committed."""
    base: str | None = None
    mockups: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    """The scripts that judge the product in its scenes. They are pinned too."""
    difference: str = ""
    """What changed since the approval before this one."""
    answers: Mapping[str, bool] = field(default_factory=dict)
    """The answers given in this call, by the scene's name."""
    questions: Mapping[str, str] = field(default_factory=dict)
    """What the last run on these files left for a person, by the scene's name."""
    refusal: Verdict | None = None
    """What the trial on the base came to, if that is why nothing was approved."""

    @property
    def verdict(self) -> Verdict:
        return Verdict.SPEC_DEFECT if errors_in(self.problems) else self.refusal or Verdict.PASS


def approve_spec(
    spec: str | os.PathLike[str] | None = None,
    *,
    cwd: str | os.PathLike[str] = ".",
    base: str | None = None,
    accept: Sequence[str] = (),
    reject: Sequence[str] = (),
    note: str = "",
    trial: Callable[[Project, LoadedSpec, str], Verdict] | None = None,
) -> ApprovalResult:
    """Pin a spec, its mockups, its scripts and its base, unless lint finds an error. Raises InputError.

    `spec` may be left out where only one can be meant. `accept` and `reject` answer `human` scenes for the current
    files; each is a scene's name, or a part that only one has. A spec approved before keeps its base.
    `trial` is given a spec and a base commit that are new together, and stops the approval unless it returns a pass.
    """
    with _project(cwd) as project:
        root, runs = project.root, _runs(project)
        loaded = _meant(spec, project, runs)
        if loaded.spec is None:
            return ApprovalResult(spec=loaded.name, problems=loaded.problems)
        answers = _answers(loaded.spec, accept, reject, note, project.snapshot.tree)
        if answers and loaded.state is ApprovalState.CHANGED:
            raise InputError(say("spec_errors.changed_since_approval", spec=loaded.shown))
        last = next((run for run in runs if run.name == loaded.name and run.digest == loaded.pin.digest), None)
        kept = loaded.approval if loaded.state is ApprovalState.APPROVED else None
        commit = _base(project, loaded, base, last)
        is_new = not answers and not _is_settled(commit, kept, last)
        if trial and commit and is_new and (verdict := trial(project, loaded, commit)) is not Verdict.PASS:
            return ApprovalResult(spec=loaded.name, problems=loaded.problems, base=commit, refusal=verdict)
        approval = Approval(
            loaded.name,
            loaded.pin,
            commit,
            kept.at if kept else approvals.now(),
            {**(kept.answers if kept else {}), **answers},
            # To answer a question is not to approve a script that was edited meanwhile.
            kept.scripts if kept and answers else _scripts(loaded.spec, project),
        )
        path = approvals.save(root, approval)
        _record(project, ApproveData(loaded.name, loaded.pin.digest, list(answers)))
    return ApprovalResult(
        spec=loaded.name,
        problems=loaded.problems,
        file=os.path.relpath(path, root),
        base=approval.base,
        mockups=tuple(loaded.pin.files),
        scripts=tuple(approval.scripts),
        difference=loaded.difference,
        answers={name: answer.accepted for name, answer in answers.items()},
        questions=_open_questions(loaded.spec, last, approval, project.snapshot.tree),
    )


def approve_tests(*, cwd: str | os.PathLike[str] = ".") -> tuple[AcceptedTest, ...]:
    """Accept the changed tests that `verify` last showed, exactly as it showed them. Raises InputError for none."""
    with _project(cwd) as project:
        entries: list[Entry[VerifyData]] = []
        if has_ledger(project.root):
            with Ledger(project.root) as ledger:
                entries = ledger.entries(VerifyData, limit=_RUNS_RECALLED)
        shown = [entry for entry in entries if entry.data.changed_tests]
        rows = [row for entry in shown if entry.tree == shown[0].tree for row in entry.data.changed_tests]
        known = approvals.accepted_tests(project.root)
        tests = {row.key: AcceptedTest(*row) for row in rows if row.key not in known}
        if not tests:
            raise InputError(say("spec_errors.no_changed_test"))
        approvals.save_tests(project.root, tests.values())
    return tuple(tests.values())


@contextmanager
def _project(cwd: str | os.PathLike[str]) -> Iterator[Project]:
    try:
        with open_project(Path(cwd)) as project:
            yield project
    except (GitError, LedgerError) as error:
        raise InputError(say("spec_errors.nothing_approved", error=error)) from error


def _open_questions(spec: Spec, last: LastRun | None, approval: Approval, tree: str) -> dict[str, str]:
    asked = {scene.name: scene.human for scene in spec.scenes if last and mask(scene.name) in last.questions}
    answered = {name for name, answer in approval.answers.items() if answer.tree == tree}
    return {name: question for name, question in asked.items() if name not in answered}


def _scripts(spec: Spec, project: Project) -> dict[str, str]:
    """Return the scripts to pin. An approval is committed, so it must not hold a file that git ignores."""
    found = judging_scripts(spec, project.root)
    known = project.store.files(project.snapshot.tree, *found) if found else {}
    return {path: text for path, text in found.items() if path in known and not matches(path, project.settings.sources)}


def _runs(project: Project) -> list[LastRun]:
    """Return the runs of specs on the current files, the newest first."""
    with suppress(LedgerError), Ledger(project.root) as ledger:
        return [run for run in last_runs(ledger) if run.entry.tree == project.snapshot.tree]
    return []


def _record(project: Project, data: ApproveData) -> None:
    # The approval is its file. The entry only tells the gate that the spec is being worked on.
    with suppress(LedgerError), Ledger(project.root) as ledger:
        ledger.append(Entry(data, project.snapshot.fingerprint, project.snapshot.tree))


def _meant(spec: str | os.PathLike[str] | None, project: Project, runs: Sequence[LastRun]) -> LoadedSpec:
    """Return the spec that was named, or else the only one that waits for a person. Raises InputError."""
    files = named_files([] if spec is None else [spec], project.cwd)
    found = [load(path, shown=shown, root=project.root) for shown, path in files.items()]
    asking = {name for name, run in {run.name: run for run in reversed(runs)}.items() if run.questions}
    waiting = [loaded for loaded in found if loaded.state is not ApprovalState.APPROVED or loaded.name in asking]
    if len(candidates := waiting or found) > 1:
        raise InputError(say("spec_errors.which_to_approve", names=", ".join(loaded.shown for loaded in candidates)))
    return candidates[0]


def _base(project: Project, loaded: LoadedSpec, asked: str | None, last: LastRun | None) -> str | None:
    repository = project.store.repository
    if asked is not None:
        return repository.named_base(asked)
    if (before := loaded.approval and loaded.approval.base) and (repository.commit(before) or repository.is_shallow):
        return before
    # Approved after the work, the spec keeps the base against which it has just held.
    held_against = _held_against(last)
    return (repository.commit(held_against) if held_against else None) or repository.commit("HEAD")


def _held_against(run: LastRun | None) -> str | None:
    return run.base if run and (run.waiting or run.verdict is Verdict.PASS) else None


def _is_settled(commit: str | None, kept: Approval | None, last: LastRun | None) -> bool:
    """Whether the spec, as it is, was approved or verified against this base already."""
    return commit in (kept and kept.base, _held_against(last))


def _answers(spec: Spec, accept: Sequence[str], reject: Sequence[str], note: str, tree: str) -> dict[str, HumanAnswer]:
    questions = {scene.name: scene.human for scene in spec.scenes if scene.human}
    answers: dict[str, HumanAnswer] = {}
    for given, accepted in ((accept, True), (reject, False)):
        for words in [given] if isinstance(given, str) else given:
            name = _scene_meant(words, list(questions))
            if name in answers and answers[name].accepted != accepted:
                raise InputError(say("spec_errors.accepted_and_rejected", name=name))
            answers[name] = HumanAnswer(questions[name], accepted, as_written(note), tree, approvals.now())
    if note and not answers:
        raise InputError(say("spec_errors.note_without_answer"))
    return answers


def _scene_meant(words: str, names: Sequence[str]) -> str:
    words = as_written(words.strip())
    found = [words] if words in names else [name for name in names if words and words.casefold() in name.casefold()]
    if len(found) == 1:
        return found[0]
    if not names:
        raise InputError(say("spec_errors.no_human_scene"))
    raise InputError(say("spec_errors.which_human_scene", words=words, names="; ".join(found or names)))
