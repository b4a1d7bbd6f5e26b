"""Completion: the answers to a shell's script, and Tab in the real shells."""

import os
import pty
import select
import subprocess

import pytest

from tests.mishaps import PATIENCE
from tests.project import Project, need_program


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("completion"))
    names = [".truepass/specs/coupons.yaml", ".truepass/specs/a b;c.yml", ".truepass/specs/bell\a.yaml"]
    names += [".truepass/issues/쿠폰-만료-verification.md", "my plan.md", "notes-skill/SKILL.md", "notes.txt"]
    project.commit(dict.fromkeys(names, "-"))
    return project


def tab(shop, line, **variables):
    """Ask as bash's script does. Each line of the answer is `KIND,VALUE`."""
    env = {"_TRUEPASS_COMPLETE": "bash_complete", "COMP_WORDS": f"truepass {line}", **variables}
    ran = shop.truepass(env=env | {"COMP_CWORD": str(line.count(" ") + 1)}, cwd=shop.root / "notes-skill")
    assert ran.code == 0, ran
    return ran


@pytest.mark.parametrize(
    ("line", "paths", "candidates"),
    [
        ("ver", "", ["verify"]),
        ("skill c", "", ["check", "conflicts", "cases", "compare"]),
        ("nothing x", "", []),
        ("verify --no-", "", ["--no-sabotage", "--no-issue"]),
        ("uninstall --s", "", []),
        ("install --agent=codex --mode ", "", ["warn", "block", "strict"]),
        ("install --lang=k", "", ["ko"]),
        ("verify --guard coupons ", "file", ["coupons"]),
        ("verify --base ", "", ["HEAD", "main"]),
        ("ci --base m", "", ["main"]),
        ("verify --runs ", "", []),
        ("verify --issue ", "", ["쿠폰-만료"]),
        ("issue show --lang ko ", "", ["쿠폰-만료"]),
        ("status 쿠폰-만료 ", "", []),
        ("lint --judge --lang ", "", ["en", "ko"]),
        ("skill eval ", "dir", []),
        ("skill eval --baseline p", "dir", ["previous"]),
        ("skill add notes-skill ", "file", []),
        ("run -- py", "file", []),
        ("verify -- pytest --la", "file", []),
    ],
)
def test_answers(shop, line, paths, candidates):
    items = [each.split(",") for each in tab(shop, line).out.split()]
    assert "".join(kind for kind, _value in items if kind != "plain") == paths
    assert [value for kind, value in items if kind == "plain"] == candidates


def test_commands_are_offered_without_loading_them(shop):
    ran = tab(shop, "ver", PYTHONPROFILEIMPORTTIME="1")
    assert ran.out == "plain,verify\n" and "truepass.verify" not in ran.err


# Each shell is started without its settings. Ctrl-T prints the words of the line, and clears it.
SHELLS = {
    "bash": (
        ["--norc", "-i"],
        """eval "$(truepass completion bash)"
        show() { eval "set -- $READLINE_LINE"; printf '<%s>' "$@" >&$OUT; echo >&$OUT; READLINE_LINE=; }
        bind -x '"\\C-t": show'""",
    ),
    "zsh": (
        ["-f", "-i"],
        """autoload compinit; compinit -D -u; eval "$(truepass completion zsh)"
        show() { printf '<%s>' ${(Q)${(z)BUFFER}} >&$OUT; echo >&$OUT; BUFFER=; }
        zle -N show; bindkey -e; bindkey '^T' show""",
    ),
    "fish": (
        ["--no-config", "-i"],
        """truepass completion fish | source; set fish_autosuggestion_enabled 0
        function show; printf '<%s>' (commandline -o) >>/dev/fd/$OUT; echo >>/dev/fd/$OUT; commandline ''; end
        bind \\ct show; bind \\t complete""",
    ),
}
TYPED = {
    "ski\tconf\t--dry\t": "<skill><conflicts><--dry-run>",
    "install --mode st\t--lang k\t": "<install><--mode><strict><--lang><ko>",
    "verify cou\t--issue 쿠\t": "<verify><coupons><--issue><쿠폰-만료>",
    "draft my\t": "<draft><my plan.md>",
    "skill lint not\t": "<skill><lint><notes-skill>",
    "run -- cat notes.\t": "<run><--><cat><notes.txt>",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(shop, shell):
    flags, setup = SHELLS[shell]
    (script := shop.home / f"setup.{shell}").write_text(f"{setup}\necho ready >>/dev/fd/$OUT\n")
    (keys, screen), (lines, out) = pty.openpty(), os.pipe()
    argv = [need_program("setsid"), "--ctty", need_program(shell), *flags]
    env = shop.env | {"TERM": "dumb", "OUT": str(out)}
    child = subprocess.Popen(argv, cwd=shop.root, env=env, stdin=screen, stdout=screen, stderr=screen, pass_fds=[out])

    def typing(text):
        os.write(keys, text.encode())
        line = shown = b""
        while not line.endswith(b"\n"):
            ready = select.select([keys, lines], [], [], PATIENCE)[0]
            assert ready, shown
            shown += os.read(keys, 2**16) if keys in ready else b""
            line += os.read(lines, 2**16) if lines in ready else b""
        return line.decode().strip().replace("/>", ">").removeprefix("<truepass>")

    try:
        assert typing(f"source '{script}'\n") == "ready"
        assert {text: typing(f"truepass {text}\x14") for text in TYPED} == TYPED
    finally:
        child.kill()
        child.wait()
        for descriptor in (keys, screen, lines, out):
            os.close(descriptor)
