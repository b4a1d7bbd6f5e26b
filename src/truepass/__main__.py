"""The `truepass` command and `python -m truepass`."""

import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Imports make many objects and no garbage. At Python's usual 700, searching them takes a fifth of the start."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        _hook(arguments[1:])
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        from truepass import cli
    except KeyboardInterrupt:
        sys.exit(130)
    code = cli.main(arguments)
    # Spares the searches for garbage with which Python shuts down. What is registered with `atexit` still runs.
    gc.freeze()
    sys.exit(code)


def _hook(arguments: list[str]) -> None:
    """Answer a hook's event and exit.

    An agent waits for this at every step, so it goes without click, garbage collection and an orderly shutdown.
    """
    gc.disable()
    try:
        from truepass.gate.hook import respond

        respond(arguments)
    finally:
        # Any other exit code could read as a block.
        os._exit(0)


if __name__ == "__main__":
    main()
