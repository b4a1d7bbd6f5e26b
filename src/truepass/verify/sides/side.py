"""One side of a comparison: setting it up, running commands on it in a sandbox, and tearing it down."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from truepass.core.masking import masked_end
from truepass.core.messages import Message, clipped, say
from truepass.repo.copies.copy import Copy
from truepass.repo.copies.listing import Listing, differing
from truepass.repo.copies.needs import WrittenPath
from truepass.repo.project import Project
from truepass.repo.reading import text_in
from truepass.repo.roles import matches
from truepass.system.confinement.rules import CallInterrupted, RefusedOutside, RefusedServer, RefusedWrite
from truepass.system.confinement.sandbox import Sandbox
from truepass.system.full_disk import full_disk
from truepass.system.process import shell
from truepass.system.process.output import DEFAULT_LIMIT
from truepass.system.process.signals import uninterrupted
from truepass.system.process.supervised import Finished, Process
from truepass.verify.records import CannotRun
from truepass.verify.sides.bounds import Bounds
from truepass.verify.sides.configuration import expanded, with_values
from truepass.verify.sides.env_files import first_unloaded, with_loaded
from truepass.verify.sides.files import SideFiles
from truepass.verify.sides.own_database import with_passwords
from truepass.verify.sides.preparation import QUIET, Preparation
from truepass.verify.sides.provision import Build, Install, InstallFailed, Provision
from truepass.verify.sides.uv_installs import keep_uv_installs

if TYPE_CHECKING:
    from truepass.verify.sides.app_ports import AppPorts

_LONGEST_TEARDOWN = 120.0
_SHOWN_LINES = 8


class FailedSetup(NamedTuple):
    command: str
    finished: Finished


class Side:
    """Runs commands on one copy. `start` sets it up, `refresh` undoes what a run left, and `finish` tears it down.

    Commands run only between `start` and `finish`, and `check_run` must follow each run that a verdict may rest on.
    """

    def __init__(
        self,
        copy: Copy,
        bounds: Bounds,
        project: Project,
        preparation: Preparation,
        provision: Provision,
        warnings: list[Message],
    ) -> None:
        self.copy = copy
        self.cwd = copy.root / project.folder
        """Where the user stands, in this copy."""
        self.files = SideFiles(copy, self.cwd, bounds.configuration.env_files, self._take_written)
        self.preparation = preparation
        self.provision = provision
        self.setup_seconds = 0.0
        self.abandoned = threading.Event()
        """Set from another thread once nobody waits for what runs here."""
        self.sandbox: Sandbox | None = None
        self.has_shared = False
        """Whether a run may have reached a server that the user shares."""
        self.instrument: Callable[[dict[str, str]], dict[str, str]] | None = None
        """Adds to the variables of every command, for as long as something is being measured here."""
        self.app_ports: AppPorts | None = None
        self.keeps_ports = False
        """Whether the next `start` must leave the app its ports, because a build has taken them in."""
        self.before_finish: Callable[[], None] | None = None
        """Stops what a check has left running on purpose."""
        self._bounds, self.project, self._warnings = bounds, project, warnings
        self._until_finish = ExitStack()
        self._processes: list[Process] = []
        self._has_run = False
        self._installed_from: dict[Install, list[str]] = {}
        self._after_setup: Listing = {}

    def switch(self, tree: str) -> None:
        """Tear down, and take another tree's files. `start` must follow."""
        self._rewind()
        self.files.switch(tree)

    def start(self) -> FailedSetup | None:
        """Run the set-up commands. What they leave running in the background lives until `finish`. Raises CannotRun."""
        self.finish()
        self._give_ports_to_app()
        self._enter_sandbox()
        keep_uv_installs(self.copy)
        self._after_setup = {}
        for install in self.provision.installs:
            self._install(install)
        started = time.monotonic()
        for build in self.provision.builds:
            if failure := self._build(build):
                return failure
        for command in self.preparation.setup:
            if (finished := self._run_setup_line(command)).exit_code != 0:
                return FailedSetup(command.rpartition(" || exit\n")[2], finished)
        self.setup_seconds = time.monotonic() - started
        may_have_written = self.provision.commands or self.preparation.setup or self.preparation.env or self.app_ports
        self._after_setup = self.files.listing() if may_have_written else dict(self.files.before_setup)
        return None

    def restart(self) -> FailedSetup | None:
        self._rewind()
        return self.start()

    def refresh(self) -> FailedSetup | None:
        """Bring the files back to how the set-up left them. It runs again if it is not up or its work was touched."""
        if not self._after_setup or not self.sandbox:
            return self.restart()
        touched = differing(self._after_setup, self.files.listing())
        touches_setup = any(self._after_setup.get(path, 0) != self.files.before_setup.get(path, 0) for path in touched)
        if touches_setup:
            return self.restart()
        self._after_setup |= self.files.undo(touched)
        return None

    def finish(self) -> None:
        if self.sandbox is None:
            return
        with uninterrupted(), self._until_finish:
            stop, self.before_finish = self.before_finish, None
            if stop:
                stop()
            timeout = min(self.preparation.timeout, _LONGEST_TEARDOWN)
            for command in self.preparation.teardown:
                finished = self.run(self.shell(command), env=self.environment(), timeout=timeout)
                if finished.exit_code != 0:
                    last_line = clipped(finished.output.strip().rpartition("\n")[2], 200)
                    self._warnings.append(say("verify.warn.teardown", command=command, output=last_line))

    def launch(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: Path | None = None,
        split_stderr: bool = False,
        limit: int = DEFAULT_LIMIT,
    ) -> Process:
        """Start a command in the sandbox, by default at the copy's root. A side that was torn down starts again."""
        if self.sandbox is None:
            self.restart()
        assert self.sandbox, "the side has not been started"
        process = Process(
            argv, cwd=cwd or self.copy.root, env=env, split_stderr=split_stderr, limit=limit, starter=self.sandbox.start
        )
        self._processes = [*(each for each in self._processes if each.is_running), process]
        return process

    def run(self, argv: Sequence[str], *, env: Mapping[str, str], timeout: float, cwd: Path | None = None) -> Finished:
        """Run a command to its end or its time limit, then end whatever it left running."""
        with self.launch(argv, env=env, cwd=cwd) as process:
            process.wait(timeout)
        return process.result()

    def check_run(self, failures: Sequence[str]) -> None:
        """Raises CannotRun if a refusal of ours or a full disk may have decided a run.

        `failures` are its outputs, if it failed. A refused write that a passing run got over is only a warning.
        """
        assert self.sandbox, "the side has not been started"
        refusals = self.sandbox.take_refusals(failures)
        self.has_shared |= self.sandbox.has_shared
        if server := next((each for each in refusals if isinstance(each, RefusedServer | RefusedOutside)), None):
            raise self._bounds.refused(server)
        writes = [each for each in refusals if isinstance(each, RefusedWrite)]
        needs = [need for each in writes if (need := self._need_for(each.path))]
        if refusals and (failures or needs):
            refused = self._bounds.refused((writes or refusals)[0], _last_lines(failures[0]) if failures else "")
            refused.needs = needs
            refused.was_interrupted = any(isinstance(each, CallInterrupted) for each in refusals)
            raise refused
        if writes:
            self._warnings.append(self._bounds.warning_of(writes[0]))
        require_room(self.copy.folder.parent, self.project.root, failures, self.copy.temporary)

    @property
    def may_be_in_the_way(self) -> bool:
        """Whether it must be torn down before another side runs."""
        if self.sandbox is None:
            return False
        # An app is worth leaving up, and what bears the copy's name is no other side's.
        lasting = [line for line in self.preparation.teardown if not (self.app_ports and "TRUEPASS_COPY" in line)]
        return bool(lasting) or self.sandbox.may_be_in_the_way(
            self.app_ports.by_name.values() if self.app_ports else ()
        )

    @property
    def has_kept_apart(self) -> bool:
        """Whether it can run at the same time as another side: it was seen to use nothing outside its own copy."""
        if self.sandbox is None or self.may_be_in_the_way:
            return False
        return not (self.sandbox.may_have_asked_outside or self.project.settings.writable)

    def environment(self, cwd: Path | None = None) -> dict[str, str]:
        """Return the variables for a command in `cwd`: the copy's own, and those of the settings."""
        env = self._unmeasured_environment(cwd)
        return self.instrument(env) if self.instrument else env

    def variables(self) -> dict[str, str]:
        """Return the variables of its commands, and those that only the project's `.env` files set."""
        return {each.name: each.value for each in self._bounds.configuration.variables} | self.environment()

    def with_likely_cause(self, fault: Message, output: str) -> Message:
        """Return the fault, with advice if the output names a variable that only an unloaded `.env` file sets."""
        found = first_unloaded(output, self._bounds.configuration.variables, self.environment())
        return say("app.unloaded", fault=fault, file=found.file, name=found.name) if found else fault

    def _unmeasured_environment(self, cwd: Path | None = None) -> dict[str, str]:
        env = self.copy.environment() | {"PWD": str(cwd or self.copy.root)}
        env.pop("OLDPWD", None)
        # They are read anew each time, since the set-up may make them.
        env = with_loaded(env, self.copy.root, self.preparation.env_file)
        if self.app_ports:
            env = self.app_ports.environment(env, self._bounds.configuration.variables)
        for name, value in self.preparation.env.items():
            env[name] = self.with_own_ports(self.copy.relocation.text(expanded(value, env)))
        written = {name: env[name] for name in self.preparation.env}
        return env | with_passwords(written, self._bounds.logins, self.copy.name)

    def shell(self, command: str) -> list[str]:
        return shell(self.with_own_ports(self.files.relocation.text(command)))

    def argv(self, words: Sequence[str]) -> list[str]:
        """Return the user's arguments, changed to name the same things from inside this copy."""
        return [self.with_own_ports(self.files.relocation.text(self._anchored(word))) for word in words]

    def with_own_ports(self, text: str) -> str:
        return self.app_ports.text(text) if self.app_ports else text

    def with_users_paths(self, finished: Finished) -> Finished:
        """Return the outcome with the user's paths for this copy's, which will be gone when it is read."""
        output, stderr = finished.output, finished.stderr
        for here, there in (
            (self.copy.root, self.project.root),
            (self.copy.stand_ins.home, self.copy.original.home),
        ):
            output, stderr = (text.replace(str(here), str(there)) for text in (output, stderr))
        return finished._replace(output=output, stderr=stderr)

    def _run_setup_line(self, command: str) -> Finished:
        if command not in self.preparation.offline:
            return self._set_up_with(command, self.environment())
        assert self.sandbox
        with self.sandbox.offline(command):
            finished = self._set_up_with(command, self.environment() | QUIET)
        # A seed may swallow the error of its refused call.
        self.check_run(())
        return finished

    def _set_up_with(self, command: str, env: Mapping[str, str]) -> Finished:
        process = self.launch(self.shell(command), env=env)
        self._until_finish.enter_context(process).wait(self.preparation.timeout)
        finished = self.with_users_paths(process.result())
        if finished.exit_code != 0:
            self.check_run([finished.output])
        return finished

    def _install(self, install: Install) -> None:
        """Raises InstallFailed."""
        wanted = [text_in(self.copy.root / path) for path in install.manifests]
        if self._installed_from.get(install) == wanted:
            return
        reason = say("environment.cannot.install", command=install.command)
        advice = say("environment.do.mend_install")
        if install.environment and self.copy.relocation.path(install.environment) == install.environment:
            raise InstallFailed(reason, advice)
        if (finished := self._set_up_with(install.command, self._unmeasured_environment())).exit_code != 0:
            raise InstallFailed(reason, advice, output=_last_lines(finished.output))
        self._installed_from[install] = wanted

    def _build(self, build: Build) -> FailedSetup | None:
        for path in self.copy.data_files if build.leftovers else ():
            if matches(path, build.leftovers):
                self.copy.delete(path)
        before = self.files.listing() if build.is_extension else {}
        finished = self._set_up_with(build.command, self._unmeasured_environment())
        made = differing(before, self.files.listing()) if build.is_extension else set()
        has_compiled = any(path.endswith(".so") for path in made)
        if finished.exit_code == 0 and build.hid_a_failure(finished.output, has_compiled=has_compiled):
            finished = finished._replace(exit_code=1)
        return None if finished.exit_code == 0 else FailedSetup(build.command, finished)

    def _give_ports_to_app(self) -> None:
        """New ports spare a server the wait for its old one to be released."""
        if not (app := self.preparation.app):
            self.app_ports = None
            return
        from truepass.verify.sides.app_ports import AppPorts

        own = self.app_ports = self.app_ports if self.app_ports and self.keeps_ports else AppPorts(app)
        for name in (*own.files_in(self.project.store, self.files.tree), *self._bounds.configuration.env_files):
            self.files.rewrite(name, partial(own.file_text, name))

    def _enter_sandbox(self) -> None:
        env, preparation = self.environment(), self.preparation
        sandbox = self._bounds.sandbox(
            self.copy, env, preparation.setup, overridden=list(preparation.env), on_server=self._end_commands
        )
        # Some programs read a `.env` file and never the environment, or let the file win.
        settled = {name: env[name] for name in preparation.env if "$" not in env[name]}
        for name in self._bounds.configuration.env_files if settled else ():
            self.files.rewrite(name, lambda text: with_values(text, settled))
        self._until_finish.callback(self._leave_sandbox)
        self.sandbox, self._has_run = self._until_finish.enter_context(sandbox), True

    def _leave_sandbox(self) -> None:
        self.files.note_writes()
        self.sandbox = None

    def _end_commands(self) -> None:
        """A check may try a refused server for minutes, and its result no longer counts."""
        for process in self._processes:
            process.release()

    def _take_written(self) -> list[str] | None:
        return self.sandbox.take_written() if self.sandbox else []

    def _need_for(self, path: str) -> WrittenPath | None:
        return self.copy.need_for(path, [*self._bounds.named_data(), *self.copy.checkout.outward_links])

    def _anchored(self, word: str) -> str:
        """A relative path that leaves the repository would lead nowhere from a copy."""
        if not word.startswith("../"):
            return word
        path = Path(os.path.normpath(self.project.cwd / word))
        return str(path) if os.path.lexists(path) and not path.is_relative_to(self.project.root) else word

    def _rewind(self) -> None:
        self.finish()
        if self._has_run:
            self.files.rewind()
            self._has_run = False


def _last_lines(output: str) -> str:
    return "\n".join(masked_end(output.strip(), 2000).split("\n")[-_SHOWN_LINES:])


def require_room(scratch: Path, root: Path, failures: Sequence[str], *others: Path) -> None:
    """Raises CannotRun for a full disk under the copies, or one that the `failures` complain of."""
    if folder := full_disk(scratch, root, *others, failures=failures):
        reason = say("verify.cannot.disk_full", folder=folder.parent if folder == scratch else folder)
        raise CannotRun(reason, say("verify.do.mend_files" if folder == scratch else "verify.do.make_room"))
