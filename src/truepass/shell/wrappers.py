"""Programs that only start another program: `env`, `timeout`, `npx`, `uv run`, `docker exec` and the like."""

from collections.abc import Sequence
from itertools import dropwhile

_DOCKER = "-e --env -u --user -w --workdir -v --volume -p --publish --name --network --env-file --entrypoint --platform"
_UV = "--with --python -p --project --directory --extra --group --package --env-file --from --with-requirements"

# The wrapper's words: its options that take a value, and how many arguments of its own come before the command.
_WRAPPERS: dict[tuple[str, ...], tuple[str, int]] = {
    **dict.fromkeys(
        [(name,) for name in ("time", "nohup", "exec", "builtin", "setsid", "stdbuf", "unbuffer", "caffeinate")],
        ("", 0),
    ),
    **dict.fromkeys([(name,) for name in ("cross-env", "bunx", "pnpx", "rtk", "chronic", "command")], ("", 0)),
    **dict.fromkeys([(name, "run") for name in ("poetry", "pipenv", "pdm", "rye", "pipx", "pixi", "devbox")], ("", 0)),
    **dict.fromkeys([(name, "exec") for name in ("bundle", "yarn", "composer", "rbenv", "asdf")], ("", 0)),
    **dict.fromkeys([("pnpm", "exec"), ("pnpm", "dlx"), ("yarn", "dlx"), ("bun", "x")], ("--filter -F", 0)),
    **dict.fromkeys([("timeout",), ("gtimeout",)], ("-s --signal -k --kill-after", 1)),
    **dict.fromkeys([("uv", "run"), ("uvx",), ("uv", "tool", "run")], (_UV, 0)),
    **dict.fromkeys([("npx",), ("npm", "exec")], ("-p --package --prefix -w --workspace", 0)),
    **dict.fromkeys([(name, "run") for name in ("conda", "mamba", "micromamba")], ("-n --name -p --prefix", 0)),
    **dict.fromkeys([("docker", "exec"), ("podman", "exec")], (_DOCKER, 1)),
    **dict.fromkeys([("docker", "compose", "exec"), ("docker-compose", "exec")], (_DOCKER, 1)),
    **dict.fromkeys([("rtk", name) for name in ("test", "lint", "err", "proxy", "summary")], ("", 0)),
    ("env",): ("-u --unset -C --chdir", 0),
    ("sudo",): ("-u -g", 0),
    ("nice",): ("-n", 0),
    ("xargs",): ("-I -n -P -d -L -s", 0),
    ("xvfb-run",): ("-s --server-args -n", 0),
    ("dotenv",): ("-e -v -c", 0),
    ("direnv", "exec"): ("", 1),
    ("rustup", "run"): ("", 1),
}
# These take anything up to `--` for themselves.
_UNTIL_DASHES = frozenset(
    {("mise", "exec"), ("mise", "x"), ("kubectl", "exec"), ("doppler", "run"), ("op", "run"), ("dotenvx", "run")}
    | {("truepass", "run")}
)
_MOST_WRAPPERS = 20
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})


def without_wrappers(words: Sequence[str]) -> tuple[str, ...]:
    """Return the command that finally runs, without assignments and wrappers. `python -m NAME` stays as it is."""
    rest = tuple(words)
    for _ in range(_MOST_WRAPPERS):
        rest = tuple(dropwhile(_is_assignment, rest))
        inner = _wrapped(rest) if rest else ()
        if not inner:
            break
        rest = inner
    return rest


def shell_script(words: tuple[str, ...]) -> str | None:
    """Return the script of `sh -c SCRIPT` or `eval SCRIPT`, and None for any other command."""
    if words[:1] == ("eval",):
        return " ".join(words[1:])
    if words and words[0].rpartition("/")[2] in _SHELLS:
        for index, word in enumerate(words[1:-1], 1):
            if word.startswith("-") and not word.startswith("--") and "c" in word:
                return words[index + 1]
            if not word.startswith("-") and word != "pipefail":
                break
    return None


def powershell_script(words: tuple[str, ...]) -> str | None:
    """Return what `pwsh -Command SCRIPT` or `pwsh -File PATH` runs, and None for any other command."""
    if not words or not words[0].lower().removesuffix(".exe").endswith(("pwsh", "powershell")):
        return None
    for index, word in enumerate(words[1:-1], 1):
        if word.lower() in ("-c", "-command", "-file"):
            return " ".join(words[index + 1 :])
    return None


def is_bare_shell(words: tuple[str, ...]) -> bool:
    """Whether this starts a shell with options but no script, so that the shell runs what it reads."""
    return shell_script((*words, "-c", "")) == ""


def _is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _wrapped(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return the command that this wrapper starts, or no words if the program is no wrapper."""
    name = (words[0].rpartition("/")[2], *words[1:3])
    if name[:2] in _UNTIL_DASHES:
        return words[words.index("--") + 1 :] if "--" in words else ()
    if name[:2] in (("command", "-v"), ("command", "-V")):
        # These only look a program up.
        return ()
    key = next((name[:size] for size in (3, 2, 1) if name[:size] in _WRAPPERS), None)
    if key is None:
        return ()
    valued_options, own_arguments = _WRAPPERS[key]
    index = len(key)
    while index < len(words) and (words[index].startswith("-") or own_arguments):
        if not words[index].startswith("-"):
            own_arguments -= 1
        index += 2 if words[index] in valued_options.split() else 1
    return words[index:]
