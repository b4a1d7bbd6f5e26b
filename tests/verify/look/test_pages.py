"""`truepass look` at pages: files, and the paths of an app."""

from pathlib import Path

import pytest

from tests.verify.app.orders import SERVER, committed, here, in_this_process, kinds, need_browser, shop

ONE_SIZE = ("--viewport", "400x300")
PAGE = """<!doctype html><link rel=stylesheet href="{sheet}"><h1>주문</h1><p class=note>Free shipping</p>
<p id=clock></p><script>clock.textContent = performance.timeOrigin</script>"""
WIDE, PLAIN = ".note { width: 900px; background: #fde }", ".note { background: #fde }"


@pytest.fixture(autouse=True)
def _browser():
    need_browser()


def site(project, before, after, sheet="style.css"):
    project.commit({"site/index.html": "<meta charset=utf-8>" + PAGE.format(sheet=sheet), "site/style.css": before})
    project.write({"site/style.css": after})


def test_an_overflow_on_a_phone_is_mended_with_no_path_no_app_and_no_settings(project):
    site(project, WIDE, PLAIN)
    result = here(project, "look", expect="pass")
    desktop, phone = result["views"]
    assert (result["proof"], desktop["name"], phone["name"]) == (
        "proven",
        "site/index.html 1280x800",
        "site/index.html 390x844",
    )
    assert (kinds(desktop, "mended"), kinds(phone, "mended")) == ([], ["overflow"])
    assert Path(result["picture"]).read_bytes().startswith(b"\x89PNG")
    assert "data:image/png" in Path(result["report"]).read_text(encoding="utf-8")
    assert project.git("status", "--porcelain") == "M site/style.css"


def test_a_rule_that_matches_nothing_shows_nowhere_and_the_fault_is_still_broken(project):
    site(project, WIDE, WIDE + ".notes { width: auto }")
    result = here(project, "look", "site/index.html", *ONE_SIZE, expect="spec_defect")
    assert result["reason"].startswith("Your change shows nowhere on this page.") and result["proof"] == "untested"
    assert kinds(result["views"][0], "still_broken") == ["overflow"] and not result["views"][0]["changes"]
    assert "stylesheet" in result["advice"][0]


def test_a_fault_that_shows_at_both_widths_is_counted_once(project):
    wide = WIDE.replace("900px", "1500px")
    site(project, wide, wide + ".notes { width: auto }")
    assert here(project, "look", expect="spec_defect")["reason"].endswith("1 fault is still there.")


def test_a_file_that_links_from_the_root_is_served_and_a_new_fault_is_a_defect(project):
    site(project, PLAIN, WIDE, sheet="/style.css")
    result = here(project, "look", "site", *ONE_SIZE, expect="code_defect")
    assert (kinds(result["views"][0], "broke"), result["proof"]) == (["overflow"], "refuted")


def test_an_ambiguous_action_goes_back_to_the_check(project):
    committed(project)
    project.write(shop(cancel="orders.clear()"))
    result = here(project, "look", "/orders", *ONE_SIZE, "--do", "click Cancel", "--gone", "Tea", expect="spec_defect")
    assert "Teapot" in result["reason"]


def test_an_action_whose_target_is_on_neither_side_ends_at_once_and_says_what_it_could_mean(project, monkeypatch):
    monkeypatch.setattr("truepass.pages.browser.targets._LOOK_LIMIT", 3600)
    page = "<a href=/login>Sign in</a><ul><li><input type=checkbox class=toggle>Milk<button>Drop</button><li>Tea</ul>"
    project.commit({"index.html": page})
    project.write({"index.html": page + "<!-- todo -->"})
    out = in_this_process(project, ["look", *ONE_SIZE, "--do", "click tickbox in the row Milk"]).out.splitlines()
    assert out[-1] == f"truepass: spec_defect - {out[2]}" and out[2].startswith("Nothing visible is labelled 'tickbox'")
    assert "The page has: .toggle, 'Drop'. A CSS selector works too" in out[-2]
    assert any("The page offers a login" in line for line in out)


def test_with_no_path_actions_that_write_are_done_on_one_page(project):
    routes = 'import shop\n@app.get("/api/total")\ndef a(): shop.total()\n'
    routes += '@app.get("/orders")\ndef b(): shop.cancel()\n@app.get("/orders/all")\ndef c(): shop.cancel()\n'
    committed(project, files={"routes.py": routes})
    project.write(shop(cancel="orders[item] = 'cancelled'"))
    result = here(project, "look", *ONE_SIZE, "--do", "click Cancel in the row Tea", expect="pass")
    assert [view["name"] for view in result["views"]] == ["/orders 400x300"]
    assert "not looked at" in result["warnings"][0] and "/orders/all" in result["warnings"][0]
    project.write(shop(cancel="orders.clear()"))
    (advice,) = here(project, "look", "/orders", *ONE_SIZE, expect="spec_defect")["advice"]
    assert "stylesheet" not in advice


def test_a_notice_that_goes_away_by_itself_is_found(project):
    page = "<button onclick=\"note.textContent='{}'; setTimeout(() => note.remove(), 600)\">Save</button><p id=note>"
    project.commit({"index.html": page.format("Failed")})
    project.write({"index.html": page.format("Saved")})
    assert here(project, "look", *ONE_SIZE, "--do", "click Save", "--expect", "Saved", expect="pass")["shows_fix"]


def test_a_new_button_is_held_against_the_errors_that_the_base_had_without_it(project):
    old = "<p id=note>Orders</p><script>null.show</script>"
    button = "<button onclick=\"note.textContent='Saved'\">Save</button>"
    project.commit({"index.html": old})
    project.write({"index.html": old + button + "<script>null.checkout</script><hr width=900>"})
    (view,) = here(project, "look", "/", *ONE_SIZE, "--do", "click Save", "--expect", "Saved", expect="code_defect")[
        "views"
    ]
    assert "checkout" in str(view["broke"]) and "show" in str(view["still_broken"])
    assert "overflow" in kinds(view, "broke")


@pytest.mark.parametrize(
    ("method", "notice", "stated", "proof"),
    [
        ("GET", "", ("--gone", "Network Error"), "exercised"),
        ("POST", "Saved", ("--expect", "Saved"), "exercised"),
        ("POST", "Could not save", ("--expect", "Could not save"), "proven"),
        ("GET", "Saved", ("--expect", "Saved"), "proven"),
    ],
)
def test_words_about_a_request_that_still_fails_prove_only_that_it_is_admitted(project, method, notice, stated, proof):
    def page(words):
        ask = f"fetch('/api/total', {{method: '{method}'}}).finally(() => note.textContent = '{words}')"
        title = f'<button onclick="{ask}">Save</button><p id=note></p>'
        return {"shop.py": f"def title():\n    return {title!r}\n"}

    committed(project, files={"server.py": SERVER.replace("def do_POST", "def unused"), **page("Network Error")})
    project.write(page(notice))
    result = here(project, "look", "/orders", *ONE_SIZE, "--do", "click Save", *stated, expect="pass")
    assert result["proof"] == proof
    assert any("/api/total still fails" in warning for warning in result["warnings"]) == (proof == "exercised")


def test_a_page_that_answered_500_is_mended(project):
    committed(project, files={"shop.py": "def title():\n    return 1 / 0\n"})
    project.write(shop())
    result = here(project, "look", "http://localhost:3000/orders", *ONE_SIZE, expect="pass")
    assert (result["proof"], kinds(result["views"][0], "mended")) == ("proven", ["server_error"])


def test_a_500_that_is_now_a_404_is_a_change_which_only_stated_words_prove(project):
    committed(project, files={"shop.py": "def title():\n    return 1 / 0\n"})
    project.write({"server.py": SERVER.replace('"Server error", 500', '"Not Found", 404')})
    bare = here(project, "look", "/orders", *ONE_SIZE, expect="pass")
    assert bare["proof"] == "exercised" and "only if the page should not exist" in bare["warnings"][0]
    stated = here(project, "look", "/orders", *ONE_SIZE, "--expect", "Not Found", expect="pass")
    assert (stated["proof"], stated["warnings"], stated["views"][0]["still_broken"]) == ("proven", [], [])


def test_a_proof_on_a_named_page_names_the_other_routes_that_the_change_serves(project):
    routes = 'import shop\n@app.get("/orders")\ndef a(): shop.title()\n@app.get("/api/total")\ndef b(): shop.total()\n'
    committed(project, files={"shop.py": "def title():\n    return 1 / 0\n", "routes.py": routes})
    project.write(shop(total="1 / 0"))
    result = here(project, "look", "/orders", *ONE_SIZE, expect="pass")
    assert result["warnings"] == ["The change also serves pages that were not looked at: /api/total"]


def test_without_a_browser_a_page_or_a_file_there_is_no_verdict(project):
    project.commit({"calc.py": "1"})
    project.write({"calc.py": "2"})
    assert "truepass init" in here(project, "look", expect="cannot_run")["advice"][0]
    missing = project.truepass("look", "about.html")
    assert missing.code == 2 and "no such file" in missing.err
    site(project, WIDE, PLAIN)
    blind = project.truepass("look", env={"TRUEPASS_BROWSER": "nosuchbrowser"})
    assert blind.code == 5 and "nosuchbrowser" in blind.out
