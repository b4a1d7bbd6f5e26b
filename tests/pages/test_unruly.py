"""Pages that are too large, hang or never rest, and a run that is cut short."""

import socket
from select import select

import cv2
import numpy as np
import pytest

import truepass
from tests.mishaps import started
from tests.pages.results import found, unverified
from tests.specs.playing import write_spec
from truepass.pages import mockups
from truepass.pages.browser import capture, tab
from truepass.pages.browser.chromium import in_browser
from truepass.pages.diff import drawings
from truepass.pages.pictures import exports
from truepass.pages.records import CannotBrowse

HEADING = "<h1>Orders</h1>"
WHITE = np.full((100, 200, 3), 255, np.uint8)
PICTURE = cv2.imencode(".png", cv2.circle(WHITE.copy(), (50, 50), 20, (0, 0, 0), cv2.FILLED))[1].tobytes()


def test_a_server_that_is_not_up_is_cannot_run(tmp_path):
    (mockup := tmp_path / "mockup.png").write_bytes(PICTURE)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        result = truepass.compare_mockup(mockup, f"127.0.0.1:{unheard.getsockname()[1]}")
    assert (result.verdict, "Start the page's server" in result.obstacle.text()) == ("cannot_run", True)


def test_a_page_that_hangs_once_it_has_loaded_is_given_up_in_time(compare_small):
    hanging = "<script>onload = () => setTimeout(() => { while (true); }, 50)</script>"
    result = compare_small(PICTURE, hanging, name="mockup.png", timeout=1)
    assert "did not respond within 1 s" in result.obstacle.text()


def test_a_page_that_never_rests_is_compared_and_named(compare_small, monkeypatch):
    monkeypatch.setattr(tab, "_REST_LIMIT", 0.2)
    result = compare_small(HEADING, f"{HEADING}<p aria-busy=true>")
    assert found(result) == [] and "still loading or changing" in unverified(result)


def test_a_page_that_reloads_between_its_captures_gives_no_verdict(compare_small, monkeypatch):
    def ask(self, method, request, ask=tab.Tab.ask):
        if method == "DOMSnapshot.captureSnapshot":
            self.reload()
        return ask(self, method, request)

    monkeypatch.setattr(tab.Tab, "ask", ask)
    assert "keeps loading anew" in compare_small(PICTURE, HEADING, name="mockup.png").obstacle.text()


def test_words_of_no_size_deep_markup_and_a_changed_json_are_no_difference(compare_small):
    deep = "<div>" * 400 + "<h1>Or<span style='font-size: 0'>hidden</span>ders</h1>"
    assert found(compare_small(HEADING, f"{deep}<script>Array.prototype.toJSON = () => ''</script>")) == []


@pytest.mark.parametrize(("module", "limit"), [(capture, "MOST_ELEMENTS"), (mockups, "MOST_TEXTS")])
def test_too_much_to_compare_is_cannot_run(compare_small, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 9)
    result = compare_small(PICTURE, "<p>Row" * 10, name="mockup.png")
    assert (result.verdict, "over the limit of 9" in result.obstacle.text()) == ("cannot_run", True)


@pytest.mark.parametrize("name", ["mockup.html", "mockup.png"])
def test_the_end_of_a_mockup_that_no_capture_holds_is_unverified(compare_small, monkeypatch, name):
    for module in (capture, exports):
        monkeypatch.setattr(module, "TALLEST", 120)
    tall = cv2.imencode(".png", np.vstack([WHITE, WHITE, WHITE * 0]))[1].tobytes()
    mockup = tall if name == "mockup.png" else f"{HEADING}<hr style='margin-top: 200px'>"
    assert "The mockup goes on below 120 px" in unverified(compare_small(mockup, HEADING, name=name))


def test_no_patch_is_passed_over_while_the_page_would_pass(compare_small, monkeypatch):
    monkeypatch.setattr(drawings, "_ENOUGH_PATCHES", 0)
    assert [kind for kind, _sentence in found(compare_small(HEADING + "<hr>", HEADING))] == ["missing"]


def test_a_browser_that_dies_is_cannot_run_and_the_next_call_has_another():
    with pytest.raises(CannotBrowse, match="ended before it was done"):
        in_browser(lambda browser: (browser.close(), browser.new_page()), limit=60)
    assert in_browser(lambda browser: browser.is_connected(), limit=60)


@pytest.mark.parametrize("command", ["mockup", "verify"])
def test_no_browser_outlives_a_kill_or_ctrl_c(project, command):
    """The page asks for a picture, which tells the test that it is shown, and then hangs."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        asking = f"<img src='http://127.0.0.1:{server.getsockname()[1]}'>"
        shared = f"shared_servers = {server.getsockname()[1]}"
        project.commit({"mockup.png": PICTURE, "page.html": HEADING, "truepass.toml": shared})
        project.write({"page.html": f"{asking}<script>setTimeout(() => {{ while (true); }}, 100)</script>"})
        write_spec(project, {"shown": {"page": {"path": "page.html"}, "expect": {"text": "Welcome"}}})
        arguments = ("mockup.png", "page.html") if command == "mockup" else ()
        with started(project, command, *arguments, until=lambda: select([server], [], [], 0)[0]) as run:
            assert any(b"--type=renderer" in line for line in run.left().values())
            ran = run.kill() if command == "mockup" else run.interrupt()
    assert (ran.code, ran.out) == (-9 if command == "mockup" else 130, "")
    assert not list(project.temp.glob("playwright*"))
