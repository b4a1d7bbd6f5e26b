"""The entry point of `truepass ci`."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from truepass.ci.checks import Checks
from truepass.ci.history import Commits, GitHistory
from truepass.ci.marks import fix_mark
from truepass.ci.records import CiResult, Proposal
from truepass.ci.specs import Roots, pairs_of
from truepass.ci.status import joined, notes_in, risks_of, status_for
from truepass.core.errors import InputError
from truepass.core.messages import Message, as_one, say, without_prefix
from truepass.repo import settings
from truepass.repo.git import find_repository
from truepass.repo.project import Project, existing_folder
from truepass.repo.roles import Role
from truepass.repo.snapshot import take_snapshot
from truepass.repo.store import OWN_FILES, Store
from truepass.specs.approvals import accepted_tests
from truepass.system.process import shell
from truepass.system.scratch import remove, scratch_folder
from truepass.verify.change import BaseSource, Change, change_since, changes_product
from truepass.verify.command.check import CommandCheck
from truepass.verify.obstacles import OBSTACLES, as_obstacle
from truepass.verify.records import VerifyResult
from truepass.verify.request import VerifyRequest, parse_command, silent
from truepass.verify.sides.pair import Progress

# As in a step of a workflow, a line that fails ends the script. Otherwise only the last would count.
_STRICTLY = "set -eo pipefail; "


def verify_proposal(
    proposal: Proposal,
    *,
    command: Sequence[str] = (),
    specs: Sequence[str] = (),
    look: Sequence[str] = (),
    cwd: str = ".",
    fix: bool | None = None,
    runs: int = 1,
    known_failures: bool = False,
    setup: Sequence[str] = (),
    timeout: float | None = None,
    git_options: Sequence[str] = (),
    progress: Progress = silent,
) -> CiResult:
    """Run a command and the specs against the proposal's base. Raises InputError.

    `look` names pages to look at, and `fix` overrules the proposal's marks.

    Of the checkout's `truepass.toml`, approvals, ledger and snapshots nothing counts, and nothing is recorded.
    """
    folder, check = existing_folder(cwd).resolve(), _check(command, runs=runs, known_failures=known_failures)
    # The checkout's language serves only until the base's settings are read.
    lang, base = settings.stated_language(str(folder)), None
    try:
        with ExitStack() as stack:
            repository = find_repository(folder)
            history = GitHistory(repository, git_options)
            commits = history.commits_for(proposal)
            scratch, base = stack.enter_context(scratch_folder(repository.root)), commits.base
            roots = _written_out(history, commits, repository.root, scratch)
            change = _change(Store(repository, scratch / "objects"), commits, roots.rules, folder)
            project, lang = change.project, change.project.settings.lang
            paths = _paths_of(change)
            pairs = pairs_of(specs, roots, project.folder, {file.path for file in change.files})
            notes = notes_in(project, paths)
            # All is read before any of the change's code runs, which could write there.
            for written in {roots.base, roots.rules}:
                remove(written)
            is_fix, why = _is_fix(proposal, fix, project, paths)
            lines = [_STRICTLY + _unix(line) if "\n" in line.strip() else line for line in setup]
            request = VerifyRequest(setup=lines, timeout=timeout, runs=runs, progress=progress)
            checks = Checks(change, request.options_in(project), is_fix=is_fix, pages=look)
            result = checks.run(pairs, check)
            has_landed = commits.rules == repository.commit("HEAD")
            risks = list(risks_of(project.root, () if has_landed else paths, pairs))
            status = joined(status_for(result, checks.waiting, risks, changes_product=changes_product(change)), notes)
            return CiResult(verified=result, status=status, is_fix=is_fix, why=why, lang=lang)
    except OBSTACLES as error:
        result = VerifyResult(scenes=(as_obstacle(error).scene(check.name if check else "truepass"),), base=base)
        is_fix = bool(fix_mark(proposal.title, proposal.labels)) if fix is None else fix
        return CiResult(verified=result, status=status_for(result), is_fix=is_fix, why=None, lang=lang)


def fetch_for(proposal: Proposal, *, cwd: str = ".", git_options: Sequence[str] = ()) -> Message | None:
    """Fetch all that `verify_proposal` will need, and run nothing. Return the reason where that fails."""
    try:
        repository = find_repository(existing_folder(cwd).resolve())
        history = GitHistory(repository, git_options)
        commits = history.commits_for(proposal)
        if repository.ask("config", "remote.origin.promisor"):
            with scratch_folder(repository.root) as scratch:
                _written_out(history, commits, repository.root, scratch)
    except OBSTACLES as error:
        return as_obstacle(error).reason
    return None


def base_commit(proposal: Proposal, cwd: Path) -> str | None:
    """Return the commit that a proposal is held against, fetched if need be. Raises InputError.

    An event that brings no change, such as a schedule, has none.
    """
    if proposal.made and proposal.made.onto == proposal.made.commit:
        return None
    try:
        return GitHistory(find_repository(cwd)).commits_for(proposal).base.rev
    except OBSTACLES as error:
        obstacle = as_obstacle(error)
        raise InputError(as_one([obstacle.reason, *obstacle.advice])) from error


def _check(command: Sequence[str], *, runs: int, known_failures: bool) -> CommandCheck | None:
    if not command:
        return None
    argv, name = parse_command([_unix(command[0])] if len(command) == 1 else command)
    argv = tuple(shell(_STRICTLY + name)) if argv == tuple(shell(name)) else argv
    return CommandCheck(argv=argv, name=name, runs=runs, known_failures=known_failures)


def _unix(script: str) -> str:
    return script.replace("\r\n", "\n").strip()


def _written_out(history: GitHistory, commits: Commits, root: Path, scratch: Path) -> Roots:
    base = history.write_out(commits.base.rev, scratch / "base")
    is_same = commits.rules == commits.base.rev
    return Roots(root, base, base if is_same else history.write_out(commits.rules, scratch / "rules"))


def _change(store: Store, commits: Commits, rules: Path, cwd: Path) -> Change:
    try:
        configured, accepted = settings.load(rules), frozenset(accepted_tests(rules))
    except InputError as error:
        raise InputError(say("spec_errors.ci_on_base", error=without_prefix(error, f"{rules}/"))) from error
    project = Project(store, take_snapshot(store), configured, cwd, accepted)
    return change_since(project, commits.base, BaseSource.ASKED, store.tree_of(commits.base.rev))


def _paths_of(change: Change) -> Collection[str]:
    """Return the paths that the change touches, truepass's own included, without what earlier steps left untracked."""
    project, strays = change.project, set(change.project.snapshot.untracked)
    old, new = (project.store.files(commit, *OWN_FILES) for commit in (change.base.rev, "HEAD"))
    own = sorted({path for path, _blob in old.items() ^ new.items()})
    return dict.fromkeys([*(file.path for file in change.files if file.path not in strays), *own])


def _is_fix(proposal: Proposal, asked: bool | None, project: Project, paths: Collection[str]) -> tuple[bool, Message]:
    """Return whether a control is required, and why."""
    if asked is not None:
        return asked, say("ci.fix.asked" if asked else "ci.guard.asked")
    if not (mark := fix_mark(proposal.title, proposal.labels)):
        return False, say("ci.guard.unmarked")
    if paths and all(
        path.partition("/")[0] in (*OWN_FILES, ".github") or project.role(path) is Role.DOCS for path in paths
    ):
        return False, say("ci.guard.no_code")
    return True, mark
