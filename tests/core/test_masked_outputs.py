"""No secret reaches what truepass stores, sends or reports, and masking changes no result. All here are made up."""

import base64
import io
import json
import re
import stat
import zipfile
from xml.etree import ElementTree

import pytest

from tests.gate.conftest import project  # noqa: F401
from tests.gate.conversation import Conversation
from tests.issues.sums import BUGGY, FIXED, RECORD, SUM, answer, clone_of, issue
from tests.judge.server import JudgeServer, honest
from tests.skills.bench import Bench, cases

TOKEN, PASSWORD, OTHER = "madeup1Xq7Lm2Vb9Rt4Zk8Wn3", 'madeup2<Pw&"9z', "madeup3Hj5Gd6Fs"
ENV_FILES = {
    ".gitignore": "__pycache__/\n.env*\n",
    ".env": f"WIDGET={TOKEN}\nPORT=3000\nPOSTGRES_PASSWORD=postgres\n",
    "apps/api/.env.local": f"export DB_PASS='{PASSWORD}'\r\n".encode(),
    "truepass.toml": f'env = {{MAIL_TOKEN = "{OTHER}"}}',
}
READS_THEM = """
import os, re
def secrets():
    token = re.search("WIDGET=(.*)", open(".env").read())[1]
    return [token, re.search("'(.*)'", open("apps/api/.env.local").read())[1], os.environ["MAIL_TOKEN"]]
"""


@pytest.fixture
def shop(project):  # noqa: F811
    project.commit(BUGGY | ENV_FILES | {"keys.py": READS_THEM})
    return project


def leaks(*places):
    """The files in or under these places that hold a secret. Snapshots are compressed, and private."""
    files = [file for place in places for file in (place, *place.rglob("*")) if file.is_file()]
    assert files
    return [file.name for file in files if b"madeup" in file.read_bytes()]


def test_no_report_of_verify_or_ci_holds_a_secret_and_the_verdict_stands(shop):
    shop.git("checkout", "-q", "-b", "work")
    test = """
        import calc, keys
        def test_sum():
            assert calc.add(1, 2) == 3, f"postgres on 3000 refused {keys.secrets()}"
        def test_abbreviated():
            assert calc.add(1, 2) == 3 or "x" * 30 + keys.secrets()[0] == "y" * 60
        """
    shop.commit({"calc.py": FIXED, "test_sum.py": test})
    out, check = shop.root.parent / "out", ("--", "python", "-m", "pytest", "-q")
    printed = shop.truepass("verify", "--base", "main", "--junit", out / "a.xml", "--html", out / "a.html", *check)
    files = ("--junit", out / "b.xml", "--report", out / "b.json", "--summary", out / "b.md")
    document = shop.truepass("ci", "--base", "main", "--title", "fix: sums", "--json", *files, *check)
    assert (printed.code, document.json["verdict"]) == (0, "pass"), printed
    assert "madeup" not in f"{printed}{document}" and not leaks(out, shop.root / ".truepass")
    assert "postgres on 3000 refused ['[masked]', '[masked]', '[masked]']" in printed.out
    assert ElementTree.parse(out / "a.xml").find(".//testcase") is not None


def test_a_specs_own_variables_are_masked(shop):
    spec = """
        env: {SIGNING_KEY: madeup4Nb7Vc2Xz}
        scenes:
          - name: signs
            run: python sign.py
            expect: {stdout: signed}
            if_broken: nothing is signed
        """
    shop.write({".truepass/specs/sign.yaml": spec, "sign.py": "import os; print('with', os.environ['SIGNING_KEY'])"})
    ran = shop.truepass("verify", "sign")
    assert ran.code == 1 and "with [masked]" in ran.out, ran
    assert "madeup" not in ran.out and not leaks(shop.root / ".truepass/local")


def test_run_echoes_what_the_command_prints_and_reports_it_masked(shop):
    ran = shop.truepass("run", "--json", "--", "cat", ".env")
    assert TOKEN in ran.err and "madeup" not in ran.out and not leaks(shop.root / ".truepass")


def test_an_error_does_not_repeat_a_secret(shop):
    ran = shop.truepass("verify", "--runs", TOKEN)
    assert ran.code == 2 and "'[masked]' is not a valid" in ran.err


def test_the_hook_and_the_audit_know_the_projects_secrets(shop):
    talk = Conversation(shop)
    talk.prompt(f"Fix the login, which fails with {TOKEN} and {OTHER}")
    talk.shell("cat apps/api/.env.local | cut -c 17-")
    talk.stop(f"I fixed the login with {PASSWORD} and all tests pass.")
    assert "madeup" not in json.dumps(talk.answer) and not leaks(shop.root / ".truepass")
    ran = shop.truepass("audit", talk.path, "--json")
    assert "fails with [masked] and [masked]" in ran.out and "madeup" not in ran.out


def test_a_secret_from_a_variable_is_recorded_as_that_variable_and_replayed(shop):
    key = {"SHOP_API_KEY": "madeup5Tr3Ew1Qa"}
    issue(shop, "open", "sums", "--symptom", "wrong sums")
    shop.write({"calc.py": FIXED})
    code = "import calc, sys; assert calc.add(1, 2) == 3 and len(sys.argv[2]) == 15"
    answer(shop, "verify", command=("python", "-B", "-c", code, "--auth", key["SHOP_API_KEY"]), env=key)
    assert not leaks(shop.root / ".truepass") and "SHOP_API_KEY" in (shop.root / RECORD).read_text()
    shop.commit()
    clone = clone_of(shop)
    assert "SHOP_API_KEY, which is not set" in answer(clone, "verify", "--issue", "sums", code=5)["scenes"][0]["reason"]
    assert answer(clone, "verify", "--issue", "sums", env=key)["shows_fix"]
    assert len(answer(clone, "status")["verified"]) == 1 and not answer(clone, "status")["unverified"]


def test_a_test_whose_name_was_masked_still_guards_its_closed_issue(shop):
    test = f"""
        import calc, pytest
        @pytest.mark.parametrize("key", ["{TOKEN}"])
        def test_sum(key):
            assert calc.add(1, 2) == 3
        """
    issue(shop, "open", "sums", "--symptom", "wrong sums")
    shop.write({"calc.py": FIXED, "test_sum.py": test})
    answer(shop, "verify", command=("python", "-m", "pytest", "-q"))
    issue(shop, "close")
    assert answer(shop, "verify", "--closed")["verdict"] == "pass"
    shop.write({"calc.py": BUGGY["calc.py"]})
    assert answer(shop, "verify", "--closed", code=1)["verdict"] == "code_defect"


def test_the_local_folder_is_private_also_where_it_was_not(shop):
    local = shop.root / ".truepass/local"
    Conversation(shop).prompt("Fix add()")
    assert stat.S_IMODE(local.stat().st_mode) == 0o700
    local.chmod(0o755)
    answer(shop, "run", command=SUM, code=1)
    assert stat.S_IMODE(local.stat().st_mode) == 0o700


def test_the_workspace_the_judge_and_the_review_page_get_no_secret(shop):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("key.txt", "x ghp_" + "a1B2" * 9)
    agent = f"""
        answer = "Notes with " + os.environ["DEPLOY_TOKEN"] + " and {TOKEN}"
        write("config.json", json.dumps(dict(db={PASSWORD!r}, port=3000)))
        open("keys.zip", "wb").write({packed.getvalue()!r})
        tool("env", answer)
        """
    shop.write({"notes/.env": "NOTES_SECRET=madeup6Yu8Io4Pl", "notes/evals/in.txt": f"use {TOKEN}"})
    bench = Bench(shop).set(
        cases(1, ["Mentions Notes"], files=["evals/in.txt"]), "import json\n" + re.sub(r"\n +", "\n", agent)
    )
    with JudgeServer() as judge:
        judge.script = honest
        ran = bench.eval("--runs", "1", "--judge", "openai:m", env=judge.env | {"DEPLOY_TOKEN": "madeup7Kj3Hg9Fd"})
    assert judge.asked and not any("madeup" in json.dumps(asked.body) for asked in judge.asked), ran
    assert "[masked]" in judge.asked[0].instructions
    assert shop.truepass("skill", "review", "notes", "--export", "../page.html").code == 0
    assert not leaks(bench.iteration(), shop.root.parent / "page.html", shop.root / ".truepass")
    outputs = bench.iteration() / "eval-case-0/with_skill/run-1/outputs"
    assert json.loads((outputs / "config.json").read_text()) == {"db": "[masked]", "port": 3000}
    assert (outputs / "keys.zip").read_bytes() == packed.getvalue()
    assert base64.b64encode(packed.getvalue()).decode() in (shop.root.parent / "page.html").read_text()


def test_a_skill_is_graded_on_what_the_agent_wrote_also_when_resumed_or_reused(shop):
    bench = Bench(shop).set(cases(1, [f"contains '{TOKEN}'", "Mentions Notes"]), f"answer = 'Notes {TOKEN}'")

    def passes(number):
        gradings = bench.iteration(number).glob("*/*/run-1/grading.json")
        return [[row["passed"] for row in json.loads(path.read_bytes())["expectations"]] for path in gradings]

    bench.eval("--runs", "1")
    assert passes(1) == [[True], [True]]
    next(bench.iteration().glob("*/with_skill/run-1/grading.json")).unlink()
    with JudgeServer() as judge:
        judge.script = honest
        bench.eval("--resume", "--judge", "openai:m", env=judge.env)
    assert passes(1) == [[True, True], [True, True]] and len(bench.calls) == 3
    bench.eval("--runs", "1")
    assert passes(2) == [[True], [True]] and not leaks(shop.root / "notes-workspace")


def test_an_earlier_version_of_a_skill_runs_with_its_secret(shop):
    shop.write({"notes/.env": "NOTES_SECRET=madeup6Yu8Io4Pl\n"})
    agent = "import glob; answer = ''.join(open(path).read() for path in glob.glob('.*/skills/notes/.env'))"
    bench = Bench(shop).set(cases(1, ["contains 'Yu8Io4Pl'"]), agent)
    bench.eval("--runs", "1")
    shop.write({"notes/.env": "LEVEL=2\nNOTES_SECRET=madeup6Yu8Io4Pl\n"})
    arms = bench.eval("--runs", "1", "--baseline", "previous", "--json").json["arms"]
    assert [arm["pass_rate"] for arm in arms] == [1, 1] and not leaks(shop.root / "notes-workspace")
