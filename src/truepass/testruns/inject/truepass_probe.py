"""Has pytest and unittest write each test's outcome to a file, however they were started.

Like its neighbours, it runs inside the user's interpreter, which may be old, and imports nothing of truepass.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FOLDER = os.environ.get("TRUEPASS_PROBE", "")
_INSIDE = "TRUEPASS_PROBE_INSIDE"
_ENVIRONMENT = dict(os.environ)

current_test = os.environ.get("TRUEPASS_TEST", "")
listeners: list[Any] = []
"""Each is called with the id that `running` is given."""


def request() -> dict[str, Any]:
    import json

    with open(os.path.join(_FOLDER, "request.json"), encoding="utf-8") as file:
        asked: dict[str, Any] = json.load(file)
    return asked


def enter() -> bool:
    """Whether this runner is the outermost. One that a test starts is that test's subject, and may be meant to fail."""
    if _INSIDE in os.environ:
        return False
    os.environ[_INSIDE] = "1"
    import atexit

    atexit.unregister(_repeat)
    atexit.register(_repeat, os.getpid(), os.getcwd())
    return True


def is_wanted(test_id: str, ids: set[str], others: set[str]) -> bool:
    """Where the other tests are known, one that is in neither set runs too: the current files may have lost it."""
    return test_id not in others if others else test_id in ids


def _repeat(runner_process: int, folder: str) -> None:
    """Start this program again for each repeat, inside whatever tox or make has prepared for it.

    A new process has a new hash seed and imports everything anew, so its result is independent of this one's.
    """
    arguments = getattr(sys, "orig_argv", None)
    if not arguments or os.getpid() != runner_process or not os.path.isdir(os.path.join(_FOLDER, "repeat1")):
        return
    from subprocess import DEVNULL, call

    for number in range(1, request()["repeats"] + 1):
        own = os.path.join(_FOLDER, f"repeat{number}")
        # Hypothesis would replay the failure that it has just saved.
        env = {**_ENVIRONMENT, "TRUEPASS_PROBE": own, "HYPOTHESIS_STORAGE_DIRECTORY": os.path.join(own, "hypothesis")}
        if env.get("PYTHONHASHSEED") == env.get("TRUEPASS_DRAWN_SEED"):
            env.pop("PYTHONHASHSEED", None)
        call([sys.executable, *arguments[1:]], cwd=folder, env=env, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)


def running(test_id: str) -> None:
    """Tell this process and those that it starts which test runs now. Empty between tests."""
    global current_test  # noqa: PLW0603
    current_test = test_id
    # Not through `os.environ`, which some suites watch for leaks.
    os.putenv("TRUEPASS_TEST", test_id)
    for listener in listeners:
        listener(test_id)


def leave() -> None:
    os.environ.pop(_INSIDE, None)


class Log:
    """The file of one runner's events. It keeps its own functions, since tests replace `open` and `json.dumps`."""

    def __init__(self, runner: str) -> None:
        import json

        self._encode, self._write = json.JSONEncoder().encode, os.write
        name = f"{os.getpid()}-{os.urandom(4).hex()}.jsonl"
        self._file = os.open(os.path.join(_FOLDER, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.add(runner=runner)

    def add(self, **event: Any) -> None:
        try:
            self._write(self._file, self._encode(event).encode() + b"\n")
        except OSError:
            return


def _add_plugin(config: Any) -> None:
    # The plugin does what these options were there for, and a pytest that a test starts must not get them.
    options = os.environ.get("PYTEST_ADDOPTS", "")
    if os.environ.get("TRUEPASS_PYTEST_OPTIONS", "\0") in options:
        os.environ["PYTEST_ADDOPTS"] = options.replace(os.environ["TRUEPASS_PYTEST_OPTIONS"], "").strip()
    __import__("truepass_pytest")
    config.default_plugins = (*config.default_plugins, "truepass_pytest")


def _watch_runner(runner: Any) -> None:
    __import__("truepass_unittest").watch(runner.TextTestRunner)


def _pass_through_tox(api: Any) -> None:
    """Give tox's commands the probe's variables. It passes on only those that its own configuration lists."""
    own = getattr(getattr(api, "ToxEnv", None), "environment_variables", None)
    if not isinstance(own, property):
        return

    def with_probe(tox_env: Any) -> dict[str, str]:
        variables: dict[str, str] = own.__get__(tox_env)
        variables.update({name: value for name, value in _ENVIRONMENT.items() if name.startswith("TRUEPASS_")})
        first, last = _ENVIRONMENT["TRUEPASS_PYTHONPATH"].split(os.pathsep)
        paths = [first, *filter(None, variables.get("PYTHONPATH", "").split(os.pathsep)), last]
        variables["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(paths))
        if not any(word.startswith("--hashseed") for word in sys.argv):
            variables["TRUEPASS_DRAWN_SEED"] = str(getattr(tox_env.options, "hash_seed", ""))
        return variables

    api.ToxEnv.environment_variables = property(with_probe)


class _AfterImport:
    """An import hook that attaches the probe to pytest, unittest or tox once the program itself imports one."""

    def __init__(self) -> None:
        self._waiting: dict[str, Any] = {
            "_pytest.config": _add_plugin,
            "unittest.runner": _watch_runner,
            "tox.tox_env.api": _pass_through_tox,
        }

    def find_spec(self, name: str, path: Any = None, _target: Any = None) -> Any:
        if name not in self._waiting:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        spec: Any = PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        loader: Any = spec.loader
        execute, then = loader.exec_module, self._waiting.pop(name)

        def exec_module(module: Any) -> None:
            execute(module)
            del loader.exec_module
            if os.path.dirname(__file__) not in sys.path:
                sys.path.append(os.path.dirname(__file__))
            then(module)

        loader.exec_module = exec_module
        return spec


if os.path.isdir(_FOLDER):
    sys.meta_path.insert(0, _AfterImport())
