"""No run changes a file outside its copy, and a refusal of ours is never a verdict on the code."""

import os
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from tests.repo.test_copies import state_of
from tests.verify.shop import ASK_FOR_50, FIX, FIXED, UNITTEST, verify_here
from tests.verify.sides.systems import truepass_on, verify_on

NOTES = {".notes/all.md": "years of notes"}


def write(folder, files, mode=0o600):
    """By default for the owner alone, so that a side's home has only links to them."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(mode)


@pytest.mark.parametrize("system", ["whole", "landlock"])
@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p ~/.cache/shop ~/new && echo 1 > ~/.cache/shop/x && echo 2 > ~/.shoprc",
        'test "$(cat ~/.notes/all.md)" && echo more >> ~/.notes/all.md && grep -q more ~/.notes/all.md',
        "python -S -c \"import os, shutil; shutil.rmtree(os.path.expanduser('~/.notes'), True); os.mkdir(os.path."
        "expanduser('~/.notes'))\"",
        'echo 1 > "$XDG_CONFIG_HOME/shop/many/new" && echo 2 > "$XDG_CONFIG_HOME/shop/many/0"',
        "git config --global core.editor vi",
    ],
    ids=["new", "append", "remove", "large folder", "lock beside"],
)
def test_a_check_that_writes_to_the_home_gets_its_verdict(shop, system, command):
    write(shop.home, NOTES | {f".config/shop/many/{number}": "" for number in range(400)})
    (shop.home / ".gitconfig").chmod(0o600)
    shop.write(FIX)
    before, env = state_of(shop.home), {"XDG_CONFIG_HOME": str(shop.home / ".config")}
    result = verify_on(system, shop, f"{command} && {ASK_FOR_50}", env=env, expect="pass")
    assert (state_of(shop.home), result["warnings"]) == (before, [])


def test_a_file_that_runs_write_to_is_given_to_them_at_once_the_next_time(shop):
    write(shop.home, NOTES)
    shop.write({"shop.py": FIXED})
    seen = shop.witness("setup = 'echo >> $SEEN/starts'")
    starts = []
    for _ in range(2):
        verify_here(shop, f"echo more >> ~/.notes/all.md && {ASK_FOR_50}", expect="pass")
        starts.append(len((seen / "starts").read_text()))
    assert starts == [3, 5]


def test_what_one_side_leaves_in_the_home_or_the_temporary_folder_does_not_reach_the_other(shop, tmp_path):
    (tmp_path / "left by hand").write_text("before\n")
    shop.write({"shop.py": FIXED, "check.py": f"import sys; open('{tmp_path}/left by hand', 'a').write('x')"})
    setup = f"mkdir ~/once {tmp_path}/once && touch {tmp_path}/once/a && test $(wc -c < '{tmp_path}/left by hand') = 7"
    verify_here(shop, f"python -S check.py && {ASK_FOR_50}", flags=["--setup", setup], expect="pass")
    assert ((tmp_path / "left by hand").read_text(), (tmp_path / "once").exists()) == ("before\n", False)


def test_small_files_in_the_home_are_real_ones_and_keys_are_not_copied(shop):
    write(shop.home, {".config/shop/settings": ""}, mode=0o644)
    write(shop.home, {".config/shop/token": ""})
    shop.write(FIX)
    verify_here(
        shop, f"test ! -L ~/.config/shop/settings && test -L ~/.config/shop/token && {ASK_FOR_50}", expect="pass"
    )


@pytest.mark.parametrize(
    "command",
    [
        "touch new && mv new {}/",
        "mkdir new && touch new/a && mv new {}/",
        "mkdir new && touch new/a && ! mv -T new {}",
        "mv {}/inner {}/moved && echo x > {}/moved/data && mkdir {}/inner",
        "rm -r {} && echo x > {}",
        "rm {}/old.sock {}/linked && mkdir {}/linked",
    ],
    ids=["file into", "folder into", "folder onto", "folder away", "file for folder", "socket and link"],
)
def test_a_folder_among_the_temporary_files_is_put_back_whole(shop, tmp_path, command):
    write(folder := tmp_path / "left", {"data": "1", "inner/data": "2"})
    os.mknod(folder / "old.sock", stat.S_IFSOCK | 0o600)
    os.link(folder / "data", folder / "linked")
    shop.write({"shop.py": FIXED, "damage.txt": command.replace("{}", str(folder))})
    shop.git("add", "damage.txt")
    shop.git("commit", "-qm", "Add", "damage.txt")
    before = state_of(folder)
    verify_here(shop, ASK_FOR_50, flags=["--setup", "bash damage.txt"], expect="pass")
    assert state_of(folder) == before


def test_a_temporary_file_that_another_program_uses_is_not_written_nor_put_back(shop, tmp_path):
    shop.write({**FIX, "check.py": f"open('{tmp_path}/app.log', 'a').write('theirs')"})
    with open(tmp_path / "app.log", "w") as log:
        assert "app.log" in verify_here(shop, "python", "check.py", expect="cannot_run")["reason"]
        log.write("mine")
    assert (tmp_path / "app.log").read_text() == "mine"


def test_a_writable_folder_in_the_home_takes_files_links_and_sockets(shop):
    write(shop.home, {"out/old": ""})
    shop.write({**FIX, "truepass.toml": "writable = '~/out'"})
    serve = "import socket; s = socket.create_server('s', family=1); socket.socket(1).connect('s')"
    use = f'(cd ~/out && echo 1 > new && ln -f new linked && python -S -c "{serve}" && rm s)'
    verify_here(shop, f"{use} && {ASK_FOR_50}", expect="pass")
    assert (shop.home / "out/linked").read_text() == "1\n"


def test_a_program_whose_signals_interrupt_held_calls_gets_its_verdict_and_stays_confined(shop):
    shop.write(FIX)
    script = f"""
        import os, signal
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
        for _ in range(3000):
            os.mkdir("a"), os.rmdir("a")
        signal.setitimer(signal.ITIMER_REAL, 0)
        os.system("touch {shop.home}/log 2>&-")
    """
    shop.write({"check.py": script})
    verify_here(shop, f"python -S check.py && {ASK_FOR_50}", expect="pass")
    assert not (shop.home / "log").exists()


def test_output_that_the_command_line_sends_to_a_temporary_file_stays(shop, tmp_path):
    shop.write({"shop.py": FIXED})
    verify_here(shop, f"echo ran >> {tmp_path}/log; {ASK_FOR_50}", expect="pass")
    assert (tmp_path / "log").read_text() == "ran\n" * 4


@pytest.mark.parametrize("where", ["variable", ".env", "link"])
def test_data_that_the_configuration_leads_to_is_copied_for_each_side(shop, tmp_path, where):
    (data := tmp_path / "data").mkdir()
    with closing(sqlite3.connect(data / "dev.db")) as database, database:
        database.executescript("create table orders (id); insert into orders values (1)")
    read = {
        "variable": "os.environ['DB']",
        ".env": "open('.env').read().strip().partition('sqlite:///')[2]",
        "link": "'data/dev.db'",
    }
    (shop.root / "data").symlink_to(data if where == "link" else ".")
    shop.commit({".gitignore": ".env"})
    check = (
        f"import os, sqlite3; db = sqlite3.connect({read[where]}); db.execute('update orders set id = 2'); db.commit()"
    )
    shop.write({**FIX, "check.py": check, ".env": f"DB=sqlite:///{data}/dev.db" if where == ".env" else ""})
    before, env = state_of(data), {"DB": str(data / "dev.db")} if where == "variable" else {}
    verify_here(shop, f"python check.py && {ASK_FOR_50}", env=env, expect="pass")
    assert state_of(data) == before


@pytest.mark.parametrize("system", ["whole", "seccomp", "landlock"])
@pytest.mark.parametrize("side", ["base", "now"])
def test_a_refused_write_is_neither_a_control_nor_a_defect(project, system, side):
    writes, harmless = f"open({str(project.home / 'report')!r}, 'w')\n", "pass\n"
    project.commit({"report.py": writes if side == "base" else harmless})
    project.write({"report.py": harmless if side == "base" else writes})
    result = verify_on(system, project, "python", "report.py", expect="cannot_run")
    assert str(project.home / "report") in result["reason"]
    assert not (project.home / "report").exists()


def test_a_refusal_that_the_code_swallows_is_no_control_either(project):
    swallowed = f"import sys\ntry:\n    open({str(project.home / 'report')!r}, 'w')\nexcept OSError:\n    sys.exit(1)\n"
    project.commit({"report.py": swallowed})
    project.write({"report.py": "pass\n"})
    verify_here(project, "python", "report.py", expect="cannot_run")
    project.write({"truepass.toml": f"writable = '{project.home}/report'"})
    verify_here(project, "python", "report.py", expect="spec_defect")


@pytest.mark.parametrize("path", ["/no/such/folder/report", "/", "/proc/report"])
def test_a_failure_that_would_come_by_hand_too_still_counts(project, path):
    project.commit({"report.py": f"open({path!r}, 'w')\n"})
    project.write({"report.py": "open('report', 'w')\n"})
    verify_here(project, "python", "report.py", expect="pass")


def test_a_refused_write_in_a_passing_run_is_a_warning(shop):
    shop.write({"shop.py": f"import os\nos.system('touch {shop.home}/log')\n{FIXED}"})
    (warning,) = verify_here(shop, ASK_FOR_50, expect="pass")["warnings"]
    assert f"{shop.home}/log" in warning and "writable = " in warning and "passed" not in warning
    shop.write({"shop.py": f"import os\nos.system('touch {shop.home}/sess_$$')\n{FIXED}"})
    (warning,) = verify_here(shop, ASK_FOR_50, expect="pass")["warnings"]
    assert "session.save_path" in warning


def test_a_package_cache_is_shared_but_no_hard_link_into_it_is_made(shop):
    write(shop.home, {".npm/package": "as the user's node_modules has it"})
    shop.write(FIX)
    setup = "echo 1 > ~/.npm/new && { ln ~/.npm/package linked || cp ~/.npm/package linked; } && echo 2 > linked"
    verify_here(shop, flags=["--setup", setup], expect="pass")
    assert [(shop.home / ".npm" / name).read_text()[:2] for name in ("new", "package")] == ["1\n", "as"]


def test_a_path_from_the_home_into_the_project_leads_to_the_copy(shop):
    shop.env["HOME"] = str(shop.root.parent)
    shop.write(FIX)
    verify_here(shop, f"cd ~/project && {ASK_FOR_50}", expect="pass")


RESET = """
import shutil

def reset(folder=None):
    if folder is None:
        folder = {!r}
    shutil.rmtree(folder)
"""
RESET_TEST = """
import tempfile, unittest, store

class Reset(unittest.TestCase):
    def test_reset(self):
        store.reset(tempfile.mkdtemp())
"""


@pytest.fixture
def store(project):
    """A new function that one mutant turns on the user's notes, and a test that asserts nothing."""
    write(project.home, NOTES)
    project.commit({"store.py": "", "app.py": "from store import reset\n"})
    project.write({"store.py": RESET.format(str(project.home / ".notes")), "test_store.py": RESET_TEST})
    return project


@pytest.mark.parametrize("system", ["whole", "landlock"])
def test_a_refused_mutant_harms_nothing_and_is_not_counted_as_noticed(store, system):
    before = state_of(store.home)
    sabotage = verify_on(system, store, *UNITTEST, flags=["--sabotage"], expect="pass")["sabotage"]
    assert (state_of(store.home), sabotage["refused"] > 0) == (before, True)


def test_without_confinement_no_mutant_runs_unasked_and_the_report_says_so(store):
    before = state_of(store.home)
    result = verify_on("none", store, *UNITTEST, expect="pass")
    assert (result["control"], result["sabotage"], state_of(store.home)) == ("weak", None, before)
    assert ["cannot confine" in result["warnings"][0], "--sabotage" in result["warnings"][1]] == [True, True]


def test_without_confinement_the_data_that_an_env_file_names_is_copied_beforehand(shop, tmp_path):
    (tmp_path / "dev.db").write_text("rows")
    shop.write({**FIX, ".env": f"DB={tmp_path}/dev.db"})
    verify_on("none", shop, f'. ./.env && test -s "$DB" && echo lost > "$DB" && {ASK_FOR_50}', expect="pass")
    assert (tmp_path / "dev.db").read_text() == "rows"


@pytest.mark.parametrize(
    ("system", "method", "words"),
    [("whole", "seccomp", "none of your files"), ("landlock", "landlock", "landlock"), ("none", "none", "all your")],
)
def test_doctor_says_what_confines_runs(shop, system, method, words):
    assert truepass_on(system, shop, "doctor", "--json").json["confinement"]["method"] == method
    assert words in truepass_on(system, shop, "doctor").out


def test_a_signal_reaches_the_sides_own_processes_and_none_of_the_users(shop):
    shop.write(FIX)
    with subprocess.Popen(["sleep", "60"]) as users:
        try:
            assert f"kill {users.pid}" in verify_here(shop, f"kill {users.pid} && true", expect="cannot_run")["reason"]
            setup = ["--setup", "sleep 60 & echo $! > pid"]
            verify_here(
                shop, f"kill -0 {users.pid} && kill -CONT $(cat pid) && {ASK_FOR_50}", flags=setup, expect="pass"
            )
            assert users.poll() is None
        finally:
            users.kill()
