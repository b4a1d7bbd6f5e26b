"""Which element an action reaches, in a real browser."""

import os
from contextlib import closing
from unittest import mock

import pytest

import truepass
from tests.specs.playing import write_spec
from truepass.core.matchers.acts import parse_act
from truepass.pages.browser import targets
from truepass.pages.browser.acts import carry_out
from truepass.pages.browser.chromium import in_browser
from truepass.pages.browser.sources import page_source
from truepass.pages.browser.tab import Tab
from truepass.pages.geometry import Viewport
from truepass.pages.records import AmbiguousTarget, PageFailure

NOTES = """<!doctype html><meta charset=utf-8><script>
for (const type of ["click", "input", "keydown", "mouseover"]) addEventListener(type, (event) => {
  const id = event.target.closest("[data-is]")?.dataset.is;
  if (event.target.closest("a")) event.preventDefault();
  const value = event.key ? (event.ctrlKey ? "^" : "") + event.key : type == "input" ? event.target.value : "";
  if (type != "mouseover" || id == "menu") window.last = [id, value].filter(Boolean).join(" ");
}, true)</script>"""


@pytest.fixture
def reached(tmp_path, monkeypatch):
    """Check what each action reaches: the `data-is` of an element and what was typed, or how it fails."""
    monkeypatch.setattr(targets, "_LOOK_LIMIT", 0)

    def outcome(tab, words):
        tab.page.evaluate("window.last = ''")
        try:
            carry_out(tab, [parse_act(words)])
        except AmbiguousTarget as error:
            return str(error)
        except PageFailure:
            return None
        return tab.page.evaluate("window.last")

    def check(html, expected):
        (tmp_path / "page.html").write_text(NOTES + html)

        def work(browser):
            with closing(Tab(browser, Viewport(600, 600))) as tab:
                tab.visit(page_source(tmp_path / "page.html"))
                return {words: outcome(tab, words) for words in expected}

        assert in_browser(work, limit=300) == expected

    return check


def test_a_row_is_the_smallest_repeated_thing_that_holds_both(reached):
    html = """<h1>Teapot</h1><button data-is=page>Cancel</button>
    <table><tr><td>1<td>Green Tea<td><button data-is=green>Cancel</button><td><input aria-label=Count data-is=count>
    <tr><td>2<td>Teapot<td><ul><li><button data-is=pot>Cancel</button><li>Help</ul><td><input aria-label=Count>
    <tr><td>3<td>Tea<td>cancelled</table>
    <div><div class="card new"><div><h3>찻잔</h3></div><div><button data-is=cup>담기</button></div></div>
    <div class=card><i>품절</i><div><h3>쟁반</h3></div></div>
    <div class=card><div><h3>주전자</h3></div><div><button aria-label="주전자 삭제" data-is=bin>x</button></div></div>
    </div>
    <ul><li>Milk<button data-is=milk>Buy</button><li>Oat milk<button>Buy</button></ul>
    <ol><li><div><b>Jam</b></div><div><b>new</b><button data-is=jam>Buy</button></div></ol>
    <section><div><b>Only card</b><button data-is=only>Buy</button></div></section>"""
    advice = "'Cancel' fits 3 elements. Name the row of one, such as 'Green Tea', 'Teapot': "
    expected = {
        "click Cancel in row Teapot": "pot",
        "click Cancel in row green": "green",
        "click Cancel in row Tea": None,
        "click Cancel": advice + 'click "Cancel" in the row "Green Tea"',
        "fill Count with 2 in row Green Tea": "count 2",
        "press Enter in row Green Tea": "count Enter",
        "click 담기 in row 찻잔": "cup",
        "click 담기 in row 쟁반": None,
        "click 삭제 in row 주전자": "bin",
        "click Buy in row Milk": "milk",
        "click Buy in row Jam": "jam",
        "click Buy in row Only card": "only",
    }
    reached(html, expected)


def test_elements_are_found_by_more_than_their_whole_label(reached):
    html = """<h2>Cart</h2><a href=/cart data-is=cart>🛒 Cart (3)</a> <button data-is=add>Add to basket</button>
    <button>Save draft</button><button data-is=save>Save</button><button>Send now</button><button>Send later</button>
    <button data-testid=close data-is=close></button><button class=gear data-is=gear></button><button>Undelete</button>
    <a href=/help data-is=help>Help</a> <a href=/help>Help</a> <a href=#>More</a> <a href=#>More</a>
    <label>Email address <input data-is=email></label><input type=password data-is=secret>
    <button>OK</button><div role=dialog aria-modal=true><button data-is=confirm>OK</button></div>"""
    expected = {
        "click Cart": "cart",
        "click Add": "add",
        "click Save": "save",
        "click Send": "'Send' fits 2 elements. Give the whole label of one, such as 'Send now', 'Send later'.",
        "click Delete": None,
        "click close": "close",
        "click button.gear": "gear",
        "click #1": None,
        "click Help": "help",
        "click More": "'More' fits 2 elements, and no row tells them apart. "
        "Give a test id or a CSS selector in its place.",
        "fill Email=a": "email a",
        "fill Password=b": "secret b",
        "click OK": "confirm",
    }
    reached(html, expected)


def test_selecting_pressing_and_hovering(reached):
    html = """<label>Size <select data-is=size><option>Small<option value=l>Large</select></label>
    <fieldset><legend>Wrap</legend><label><input type=radio value=gift data-is=wrap>Gift</label></fieldset>
    <label for=cup>Cup</label><button id=cup role=combobox onclick="cups.hidden = false">Choose</button>
    <ul><li><input type=checkbox data-is=dog><label>Dog</label><li><input type=checkbox data-is=milk><b>Milk</b></ul>
    <p data-is=menu>Menu</p><input placeholder="Search products" data-is=search>
    <div id=cups role=listbox hidden><div role=option data-is=drawn>Large</div></div>"""
    expected = {
        "select large in Size": "size l",
        "select Gift in Wrap": "wrap gift",
        "select Large in Cup": "drawn",
        "check Dog": "dog on",
        "click checkbox in row Milk": "milk on",
        "hover Menu": "menu",
        "press Enter in Search": "search Enter",
        "press ctrl+K": "search ^k",
    }
    reached(html, expected)


def test_an_ambiguous_target_is_neither_the_codes_fault_nor_a_control(project):
    row = "<li>{}<button onclick='this.outerText = `done`'>{}</button>"
    project.commit({"index.html": row.format("Tea", "Pay") + row.format("Cup", "Pay")})
    project.write({"index.html": row.format("Tea", "Pay") + row.format("Cup", "Cancel") + row.format("Pot", "Cancel")})
    clicks = {label: {"page": {"path": "index.html", "do": [{"click": label}]}} for label in ("Cancel", "Pay")}
    write_spec(project, {label: scene | {"expect": {"text": "done"}} for label, scene in clicks.items()})
    with mock.patch.dict(os.environ, project.env, clear=True), mock.patch.object(targets, "_LOOK_LIMIT", 0):
        now, on_base = truepass.verify_specs(cwd=project.root).scenes
    assert (now.verdict, on_base.verdict) == ("spec_defect", "cannot_run")
    assert "'Cup', 'Pot'" in now.reason.text()
    assert "'Tea', 'Cup'" in on_base.reason.text()


def test_an_element_is_waited_for_as_long_as_a_poll_could_bring_it(reached, monkeypatch):
    monkeypatch.setattr(targets, "_LOOK_LIMIT", 60)
    button = "<button data-is=late>Late</button>"
    reached(
        f"<p id=box></p><script>setInterval(() => box.innerHTML ||= '{button}', 1500)</script>", {"click Late": "late"}
    )
