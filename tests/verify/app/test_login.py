"""`[app] login` serves looks, scenes, curl and mockups, once a side."""

import json
import re

import pytest

from tests.verify.app.orders import LOGIN, SERVER, committed, here, need_browser, shop

ONE_SIZE = ("--viewport", "400x300")
SPEC = """
    title: Totals
    scenes:
      - name: the total of my orders is right
        if_broken: it is one short
        steps:
          - http: {path: /api/mine}
            expect: {json: {total: 42}}
          - run: curl -s "$APP/api/mine"
            expect: {stdout: {contains: '"total": 42'}}
"""


@pytest.fixture
def noted(project):
    need_browser()
    project.env["DEV_KEY"] = "open-sesame-1"
    return committed(project, LOGIN)


def test_each_side_starts_and_signs_in_once_for_all_its_views(project, noted):
    project.write({"style.css": "h1 { color: #c00 }"})
    result = here(project, "look", "/orders", "/orders?page=2", *ONE_SIZE, expect="pass")
    assert [len(view["changes"]) for view in result["views"]] == [1, 1] and result["proof"] == "exercised"
    assert (noted("start"), noted("login")) == (2, 2)
    visitor = here(project, "look", "/orders", "--no-login", *ONE_SIZE, expect="cannot_run")
    assert visitor["advice"] == ["To see behind it, leave out --no-login."]


def test_a_login_counts_although_the_page_that_it_leads_to_is_the_fault(project, noted):
    project.commit({"shop.py": "def title():\n    return 1 / 0\n"})
    project.write(shop())
    assert here(project, "look", "/orders", *ONE_SIZE, expect="pass", confirmations=0)["proof"] == "proven"


def test_the_wall_is_told_alike_beside_an_open_page_after_an_action_and_for_curl(project):
    need_browser()
    committed(project, "env = {LOCKED = '1'}")
    project.write(shop(cancel="orders.clear()"))
    for arguments in (
        ("/", "/orders", *ONE_SIZE),
        ("/orders", *ONE_SIZE, "--do", "click Cancel"),
        ("--", 'curl -s "$APP/orders"'),
    ):
        result = here(project, "look", *arguments, expect="cannot_run")
        assert re.fullmatch(r"The look stopped at the login: (/orders|the request) leads to /login\.", result["reason"])
        assert "a person adds `login` under [app]" in result["advice"][0]


def test_a_refused_login_is_no_verdict_and_shows_no_password(project, noted):
    project.write({"style.css": "h1 { color: #c00 }"})
    project.env["DEV_KEY"] = "not-the-key-77"
    result = here(project, "look", "/orders", expect="cannot_run")
    assert "Wrong password" in result["reason"] and "POST /login" in result["output"]
    assert "not-the-key-77" not in json.dumps(result)
    project.write(
        {
            "truepass.toml": (project.root / "truepass.toml")
            .read_text()
            .replace('{fill = "Password", with = "$DEV_KEY"}, ', "")
        }
    )
    project.write({"server.py": SERVER.replace("type=password", "")})
    assert "login failed" in here(project, "look", "/orders", expect="cannot_run")["reason"]
    project.git("checkout", "truepass.toml")
    project.write({"server.py": SERVER.replace("Email <input name=email>", "Username <input name=user>")})
    absent = here(project, "look", "/orders", expect="cannot_run")
    assert "labelled 'Email'" in absent["reason"] and not absent["output"]
    assert "'Username', 'Password'" in absent["advice"][0] and "seed" not in absent["advice"][0]
    del project.env["DEV_KEY"]
    assert "DEV_KEY" in here(project, "look", "/orders", expect="cannot_run")["reason"]


def test_a_scenes_requests_and_its_curl_are_signed_in(project, noted):
    project.write({".truepass/specs/totals.yaml": SPEC, **shop("6 * 7")})
    assert here(project, "verify", "totals", expect="pass")["proof"] == "proven"


def test_a_mockup_is_held_against_a_path_behind_the_login(project, noted):
    project.write({"design.html": '<h1 style="color: #222">Bestellungen</h1>'})
    result = here(project, "mockup", "design.html", "/orders", *ONE_SIZE, expect="code_defect")
    assert "Orders" in str(result["differences"]) and "Password" not in str(result["differences"])
    assert (noted("start"), noted("login")) == (1, 1)
