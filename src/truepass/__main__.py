"""The `truepass` command and `python -m truepass`."""

import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        _hook(arguments[1:])
    try:
        _follow_the_locale()
        from truepass import cli
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(cli.main(arguments))


def _follow_the_locale() -> None:
    """From 3.15 on Python speaks UTF-8 unasked, even to a terminal that types and shows EUC-KR."""
    if sys.flags.utf8_mode and "utf8" not in sys._xoptions and not os.environ.get("PYTHONUTF8"):
        from truepass.process.encoding import legacy_encoding, restart_with

        if legacy_encoding():
            restart_with("utf8=0")


def _hook(arguments: list[str]) -> None:
    """An agent waits for this at every step, so it goes without click, garbage collection and an orderly shutdown."""
    import gc

    gc.disable()
    try:
        from truepass.hooks import respond

        respond(arguments)
    finally:
        # Any other exit code could read as a block.
        os._exit(0)


if __name__ == "__main__":
    main()
