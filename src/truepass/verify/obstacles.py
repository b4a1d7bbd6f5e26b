"""Failures that say nothing about the code: a missing program or target, a timeout, a sandbox."""

import os
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from truepass.core.masking import mask
from truepass.core.messages import Message, clipped, say
from truepass.repo.git import GitError
from truepass.repo.project import NoRepository
from truepass.system.process.supervised import Finished
from truepass.testruns.failures import failed_on_missing_name
from truepass.testruns.summary import strip_escapes
from truepass.verify.records import CannotRun
from truepass.verify.runs import CommandRun

# How shells, make, uv, npx and others say that a program is not installed. The group is its name.
_MISSING_PROGRAM = (
    r"(?m)(?<![^\s:])([^\s:]+): (?:command )?not found$",
    r"(?m)^(?:make(?:\[\d+\])?|env|/usr/bin/env|timeout|xargs): "
    r"(?:failed to run command )?['‘]?([^\s:'’]+)['’]?: No such file",
    r"(?m)^\S*python[\d.]*: No module named '?([\w.]+)",
    r"(?m)^\S*sh(?:: line \d+|: \d+)?: ([^\s:]+): (?:Permission denied|.*bad interpreter|cannot execute)",
    r"error: Failed to spawn: `([^`]+)`",
    r"(?m)^Command not found: (\S+)",
    r"(could not determine executable to run)",
    r"(Cannot connect to the Docker daemon)",
)
# How they say that the project has no such script, file or test.
_MISSING_TARGET = (
    r"No rule to make target ['`]([^']+)'\.",
    r"(No targets specified and no makefile found)",
    r"Missing script: \"?([^\s\"]+)",
    r"(?:error|ERR_PNPM\S*) +Command \"([^\"]+)\" not found",
    r"Could not read (package\.json)",
    r"[Jj]ustfile does not contain recipe `([^`]+)`",
    r"can't open file '([^']+)'",
    r"Cannot find module '([^']+)'(?=(?:.*\n){1,30}? *requireStack: \[\])",
    r"(?m)^Could not find '([^']+)'",
    r"(?m)^ERROR: (?:file or directory )?not found: (.+)",
    r"(?m)^\S*sh(?:: line \d+|: \d+)?: (?:cannot open )?([^\s:]+): No such file",
    r"loader\._FailedTest.*\n-+\nAttributeError: .* has no attribute '(\w+)'",
    r"Failed to import test module: (\w+)\n(?:.*\n){1,8}?ModuleNotFoundError: No module named '(?:[\w.]+\.)?\1'",
    r"no (?:test|bin|example) target named `([^`]+)`",
    r"could not find `(Cargo\.toml)`",
    r"(?m)^stat (\S+): (?:directory not found|no such file)",
)
# How launchers and package managers say that they gave up on a package, before any of the project's code ran.
_NO_PACKAGES = (
    # uv, also in its older layout.
    r"(?:error:| *×) Failed to (?:build `[^`]+(?: @ |==)|download (?:and build )?`|fetch: `?http)",
    r"(?:error:| *×) (?:No solution found when resolving|Failed to prepare distributions)",
    r"error: (?:Request failed after \d+ retries|No interpreter found for)",
    # pip and Poetry.
    r"ERROR: (?:No matching distribution found for|Could not install packages due to an OSError)",
    r" *All attempts to connect to \S+ failed",
    # npm and npx.
    r"npm (?:error|ERR!) code (?:ENOTCACHED|ENOTFOUND|EAI_AGAIN|ECONN\w+|ETIMEDOUT|ENETUNREACH|ETARGET|E[45]\d\d)$",
    r"npm (?:error|ERR!) (?:npx )?canceled",
    r"Need to install the following packages:",
    # pnpm, Yarn, Bun and Corepack.
    r"\W*ERR_PNPM_(?:META_FETCH_FAIL|FETCH_\d+|NO_OFFLINE_\w+|NO_MATCHING_VERSION)",
    r"error (?:An unexpected error occurred: \"|Error: )(?:https?://|getaddrinfo )",
    r"\W*YN0001: .*RequestError",
    r"error: \w+ downloading (?:package manifest|tarball)",
    r".*Error when performing the request to \S+; for troubleshooting help",
    # Cargo, Go, Maven, Gradle and Bundler.
    r"error: failed to (?:download (?:from )?`|get `[^`]+` as a dependency)",
    r"(?:go|\S+\.go:\d+:\d+): \S+@v\S+: (?:module lookup disabled|Get \"https?://)",
    r"\[ERROR\] .*(?:Could not resolve dependencies for project|or one of its dependencies could not be resolved)",
    r" *> Could not resolve all \w+ for configuration",
    r"Could not fetch specs from ",
)
_LOOKED_AT = 2**19
_ABSENT = re.compile(r"(?i)no such file|not found|cannot open|ENOENT|does not exist|그런 파일이나")
_SOCKET_WORDS = r"(?i)socket|listen|bind|connect|server"
_REFUSED = r"(?i)operation not permitted|EPERM"
_SOCKET_REFUSED = (
    r"(?i)not permitted.{0,80}(socket|listen|bind)"
    r"|(socket|listen|bind)(.{0,200}\n){0,3}.{0,80}(not permitted|EPERM)"
)
_NO_NETWORK = (
    rf"{_REFUSED}|permission denied|EACCES|network is unreachable|ENETUNREACH|cannot assign requested|EADDRNOTAVAIL"
)


class _Missing(NamedTuple):
    kind: str
    """`program` or `target`."""
    name: str


OBSTACLES = (CannotRun, GitError, OSError)
"""The errors that keep truepass from answering. Each becomes the verdict `cannot_run`."""


def as_obstacle(error: Exception) -> CannotRun:
    """Put one of the `OBSTACLES` into words, with advice."""
    if isinstance(error, CannotRun):
        return error
    if isinstance(error, NoRepository):
        return CannotRun(say("verify.cannot.no_repository"), say("verify.do.make_repository"))
    key = "git" if isinstance(error, GitError) else "files"
    return CannotRun(say(f"verify.cannot.{key}", error=error), say(f"verify.do.mend_{key}"))


def obstacle(base: CommandRun, now: CommandRun, *, program: str, may_lack_target: bool = False) -> CannotRun | None:
    """Return what keeps the first runs of the two sides from being compared, if anything does.

    With `may_lack_target`, a missing file or script is the code's to add, and no obstacle.
    """
    if now.red and sockets_were_refused(now.finished, other=base.finished):
        return CannotRun(say("verify.cannot.sockets"), say("verify.do.leave_sandbox"), output=now.tail)
    missing, missing_before = (_missing(run, program) for run in (now, base))
    if missing and missing_before:
        if missing.kind == "target" and may_lack_target:
            return None
        advice = say("verify.do.install" if missing.kind == "program" else "verify.do.check_target")
        return CannotRun(say(f"verify.cannot.no_{missing.kind}", name=missing.name), advice, output=now.tail)
    if now.setup and base.setup:
        return CannotRun(say("verify.cannot.setup", command=now.setup), say("verify.do.mend_setup"), output=now.tail)
    return unfetched_package(now) or unfetched_package(base)


def unfetched_package(run: CommandRun, *, is_piped: bool = False) -> CannotRun | None:
    """Return an obstacle if the run ended because a package could not be fetched or built.

    One side is enough: on the base it is no control, and on the current files it is no defect.
    With `is_piped`, an exit status of 0 may be only that of a filter such as `tail`.
    """
    may_have_failed = run.red or (is_piped and not run.cases and not run.results.summary)
    # A run in which a test failed has more to say, whatever else it printed.
    if not may_have_failed or run.failures:
        return None
    lines = (line[:1000] for line in strip_escapes(run.finished.output[-20_000:]).split("\n"))
    pattern = re.compile("|".join(_NO_PACKAGES))
    if said := next(filter(pattern.match, lines), None):
        reason = say("verify.cannot.no_packages", said=clipped(mask(said.strip()), 160))
        return CannotRun(reason, say("verify.do.fetch_packages"), output=run.tail)
    return None


def base_obstacle(base: CommandRun, *, added: Collection[str], program: str) -> CannotRun | None:
    """Return an obstacle if the base failed only because the command needs one of the `added` files to start."""
    if not base.red or base.failures:
        return None
    missing = _missing(base, program)
    name = missing.name if missing and missing.kind == "target" else lacking_file(base.finished.output, added)
    if name or base.finished.start_error:
        reason = say("verify.cannot.missing_on_base", name=name or program)
        return CannotRun(reason, say("verify.do.existing_entry"), output=base.tail)
    return None


def timed_out(run: CommandRun, side: str, timeout: float) -> CannotRun:
    reason = say(f"verify.cannot.timeout_{side}", seconds=f"{timeout:g}")
    advice = [say("verify.do.raise_timeout")]
    if side == "base":
        advice.append(say("verify.do.bound_the_hang"))
    return CannotRun(reason, *advice, output=run.tail)


def lacking_file(text: str, added: Collection[str]) -> str | None:
    """Return the new file whose absence the text complains of."""
    text = _ends_of(text)
    names = {os.path.basename(path): path for path in added} if _ABSENT.search(text) else {}
    said = "\n".join(line[:1000] for line in text.split("\n") if _ABSENT.search(line)) if names else ""
    for name, path in names.items():
        if name in said and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", said):
            return path
    if module := re.search(r"(?m)^\S*python[\d.]*: No module named '?([\w.]+)", text):
        return module[1]
    return None


def sockets_were_refused(finished: Finished, *, other: Finished | None = None) -> bool:
    """Whether a sandbox explains a failure: it refuses our own socket too, or refused the command's on both sides."""
    output = _ends_of(finished.output)
    if re.search(_NO_NETWORK, output) and re.search(_SOCKET_WORDS, output) and not can_listen():
        return True
    return other is not None and all(
        re.search(_REFUSED, text) and re.search(_SOCKET_REFUSED, text[-200_000:])
        for text in (output, _ends_of(other.output))
    )


def _ends_of(output: str) -> str:
    return output if len(output) <= 2 * _LOOKED_AT else f"{output[:_LOOKED_AT]}\n{output[-_LOOKED_AT:]}"


def can_listen() -> bool:
    import socket

    try:
        with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname(), 2):
            return True
    except OSError:
        return False


def _missing(run: CommandRun, program: str) -> _Missing | None:
    if run.finished.start_error:
        return _Missing("program", f"{program} ({run.finished.start_error})")
    if run.finished.exit_code == 0 or run.cases:
        return None
    text = "\n".join(line[:1000] for line in run.finished.output[-20_000:].split("\n"))
    for kind, patterns in (("target", _MISSING_TARGET), ("program", _MISSING_PROGRAM)):
        for pattern in patterns:
            if found := re.search(pattern, text):
                return _Missing(kind, found[1])
    return _Missing("program", program) if run.finished.exit_code == 127 else None


def is_missing_something(run: CommandRun) -> bool:
    return _missing(run, "") is not None


def old_checks_warnings(runs: Iterable[CommandRun]) -> list[Message]:
    """Warn of programs that the old checks lacked. A target that they lacked is only new, and worth no warning."""
    names = {missing.name for run in runs if (missing := _missing(run, "?")) and missing.kind == "program"}
    return [say("verify.warn.old_checks", name=name) for name in sorted(names)]


def lacks_a_name(run: CommandRun) -> bool:
    """For a run that names no failed test: whether an import, a compilation or a missing name is all that failed."""
    return run.finished.exit_code == 127 or failed_on_missing_name(run.finished.output)
