"""A comparison with a mockup is evidence, for and against."""

from pathlib import Path

import pytest

from tests.gate.conversation import Conversation, blocked
from tests.issues.sums import answer, clone_of, issue

PAGE = '<body style="margin:0"><header style="background:{};color:#fff;padding:16px">Tea</header><p>Orders'
RIGHT, WRONG, OLD = (PAGE.format(colour) for colour in ("#065f46", "#7c3aed", "#444444"))
ARGUMENTS = ("mockup", "design.html", "index.html", "--viewport", "300x200")
COMPARE = " ".join(("truepass", *ARGUMENTS))
MATCHES = "The page now matches the mockup."


@pytest.fixture
def agent(project):
    project.commit({"design.html": RIGHT, "index.html": OLD})
    return Conversation(project).prompt("Make the page match design.html.")


def test_a_failure_stands_until_the_same_comparison_passes_and_a_pass_is_exercised(project, agent):
    agent.write("index.html", WRONG).shell(f"{COMPARE} >/dev/null; true")
    assert COMPARE in blocked(agent.stop(MATCHES)) and answer(project, "status")["proof"] == "refuted"
    assert not blocked(agent.stop("I changed the header, but the mockup check still fails."))
    assert blocked(agent.prompt("Go on.").shell(COMPARE).write("index.html", RIGHT).stop("Done."))
    assert not blocked(agent.shell(COMPARE.replace("index", "./index")).stop(f"Done. {MATCHES}"))
    assert answer(project, "status")["proof"] == "exercised"


def test_a_failure_holds_no_later_task(agent):
    agent.write("index.html", WRONG).shell(COMPARE).stop("It still differs.")
    assert not blocked(agent.prompt("Add a footer.").write("index.html", WRONG + "<footer>x</footer>").stop("Done."))


def test_a_verdict_that_was_only_printed_is_read(project, agent):
    agent.write("index.html", WRONG).shell(f"cp *.html {project.temp} && (cd {project.temp} && {COMPARE})")
    assert "differed from its mockup" in blocked(agent.stop(MATCHES))
    agent.prompt("The header is wrong.").write("index.html", RIGHT).shell(COMPARE).stop("I fixed the header.")
    assert project.truepass("audit", "--json", agent.path).json["transcripts"][0]["turns"][-1]["proof"] == "exercised"


def test_an_issue_runs_its_comparison_again_and_a_clone_asks_first(project, agent):
    issue(project, "open", "header", "--symptom", "the header has the wrong colour")
    project.write({"index.html": RIGHT + "<p class=clock>12:00"})
    assert answer(project, *ARGUMENTS, "--ignore", "html", code=3)["proof"] == "untested"
    assert answer(project, *ARGUMENTS, code=1)["proof"] == "refuted"
    matching = answer(project, *ARGUMENTS, "--ignore", ".clock")
    assert matching["proof"] == "exercised" and 'class="badge exercised"' in Path(matching["report"]).read_text()
    assert [item["kind"] for item in answer(project, "status")["unverified"]] == ["unproven"]
    project.commit()
    assert answer(project, "verify", "--issue", "header")["scenes"][0]["name"] == COMPARE
    clone = clone_of(project)
    answer(clone, "verify", "--issue", "header", code=5)
    answer(clone, "verify", "--issue", "header", "--yes")
