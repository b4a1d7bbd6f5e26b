"""The ports of one side's app, which take the place of the usual ones wherever the project's files name those.

A proxy, a CORS origin or a test's base address would otherwise lead to the user's dev server, or to the other side.

To redirect the connections instead would need Linux, and would leave the origin wrong.
"""

import re
from collections.abc import Iterable, Mapping

from truepass.core.messages import say
from truepass.repo.app_settings import APP, App
from truepass.repo.git import GitError, split_paths
from truepass.repo.store import Store
from truepass.verify.records import CannotRun
from truepass.verify.sides import ports
from truepass.verify.sides.configuration import Variable
from truepass.verify.sides.preparation import QUIET

# A number is a port after a host's colon, or where a word for a port leads up to it with no other number between.
_BEFORE_A_PORT = r"""(?x:
    (?: localhost | 127\.0\.0\.1 | 0\.0\.0\.0 | \[::1?\] | (?i:host\w*)\} | (?<![\w"'`])["'`] ):
    | (?: (?:(?<![a-z])port|Port|(?<![A-Z])PORT(?![A-Z])|[lL]isten)s?(?![a-z]|\ [a-z]{4}) | runserver | \s-p\b )
      [^\d\n;]{0,60}
)"""
_PLAYWRIGHT_CONFIG = re.compile(r"(^|/)playwright[^/]*\.config\.[cm]?[jt]s$")


class AppPorts:
    """Raises CannotRun where a sandbox refuses sockets."""

    def __init__(self, app: App) -> None:
        self.host = "localhost"
        """Projects spell their own origin so, in lists of allowed origins too. An app may insist on another name."""
        names = [process.name for process in app.processes]
        try:
            self.by_name = dict(zip(names, ports.lasting_ports(len(names)), strict=True))
        except OSError as error:
            raise CannotRun(say("verify.cannot.sockets"), say("verify.do.leave_sandbox")) from error
        usual = dict.fromkeys(app.other_ports, APP) | {each.port: each.name for each in app.processes if each.port}
        self._moves = {str(port): str(self.by_name[name]) for port, name in usual.items()}
        self._pattern = re.compile(rf"({_BEFORE_A_PORT})(?<![\w.])({'|'.join(self._moves)})(?!\w|\.\d)")

    def url(self, name: str = APP) -> str:
        return f"http://{self.host}:{self.by_name[name]}"

    def text(self, text: str) -> str:
        """Return the text with this side's ports for the usual ones."""
        return self._pattern.sub(lambda found: found[1] + self._moves[found[2]], text) if self._moves else text

    def file_text(self, path: str, text: str) -> str:
        if _PLAYWRIGHT_CONFIG.search(path):
            # Its `webServer` finds the side's app up already, and must take that one, in CI too.
            text = re.sub(r"\breuseExistingServer(?=\s*:)", "reuseAsWritten", text)
            text = re.sub(r"\bcommand\s*:", r"reuseExistingServer: true, \g<0>", text)
        return self.text(text)

    def files_in(self, store: Store, tree: str) -> list[str]:
        """Return the files of a tree that `file_text` may change."""
        words = [word for each in (*self._moves, "webServer") for word in ("-e", each)]
        try:
            found = store.git("grep", "-lIwFz", *words, tree, "--", ".", ":!*.md", ":!*.lock", ":!*-lock.*")
        except GitError:
            # That is how git says that it found none.
            return []
        return [path.partition(":")[2] for path in split_paths(found)]

    def environment(self, env: Mapping[str, str], configured: Iterable[Variable]) -> dict[str, str]:
        """Return `env` with the app's addresses. `configured` are those of the user's shell and `.env` files."""
        known = ports.variables(self.by_name, None, host=self.host)
        # A project's own `API_URL` may go on with a path, and its `.env` would lose to ours.
        own = {each.name: self.text(each.value) for each in configured if each.name in known and each.file}
        known |= {name: value for name, value in own.items() if str(known[name].rpartition(":")[2]) in value}
        moved = {name: self.text(value) if "//" in value else value for name, value in env.items()}
        return moved | QUIET | known | {"APP": self.url(), "PLAYWRIGHT_TEST_BASE_URL": self.url()}
