"""A capture is two screenshots and a DOM snapshot. All three must show one moment, whenever the page's scripts run."""

import pytest

import truepass
from benchmarks.mockup_accuracy import cases_in
from tests.pages.results import found, unverified
from tests.project import CHECKOUT
from truepass.pages.browser.tab import Tab

ORDERS = "<main><h1>Orders</h1></main><div style='height: 300px'></div>"
FADING = f"""{ORDERS}
<style>h1 {{ animation: in 30s both }} @keyframes in {{ from, 99% {{ opacity: 0 }} }}</style>
<script>const main = document.querySelector("main"), render = () => (main.innerHTML = "<h1>Orders</h1>")</script>"""
"""Each call of `render` makes a new heading, which cannot be seen until its animation has ended."""

# The browser draws no frame while a view transition waits, just as if the machine were busy. The delay keeps new
# cards as they are in their first frame, however long the screenshot takes.
LATE_FRAME = """<style>:root { view-transition-name: none } article { animation-delay: 30s }</style><script>
const pause = () => new Promise((done) => (AbortSignal.timeout(1500).onabort = done));
onscroll = () => scrollY + innerHeight >= document.documentElement.scrollHeight && document.startViewTransition(pause);
</script>"""


@pytest.fixture
def during_capture(monkeypatch):
    """Call `disturb` just before the first screenshot of each of the page's first few captures."""

    def arrange(disturb, *, captures):
        ask, screenshots = Tab.ask, []

        def disturbed(tab, method, request):
            if method == "Page.captureScreenshot" and tab.page.url.endswith("page.html"):
                if len(screenshots) in range(0, captures * 2, 2):
                    disturb(tab.page)
                screenshots.append(request)
            return ask(tab, method, request)

        monkeypatch.setattr(Tab, "ask", disturbed)

    return arrange


def test_a_late_frame_after_the_last_scroll_is_awaited(tmp_path):
    cases = cases_in(CHECKOUT / "benchmarks/mockup_pages/tuning")
    case = next(case for case in cases if case.name == "landing/no_section")
    (page := tmp_path / "page.html").write_text(case.page + LATE_FRAME, encoding="utf-8")
    result = truepass.compare_mockup(case.mockup, page, viewports=[str(case.viewport)])
    assert [kind for kind, _sentence in found(result)] == ["missing"], found(result)


def test_the_resize_event_of_a_long_screenshot_does_not_reach_the_page(compare_small):
    result = compare_small(ORDERS, f"{FADING}<script>onresize = visualViewport.onresize = render</script>")
    assert (found(result), unverified(result)) == ([], "")


@pytest.mark.parametrize(
    "watch",
    [
        "new IntersectionObserver(render).observe(main)",
        "new ResizeObserver(render).observe(main)",
        "(window.query = matchMedia('(width < 50px)')).onchange = render",
    ],
    ids=["intersection", "size", "media query"],
)
def test_a_view_that_shrinks_for_a_screenshot_does_not_reach_the_page(compare_small, during_capture, watch):
    """Chromium makes the view 1x1 before a long screenshot, and now and then draws a frame at that size."""

    def shrink(page):
        for size in ({"width": 1, "height": 1}, page.viewport_size):
            page.set_viewport_size(size)
            page.evaluate("__truepassTimers.painted(5000)")

    during_capture(shrink, captures=9)
    result = compare_small(ORDERS, f"{FADING}<script>{watch}</script>")
    assert (found(result), unverified(result)) == ([], "")


@pytest.mark.parametrize(
    "script",
    ["render()", "void main.animate({ opacity: [0, 0] }, 30000)"],
    ids=["new element", "new animation"],
)
def test_a_page_that_changes_during_its_capture_is_captured_again(compare_small, during_capture, script):
    """The script stands for whatever cannot be held back, such as a message from a web socket."""
    during_capture(lambda page: page.evaluate(script), captures=1)
    result = compare_small(ORDERS, FADING)
    assert (found(result), unverified(result)) == ([], "")


def test_a_page_that_changes_during_every_capture_is_named(compare_small, during_capture):
    during_capture(lambda page: page.evaluate("render()"), captures=9)
    assert "still loading or changing" in unverified(compare_small(ORDERS, FADING))


def test_an_ignored_element_may_change_during_a_capture(compare_small, during_capture):
    during_capture(lambda page: page.evaluate("render()"), captures=9)
    result = compare_small(f"<p>Today</p>{ORDERS}", f"<p>Today</p>{FADING}", ignore=["main"])
    assert found(result) == [] and "still loading or changing" not in unverified(result)


def test_what_a_page_renders_when_an_animation_ends_is_captured(compare_small):
    result = compare_small(
        ORDERS, f"{FADING}<script>main.addEventListener('animationend', render, {{ once: true }})</script>"
    )
    assert (found(result), unverified(result)) == ([], "")
