"""Each kind of difference, and what is none. These share one browser, so they use the Python API."""

import cv2
import pytest

import truepass
from benchmarks.mockup_accuracy import cases_in, export
from tests.pages.results import found, unverified
from tests.project import CHECKOUT
from truepass.pages.geometry import DEFAULT_VIEWPORT

EXAMPLE = CHECKOUT / "examples/mockup"
MOCKUP = EXAMPLE / "mockup.html"
GOOD = (EXAMPLE / "good.html").read_text(encoding="utf-8")


@pytest.fixture
def compare(tmp_path):
    def compare(html=GOOD, css="", mockup=MOCKUP, **options):
        style = (EXAMPLE / "page.css").read_text(encoding="utf-8") + css
        (tmp_path / "page.css").write_text(style, encoding="utf-8")
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        return truepass.compare_mockup(mockup, tmp_path / "page.html", **options)

    return compare


@pytest.mark.parametrize(
    ("html", "css", "kind", "words"),
    [
        (GOOD.replace("40210", "40216"), "", "text", "reads '40216', should read '40210'"),
        (GOOD + "<p style='text-align: center'>Debug build</p>", "", "extra", "Debug build"),
        (GOOD, "h1 { color: #fff }", "missing", "Shipping address"),
        (GOOD, "h1 { font-size: 18px }", "size", "font size is 18 px, should be 24"),
        (GOOD, "h1 { color: #b91c1c }", "color", "#b91c1c"),
        (GOOD, "[type=submit] { margin-right: 120px }", "moved", "120 px too far left"),
        (GOOD, "h1 { width: 110px; overflow: hidden; white-space: nowrap }", "broken", "cut off"),
    ],
    ids=["text", "extra", "white on white", "size", "color", "moved", "clipped"],
)
def test_one_fault_is_one_finding(compare, html, css, kind, words):
    ((seen, sentence),) = found(compare(html, css))
    assert (seen, words in sentence) == (kind, True), sentence


def test_a_page_that_fades_in_late_is_awaited(compare):
    late = "<script>const form = document.forms[0]; form.remove(); setTimeout(() => document.body.append(form), 700)"
    fading = "form { animation: in 30s } @keyframes in { from { opacity: 0 } }"
    assert found(compare(f"{GOOD}{late}</script>", fading)) == []


def test_ignored_data_is_left_out_and_named(compare):
    result = compare(GOOD.replace("Robin Example", "Somebody Else Entirely"), ignore=["[name=name]", ".typo"])
    assert found(result) == []
    assert "`[name=name]` was ignored (1 element)" in unverified(result)
    assert "`.typo` matches nothing" in unverified(result)


def test_ignoring_everything_checks_nothing(compare):
    assert compare(ignore=["html"]).verdict is truepass.Verdict.SPEC_DEFECT


def test_each_viewport_has_its_own_verdict(compare, tmp_path):
    (mockup := tmp_path / "mockup.html").write_text("<h1>Orders</h1><p>Nothing is due today.", encoding="utf-8")
    page = mockup.read_text(encoding="utf-8") + "<style>@media (width < 500px) { p { display: none } }</style>"
    result = compare(page, mockup=mockup, viewports=["1280x800", "390x844"])
    assert [one.verdict for one in result.comparisons] == ["pass", "code_defect"]


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "address@2x.PNG"
    path.write_bytes(export(MOCKUP, DEFAULT_VIEWPORT, 2))
    return path


def test_a_2x_export_passes_the_faithful_page(compare, picture):
    result = compare(mockup=picture)
    assert (found(result), unverified(result)) == ([], "")


def test_a_2x_export_finds_the_three_faults(compare, picture):
    result = compare((EXAMPLE / "broken.html").read_text(encoding="utf-8"), mockup=picture)
    assert [kind for kind, _sentence in found(result)] == ["color", "moved", "missing"]


@pytest.mark.parametrize(
    ("html", "css", "kind"),
    [
        (GOOD.replace("40210", "40216"), "", "text"),
        (GOOD.replace("40210", "40120"), "", "text"),
        (GOOD.replace("Shipping address<", "Shipping <span>address</span><"), "h1 span { color: #2563eb }", "color"),
        (GOOD, "h1 { font-weight: 400 }", "text"),
    ],
    ids=["one digit", "two digits swapped", "one word's colour", "not bold"],
)
def test_a_picture_in_the_same_font_is_proofread(compare, picture, html, css, kind):
    assert [seen for seen, _sentence in found(compare(html, css, mockup=picture))] == [kind]


def test_wording_in_another_font_is_unverified(compare, picture):
    result = compare(GOOD.replace("40210", "40216"), "* { font-family: Roboto !important }", mockup=picture)
    assert found(result) == [] and "could not be confirmed" in unverified(result)


@pytest.mark.parametrize("ending", [".jpg", ".webp"])
def test_a_compressed_picture_passes_the_faithful_page_and_finds_the_three_faults(compare, picture, ending):
    quality = [cv2.IMWRITE_JPEG_QUALITY if ending == ".jpg" else cv2.IMWRITE_WEBP_QUALITY, 80]
    cv2.imwrite(str(lossy := picture.with_suffix(ending)), cv2.imread(str(picture)), quality)
    result = compare(mockup=lossy)
    assert found(result) == [] and "Export a PNG" in unverified(result)
    result = compare((EXAMPLE / "broken.html").read_text(encoding="utf-8"), mockup=lossy)
    assert [kind for kind, _sentence in found(result)] == ["color", "moved", "missing"]


def test_an_svgs_words_are_read(compare, tmp_path):
    text = '<text x="40" y="58" font-family="Arial" font-size="20">Orders</text>'
    (mockup := tmp_path / "a.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="1280" height="800">{text}</svg>'
    )
    page = "<body style='margin: 40px; font: 20px Arial'>"
    assert found(compare(f"{page}Orders", mockup=mockup)) == []
    assert "should read 'Orders'" in found(compare(f"{page}Offers", mockup=mockup))[0][1]


REAL = list(cases_in(CHECKOUT / "benchmarks/mockup_pages/tuning"))
FIRST_OF_A_KIND = {(case.mockup, bool(case.kind)): case for case in reversed(REAL)}


@pytest.mark.parametrize("case", FIRST_OF_A_KIND.values(), ids=lambda case: case.name)
def test_a_faithful_and_a_faulty_page_of_each_real_design(compare, case):
    result = compare(case.page, mockup=case.mockup, viewports=[str(case.viewport)], ignore=case.ignore)
    assert [kind for kind, _sentence in found(result)] == [case.kind] * bool(case.kind)


HARD = {case.name: case for case in cases_in(CHECKOUT / "benchmarks/mockup_pages/third")}


@pytest.mark.parametrize("name", ["essay/clipped_paragraph", "essay/quote_overflows", "music/faithful"])
def test_half_a_line_cut_a_spill_with_no_box_and_a_drawing_in_other_parts(compare, name):
    case = HARD[name]
    result = compare(case.page, mockup=case.mockup, viewports=[str(case.viewport)])
    assert [kind for kind, _sentence in found(result)] == [case.kind] * bool(case.kind)


def test_a_long_picture_with_its_docked_bar_in_the_middle(compare, tmp_path):
    case = next(case for case in REAL if case.name == "market/faithful")
    (picture := tmp_path / "market.png").write_bytes(export(case.mockup, case.viewport, 2))
    assert found(compare(case.page, mockup=picture, viewports=[str(case.viewport)])) == []
