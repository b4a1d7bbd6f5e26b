import sys
from xml.etree import ElementTree

import pytest

import truepass
from tests.mishaps import started
from tests.verify.shop import ALWAYS_FREE, ASK_FOR_50, FIX, FIXED, UNITTEST, verify_here
from truepass.cli.demo.gate import play_gate
from truepass.evidence.entries import VerifyData
from truepass.evidence.ledger import Ledger
from truepass.system.confinement.probe import available


def test_the_last_line_holds_the_verdict_in_either_language(shop):
    shop.write({"shop.py": FIXED})
    english, korean = (shop.truepass("verify", *flags, "--", *UNITTEST).out for flags in ([], ["--lang", "ko"]))
    assert english.splitlines()[-1].startswith("truepass: spec_defect - It passes on the base too")
    assert korean.splitlines()[-1].startswith("truepass: spec_defect - 기준 코드에서도 통과")


@pytest.mark.parametrize(
    ("files", "command", "child"),
    [(FIX, ASK_FOR_50, "system-out"), (FIX, r"printf '\033[31m<&\0'; false", "failure"), (FIX, "nowhere", "error")],
)
def test_junit_tells_a_pass_from_a_failure_and_from_no_answer(shop, files, command, child):
    shop.write(files)
    shop.truepass("verify", "--junit", shop.home / "new/report.xml", "--", command)
    (case,) = ElementTree.parse(shop.home / "new/report.xml").iter("testcase")
    assert (case.get("name"), [element.tag for element in case]) == (command, [child])


def test_the_html_report_has_the_verdict_and_shows_output_as_text(shop):
    shop.write(FIX)
    report = shop.home / "new/report.html"
    assert shop.truepass("verify", "--html", report, "--", r"printf '\74script>boom'; false").code == 1
    text = report.read_text(encoding="utf-8")
    assert "code_defect" in text and "&lt;script&gt;boom" in text and "<script" not in text


def test_a_commands_escape_codes_never_reach_the_terminal(shop):
    shop.write(FIX)
    out = shop.truepass("verify", "--", r"printf '\033]0;title\007\033[2Jboom'; false").out
    assert "boom" in out
    assert "\x1b" not in out


def test_each_result_is_in_the_ledger_with_the_fingerprint(shop):
    shop.write(FIX)
    result = verify_here(shop, expect="pass")
    shop.commit()
    assert shop.truepass("run", "--json", "--", "true").json["fingerprint"] == result["fingerprint"]
    with Ledger(shop.root) as ledger:
        (entry,) = ledger.entries(VerifyData, fingerprint=result["fingerprint"])
    assert (entry.data.verdict, entry.data.command) == ("pass", "python -m unittest")


def test_a_damaged_ledger_costs_a_warning_and_not_the_verdict(shop):
    shop.write({**FIX, ".truepass/local/ledger.sqlite": "junk" * 100})
    assert "not recorded" in verify_here(shop, expect="pass")["warnings"][0]


def test_an_edit_during_the_run_is_pointed_out(shop):
    shop.write(FIX)
    seen = shop.witness()
    command = f'touch "$SEEN/running"; until [ -e "$SEEN/edited" ]; do sleep 0.02; done; {ASK_FOR_50}'
    with started(shop, "verify", "--", command, until=(seen / "running").exists) as run:
        shop.write({"shop.py": f"{FIX['shop.py']}# more\n"})
        (seen / "edited").touch()
        assert run.child.wait() == 0
        assert "changed during the run" in run.so_far().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["verify", "--json", "--runs", "0", "--", "true"], "--runs"),
        (["verify", "--json", "--timeout", "soon", "--", "true"], "90s"),
        (["verify", "--json", "--", ""], "no command"),
        (["verify", "--json", "pytest"], "-- pytest"),
        (["run", "--json"], "COMMAND"),
        (["verfy", "--json"], "verify"),
    ],
)
def test_bad_usage_exits_2_with_one_error_document(shop, arguments, words):
    ran = shop.truepass(*arguments)
    assert ran.code == 2, ran
    assert words in ran.json["error"]


def test_the_python_api_gives_typed_results(shop, monkeypatch):
    monkeypatch.setenv("PATH", shop.env["PATH"])
    shop.write({"shop.py": ALWAYS_FREE})
    result = truepass.verify_command(ASK_FOR_50, cwd=shop.root)
    assert (result.verdict, result.scenes[0].control) == (truepass.Verdict.PASS, truepass.Control.FIRM)
    assert truepass.run_command(["ls"], cwd=shop.root).evidence is truepass.EvidenceClass.STRUCTURAL
    with pytest.raises(truepass.InputError, match="no such folder"):
        truepass.verify_command("true", cwd=shop.root / "nowhere")


def test_every_public_name_loads():
    assert all(getattr(truepass, name) for name in truepass.__all__)


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_the_demo_catches_two_false_fixes_and_passes_the_true_one(project, lang):
    ran = project.truepass("demo", "--lang", lang)
    verdicts = [line.split()[1] for line in ran.out.splitlines() if line.startswith("truepass: ")]
    assert (ran.code, verdicts[:3]) == (0, ["spec_defect", "needs_human", "pass"]), ran
    assert "`python -m py_compile shop.py`" in ran.out.partition("$ truepass audit")[2]
    assert ("scripted" if lang == "en" else "스크립트") in ran.out and "+49" in ran.out
    assert list(project.temp.iterdir()) == []
    if sys.platform == "linux" and available().can_isolate:
        gate = ran.out.partition("\n4. ")[2].partition("\n5. ")[0]
        assert ("passes there too" if lang == "en" else "거기서도 통과") in gate and "  truepass: proven" in gate


def test_the_demo_says_so_where_the_automatic_control_cannot_run(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    shown = []
    assert play_gate(tmp_path, "en", shown.extend)
    assert len(shown) == 1 and "needs Linux" in shown[0]


def test_any_positive_time_is_a_limit_and_no_other(shop):
    shop.write({"shop.py": FIXED})
    assert truepass.verify_command("true", cwd=shop.root, timeout=float("inf")).verdict is truepass.Verdict.SPEC_DEFECT
    for limit in ({"timeout": -1}, {"budget": float("nan")}):
        with pytest.raises(truepass.InputError, match="positive number of seconds"):
            truepass.verify_command("true", cwd=shop.root, **limit)
