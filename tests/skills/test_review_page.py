"""The review page in real Chromium, served and exported."""

import json
import os
import pty
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.skills.bench import cases
from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md
from tests.skills.workspaces import workspace
from truepass.pages.browser.chromium import _launch
from truepass.pages.records import CannotBrowse
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.storage.corrections import set_label
from truepass.skills.evals.storage.loading import read_iteration
from truepass.skills.review import trend

pytestmark = pytest.mark.usefixtures("in_process")

RUN = "eval-case-0/with_skill/run-1"
RICH = """
if skill:
    tool("Bash", "3 rows", command="python3 tally.py")
    write("out/deep/table.csv", "지역,매출\\n서울,120")
    write("out/z.md", "Made with the notes skill.\\n\\nShip it.")
    write("out/chart.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="70" height="9"/>')
answer = "Using the notes skill.\\n\\n## Decisions\\n- **출시**" if skill and "2" not in prompt else "Notes."
"""
ATTACK = "</script><script>window.hit=1</script><img src=x onerror=window.hit=1><!--"
HOSTILE = f"""
attack = {ATTACK!r}
tool(attack, attack, path=attack)
write("<img src=x onerror=window.hit=1>.html", attack)
write("a.svg", '<svg xmlns="http://www.w3.org/2000/svg" onload="top.hit=1"><script>top.hit=1</script></svg>')
write("b.csv", attack)
answer = attack + "\\n\\n[go](javascript:window.hit=1) ![x](http://127.0.0.1:9/x.png) [y](http://127.0.0.1:9/)"
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            yield _launch(playwright)
        except CannotBrowse:
            pytest.skip("neither Chromium nor Chrome is installed")


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        errors, page = [], context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
        assert errors == []


@contextmanager
def served(project):
    argv = [Path(sys.executable).with_name("truepass"), "skill", "review", "notes", "--json"]
    with subprocess.Popen(argv, cwd=project.root, env=project.env, stdout=subprocess.PIPE, text=True) as process:
        try:
            text = ""
            while "}" not in text and (line := process.stdout.readline()):
                text += line
            yield json.loads(text)["url"]
        finally:
            process.terminate()


def exported(project, *flags):
    ran = project.truepass("skill", "review", "notes", "--export", "review.html", *flags)
    assert ran.code == 0, ran
    return (project.root / "review.html").as_uri()


def test_the_first_screen_leads_through_the_grid_to_a_case(bench, page):
    suite = [case | {"tags": ["hard" if n == 2 else "easy"]} for n, case in enumerate(cases())]
    bench.set(suite, RICH).eval()
    with served(bench.project) as url:
        page.goto(url)
        expect(page.locator(".headline .badge")).to_have_text("helps")
        expect(page.locator("svg").first).to_contain_text("+33")
        expect(page.locator(".layers > .card")).to_have_count(4)
        page.locator("ol.first li", has_text="worst slice is hard").get_by_role("link").click()
        expect(page.locator("tbody[data-place] th a")).to_have_text(["case-2"])
        page.select_option("[name=tag]", "")
        expect(page.locator("tbody[data-place]")).to_have_count(3)
        expect(page.locator("tbody[data-place] .dot.f")).to_have_count(12)
        page.select_option("[name=pattern]", index=1)
        expect(page.locator("tbody[data-place] th a")).to_have_text(["case-2"])
        page.goto(f"{url}#grid")
        for key in ("j", "Enter"):
            expect(page.locator("tbody[data-place]")).to_have_count(3)
            page.keyboard.press(key)
        ours, theirs = page.locator(".arm").first, page.locator(".arm").last
        expect(ours.locator(".prose strong")).to_have_text("출시")
        expect(ours.locator(".file", has_text="out/deep/table.csv").locator("td")).to_have_text(["서울", "120"])
        expect(ours.locator(".file img")).to_have_js_property("naturalWidth", 70)
        expect(ours.locator(".timeline")).to_contain_text("python3 tally.py")
        expect(theirs.locator(".check .dot")).to_have_text(["✓", "✗"])
        for key, place in (("j", "1/0"), ("l", "1/1"), ("k", "0/0")):
            page.keyboard.press(key)
            expect(page).to_have_url(f"{url}#case/{place}")
            expect(page.get_by_role("button", name=f"Run {int(place[2]) + 1}")).to_have_attribute(
                "aria-pressed", "true"
            )


def test_feedback_is_saved_as_typed_and_survives_a_reload_and_a_lost_server(bench, page):
    bench.set(cases(1)).eval("--runs", "1")

    def said():
        return {row["run_id"]: row["feedback"] for row in bench.stored("feedback.json")["reviews"]}

    with served(bench.project) as url:
        page.goto(f"{url}#case/0/0")
        page.locator("textarea").first.press_sequentially("기한 jk b")
        expect(page.locator("#saved")).to_have_text("Saved")
        assert said() == {RUN.replace("/", "-"): "기한 jk b"}
        page.reload()
        expect(page.locator("textarea").first).to_have_value("기한 jk b")
    page.locator("textarea").first.fill("typed too late")
    expect(page.locator("#saved")).to_contain_text("Not saved")
    with served(bench.project) as again:
        expect(page.locator("#saved")).to_contain_text("It is new at each start")
        page.goto(again)
        page.get_by_role("button", name="Review finished").click()
        expect(page.locator("#saved")).to_have_text("Saved")
    assert sorted(said().values()) == ["", "typed too late"]
    assert bench.stored("feedback.json")["status"] == "complete"


def test_an_overruled_grade_changes_the_result_and_calibrates_the_judge(bench, server, page):
    bench.set(cases(1, ["Lists the Decisions"])).eval("--runs", "1", "--judge", "openai:m")
    with served(bench.project) as url:
        page.goto(f"{url}#case/0/0")
        check = page.locator(".check").first
        expect(check).to_contain_text("Because.")
        check.get_by_role("button", name="fail").click()
        expect(check).to_contain_text("it was: pass")
        page.reload()
        expect(check.locator(".dot")).to_have_text("✗")
        assert bench.project.truepass("skill", "analyze", "notes", "--json").json["lift"]["estimate"] == 0
        labels = bench.iteration() / "labels.json"
        ran = bench.project.truepass("judge", "calibrate", labels, "--judge", "openai:m", "--json")
        assert ran.json["accuracy"] == 0, ran
        check.get_by_role("button", name="fail").click()
        expect(check.locator(".dot")).to_have_text("✓")
    assert bench.stored("labels.json")["labels"] == []


def test_an_export_keeps_feedback_in_the_browser_and_gives_it_as_a_file(bench, page):
    bench.set(cases(1)).eval("--runs", "1")
    page.goto(exported(bench.project, "--lang", "ko") + "#case/0/0")
    expect(page.locator("html")).to_have_attribute("lang", "ko")
    other = page.context.new_page()
    other.goto(page.url)
    page.locator("textarea").first.fill("담당자가 없다")
    expect(other.locator("textarea").first).to_have_value("담당자가 없다")
    other.locator(".check button").first.click()
    page.reload()
    expect(page.locator("textarea").first).to_have_value("담당자가 없다")
    with page.expect_download() as download:
        page.get_by_role("button", name="feedback.json").click()
    reviews = json.loads(download.value.path().read_bytes())["reviews"]
    assert reviews == [{"run_id": RUN.replace("/", "-"), "feedback": "담당자가 없다"}]
    light = page.evaluate(ground := "getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("t")
    assert page.evaluate(ground) != light


def test_blind_mode_hides_which_arm_is_which(bench, page):
    bench.set(cases(1, expected_tools=["Bash"]), RICH).eval("--runs", "1")
    page.goto(exported(bench.project) + "#case/0/0")
    expect(page.locator(".check code")).to_have_text("python3 tally.py")
    expect(page.locator(".arm .row h2")).to_have_text(["with_skill", "without_skill"])
    page.keyboard.press("b")
    firsts = set()
    while len(firsts) < 2:
        page.reload()
        expect(page.locator(".arm .row h2")).to_have_text(["A", "B"])
        firsts.add("Decisions" in page.locator(".arm .prose").first.inner_text())
        shown = page.locator("#view").inner_text()
        assert [word for word in ("_skill", "notes skill", "tally.py") if word in shown] == []


@pytest.mark.parametrize("is_served", [True, False])
def test_hostile_output_is_shown_as_text_and_loads_nothing(bench, page, is_served):
    suite = [{"name": "case 0", "prompt": ATTACK, "tags": [ATTACK], "assertions": [f"contains '{ATTACK}'"]}]
    bench.set(suite, HOSTILE).eval("--runs", "1", "--hypothesis", ATTACK)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: asked.append(message.text))
    with served(bench.project) as address:
        url = address if is_served else exported(bench.project)
        for view in ("overview", "grid", "case/0/0"):
            page.goto(f"{url}#{view}")
            expect(page.locator("#bar [aria-current]")).to_have_attribute("href", f"#{view}")
            expect(page.locator("#view")).to_contain_text(ATTACK)
            assert page.locator("#view :is(script, [onerror], a:not([href^='#']))").count() == 0
        expect(page.locator(".prose").first).to_contain_text(ATTACK)
    assert page.evaluate("window.hit") is None
    assert [each for each in asked if not each.startswith((url, "data:"))] == []


def test_the_page_shows_the_trend_the_change_and_trigger_results(bench, page):
    bench.set(cases(2), "answer = 'Notes. ' + (skill or '')", skill=skill_md("For a MEETING.")).eval("--runs", "2")
    bench.set(skill=skill_md("For a MEETING.") + "\nDecisions\n").eval("--runs", "2", "--hypothesis", "It is asked for")
    bench.project.write({"notes/evals/trigger-eval.json": queries(["a meeting", "a call"], ["a taxi"])})
    bench.set(agent=BY_DESCRIPTION).run("trigger", "--runs", "1")
    page.goto(exported(bench.project))
    expect(page.get_by_role("img", name="Pass rate by iteration").locator(".value")).to_have_text(["50%", "100%"])
    expect(page.locator(".card", has_text="It is asked for").locator(".diff")).to_contain_text("+Decisions")
    page.keyboard.press("2")
    page.select_option("[name=change]", "fixed")
    expect(page.locator("tbody[data-place]")).to_have_count(2)
    page.get_by_role("link", name="Triggers").click()
    expect(page.locator("tr", has_text="a call")).to_contain_text("0/1")


def test_the_trend_reads_an_earlier_iteration_again_only_when_it_has_changed(tmp_path, monkeypatch):
    first, last = (workspace(tmp_path / f"iteration-{number}", [("1 1", "0")]) for number in (1, 2))
    chart, now, read = trend.Trend(), read_iteration(last), []
    monkeypatch.setattr(trend, "read_sibling", lambda folder, _now: read.append(folder) or read_iteration(folder))

    def rates():
        return [point["rates"] for point in chart.up_to(now, analyse(now))]

    assert rates() == rates() == [[1, 0], [1, 0]] and read == [first]
    set_label(first, "eval-0/with_skill/run-1", "check 0", False, "")
    assert rates() == [[0.5, 0], [1, 0]]


def test_the_server_answers_nothing_without_its_own_token(bench, page):
    bench.set(cases(1)).eval("--runs", "1")
    with served(bench.project) as url, served(bench.project) as second:
        origin, token = url[:-1].rsplit("/", 1)
        text = {"what": "text", "run": RUN, "text": "x"}
        page.goto(url)
        for start in ("/", f"/{token[:-1]}/", f"/{token}0/", "/%C3%A9/", urlsplit(second).path):
            replies = [page.request.get(origin + start + route) for route in ("", "summary", "cases/0")]
            replies.append(page.request.post(f"{origin}{start}save", data=text, headers={"Origin": origin}))
            assert [reply.status for reply in replies] == [403] * 4
            assert not any(token in reply.text() or "notes" in reply.text() for reply in replies)
        assert not (bench.iteration() / "feedback.json").exists()
        tabs = {url: page, second: page.context.new_page()}
        for address, tab in tabs.items():
            assert tab.request.get(address).headers["referrer-policy"] == "same-origin"
            tab.goto(f"{address}#case/0/0")
        for tab in tabs.values():
            tab.locator("textarea").first.fill("Mine")
            expect(tab.locator("#saved")).to_have_text("Saved")
        assert page.context.cookies() == []


def test_the_browser_is_started_without_the_token_in_its_arguments(bench, page):
    bench.set(cases(1)).eval("--runs", "1")
    project, given = bench.project, bench.project.root / "given"
    project.write({"browser": f'#!/bin/sh\necho "$@" > {given}.part; mv {given}.part {given}\n'})
    argv = [Path(sys.executable).with_name("truepass"), "skill", "review", "notes"]
    env, (ours, terminal) = project.env | {"BROWSER": str(project.root / "browser")}, pty.openpty()
    with subprocess.Popen(argv, cwd=project.root, env=env, stdout=terminal) as process:
        try:
            deadline = time.monotonic() + 30
            while not given.exists() and time.monotonic() < deadline:
                time.sleep(0.02)
            opened = given.read_text().strip()
            assert opened.startswith("file:") and Path(urlsplit(opened).path).stat().st_mode & 0o077 == 0
            page.goto(opened, wait_until="commit")
            expect(page.locator(".headline")).to_be_visible()
            assert urlsplit(page.url).path.strip("/") not in opened
        finally:
            process.terminate()
            os.close(ours)
            os.close(terminal)
    assert not Path(urlsplit(opened).path).exists()


def test_keys_pressed_before_the_page_has_followed_each_count(bench, page):
    bench.set(cases(2)).eval("--runs", "2")
    page.goto(url := exported(bench.project) + "#case/0/0")
    expect(page.locator(".arm")).to_have_count(2)
    page.evaluate("""() => {
        for (const code of ["KeyJ", "KeyL"]) {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {code, bubbles: true}));
        }
    }""")
    expect(page).to_have_url(url.replace("0/0", "1/1"))


def test_a_change_in_another_tab_does_not_swallow_a_click(bench, page):
    bench.set(cases(1)).eval("--runs", "1")
    page.goto(exported(bench.project) + "#case/0/0")
    other = page.context.new_page()
    other.goto(page.url)
    (button := page.get_by_role("button", name="Review finished")).hover()
    page.mouse.down()
    other.locator("textarea").first.fill("From the other tab")
    while "From the other tab" not in page.evaluate("JSON.stringify(data.feedback)"):
        page.wait_for_timeout(10)
    page.mouse.up()
    expect(button).to_have_attribute("aria-pressed", "true")
    expect(page.locator("textarea").first).to_have_value("From the other tab")


def test_the_server_gives_no_outside_file_and_takes_no_foreign_write(bench):
    bench.set(cases(1)).eval("--runs", "1")
    bench.project.write({"secret.txt": "TOP-SECRET"})
    (bench.iteration() / RUN / "outputs" / "link.txt").symlink_to(bench.project.root / "secret.txt")
    (bench.iteration() / RUN / "outputs" / "up").symlink_to(bench.project.root)
    with served(bench.project) as url:

        def ask(path, body=None, **headers):
            connection = HTTPConnection(urlsplit(url).netloc)
            headers = {"Origin": f"http://{urlsplit(url).netloc}", "Content-Type": "application/json"} | headers
            connection.request(
                "POST" if body else "GET", urlsplit(url).path + path[1:], body and json.dumps(body), headers
            )
            with connection.getresponse() as reply:
                found = reply.status, reply.read()
            connection.close()
            assert b"TOP-SECRET" not in found[1]
            return found[0]

        assert [ask(path) for path in ("/", "/cases/0", "/cases/1", "/../../secret.txt")] == [200, 200, 404, 404]
        assert ask("/", Host="other.test") == 403
        text = {"what": "text", "run": RUN, "text": "x"}
        foreign = ({"Origin": "http://other.test"}, {"Origin": "null"}, {"Content-Type": "text/plain"})
        assert [ask("/save", text, **headers) for headers in foreign] == [403] * 3
        assert ask("/save", text | {"run": "../.."}) == 400
        assert not (bench.iteration() / "feedback.json").exists()
        assert ask("/save", text) == 200
        bench.project.write({"secret.json": '{"token": "TOP-SECRET"}'})
        (bench.iteration() / "feedback.json").unlink()
        (bench.iteration() / "feedback.json").symlink_to(bench.project.root / "secret.json")
        assert ask("/") == 409
