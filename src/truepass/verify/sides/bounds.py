"""What the sides of one comparison may change and reach, and what to tell the user when a run was refused."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from truepass.core.messages import Message, clipped, say
from truepass.repo.copies.caches import settings_among
from truepass.repo.copies.copy import Copy
from truepass.repo.copies.kept import kept_folder
from truepass.repo.copies.needs import WrittenPath
from truepass.repo.copies.original import Original
from truepass.repo.project import Project
from truepass.shell import parse
from truepass.system.confinement.addresses import Address
from truepass.system.confinement.journal import Journal
from truepass.system.confinement.probe import Confinement
from truepass.system.confinement.rules import (
    FileRules,
    Refusal,
    RefusedOutside,
    RefusedServer,
    RefusedWrite,
    Rules,
    ServerRules,
    is_engine,
)
from truepass.system.confinement.sandbox import Sandbox
from truepass.system.process.files import is_within
from truepass.verify.detection.connections import logins_in_files
from truepass.verify.detection.parts import read_parts
from truepass.verify.records import CannotRun
from truepass.verify.sides.configuration import Variable, read_configuration
from truepass.verify.sides.own_database import settings_for
from truepass.verify.sides.preparation import Preparation
from truepass.verify.sides.servers import ENGINE, Servers

_SHARED_MEMORY = "/dev/shm"
# The last is where an X server that root starts compiles its keyboard map.
_TEMPORARY = ("/tmp", "/var/tmp", _SHARED_MEMORY, "/run/lock", "/var/lib/xkb")
_TEMPORARY_VARIABLES = ("TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR")
# Variables whose paths are no data of the project. `PYTHONPATH` is one, but `DB_PATH` is not.
_NOT_DATA = re.compile(r"HOME|SHELL|TMPDIR|TE?MP|XDG_\w+|\w*PATH(?<!_PATH)|VIRTUAL_ENV|TRUEPASS_\w+")


class Refused(CannotRun):
    """A run met a refusal of ours, so it says nothing about the code."""

    needs: Sequence[WrittenPath] = ()
    """Files that the sides could have their own copies of, which would end the refusal."""
    was_interrupted = False
    """Whether a signal seems to have cut short a call that we held."""


class WentOutside(Refused):
    """A migration or a seed that truepass chose by itself tried to connect to another machine."""

    def __init__(self, refusal: RefusedOutside) -> None:
        reason = say("confinement.cannot.outside", command=refusal.command, server=refusal.address)
        super().__init__(reason, say("confinement.do.allow_outside"))
        self.command = refusal.command


class Bounds:
    """Makes the sandbox for each side, and turns a refusal into an error with advice."""

    def __init__(
        self,
        project: Project,
        original: Original,
        preparation: Preparation,
        commands: Sequence[str],
        scratches: Sequence[Path],
        confinement: Confinement,
    ) -> None:
        """`commands` are all the shell lines that will run, and `scratches` the folders that hold the copies."""
        self.confinement, self._preparation = confinement, preparation
        self.configuration = read_configuration(original, project.cwd, commands)
        self._project, self._original, self._commands, self._scratches = project, original, commands, scratches
        self._servers = Servers(original, project.cwd, self.configuration, commands, project.settings.shared_servers)
        self._journal = Journal(scratches[0] / "journal")
        usual = (*_TEMPORARY, tempfile.gettempdir(), *(original.env.get(name, "") for name in _TEMPORARY_VARIABLES))
        self._temporary = _real([*usual, *_beside_macos_temporary(tempfile.gettempdir())])

    @property
    def warnings(self) -> list[Message]:
        if self.confinement.is_whole:
            return []
        return [say("confinement.warn.servers" if self.confinement.confines_files else "confinement.warn.none")]

    @cached_property
    def logins(self) -> list[Variable]:
        """The variables from which a side's own database may take its password."""
        has_own = any("TRUEPASS_COPY" in value for value in self._preparation.env.values())
        return [*self.configuration.variables, *(logins_in_files(read_parts(self._project)) if has_own else ())]

    def named_data(self) -> list[str]:
        """Return the paths outside the project that its variables lead to."""
        variables = [each for each in self.configuration.variables if not _NOT_DATA.fullmatch(each.name)]
        named = self.configuration._replace(variables=variables).paths()
        named += [value for value in self._project.settings.env.values() if os.path.isabs(value)]
        around = (str(self._original.root), self._original.home, *self._temporary)
        return [
            path
            for path in named
            if not any(is_within(each, os.path.realpath(path)) for each in around)
            and not is_within(os.path.realpath(path), str(self._original.root))
        ]

    def foreseen_needs(self) -> list[WrittenPath]:
        """Return the data to copy before anything runs: where no write can be refused, what `.env` names."""
        if self.confinement.confines_files:
            return []
        in_files = self.configuration._replace(variables=[each for each in self.configuration.variables if each.file])
        return [WrittenPath(path, os.path.realpath(path)) for path in self.named_data() if path in in_files.paths()]

    def sandbox(
        self,
        copy: Copy,
        env: Mapping[str, str],
        setup: Sequence[str],
        *,
        overridden: Sequence[str],
        on_server: Callable[[], None],
    ) -> Sandbox:
        """Return the sandbox for a side with these variables and this set-up.

        Raises Refused where the commands plainly want something that no sandbox here would keep them from.
        """
        if self._project.is_unattended:
            return Sandbox(self.confinement.method, self._isolated(copy), self._journal, on_server=on_server)
        servers = self._servers.rules_for(copy.name, env, setup)
        if container := self._servers.users_container():
            reason = say("confinement.cannot.container", where=container)
            raise Refused(reason, say("confinement.do.own_container"), _sharing(ENGINE))
        if not self.confinement.confines_servers and (wanted := self._servers.evidently_wanted(servers, overridden)):
            raise self._refused_server(RefusedServer(wanted), key="confinement.cannot.would_reach")
        rules = Rules(self._files(copy, servers), servers)
        return Sandbox(self.confinement.method, rules, self._journal, on_server=on_server)

    def refused(self, refusal: Refusal, output: str = "") -> Refused:
        """Return the error for a refusal, with advice on how to let the check run."""
        if isinstance(refusal, RefusedOutside):
            return WentOutside(refusal)
        if isinstance(refusal, RefusedServer) and self._project.is_unattended:
            # Working out advice may look up a host's name.
            return Refused(say("confinement.cannot.server", server=refusal.address))
        if isinstance(refusal, RefusedServer):
            return self._refused_server(refusal)
        if isinstance(refusal, RefusedWrite):
            reason = say("confinement.cannot.write", path=refusal.path)
            return Refused(reason, self._advice_on_write(refusal.path), output=output)
        reason = say("confinement.cannot.other", what=clipped(refusal.what, 200))
        return Refused(reason, say("confinement.do.run_in_place"), output=output)

    def warning_of(self, write: RefusedWrite) -> Message:
        """For a write that the run got over. Every PHP session has a file of its own, and one warning does for all."""
        path = os.path.dirname(write.path) if _is_php_session(write.path) else write.path
        return say("confinement.warn.write", path=path, advice=self._advice_on_write(write.path))

    def _advice_on_write(self, path: str) -> Message:
        if is_within(path, str(self._original.root)):
            return say("confinement.do.relative_path")
        if _is_php_session(path):
            return say("confinement.do.php_sessions")
        return say("confinement.do.write_inside", folder=self._narrowest(path))

    def _narrowest(self, path: str) -> str:
        """Return the file's folder, or only the file where that would open the home, the project or the system."""
        folder, theirs = os.path.dirname(path), (self._original.home, str(self._original.root))
        is_wide = folder.count("/") < 2 or any(is_within(each, folder) for each in theirs)
        return path if is_wide else folder

    def _refused_server(self, refusal: RefusedServer, *, key: str = "confinement.cannot.server") -> Refused:
        address, named = refusal.address, self._servers.naming(refusal.address)
        if is_engine(address):
            return Refused(say(key, server=address), _sharing(ENGINE))
        spelled = named[0].address if named and not address.is_local else address
        source = next((str(each.source) for each in named if str(each.source)), "")
        server: object = say("confinement.named_in", server=spelled, source=source) if source else spelled
        if refusal.database:
            reason = say("confinement.cannot.database", database=refusal.database, server=server)
            return Refused(reason, say("confinement.do.every_variable"), _sharing(str(spelled)))
        if settings := settings_for(address, named, self.configuration.variables, self._project, self._preparation):
            way = "own_database_for_flags" if self._preparation.from_flags else "own_database"
            advice = say(f"confinement.do.{way}", recipe=settings.toml())
        else:
            advice = say("confinement.do.own_server" if address.is_local else "confinement.do.local_server")
        return Refused(say(key, server=server), advice, _sharing(str(spelled)))

    def _files(self, copy: Copy, servers: ServerRules) -> FileRules:
        original, repository = self._original, self._project.store.repository
        theirs = [str(original.root), str(repository.common_dir), original.home, *original.checkouts, *original.beside]
        theirs += [*self.named_data(), *copy.checkout.outward_links, *settings_among(original.caches)]
        theirs += _folders_of_sockets([listener.address for listener in servers.up], self._temporary)
        return FileRules(
            own=(str(copy.folder), str(copy.temporary)),
            writable=_real([*original.caches, *original.writable, *self._outputs()]),
            temporary=self._temporary,
            protected=_real(theirs),
            other_copies=(*map(str, self._scratches), str(kept_folder(self._scratches[0].parent))),
        )

    def _isolated(self, copy: Copy) -> Rules:
        """Return the rules for a run beside the user's own. To undo a write to `/tmp` might undo one of theirs."""
        servers = ServerRules(is_isolated=True)
        files = self._files(copy, servers)
        return Rules(files._replace(writable=_real(self._original.caches), temporary=(_SHARED_MEMORY,)), servers)

    def _outputs(self) -> list[str]:
        """Return the files in a temporary folder to which the user's own command lines redirect output."""
        targets = _real([path for line in self._commands for simple in parse(line).commands for path in simple.writes])
        theirs = (str(self._original.root), self._original.home, *_real(self.named_data()))
        return [
            path
            for path in targets
            if any(is_within(path, top) for top in self._temporary) and not any(is_within(path, top) for top in theirs)
        ]


def _sharing(server: str) -> Message:
    return say("confinement.do.share", server=server)


def _real(paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.isabs(path)))


def _folders_of_sockets(addresses: Sequence[Address], temporary: Sequence[str]) -> list[str]:
    """A database that runs from a temporary folder keeps its data beside its socket."""
    folders = (os.path.dirname(address.path) for address in addresses if address.path and address.port)
    return [folder for folder in _real(list(folders)) if folder not in temporary]


def _beside_macos_temporary(folder: str) -> list[str]:
    """macOS's libraries write to the user's cache folder, `C`, beside the temporary one, `T`."""
    return [os.path.dirname(folder.rstrip("/"))] if re.search(r"/var/folders/.*/T/?$", folder) else []


def _is_php_session(path: str) -> bool:
    return os.path.basename(path).startswith("sess_")
