"""`truepass mockup` as a user runs it."""

import os
import re
from pathlib import Path

from tests.locales import C_LOCALE, korean_locale
from tests.mishaps import small_disk
from tests.project import CHECKOUT

EXAMPLE = CHECKOUT / "examples/mockup"
MOCKUP, GOOD, BROKEN = (EXAMPLE / f"{name}.html" for name in ("mockup", "good", "broken"))


def test_a_faithful_page_in_other_markup_passes_under_the_korean_locale(project):
    design, page = (os.fsdecode(name.encode("euc-kr")) for name in ("시안.HTML", "주문.HTM"))
    project.commit(
        {design: MOCKUP.read_bytes(), page: GOOD.read_bytes(), "page.css": (EXAMPLE / "page.css").read_bytes()}
    )
    ran = project.truepass("mockup", design, page, env=korean_locale(project))
    assert ran.code == 0, ran
    proof, picture, report, verdict = ran.out.splitlines()
    assert proof.startswith("Proof: exercised.")
    assert picture.startswith(f"Picture: {project.root}/") and report.startswith(f"Report: {project.root}/")
    assert verdict == "truepass: pass - The page matches the mockup at 1280x800."
    assert project.git("status", "--porcelain") == ""


def test_the_broken_example_has_exactly_its_three_faults(project):
    ran = project.truepass("mockup", MOCKUP, BROKEN, "--json", "--html", "new/order.html")
    assert (ran.code, ran.json["verdict"]) == (1, "code_defect"), ran
    color, order, button = ran.json["differences"]
    assert (color["kind"], color["detail"]) == ("color", "colour is #7e22ce, should be #1d4ed8")
    assert (order["kind"], "Postcode" in order["element"], "Street" in order["element"]) == ("moved", True, True)
    assert (button["kind"], button["element"]) == ("missing", "button 'Save'")

    assert Path(ran.json["viewports"][0]["annotated"]).read_bytes().startswith(b"\x89PNG")
    assert Path(ran.json["report"]).samefile(project.root / "new/order.html")
    report = Path(ran.json["report"]).read_text(encoding="utf-8")
    sources = re.findall(r'(?:src|href)="([^"#]{5})', report)
    assert sources == ["data:"] * len(sources) != []


def test_markup_in_a_page_s_words_stays_text_in_the_korean_report_under_the_c_locale(project):
    page = "<h1>주문</h1><p>&lt;script>alert(1)&lt;/script><p class=시계>12:00"
    project.write({"시안.html": "<h1>주문</h1>", "주문.html": page})
    options = ("--ignore", ".시계", "--viewport", "400x300", "--lang", "ko", "--out", "out", "--json")
    ran = project.truepass("mockup", "시안.html", (project.root / "주문.html").as_uri(), *options, env=C_LOCALE)
    assert (ran.code, len(ran.json["differences"]), "12:00" in ran.out) == (1, 1, False), ran
    report = (project.root / "out/report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)" in report
    assert "<script>alert" not in report
    assert 'lang="ko"' in report


def test_without_a_korean_font_there_is_no_answer(project):
    latin = project.run("fc-match", "-f", "%{file}", "Liberation Sans").out
    fonts = f"<fontconfig><dir>{Path(latin).parent}</dir><cachedir>{project.temp}</cachedir></fontconfig>"
    head = '<meta charset="utf-8">'
    project.write({"fonts.conf": fonts, "a.html": f"{head}<h1>주문 저장</h1>", "b.html": f"{head}<h1>주문 취소</h1>"})
    ran = project.truepass("mockup", "a.html", "b.html", env={"FONTCONFIG_FILE": str(project.root / "fonts.conf")})
    assert (ran.code, "fonts-noto-cjk" in ran.out) == (5, True), ran


def test_a_missing_browser_is_cannot_run_and_a_full_disk_costs_only_the_report(project):
    with small_disk(project, "out", kib=64) as disk:
        disk.write({"out/report.html": "An earlier pass"})
        disk.fill()
        ran = disk.truepass("mockup", MOCKUP, GOOD, "--out", "out", env={"TRUEPASS_BROWSER": "no-such-browser"})
        assert list(disk.seen("out").iterdir()) == [disk.filler]
    assert (ran.code, "no-such-browser" in ran.out, "could not be saved" in ran.out) == (5, True, True), ran


def test_bad_input_exits_2(project):
    assert "being compared" in project.truepass("mockup", "a.html", GOOD, "--html", "./a.html").err
    ran = project.truepass("mockup", "absent.html", GOOD, "--json")
    assert (ran.code, "absent.html: cannot be read" in ran.json["error"]) == (2, True), ran
