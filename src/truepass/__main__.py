"""The `truepass` command and `python -m truepass`."""

import sys


def main() -> None:
    from truepass.cli import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
