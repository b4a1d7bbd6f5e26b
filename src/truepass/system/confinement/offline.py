"""Keeping one command from other machines, while the package manager that starts it can still fetch packages.

A registry cannot be told by its number, which it shares with a whole network of caches. So the caller decides.
"""

import os
import re
from collections.abc import Sequence

from truepass.system.confinement.addresses import Address
from truepass.system.confinement.rules import ServerRules

_NAME_SERVICE = 53
_INTERPRETER = r"node|python[\d.]*|ruby|php"
# Prisma's command line downloads its engines when it first needs them.
_FETCHES_PACKAGES = r"""(?x)
    ( npm(-cli)? | npx(-cli)? | pnpm | yarn(-[\d.]+)? | corepack | bunx | prisma
    | uv | pip3? | poetry | pdm | pipenv | go | cargo | rustup | git-remote-https? | composer ) (\.[cm]?js)?
"""


def leaves_the_machine(target: Address, servers: ServerRules) -> bool:
    """Whether a connection goes to another machine, or to a proxy that would carry it there."""
    if any(server.covers(target) for server in servers.shared):
        return False
    if target.is_local:
        return any(mirror.covers(target) for mirror in servers.mirrors)
    return target.port != _NAME_SERVICE


def fetches_packages(argv: Sequence[str]) -> bool:
    """Whether the process is a package manager itself. A script that one starts is a process of its own."""
    # npm writes a title such as `npm run seed` over its arguments.
    words = argv[0].split() if argv[0].startswith(("npm ", "npx ")) else argv
    program = os.path.basename(words[0])
    if re.fullmatch(_INTERPRETER, program):
        script = next((word for word in words[1:] if not word.startswith("-")), "")
        program = "prisma" if "/node_modules/prisma/" in script else os.path.basename(script)
    return bool(re.fullmatch(_FETCHES_PACKAGES, program))
