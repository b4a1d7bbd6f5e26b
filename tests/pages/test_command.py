"""`truepass mockup` as a user runs it."""

import re
import socket
from pathlib import Path

import pytest

from tests.project import CHECKOUT

EXAMPLE = CHECKOUT / "examples/mockup"
MOCKUP, GOOD, BROKEN = (EXAMPLE / f"{name}.html" for name in ("mockup", "good", "broken"))


def test_a_faithful_page_in_other_markup_passes(project):
    ran = project.truepass("mockup", MOCKUP, GOOD)
    assert ran.code == 0, ran
    assert ran.out.splitlines()[-1] == "truepass: pass - The page matches the mockup at 1280x800."
    assert project.git("status", "--porcelain") == ""


def test_the_broken_example_has_exactly_its_three_faults(project):
    ran = project.truepass("mockup", MOCKUP, BROKEN, "--json")
    assert (ran.code, ran.json["verdict"]) == (1, "code_defect"), ran
    color, order, button = ran.json["differences"]
    assert (color["kind"], color["detail"]) == ("color", "colour is #7e22ce, should be #1d4ed8")
    assert (order["kind"], "Postcode" in order["element"], "Street" in order["element"]) == ("moved", True, True)
    assert (button["kind"], button["element"]) == ("missing", "button 'Save'")

    assert Path(ran.json["viewports"][0]["annotated"]).read_bytes().startswith(b"\x89PNG")
    report = Path(ran.json["report"]).read_text(encoding="utf-8")
    sources = re.findall(r'(?:src|href)="([^"#]{5})', report)
    assert sources == ["data:"] * len(sources) != []


def test_markup_in_a_page_s_words_stays_text_in_the_korean_report(project):
    project.write({"a.html": "<h1>Orders</h1>", "b.html": "<h1>Orders</h1><p>&lt;script>alert(1)&lt;/script>"})
    ran = project.truepass("mockup", "a.html", "b.html", "--lang", "ko", "--out", "out")
    assert ran.code == 1, ran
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


def test_a_missing_browser_is_cannot_run(project):
    ran = project.truepass("mockup", MOCKUP, GOOD, env={"TRUEPASS_BROWSER": "no-such-browser"})
    assert (ran.code, "no-such-browser" in ran.out) == (5, True), ran


def test_a_server_that_is_not_up_is_cannot_run(project):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        ran = project.truepass("mockup", MOCKUP, f"127.0.0.1:{unheard.getsockname()[1]}")
    assert (ran.code, "Start the page's server" in ran.out) == (5, True), ran


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.html", GOOD], "absent.html: cannot be read"),
        (["pointer.png", GOOD], "git lfs pull"),
        (["text.png", GOOD], "not a valid picture"),
        ([MOCKUP, "picture.png"], "The mockup comes first"),
        ([MOCKUP, GOOD, "--viewport", "wide"], "wide"),
    ],
)
def test_bad_input_is_named(project, arguments, words):
    project.write({"pointer.png": "version https://git-lfs", "text.png": "words", "picture.png": b"\x89PNG"})
    ran = project.truepass("mockup", *arguments, "--json")
    assert (ran.code, words in ran.json["error"]) == (2, True), ran
