"""The review page in real Chromium, served and exported."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.judge.server import JudgeServer, by_answer, honest
from tests.project import CHECKOUT, Project
from tests.skills.bench import Bench, cases
from tests.skills.serving import served
from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md
from tests.skills.workspaces import workspace
from tests.stored.origin import lay
from truepass.pages.browser.chromium import launched
from truepass.pages.records import CannotBrowse
from truepass.skills.evals.storage.corrections import set_label
from truepass.skills.loop.feedback import read_feedback

pytestmark = pytest.mark.usefixtures("in_process")

RUN = "eval-case-0/with_skill/run-1"
JUDGED = "Lists the Decisions"
TAGS = ["long-transcript-english", "long-transcript-english", "long-transcript-korean"]
RICH = """
if skill:
    tool("Bash", "3 rows", command="python3 tally.py")
    write("out/deep/table.csv", "지역,매출\\n서울,120")
    write("out/z.md", "Made with the notes skill.\\n\\nShip it.")
    write("out/chart.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="70" height="9"/>')
answer = "Using the notes skill.\\n\\n## Decisions\\n3. **출시**\\n7. Rest" if skill and "2" not in prompt else "Notes."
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
            with launched(playwright) as running:
                yield running
        except CannotBrowse:
            pytest.skip("neither Chromium nor Chrome is installed")


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error.stack))
        yield context.new_page()
        assert errors == []


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    """One evaluation for all tests, graded by code, by a judge and on a rubric.

    Its first run has the trace that Claude Code left when it was run against a scripted model.
    """

    def judge(asked):
        if asked.checks:
            return honest(asked)
        score = 5 if "Decisions" in asked.prompt else 2
        return {f"criterion_{n}": {"reason": "It names owners.", "score": score - n + 1} for n in (1, 2)}

    bench = Bench(Project.create(tmp_path_factory.mktemp("review")))
    suite = cases(3, ["contains 'notes'", JUDGED])
    bench.set([case | {"tags": [tag]} for case, tag in zip(suite, TAGS, strict=True)], RICH)
    with JudgeServer() as server:
        server.script = judge
        rubric = CHECKOUT / "tests/stored/workspace-1/notes/evals/rubric.yaml"
        ran = bench.eval("--runs", "2", "--judge", "openai:m", "--rubric", rubric, env=server.env)
    assert ran.code == 0, ran
    shutil.copy(Path(__file__).with_name("claude_trace.json"), bench.iteration() / RUN / "trace.json")
    # As where a limit ended the last round.
    shutil.rmtree(bench.iteration() / "eval-case-2/without_skill/run-2")
    return bench.project.root


@pytest.fixture
def iteration(evaluated, project):
    """The test's own copy of it."""
    for name in ("notes", "notes-workspace"):
        shutil.copytree(evaluated / name, project.root / name)
    return project.root / "notes-workspace/iteration-1"


def exported(project, *flags, name="review.html", of="notes"):
    ran = project.truepass("skill", "review", of, "--export", name, *flags)
    assert ran.code == 0, ran
    return (project.root / name).as_uri()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path()


def opened(context, address):
    page = context.new_page()
    page.goto(address)
    return page


def box(page):
    return page.locator("textarea").first


def overrule(page, check, grade, arm=0):
    page.locator(".arm").nth(arm).locator(".check", has_text=check).get_by_role("button", name=grade).click()


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def come_back_to(page):
    """A headless browser never tells a page that its window has the focus again."""
    page.evaluate("dispatchEvent(new Event('focus'))")


def test_the_first_screen_leads_through_the_grid_to_a_case_and_on_to_the_next(project, iteration, page):
    page.set_viewport_size({"width": 800, "height": 600})
    page.emulate_media(color_scheme="dark")
    page.goto(url := exported(project))
    expect(page.locator(".slices a")).to_have_text(TAGS[:0:-1])
    expect(worst := page.locator("li", has_text=f"worst slice is {TAGS[2]}")).to_be_in_viewport()
    worst.get_by_role("link").click()
    expect(page.locator("tbody[data-place] th a")).to_have_text(["case-2"])
    page.select_option("[name=tag]", "")
    expect(page.locator("tbody[data-place] .dot.f")).to_have_count(7)
    page.get_by_role("searchbox").press_sequentially("meeting 1")
    expect(page.locator("tbody[data-place] th a")).to_have_text(["case-1"])
    page.goto(f"{url}#grid")
    page.set_viewport_size({"width": 800, "height": 300})
    (last := page.locator(".grid").get_by_role("link", name="case-2")).click()
    expect(page.locator(".arm")).to_have_count(2)
    page.go_back()
    expect(last).to_be_in_viewport()
    for key in ("Escape", "j", "Enter"):
        expect(page.locator("tbody[data-place]")).to_have_count(3)
        page.keyboard.press(key)

    ours, theirs = page.locator(".arm").first, page.locator(".arm").last
    assert ours.locator(".prose li").evaluate_all("items => items.map((item) => item.value)") == [3, 7]
    ours.get_by_text("Source").first.click()
    expect(ours.locator(".source pre", has_text="3. **출시**")).to_be_visible()
    expect(ours.locator(".file", has_text="out/deep/table.csv").locator("td")).to_have_text(["서울", "120"])
    expect(ours.locator(".file img")).to_have_js_property("naturalWidth", 70)
    expect(ours.locator(".file img")).not_to_have_css("background-image", "none")
    expect(ours.locator("tr", has_text="Weighted mean")).to_contain_text("4.75")
    expect(ours.locator(".timeline b")).to_have_text(["User", "Bash", "Write", "Write", "Agent"])
    expect(theirs.locator(".check .dot")).to_have_text(["✓", "✗"])
    expect(theirs.locator(".check", has_text=JUDGED)).to_contain_text("judge · Because.")

    page.get_by_role("button", name="Next").click()
    expect(page).to_have_url(f"{url}#case/1/0")
    # The second key comes before the page has been told of its new address.
    press = "code => document.body.dispatchEvent(new KeyboardEvent('keydown', {code, bubbles: true}))"
    page.evaluate(f"['KeyJ', 'KeyL'].forEach({press})")
    expect(page).to_have_url(f"{url}#case/2/1")
    expect(theirs).to_contain_text("no such run")
    dark = page.evaluate(ground := "getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("t")
    assert page.evaluate(ground) != dark


def test_a_redraw_takes_no_focus_text_or_open_step_and_the_grade_reaches_all(project, iteration, server, page):
    held = []
    with served(iteration) as url:
        grid = opened(page.context, f"{url}#grid")
        # Playwright sets attributes on a handler, which a built-in method cannot take.
        page.route(re.compile("/summary|/cases/1"), lambda route: held.append(route))  # noqa: PLW0108
        page.goto(f"{url}#case/0/0")
        (step := page.locator(".timeline details").nth(1)).click()
        overrule(page, JUDGED, "pass", arm=1)
        page.keyboard.type("fjust back")
        for _ in "back":
            page.keyboard.press("ArrowLeft")
        saved(page)
        while not held:
            page.wait_for_timeout(10)
        held.pop().continue_()
        page.wait_for_function("() => recount() === null")
        page.keyboard.type("look ")
        expect(page.locator("textarea").last).to_have_value("just look back")
        expect(step).to_have_attribute("open", "")
        expect(page.locator("textarea").last).to_be_focused()
        expect(grid.locator("tbody[data-place='0'] th.narrow")).to_have_text(["100%", "75%"])
        grid.keyboard.press("1")
        expect(grid.locator(".headline")).to_contain_text("+25 points")

        # The next case is typed into before it has arrived.
        page.keyboard.press("Escape")
        page.keyboard.type("jf기한 ")
        while not held:
            page.wait_for_timeout(10)
        held.pop().continue_()
        expect(page.locator(".check")).to_have_count(4)
        page.keyboard.type("jk b")
        saved(page)
        assert read_feedback(iteration).texts == {
            "eval-case-0-without_skill-run-1": "just look back",
            "eval-case-1-with_skill-run-1": "기한 jk b",
        }

        # Nor does a change in another tab swallow a click.
        grid.goto(f"{url}#case/1/0")
        (button := page.get_by_role("button", name="Review finished")).hover()
        page.mouse.down()
        box(grid).fill("From the other tab")
        expect(box(page)).to_have_value("From the other tab")
        page.mouse.up()
        expect(button).to_have_attribute("aria-pressed", "true")
        saved(page)
    assert read_feedback(iteration).is_complete
    ran = project.truepass("judge", "calibrate", iteration / "labels.json", "--judge", "openai:m", "--json")
    assert (ran.json["scored"], ran.json["accuracy"]) == (1, 0), ran


def test_runs_and_cases_that_an_evaluation_adds_disturb_no_one_who_is_typing(iteration, page):
    late = ("eval-case-0", "eval-case-1/with_skill/run-1", "eval-case-1/without_skill/run-1")
    for number, name in enumerate(late):
        (iteration / name).rename(iteration.with_name(f"late-{number}"))
    with served(iteration) as url:
        page.goto(f"{url}#case/0/0?show=failing")
        (step := page.locator(".timeline details").first).click()
        for number, name in enumerate(late):
            iteration.with_name(f"late-{number}").rename(iteration / name)
        overrule(page, JUDGED, "pass")
        page.keyboard.press("f")
        with page.expect_response("**/cases/1?*"):
            keyboard = page.context.new_cdp_session(page)
            keyboard.send("Input.imeSetComposition", {"text": "하", "selectionStart": 1, "selectionEnd": 1})
        expect(page).to_have_url(f"{url}#case/1/1?show=failing")
        page.keyboard.press("Escape")
        keyboard.send("Input.insertText", {"text": "한"})
        expect(box(page)).to_be_focused()
        expect(step).to_have_attribute("open", "")
        saved(page)
        assert read_feedback(iteration).texts == {"eval-case-1-with_skill-run-2": "한"}

        # The steps lead on from a case that the filter no longer lets through.
        page.goto(f"{url}#case/1/0?text=meeting+0")
        page.get_by_role("button", name="Previous").click()
        expect(page).to_have_url(f"{url}#case/0/0?text=meeting+0")


def test_text_gets_to_the_file_from_a_tab_that_is_left_and_from_one_without_a_server(project, iteration, page):
    with served(iteration) as url:
        page.goto(f"{url}#case/0/0")
        # The answer to the first letter is slow, so the rest wait behind it.
        page.evaluate("() => { const real = fetch; fetch = (...all) => (real(...all), new Promise(() => {})); }")
        box(page).press_sequentially("Half a sen")
        page.goto("about:blank")
        deadline = time.monotonic() + 10
        while read_feedback(iteration).about(RUN) != "Half a sen" and time.monotonic() < deadline:
            time.sleep(0.02)
        assert read_feedback(iteration).about(RUN) == "Half a sen"
        page.goto(f"{url}#case/0/0")
        saved(page)
        expect(page.get_by_role("button", name="feedback.json")).to_have_count(0)
    box(page).fill("A whole one")
    expect(page.locator("#saved")).to_contain_text("The server does not answer")
    ran = project.truepass("skill", "review", "notes", "--import", downloaded(page, "feedback.json"))
    assert (ran.code, ran.err, read_feedback(iteration).about(RUN)) == (0, "", "A whole one")

    second = shutil.copytree(iteration, iteration.with_name("iteration-2"))
    ran = project.truepass("skill", "review", second, "--import", iteration / "feedback.json")
    assert ran.code == 2 and "another iteration" in ran.err


def test_a_tab_writes_only_to_its_own_iteration_and_over_no_text_unseen(iteration, browser, page):
    second = shutil.copytree(iteration, iteration.with_name("iteration-2"))
    with served(iteration) as url:
        page.goto(f"{url}#case/0/0")
        box(page).fill("First")
        saved(page)
    with served(second, urlsplit(url).port) as other:
        box(page).fill("Typed too late")
        expect(page.locator("#saved")).to_contain_text("It is new at each start")
        expect(page.locator("#saved")).to_be_in_viewport()
        page.goto(f"{other}#case/0/0")
        expect(box(page)).to_have_value("")
        # The folder is made anew under the running server.
        manifest = json.loads((second / "truepass.json").read_bytes())
        (second / "truepass.json").write_text(json.dumps(manifest | {"started": "2020-01-01T00:00:00Z"}))
        box(page).fill("For the one before")
        expect(page.locator("#saved")).to_contain_text("another iteration")
    assert not (second / "feedback.json").exists()

    page.goto("about:blank")
    with served(iteration) as elsewhere, browser.new_context() as other_browser:
        stranger = opened(other_browser, f"{elsewhere}#case/0/0")
        box(stranger).fill("Newer")
        saved(stranger)
        with served(iteration, urlsplit(url).port) as again:
            page.goto(f"{again}#case/0/0")
            saved(page)
            expect(box(page)).to_have_value("Newer")
            expect(page.locator(".cases > nav [aria-current]")).to_contain_text("✎!")
            page.locator(".version", has_text="Typed too late").get_by_role("button", name="Add it").click()
            saved(page)
        come_back_to(stranger)
        expect(box(stranger)).to_have_value("Newer\n\nTyped too late")
        expect(stranger.locator(".version")).to_have_count(0)

        # A tab is closed before it could send, and the one that is left sends for it.
        closed = opened(other_browser, stranger.url)
        closed.route("**/save?*", lambda route: route.abort())
        box(closed).fill("Last words")
        expect(box(stranger)).to_have_value("Last words")
        closed.close()
        stranger.clock.set_fixed_time(time.time() + 60)
        with stranger.expect_response("**/save?*"):
            come_back_to(stranger)
        assert read_feedback(iteration).about(RUN) == "Last words"


def test_between_exports_and_their_downloads_the_newer_stands(project, iteration, page):
    page.goto(first := exported(project, name="first.html") + "#case/0/0")
    box(page).press_sequentially("Oldd")
    box(page).fill("Older")
    overrule(page, JUDGED, "fail")
    overrule(page, JUDGED, "pass", arm=1)
    old = [downloaded(page, name) for name in ("feedback.json", "labels.json")]
    for path, name in zip(old, ("feedback.json", "labels.json"), strict=True):
        shutil.copy(path, iteration / name)
    with served(iteration) as url:
        page.goto(f"{url}#case/0/0")
        box(page).fill("Newer")
        overrule(page, JUDGED, "fail")
        saved(page)

    for address in (exported(project) + "#case/0/0", first):
        page.goto(address)
        expect(box(page)).to_have_value("Newer")
        expect(page.locator(".version")).to_have_count(0)
        expect(page.locator(".check", has_text=JUDGED).locator(".dot")).to_have_text(["✓", "✓"])
        (row,) = json.loads(downloaded(page, "feedback.json").read_bytes())["reviews"]
        assert row["feedback"] == "Newer"

    box(page).fill("Newest")
    newest = downloaded(page, "feedback.json")
    ran = project.truepass("skill", "review", "notes", *(f"--import={path}" for path in (newest, *old)))
    assert ran.code == 0 and "1 run has a second version" in ran.err
    (row,) = json.loads((iteration / "feedback.json").read_bytes())["reviews"]
    assert (row["feedback"], row["other_versions"]) == ("Newest", ["Older"])
    assert [row["passed"] for row in json.loads((iteration / "labels.json").read_bytes())["labels"]] == [True]

    # A grade that is deleted from the file by hand stays away too.
    downloaded(page, "labels.json")
    (iteration / "labels.json").write_text('{"labels": []}')
    os.utime(iteration / "labels.json", (time.time() + 1,) * 2)
    page.goto(exported(project) + "#case/0/0")
    expect(page.locator(".check", has_text=JUDGED).locator(".dot")).to_have_text(["✓", "✗"])


def test_what_an_earlier_release_left_in_the_files_and_in_the_browser_opens_whole(project, page):
    lay(project, "workspace-1", ".")
    page.goto(exported(project, "--lang", "ko") + "#case/0/0")
    expect(page.locator("html")).to_have_attribute("lang", "ko")
    ours, theirs = (f"eval-standup/{arm}/run-1" for arm in ("with_skill", "without_skill"))
    left = [
        {"what": "text", "run": ours, "text": "브라우저에만 있던 글"},
        {"what": "text", "run": theirs, "text": "Never downloaded"},
        {"what": "label", "run": ours, "check": "contains 'notes'", "passed": False, "graded_by": "code"},
    ]
    page.evaluate(
        """changes => changes.forEach((each) => localStorage.setItem(
            `truepass notes iteration-1 2026-12-26T12:10:13Z ${JSON.stringify([each.what, each.run, each.check])}`,
            JSON.stringify(each)))""",
        left,
    )
    page.reload()
    expect(box(page)).to_have_value("담당자가 없습니다")
    expect(page.locator("textarea").last).to_have_value("Never downloaded")
    expect(page.locator(".check .dot")).to_have_text(["✗", "✓", "✓", "✗"])
    assert len(json.loads(downloaded(page, "labels.json").read_bytes())["labels"]) == 4
    assert "브라우저에만" in downloaded(page, "feedback.json").read_text(encoding="utf-8")
    page.locator(".version", has_text="브라우저에만").get_by_role("button", name="버리기").click()
    page.reload()
    expect(page.get_by_role("button", name="검토 완료")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".version")).to_have_count(0)


def test_an_export_recounts_its_figures_to_what_truepass_then_finds(project, page):
    folder = workspace(project.root / "iteration-1", [("11 10", "10 10"), ("10 10", "10 10")])
    page.goto(exported(project, of=folder))
    expect(page.locator(".headline")).to_contain_text("+12 points")
    expect(page.locator(".lifts b").first).to_contain_text("+12 (")

    # Unequal numbers of runs, an ungraded check, and a stored grade to take back.
    folder = workspace(project.root / "iteration-2", [("110 101 000", "100"), ("1011 1000", "1000 1100 0000")])
    ungraded = folder / "eval-0/with_skill/run-2/grading.json"
    ungraded.write_text(ungraded.read_text().replace("false", "null"))
    set_label(folder, "eval-1/with_skill/run-1", "check 1", True, "")
    page.goto((url := exported(project, of=folder, name="second.html")) + "#case/0/0")
    other = opened(page.context, url)

    def figures(tab):
        found = [text.split(" (")[0] for text in tab.locator(".slices b").all_inner_texts()]
        found += tab.locator(".slices a, ul.first li:has(a)").all_inner_texts()
        found += [text.split(" (")[0] for text in tab.locator(".card > .lifts b").all_inner_texts()]
        found += tab.locator(".layers tr", has_text=re.compile("pass rate|task success")).all_inner_texts()
        found += tab.locator("svg .value").all_text_contents()
        tab.keyboard.press("2")
        found += tab.locator(".grid :is(.narrow, .dot)").all_inner_texts()
        tab.keyboard.press("1")
        return found

    before = figures(other)
    overrule(page, "check 1", "fail")
    for check in ("check 1", "check 2"):
        overrule(page, check, "pass", arm=1)
    page.keyboard.press("j")
    overrule(page, "check 1", "pass")
    expect(other.locator(".recounted")).to_contain_text("4 grades")
    expect(other.locator(".headline.outdated")).to_contain_text("inconclusive")
    recounted = figures(other)
    page.goto(exported(project, "--import", downloaded(page, "labels.json"), of=folder, name="third.html"))
    expect(page.locator(".recounted")).to_have_count(0)
    assert figures(page) == recounted != before


def test_a_blind_choice_is_kept_with_its_sides_revealed_counted_and_calibrated(project, iteration, server, page):
    def side_of_ours():
        expect(page.locator(".arm .prose").first).to_be_visible()
        return "A" if "Decisions" in page.locator(".arm").first.inner_text() else "B"

    with served(iteration) as url:
        page.goto(f"{url}#case/0/0")
        box(page).fill("Earlier words")
        page.keyboard.press("Escape")
        page.keyboard.press("b")
        side = side_of_ours()
        saved(page)
        page.reload()
        assert side_of_ours() == side
        shown = page.locator("#view").inner_html() + "".join(
            map(str, page.locator("textarea").evaluate_all("all => all.map((box) => box.value)"))
        )
        telling = ("_skill", "notes skill", "python3", "Earlier", JUDGED, "✓", "4.75", "%<", "✎")
        assert [word for word in telling if word in shown] == []
        expect(page.get_by_role("button", name="Reveal")).to_be_disabled()
        (note := page.get_by_role("textbox", name=f"{side}:")).press_sequentially("Blind")
        page.reload()
        expect(note).to_have_value("Blind")
        page.get_by_role("button", name=f"{side} is better").click()
        (source := page.locator(".source").first).locator("summary").click()
        note.focus()
        # As from another tab, without taking the focus.
        page.get_by_role("button", name="Reveal").dispatch_event("click")
        expect(page.locator(".revealed")).to_contain_text(f"{side} is with_skill")
        expect(page.get_by_role("button", name="Tie")).to_be_disabled()
        expect(whole := page.get_by_role("textbox", name=f"{side} ·")).to_have_value("Earlier words\n\nBlind")
        expect(whole).to_be_focused()
        expect(source).to_have_attribute("open", "")
        expect(page.locator(".prose", has_text="Using the notes skill")).to_be_visible()
        page.keyboard.press("Escape")
        page.keyboard.press("l")
        expect(page.locator(".arm .row h2")).to_have_text(["A", "B"])
        page.get_by_role("button", name="Tie").click()
        page.keyboard.type("jjl")
        expect(page.locator("#view")).to_contain_text("nothing to compare")
        saved(page)

    page.goto(exported(project) + "#case/1/0")
    page.keyboard.press("b")
    page.get_by_role("button", name=f"{'B' if side_of_ours() == 'A' else 'A'} is better").click()
    page.keyboard.type("b1")
    expect(page.locator(".choices")).to_contain_text("with_skill: 1 · without_skill: 1 · ties: 1 (3 of 5")
    assert project.truepass("skill", "review", "notes", "--import", downloaded(page, "choices.json")).code == 0
    assert json.loads((iteration / "choices.json").read_bytes())["choices"][0][side.lower()] == RUN

    server.script = by_answer(len)
    command = page.locator(".choices code").last.inner_text().split()[1:]
    found = project.truepass(*command, "--judge", "openai:m", "--json").json
    assert (found["kind"], found["scored"], found["accuracy"]) == ("pairs", 2, 0.5)
    prompts = "".join(asked.prompt for asked in server.asked)
    assert "Ship it." in prompts and "notes skill" not in prompts and "tally.py" not in prompts


def test_blind_mode_veils_documents_long_texts_and_the_names_of_deleted_files(project, iteration, page):
    telling, book = "Made with the notes skill.", openpyxl.Workbook()
    book.active.append([telling])
    book.active.append(["Seoul"])
    book.save(iteration / RUN / "outputs/a.xlsx")
    (iteration / RUN / "outputs/z.log").write_text(f"{telling}\n{'row ' * 26_000}")
    facts = json.loads((iteration / RUN / "run.json").read_bytes())
    facts |= {"outputs": ["a.xlsx", "z.log"], "deleted": [".claude/skills/notes/draft", "old.txt"]}
    (iteration / RUN / "run.json").write_text(json.dumps(facts))
    page.goto(exported(project) + "#case/0/0")
    expect(page.locator(".file pre", has_text=telling)).to_have_count(2)
    page.keyboard.press("b")
    shown = page.locator("#view").text_content()
    assert re.findall("skill|Download| KB", shown) == [] and "Seoul" in shown and "old.txt" in shown


def test_hostile_output_is_shown_as_text_and_loads_nothing(bench, page):
    suite = [{"name": "case 0", "prompt": ATTACK, "tags": [ATTACK], "assertions": [f"contains '{ATTACK}'"]}]
    bench.set(suite, HOSTILE).eval("--runs", "1", "--hypothesis", ATTACK)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: asked.append(message.text))
    with served(bench.iteration()) as address:
        for url in (urls := (address, exported(bench.project))):
            for view in ("overview", "grid", "case/0/0"):
                page.goto(f"{url}#{view}")
                expect(page.locator("#bar [aria-current]")).to_have_attribute("href", f"#{view}")
                expect(page.locator("#view")).to_contain_text(ATTACK)
                assert page.locator("#view :is(script, [onerror], a:not([href^='#']))").count() == 0
            expect(page.locator(".prose").first).to_contain_text(ATTACK)
            assert page.evaluate("window.hit") is None
    assert [each for each in asked if not each.startswith((*urls, "data:"))] == []


def test_the_page_shows_the_trend_the_change_and_trigger_results(bench, page):
    bench.set(cases(2), "answer = 'Notes. ' + (skill or '')", skill=skill_md("For a MEETING.")).eval("--runs", "2")
    bench.set(skill=skill_md("For a MEETING.") + "\nDecisions\n").eval("--runs", "2", "--hypothesis", "It is asked for")
    bench.project.write({"notes/evals/trigger-eval.json": queries(["a meeting", "a call"], ["a taxi"])})
    bench.set(agent=BY_DESCRIPTION).run("trigger", "--runs", "1")
    page.goto(exported(bench.project))
    expect(page.get_by_role("img", name="Pass rate by iteration").locator(".value")).to_have_text(["50%", "100%"])
    expect(page.locator(".diff")).to_contain_text("+Decisions")
    page.set_viewport_size({"width": 700, "height": 600})
    expect(page.get_by_text("It is asked for")).to_be_in_viewport()
    page.keyboard.press("2")
    page.select_option("[name=change]", "fixed")
    expect(page.locator("tbody[data-place]")).to_have_count(2)
    page.get_by_role("link", name="case-0").click()
    expect(page.locator(".arm").last).to_contain_text("reused from iteration-1")
    page.get_by_role("link", name="Triggers").click()
    expect(page.locator("tr", has_text="a call")).to_contain_text("0/1")
    expect(page.locator(".figures div", has_text="recall").locator("b")).to_have_text("50%")


def test_the_browser_is_started_without_the_token_in_its_arguments(project, iteration, page):
    given = project.root / "given"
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
            assert page.request.get(page.url).headers["referrer-policy"] == "same-origin"
            assert page.context.cookies() == []
        finally:
            process.terminate()
            os.close(ours)
            os.close(terminal)
    assert not Path(urlsplit(opened).path).exists()
