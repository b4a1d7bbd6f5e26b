"""Mockups and pages as people save them, and input that is refused."""

import os
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

import truepass
from tests.pages.results import found, unverified
from tests.saved import SAVED_FORMS
from truepass.pages.browser.charsets import recoded
from truepass.pages.browser.sources import LARGEST_FILE

BODY = "<link rel=stylesheet href=red.css><h1>주문 저장</h1>"
PAGE = f"<meta charset=utf-8>{BODY}"
SVG = '<svg xmlns="http://www.w3.org/2000/svg"><text x="8" y="24" font-family="Arial">주문 저장</text></svg>'
NOISE = np.random.default_rng(0).integers(0, 255, (100, 200, 3), np.uint8)


@pytest.mark.parametrize(("form", "page"), [("utf-16", "decomposed"), ("cp949", "bom")])
def test_a_mockup_is_read_as_it_was_meant(compare_small, form, page):
    result = compare_small(SAVED_FORMS[form](PAGE), SAVED_FORMS[page](PAGE))
    assert (found(result), unverified(result)) == ([], "")


def test_an_svg_and_a_page_in_cp949_need_declare_nothing(compare_small):
    page = f"<!--{' ' * 100_000}--><body style='font: 16px Arial'>주문 저장"
    assert found(compare_small(SVG.encode("cp949"), page.encode("cp949"), name="mockup.SVG")) == []


def test_other_words_do_not_pass_for_being_garbled_alike(compare_small):
    result = compare_small(PAGE.encode("cp949"), PAGE.replace("저장", "저정").encode("cp949"))
    assert [kind for kind, _sentence in found(result)] == ["text"]
    assert "another encoding than it declares" in unverified(result)


def test_a_page_that_loses_its_styles_to_utf_16_is_told_why(compare_small):
    result = compare_small(PAGE, SAVED_FORMS["utf-16"](PAGE))
    assert [kind for kind, _sentence in found(result)] == ["color"]
    assert "saved as UTF-16" in unverified(result)


@pytest.mark.parametrize(
    ("data", "as_mockup", "as_page"),
    [
        (b"<p>Plain", False, False),
        (PAGE.encode(), False, False),
        (BODY.encode("utf-8-sig"), False, False),
        (f'<META http-equiv="Content-Type" content="text/html; charset=EUC-KR">{BODY}'.encode("cp949"), False, False),
        ("<meta charset=shift_jis>注文".encode("shift_jis"), False, False),
        ("<p>café au lait".encode("latin-1"), False, False),
        (BODY.encode(), True, True),
        (BODY.encode("cp949"), True, True),
        *((f"<meta charset={name}>{BODY}".encode("cp949"), True, True) for name in ("MS949", "cp949", "uhc")),
        (f"<meta charset='euc-kr'>{BODY}".encode(), True, False),
        (BODY.encode("utf-16"), True, False),
        (BODY.encode("utf-32"), True, False),
    ],
)
def test_a_page_is_recoded_only_where_a_browser_would_guess(data, as_mockup, as_page):
    mockup, page = (recoded(data, Path("a.html"), is_mockup=is_mockup) for is_mockup in (True, False))
    assert (bool(mockup), bool(page)) == (as_mockup, as_page)
    assert not mockup or mockup.body.decode().endswith(BODY)


def test_xml_in_utf_8_is_not_recoded_since_that_is_its_default():
    assert recoded(SVG.encode(), Path("a.svg"), is_mockup=True) is None


@pytest.mark.parametrize(("svg", "words"), [(SVG[:-9], "error on line 1"), (SVG.replace("xmlns", "id"), "xmlns")])
def test_an_svg_that_cannot_be_drawn_is_refused(compare_small, svg, words):
    with pytest.raises(truepass.InputError, match=words):
        compare_small(svg, PAGE, name="mockup.svg")


def encoded(ending, image=NOISE):
    return cv2.imencode(ending, image)[1].tobytes()


def png_of(width, height):
    data = encoded(".png")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


REFUSED = {
    "a pointer": ("a.png", b"version https://git-lfs", {}, "git lfs pull"),
    "words": ("a.png", b"words", {}, "not a valid picture"),
    "an archive": ("a.html", b"PK\3\4\0\0" + bytes(range(256)), {}, "not text"),
    "another format": ("a.fig", b"fig-kiwi", {}, "expected an HTML, SVG"),
    "a mark alone": ("a.png", b"\x89PNG", {}, "cut short"),
    **{f"half a {end}": (f"a{end.upper()}", encoded(end)[:5000], {}, "cut short") for end in (".png", ".jpg", ".webp")},
    "a huge picture": ("a.png", png_of(7000, 100_000), {"viewports": ()}, "7000x100000 is over the limit"),
    "a huge screen": ("a.png", png_of(30_000, 100), {"viewports": "7500x7500"}, "at 4x, a viewport of"),
    "an icon": ("a.png", encoded(".png", NOISE[:32, :32]), {"viewports": ()}, "not the size of a screen"),
    "another width": ("a.png", encoded(".png"), {"viewports": "390x844"}, "no 1x to 4x export"),
    "no size": ("a.html", PAGE, {"viewports": "wide"}, "'wide'"),
    "a large size": ("a.html", PAGE, {"viewports": "7681x800"}, "from 100 to 7680"),
    "many sizes": ("a.html", PAGE, {"viewports": [f"{width}x800" for width in range(300, 333)]}, "33 viewports"),
    "many selectors": ("a.html", PAGE, {"ignore": ["p"] * 1001}, "1,001 selectors"),
    "no time": ("a.html", PAGE, {"timeout": float("nan")}, "timeout must be"),
}


@pytest.mark.parametrize(("name", "content", "options", "words"), REFUSED.values(), ids=REFUSED)
def test_bad_input_is_named(compare_small, name, content, options, words):
    with pytest.raises(truepass.InputError, match=words):
        compare_small(content, PAGE, name=name, **options)


def test_a_picture_is_no_page(compare_small):
    with pytest.raises(truepass.InputError, match="The mockup comes first"):
        compare_small(PAGE, encoded(".png"))


def sparse(path):
    with path.open("wb") as file:
        file.truncate(LARGEST_FILE + 1)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (os.mkfifo, "not a file"),
        (os.mkdir, "not a file"),
        (lambda path: path.symlink_to("/dev/zero"), "not a file"),
        (lambda path: path.symlink_to(path), "cannot be read"),
        (sparse, "larger than the limit"),
    ],
)
def test_what_is_no_ordinary_file_is_refused(tmp_path, make, words):
    make(path := tmp_path / "mockup.html")
    with pytest.raises(truepass.InputError, match=words):
        truepass.compare_mockup(path, path)
