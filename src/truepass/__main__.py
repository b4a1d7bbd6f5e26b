"""The `truepass` command and `python -m truepass`."""

import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        _hook(arguments[1:])
    try:
        from truepass import cli
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(cli.main(arguments))


def _hook(arguments: list[str]) -> None:
    """Answer a hook's event and exit.

    An agent waits for this at every step, so it goes without click, garbage collection and an orderly shutdown.
    """
    import gc

    gc.disable()
    try:
        from truepass.gate.hook import respond

        respond(arguments)
    finally:
        # Any other exit code could read as a block.
        os._exit(0)


if __name__ == "__main__":
    main()
