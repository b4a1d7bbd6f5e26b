"""Making a run's folder ready: a case's files, its git repository and its set-up commands."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from truepass.agents.headless.confinement import own_temporary_folder
from truepass.agents.headless.records import Fixture
from truepass.core.masking import masked_end
from truepass.core.messages import say
from truepass.system.confinement.writes import only_writing_to
from truepass.system.filesets import File, Files, write_files
from truepass.system.full_disk import check_room
from truepass.system.process import shell
from truepass.system.process.relay import run_watched
from truepass.system.scratch import is_behind_link, remove

SUITE_FOLDER = '"$TRUEPASS_SUITE"/'
"""What stands in a set-up command before the path of one of a fixture's `scripts`."""

# With one author and one date, the commits of a case have the same ids in every run and on every machine.
_AUTHOR = {"NAME": "Sam Lee", "EMAIL": "sam@example.com", "DATE": "2025-01-06T09:00:00Z"}
_GIT_SETTINGS = f"""\
[init]
\tdefaultBranch = main
[core]
\texcludesFile = {os.devnull}
[user]
\tname = {_AUTHOR["NAME"]}
\temail = {_AUTHOR["EMAIL"]}
"""
# The agent commits under the repository's own settings, on a machine that may have no author, or that signs.
_LOCAL_SETTINGS = (
    f"git config user.name '{_AUTHOR['NAME']}' && git config user.email {_AUTHOR['EMAIL']}"
    " && git config commit.gpgSign false"
)
_FIRST_COMMIT = f"git init -q && {_LOCAL_SETTINGS} && git add -A && git commit -q --allow-empty -m 'Initial commit'"
_CLONE = (
    'git clone -q --mirror "$TMPDIR/history.bundle" .git && rm "$TMPDIR/history.bundle"'
    " && git config core.bare false && git config --remove-section remote.origin"
    # A bundle of one branch does not say what to check out.
    " && { git rev-parse -q --verify HEAD || git symbolic-ref HEAD \"$(git branch --format='%(refname)' | head -1)\"; }"
    f" && {_LOCAL_SETTINGS} && git reset -q --hard"
)


class SetupFailed(Exception):
    """A case's folder could not be made ready. The text says which command failed, and how."""


def lay_out(
    place: Path, inputs: Files, fixture: Fixture, *, env: Mapping[str, str], opened: Sequence[str], timeout: float
) -> None:
    """Fill `place/work`. Commands may write there, to `place/tmp` and to `opened`. Raises SetupFailed and OSError."""
    work = place / "work"
    work.mkdir()

    def run(command: str, shown: str) -> None:
        _run(command, shown, place, env, opened, timeout)

    if fixture.history:
        write_files(place / "tmp", {"history.bundle": File(fixture.history)})
        run(_CLONE, str(say("run_faults.agent.clone")))
        _make_room(work, [*inputs, *fixture.git_files, *fixture.folders, *dict(fixture.links)])
    write_folder(work, inputs, fixture)
    if fixture.git and not os.path.lexists(work / ".git"):
        run(_FIRST_COMMIT, str(say("run_faults.agent.first_commit")))
    write_files(place / "tmp" / "suite", fixture.scripts)
    for command in fixture.setup:
        run(_with_shell(command), f"`{command.replace(SUITE_FOLDER, '')}`")
    remove(place / "tmp" / "suite")


def write_folder(work: Path, inputs: Files, fixture: Fixture) -> None:
    """Write all that takes no command. Raises SetupFailed and OSError.

    Links come last, so that nothing is written through one.
    """
    write_files(work, {**inputs, **fixture.git_files})
    for name in fixture.folders:
        (work / name).mkdir(parents=True, exist_ok=True)
    for name, mode in sorted(fixture.modes, reverse=True):
        (work / name).chmod(mode | 0o700 if (work / name).is_dir() else mode)
    for name, target in fixture.links:
        if is_behind_link(work, name) or os.path.lexists(work / name):
            raise SetupFailed(say("run_faults.agent.link_in_the_way", name=name))
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).symlink_to(target)


def _make_room(work: Path, names: Sequence[str]) -> None:
    """Remove what a checkout has at these paths, since it may be a link. Raises SetupFailed."""
    for name in names:
        if is_behind_link(work, name):
            raise SetupFailed(say("run_faults.agent.behind_link", name=name))
        if (work / name).is_symlink() or (work / name).is_file():
            (work / name).unlink()


def _with_shell(command: str) -> str:
    """Let a command that starts with one of the suite's shell scripts run though the script is not executable."""
    first = command.split(maxsplit=1)[0] if command.strip() else ""
    is_script = first.startswith(SUITE_FOLDER) and first.endswith((".sh", ".bash"))
    return f"{shlex.quote(shell('')[0])} {command}" if is_script else command


def _run(command: str, shown: str, place: Path, env: Mapping[str, str], opened: Sequence[str], timeout: float) -> None:
    work, temporary = place / "work", own_temporary_folder(place)
    (place / "gitconfig").write_text(_GIT_SETTINGS, encoding="utf-8")
    variables = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in _AUTHOR.items()}
    variables |= {"GIT_CONFIG_GLOBAL": str(place / "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1"}
    variables |= {"TRUEPASS_SUITE": str(place / "tmp" / "suite"), "PWD": str(work)}
    # Of several lines, the first that fails ends the command.
    argv = shell(f"set -e\n{command}")
    confined = only_writing_to([work, place / "tmp", *opened], argv) or argv
    finished = run_watched(confined, cwd=work, env={**env, **temporary, **variables}, timeout=timeout)
    if finished.exit_code == 0:
        return
    check_room(place)
    printed = " ".join(
        masked_end((finished.stderr or finished.output or finished.start_error or "").strip(), 400).split()
    )
    key = ("setup_too_slow" if finished.exit_code is None else "setup_exited") + ("_printing" if printed else "")
    values = {"command": shown[:200], "seconds": f"{timeout:g}", "code": finished.exit_code, "printed": printed}
    raise SetupFailed(say(f"run_faults.agent.{key}", **values))
