"""The optional parts of truepass, and the command that adds one to this installation."""

import os
import shlex
import sys
from importlib.util import find_spec

_MODULES = {"cluster": "distributed", "pages": "playwright"}


def install_command(extra: str) -> str:
    """Return the command that adds an extra, to be run in a clone of truepass.

    pipx and uv make the environment anew, so the extras that are already installed are named too.
    """
    wanted = ",".join(name for name, module in _MODULES.items() if name == extra or find_spec(module))
    return f'{_installer()} ".[{wanted}]"'


def _installer() -> str:
    for mark, tool in (("pipx_metadata.json", "pipx"), ("uv-receipt.toml", "uv tool")):
        if os.path.exists(os.path.join(sys.prefix, mark)):
            return f"{tool} install --force"
    python = shlex.quote(sys.executable)
    return f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
