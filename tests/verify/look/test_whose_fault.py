"""What a look lays to the change: an error that is only silenced, and faults that come from resizing or were hidden."""

import pytest

from tests.verify.app.orders import committed, here, kinds, need_browser
from truepass.verify.look.drawing_edits import edits_markup
from truepass.verify.look.edits import edit_in

ONE_SIZE = ("--viewport", "400x300")
TWO_SIZES = ("--viewport", "700x200", "--viewport", "300x200")


def look(project, *arguments, expect="pass"):
    need_browser()
    return here(project, "look", *arguments, expect=expect, confirmations=0)


def test_an_error_that_a_guard_silences_is_no_proof_and_one_that_is_mended_is(project):
    page = "<p>Votes</p><script>function drawChart() {{ window.drawn = 1 }}\n{}\n</script>"
    gone = (*ONE_SIZE, "--gone", "showChart is not defined")
    project.commit({"index.html": page.format("showChart()")})
    project.write({"index.html": page.format("if (typeof showChart === 'function') showChart()")})
    guarded = look(project, *gone)
    assert guarded["proof"] == "exercised" and "index.html may now skip or catch" in guarded["warnings"][0]
    project.write({"index.html": page.format("drawChart()")})
    assert look(project, *gone)["proof"] == "proven"


@pytest.mark.parametrize(
    ("new", "is_guard"),
    [
        ("if (ready) chart?.show(rows)\nlog(rows)", True),
        ("if (ready) window.chart && chart.show(rows)\nlog(rows)", True),
        ("if (false) chart.show(rows)\nlog(rows)", True),
        ("if (ready) try { chart.show(rows) } catch (e) { log(e) }\nlog(rows)", True),
        ("chart.show = () => {}\nif (ready) chart.show(rows)\nlog(rows)", True),
        ("// if (ready) chart.show(rows)\nlog(rows)", True),
        ("if (ready) chart.draw(rows)\nlog(rows)", False),
        ("log(rows)\nif (ready) chart.show(rows)", False),
        ("chart = new Chart()\nif (ready) chart.show(rows)\nlog(rows)", False),
    ],
)
def test_a_guard_is_told_from_a_repair(new, is_guard):
    edit = edit_in({"app.js": ("if (ready) chart.show(rows)\nlog(rows)", new)}, file_names=())
    assert bool(edit.guards_in) == is_guard


@pytest.mark.parametrize(
    ("style", "width", "verdict", "warning"),
    [
        ("", "innerWidth - 50", "pass", "does not count"),
        ("", "650", "code_defect", ""),
        ("@media (max-width: 400px) { button { display: none } }", "650", "pass", "is unverified"),
    ],
)
def test_a_fault_after_resizing_is_checked_by_acting_at_that_size(project, style, width, verdict, warning):
    page = '<style>{}</style><button onclick="{}">Vote</button><p id=note></p><hr id=chart>'
    project.commit({"index.html": page.format(style, "")})
    project.write({"index.html": page.format(style, f"chart.width = {width}; note.textContent = 'Thanks'")})
    result = look(project, *TWO_SIZES, "--do", "click Vote", "--expect", "Thanks", expect=verdict)
    assert kinds(result["views"][1], "broke") == ([] if warning else ["overflow"])
    assert [warning in each and "scroll sideways" in each for each in result["warnings"]] == [True] * bool(warning)


def test_a_wide_table_that_only_comes_into_view_is_an_old_fault_unless_the_change_wrote_its_words(project):
    page = """<img src=http://cdn.invalid/logo.png alt=""><p id=count></p><div id=found></div><script>
        const rows = ["London"].filter(town => {})
        count.textContent = rows.length + " found"
        found.innerHTML = rows.map(town => `<table width=900><tr><td>Ada<td>${{town}}</table>`).join("")
    </script>"""
    project.commit({"index.html": page.format("town == 'london'")})
    project.write({"index.html": page.format("town.toLowerCase() == 'london'")})
    result = look(project, *ONE_SIZE, "--viewport", "420x300", "--expect", "Ada")
    assert (result["proof"], kinds(result["views"][0], "still_broken")) == ("proven", ["overflow"])
    assert "Other text changed too and was not judged" in result["reason"]
    assert any("counts as an old one" in each for each in result["warnings"])
    assert sum("logo.png" in each for each in result["warnings"]) == 1
    project.write({"index.html": page.format("true").replace('["London"]', '["Llanfairpwllgwyngyll"]')})
    assert kinds(look(project, *ONE_SIZE, expect="code_defect")["views"][0], "broke") == ["overflow"]


@pytest.mark.parametrize(
    ("path", "old", "new", "is_markup"),
    [
        ("read.php", "<?php $a = $b < 1; ?>\n<table>", "<?php $a = $b < 2; ?>\n<table>", False),
        ("read.php", "<?php ?>\n<input\nsize=8>", "<?php ?>\n<input\nsize=80>", True),
        ("List.vue", "<style>\ntd { gap: 0 }</style>", "<style>\ntr { gap: 0 }</style>", True),
        ("List.tsx", "rows.length > 1", "rows.length > 0", False),
        ("List.tsx", "<td>{a}</td>", "<td>{a}{b}</td>", True),
        ("list.js", "", "cell.style.whiteSpace = 'pre'", True),
        ("site.css", "td { gap: 0 }", "", True),
    ],
)
def test_an_edit_of_markup_is_told_from_one_of_logic(path, old, new, is_markup):
    assert edits_markup(path, old, new) == is_markup


@pytest.mark.parametrize(
    ("words", "proof"), [("Logs", "proven"), ("Please sign in", "exercised"), ("Invalid Date", "exercised")]
)
def test_a_page_with_a_password_mends_an_error_unless_it_is_a_login_or_shows_a_failed_value(project, words, proof):
    page = f"{words}</h1><p>{'One more vote. ' * 10}</p><form><input type=password></form>"
    committed(project, files={"shop.py": "def title():\n    return 1 / 0\n"})
    project.write({"shop.py": f"def title():\n    return {page!r}\n"})
    assert look(project, "/orders", *ONE_SIZE)["proof"] == proof
