"""Two servers stand for the two sides, on ports of their own. A load costs most, so one page holds many cases."""

import itertools
import re
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest

from truepass.core.errors import InputError
from truepass.core.matchers.page import Click, Hover
from truepass.pages import picture_words
from truepass.pages.browser.chromium import in_browser
from truepass.pages.browser.sources import PageSource
from truepass.pages.browser.tab import Tab
from truepass.pages.contrast.api import contrast, picture, see, sight_of_picture
from truepass.pages.contrast.records import PageFinding, ViewContrast
from truepass.pages.geometry import Box, Viewport
from truepass.pages.screen import decode_png, encode_png
from truepass.pages.visits import Blocked

PAGES = Path(__file__).parent / "contrast_pages"
SMALL, NARROW = Viewport(500, 400), Viewport(300, 400)
ELSEWHERE = Blocked(re.compile(r"\.invalid/"), lambda _url: None)
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="60" height="20"><rect width="60" height="20" fill="red"/></svg>'


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answer)
        self.origin, self.routes, self.asked = f"http://127.0.0.1:{self.server_port}", {}, []

    def views(self, routes, viewports=(SMALL,), acts=(), **options):
        self.routes = routes if isinstance(routes, dict) else {"/": routes}
        source = PageSource(self.origin + "/")
        return see(source, viewports, acts, timeout=60, blocked=ELSEWHERE, origins=[self.origin], **options)

    def show(self, routes):
        return self.views(routes)[0]


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        route = self.server.routes.get(self.path, (404, ""))
        status, body = route if isinstance(route, tuple) else (200, route)
        self.send_response(status)
        self.send_header("Location", body) if status == 302 else None
        self.send_header("Content-Type", "image/svg+xml" if body.startswith("<svg") else "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.replace("$APP", self.server.origin).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def sites():
    with Site() as base, Site() as now:
        for site in (base, now):
            threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        yield base, now
        base.shutdown()
        now.shutdown()


def shop(css="", body="", rows=("Teapot", "Mug", "Kettle"), button="Cancel"):
    cells = "".join(f"<tr><td>{row}<td><button>{button}</button>" for row in rows)
    return f"""<!doctype html><title>Shop</title><style>body {{ font: 14px sans-serif }} td {{ color: #777 }}
        .card {{ border: 1px solid; border-radius: 4px }} button {{ padding: 4px 8px }} a {{ text-decoration: none }}
        {css}</style><a href="$APP/help">Help at $APP/help</a><div class=card><h2>Orders</h2>{body}
        <table>{cells}</table></div><footer>Thanks</footer>"""


def lines(findings):
    assert all(one.element.text("ko") and one.detail.text("ko") for one in findings)
    return [f"{one.element}: {one.detail}" for one in findings]


def test_small_changes_of_style_show_and_rules_without_effect_do_not(sites):
    base, now = sites
    before = base.show(shop())
    assert not contrast([before], [now.show(shop("h2 { min-width: 1px } .crad { color: red }"))]).findings
    css = "td { color: #707070 } .card { border-radius: 6px } button { padding: 4px 10px } h2 { font-weight: 400 }"
    found = contrast([before], [now.show(shop(css + "a { text-decoration: underline } footer { z-index: 2 }"))])
    assert sorted(lines(found.findings)) == [
        "box 'Orders': border-radius was 4px, now 6px",
        "button 'Cancel' and 2 more: padding was 4px 8px, now 4px 10px",
        "heading 'Orders': font-weight was 700, now 400",
        "link 'Help at /help': text-decoration was none, now underline",
        "text 'Teapot', text 'Mug', text 'Kettle': color was #777777, now #707070",
    ]
    assert found.is_firm and not found.may_be_data


def test_content_is_told_as_before_and_after_and_pixels_by_their_element(sites):
    base, now = sites
    before = base.show(shop("::placeholder { color: #999 }", "<input placeholder=Search>"))
    page = shop("::placeholder { color: #888 }", "<input placeholder=Search>", rows=("Teapot", "Kettle"))
    page = page.replace("Orders", "Your orders").replace('"$APP/help"', "/faq").replace("Shop", "Store")
    found = contrast([before], [now.show(page)])
    assert [line.partition(";")[0] for line in lines(found.findings)] == [
        "page: the title was 'Shop', now 'Store'",
        "link 'Help at /help': led to '/help', now to '/faq'",
        "heading: was 'Orders', now 'Your orders'",
        "field 'Search': looks different",
        "text 'Mug', button 'Cancel': is gone",
    ]
    assert found.may_be_data and not found.is_firm


def test_a_field_that_gets_a_value_is_not_new_and_an_arrow_is_a_symbol(sites):
    page = "<style>i::before {{ content: '>>'; color: {} }}</style><p><label>Name <input value='{}'></label><p><i></i>"
    empty, filled = sites[0].show(page.format("#999", "")), sites[1].show(page.format("#000", "Eat"))
    field, arrow = lines(contrast([empty], [filled]).findings)
    assert field == "field near 'Name': was empty, now shows 'Eat'" and arrow.startswith("symbol '>>'")
    assert lines(contrast([filled], [empty]).findings)[0] == "field near 'Name': showed 'Eat', now is empty"


def test_many_rewordings_of_one_column_are_one_finding(sites):
    before, after = (
        site.show(shop(rows=[form % price for price in (5, 7, 9)]))
        for site, form in zip(sites, ("%d", "$%d.00"), strict=True)
    )
    assert lines(contrast([before], [after]).findings) == [
        "text '5', text '7', text '9': was '5', now '$5.00', among others"
    ]


def test_what_varies_between_loads_is_no_change_and_hides_none(sites):
    base, now = sites
    paid, due = "<b style='color: green'>Paid</b>", "<b style='color: red'>Due</b>"
    # The first row is paid in both loads of the base, and due in all others, as luck may have it.
    rows = [(paid, due, paid), (paid, paid), (due, paid, due, paid), (due, due, paid), (due, paid)]
    ages = ["just now", "1 second ago", "2 seconds ago", "9 seconds ago", "a minute ago"]

    def page(load, total="$40", **changes):
        body = f"<p>{'Lorem ipsum ' * 4 * load}!</p><p>Total {total} as of {ages[load]}</p><p>id {load * 7919:x}</p>"
        return shop(body=body, rows=rows[load], **changes)

    before = [base.show(page(load)) for load in (0, 1)]
    after = [now.show(page(load)) for load in (2, 3, 4)]
    assert contrast(before[:1], after[:1]).differs
    for order in itertools.permutations(after):
        assert not contrast(before, order).findings
    changed = [now.show(page(load, "$42", button="Remove", css="footer { margin-left: 2px }")) for load in (2, 3)]
    assert [str(one.detail) for one in contrast(before, changed).findings] == [
        "was 'Total $40 as of …', now 'Total $42 as of …'",
        "was 'Cancel', now 'Remove'",
        "margin was 0px, now 0px 0px 0px 2px",
    ]


def test_what_a_design_may_intend_is_no_fault(sites):
    page = (PAGES / "intended.html").read_text(encoding="utf-8")
    for version in (page, page.replace("position: fixed; inset: 0", "display: none")):
        sight = sites[0].show({"/": version, "/api/me": (401, "")})
        found = contrast([sight], [sight])
        assert not found.findings
        assert "cdn.invalid" in found.unverified[0].text()


def test_broken_layout_breaks_is_mended_or_stays(sites):
    base, now = sites
    page = (PAGES / "faulty.html").read_text(encoding="utf-8")
    faulty = base.show(page)
    sound = now.show({"/": page.replace('class=""', 'class="mended"').replace("lgoo", "logo"), "/logo.svg": LOGO})
    faults = [
        ("overflow", "Too wide"),
        ("overlap", "Under the header"),
        ("overflow", "Out of its box"),
        ("clipped", "Cut off in the middle"),
        ("overlap", "Covered up"),
        ("invisible", "White on white"),
        ("overlap", "Written over"),
        ("failed_request", "Logo"),
    ]

    def named(findings):
        return [(one.kind, str(one.element).split("'")[1]) for one in findings if one.selector]

    assert named(contrast([faulty], [sound]).mended) == named(contrast([sound], [faulty]).broke) == faults
    assert named(contrast([faulty], [faulty]).still_broken) == faults
    assert not contrast([faulty, sound], [sound]).mended
    assert not contrast([sound], [faulty, sound]).broke

    hiding = """<style>body { overflow-x: hidden } .tight { overflow: hidden } .cut, img { display: none }
        .pale { color: transparent } .sale { position: fixed } .price { left: 12px }</style>"""
    hidden = contrast([faulty], [now.show(page + hiding)])
    assert not hidden.mended and not hidden.broke
    assert ("clipped", "Out of its box") in named(hidden.still_broken)


@pytest.mark.parametrize(
    ("css", "is_mended"),
    [
        (".card { overflow-x: hidden }", False),
        (".card { overflow: hidden auto }", False),
        (".plan { max-width: 100%; overflow: hidden }", False),
        (".card { overflow-x: auto }", True),
        (".card { overflow-x: hidden } .plan, img { max-width: 100% }", True),
    ],
)
def test_a_picture_that_is_too_wide_is_not_mended_by_cutting_it_off(sites, css, is_mended):
    def site(css):
        body = "<div class=plan><img src=/plan.svg alt=Plan width=700></div>"
        return {"/": shop(".plan { width: 700px }" + css, body), "/plan.svg": LOGO}

    base, now = sites
    found = contrast([base.show(site(""))], [now.show(site(css))])
    assert (bool(found.mended), found.broke) == (is_mended, ())


def test_an_old_fault_of_layout_does_not_excuse_a_new_one(sites):
    def page(css, more=""):
        return f"""<!doctype html><style>.row {{ display: flex }} .row * {{ flex: none }} .wide {{ width: 900px }}
            p {{ width: 60px; white-space: nowrap; border: 1px solid }} li {{ overflow: hidden; white-space: nowrap }}
            li:first-child {{ width: 40px }} {css}</style>
            <div class=row><div class=wide>Plan <h2>Heading</h2><h3 style="width: 700px">Inner</h3></div>{more}</div>
            <a>Link</a><p>Out of its own box</p><ul><li>First of the rows<li>Second of the rows</ul>"""

    def broke(css, more=""):
        found = contrast([before], [sites[1].show(page(css, more))])
        assert not found.mended
        return [(one.kind, str(one.element).split("'")[1]) for one in found.broke]

    before = sites[0].show(page(""))
    assert broke(".wide { width: 200px } h3 { max-width: 100% } a { display: block; width: 3000px }") == [
        ("overflow", "Link")
    ]
    assert broke("a { display: block; width: 600px } p { color: white } li { width: 40px }") == [
        ("overflow", "Link"),
        ("invisible", "Out of its own box"),
        ("clipped", "Second of the rows"),
    ]
    assert broke("h2 { width: 2000px }") == [("overflow", "Heading")]
    # What the old fault hid, or only pushes along, is no new one.
    assert not broke(".wide { width: 200px }")
    assert not broke(".wide { width: 950px }", "<button>More</button>")


def test_errors_are_known_again_and_are_not_mended_by_hiding_them(sites):
    base, now = sites

    def site(script, total=(500, ""), **parts):
        return {"/": shop(body=f"<script>fetch('/api/total'); {script}</script>", **parts), "/api/total": total}

    before = base.show(site("throw Error('No order 17 at $APP/a.js:3:1')"))
    same = contrast([before], [now.show(site("throw Error('No order 4711 at $APP/a.js:9:22')"))])
    assert not same.differs
    assert lines(same.still_broken) == [
        "GET /api/total: answers with status 500",
        "console: has the uncaught error 'Error: No order 4711 at /a.js:9:22'",
    ]
    sound = now.show(site("", total="40"))
    assert [one.kind for one in contrast([before], [sound]).mended] == ["server_error", "console_error"]
    assert [one.kind for one in contrast([sound], [before]).broke] == ["server_error", "console_error"]
    assert not contrast([sound], [before, sound]).broke
    refusing = now.show(site("console.warn('No order 17')", total=(404, "")))
    assert lines(contrast([before], [refusing]).findings) == ["GET /api/total: the status was 500, now 404"]
    assert "GET /api/total: answers with status 500" in lines(contrast([refusing], [before]).broke)
    lost, other = base.show(site("null.total")), now.show(site("null.title"))
    assert "'title'" in lines(contrast([lost], [other]).broke)[0]
    assert not contrast([before], [now.show(site("", total="40", rows=()))]).mended


def test_a_page_that_is_down_is_one_finding_and_a_login_does_not_mend_it(sites):
    base, now = sites
    down, up = base.show((500, "Boom")), now.show(shop())
    assert lines(contrast([down], [up]).findings) == ["page: answers with status 500"]
    assert contrast([down], [up]).mended
    missing = now.show((404, "Not Found"))
    found = contrast([down], [missing])
    assert lines(found.findings) == lines(found.changes) == ["page: the status was 500, now 404"]
    assert contrast([missing], [down]).broke and contrast([missing], [missing]).still_broken
    for evasion in ({"/": (302, "/login"), "/login": "Sign in <input type=password>"}, "Something went wrong"):
        found = contrast([down], [now.show(evasion)])
        assert found.changes and not found.mended
    overlay = """<vite-error-overlay><template shadowrootmode=open><p class=message>Bad $APP/a.js</template>"""
    assert lines(contrast([up], [base.show(shop() + overlay)]).broke) == ["page: shows the error 'Bad /a.js'"]
    assert lines(contrast([up], [base.show("<div id=root></div>")]).broke) == ["page: is blank"]


def test_actions_run_once_from_the_same_storage_and_a_hover_stays(sites):
    site = sites[0]
    page = """<style>a:hover + i { display: inline } i { display: none }</style>
        <button onclick="this.after(`Saved ${++localStorage.count}`); fetch('/save')">Save</button>
        <p style="margin-top: 900px">
        <a href=# onmouseenter="tip.hidden = false" onmouseleave="tip.hidden = true">More</a>
        <i>Styled</i> <b id=tip hidden>Scripted</b>"""
    storage = {"cookies": [], "origins": [{"origin": site.origin, "localStorage": [{"name": "count", "value": "6"}]}]}
    site.asked.clear()
    sights = site.views(page, (SMALL, NARROW), [Click("Save"), Hover("More")], storage=storage)
    assert [(one.viewport, one.text) for one in sights] == [
        (viewport, "Save Saved 7 More Styled Scripted") for viewport in (SMALL, NARROW)
    ]
    assert site.asked.count("/save") == 1
    # This page goes by the width at which it starts, so it is loaded again for the second.
    sights = site.views("<script>document.write(innerWidth, ' ', localStorage.length)</script>", (SMALL, NARROW))
    assert [one.text for one in sights] == ["500 0", "300 0"]


@pytest.mark.parametrize(
    "more", ["", "indexedDB.open('keys').onupgradeneeded = (e) => e.target.result.createObjectStore('a')"]
)
def test_each_load_starts_from_the_login(sites, more):
    site = sites[1]
    site.routes = {"/": f"<p>In<script>document.cookie = 'user=robin'; sessionStorage.token = 'abc'; {more}</script>"}

    def log_in(browser):
        with closing(Tab(browser, SMALL)) as tab:
            tab.visit(PageSource(site.origin + "/"))
            tab.page.evaluate("indexedDB.databases()")
            return tab.storage(whole=True)

    storage = in_browser(log_in, limit=60)
    page = """<body><script>indexedDB.databases().then((all) => {
        document.body.append(`${document.cookie} ${sessionStorage.token} ${all.length}`);
        document.cookie = "user=nobody"; sessionStorage.token = "spent" })</script>"""
    for _load in range(2):
        assert site.views(page, storage=storage)[0].text == f"user=robin abc {int(bool(more))}"


def window(clock, button=(40, 90, 200), height=200):
    image = np.full((height, 300, 3), 240, np.uint8)
    image[10:20, 200 : 200 + clock] = 0
    image[height - 60 : height - 30, 20:100] = button
    return sight_of_picture(encode_png(image))


def test_screenshots_are_contrasted_without_their_noise():
    before = [window(10), window(14)]
    assert not contrast(before, [window(30), window(34)]).findings
    assert lines(contrast(before, [window(30, (200, 0, 0)), window(34, (200, 0, 0))]).findings) == [
        "area at the bottom left (x 20, y 140): colour was #285ac8, now #c80000"
    ]
    assert lines(contrast(before, [window(10, height=240)]).findings) == ["the picture: was 300x200 px, now 300x240 px"]
    with pytest.raises(InputError, match="expected a PNG"):
        sight_of_picture(b"")


def test_labels_in_a_crowded_part_of_the_picture_hide_nothing():
    image = np.full((300, 400, 3), 255, np.uint8)
    image[110:190:4, 120:280] = 0
    boxes = [Box(170, top, 230, top + 6) for top in (136, 152)]
    changes = tuple(PageFinding("text", "", "", "", tuple(boxes), tuple(boxes)) for _ in range(3))
    sight = sight_of_picture(encode_png(image))
    sheet = decode_png(picture([("/", sight, sight, ViewContrast(changes=changes))]))
    is_marked = (sheet[60:, :400] == (20, 95, 220)).all(axis=2).astype(np.uint8)
    labels = cv2.erode(is_marked, np.ones((4, 4), np.uint8))
    assert labels.any() and not labels[110:186, 120:280].any()


def test_the_picture_of_a_long_page_is_cut_to_its_findings():
    before, after = window(10, height=9000), window(10, (200, 0, 0), height=9000)
    sheet = decode_png(picture([("/orders", before, after, contrast([before], [after]))] * 12))
    assert len(sheet) <= 2000 and sheet.shape[1] <= 1600
    left, right = np.array_split(sheet, 2, axis=1)
    assert (left == (40, 90, 200)).all(axis=2).any() and (right == (200, 0, 0)).all(axis=2).any()


def test_a_low_row_of_the_picture_gives_up_surroundings_before_findings():
    image = np.full((900, 300, 3), 255, np.uint8)
    boxes = [Box(20, top, 100, top + 20) for top in (130, 400, 700)]
    for shade, box in enumerate(boxes):
        image[box.pixels] = (10, 200, shade)
    sight = sight_of_picture(encode_png(image))
    found = ViewContrast(changes=tuple(PageFinding("text", "", "", "", (box,), (box,)) for box in boxes))
    first_row = decode_png(picture([("/", sight, sight, found)] * 5))[:400]
    assert all((first_row == (10, 200, shade)).all(axis=2).any() for shade in range(3))


def test_the_pictures_labels_are_korean_only_where_a_font_has_the_letters(monkeypatch):
    views = [("/", window(10), window(10), ViewContrast())]
    assert (picture(views, "ko") != picture(views, "en")) == bool(picture_words._korean_font())
    monkeypatch.setattr(picture_words, "_korean_font", lambda: None)
    assert picture(views, "ko") == picture(views, "en")
