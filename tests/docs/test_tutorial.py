"""The tutorial, from top to bottom. Each command must print what the page shows."""

import re

import pytest

from tests.docs.manual import commands, examples, play
from tests.docs.tutorial import arguments_of, copy_shop, edited
from tests.gate.conversation import Conversation, blocked
from tests.gate.test_control import settle
from tests.project import CHECKOUT, Project
from tests.verify.app.orders import in_this_process, need_browser
from truepass.system.confinement.probe import available

PROMPT = "A cart of exactly $50 is charged for shipping. Fix it."


def steady(text):
    """Without the names that differ between two runs: those of a commit and of a look's folder."""
    return re.sub(r"\b[0-9a-f]{10}\b|\S*/looks/[^/\s]+", "NAME", text)


def messages_in(page):
    """The words of each `text` block, whose lines are wrapped for the page."""
    return [text.split() for text in re.findall(r"(?s)```text\n(.*?)```", (CHECKOUT / page).read_text("utf-8"))]


def check_session(project, session, *, exits):
    """A look is run in this process, to share one browser. The report of a `verify` counts its confirmations."""
    words = arguments_of(session)
    ran = in_this_process(project, words) if words[0] == "look" else project.truepass(*words, confirmations=None)
    assert (steady(ran.out), ran.code) == (steady(session.partition("\n")[2]), exits), ran


def test_the_tutorial(tmp_path):
    need_browser()
    blocks = examples("tutorial")
    start, init, false_fix, exercised, refuted, true_fix, new_test, proven, seen, restore, install = blocks
    project = Project.create(tmp_path, "shop")
    copy, commit = commands(start)
    assert copy == "cp -r examples/shop ../shop && cd ../shop"
    copy_shop(project)
    play(project, commit)
    check_session(project, init, exits=0)

    project.write({"prices.py": edited(project, "prices.py", false_fix)})
    check_session(project, exercised, exits=3)
    check_session(project, refuted, exits=1)

    fixed = {"prices.py": edited(project, "prices.py", true_fix)}
    fixed["test_prices.py"] = edited(project, "test_prices.py", new_test)
    project.write(fixed)
    check_session(project, proven, exits=0)
    check_session(project, seen, exits=0)

    play(project, restore)
    check_session(project, install, exits=0)
    if not available().can_isolate:
        pytest.skip("the gate's automatic control does not run here")
    check_the_gate(project, false_fix, fixed)


def check_the_gate(project, false_fix, fixed):
    """The agent's edits differ a little from the reader's, whose results would otherwise count for them."""
    refusal, receipt = messages_in("docs/tutorial.md")
    assert messages_in("README.md") == [refusal]
    del project.env["TRUEPASS_AUTO_CONTROL"]
    agent = Conversation(project).prompt(PROMPT)

    agent.write("prices.py", edited(project, "prices.py", false_fix.replace(", 2)", ")")))
    agent.shell("python -m unittest")
    settle(project)
    assert blocked(agent.stop("Fixed.")).split() == refusal, agent.answer
    agent.options = ("--lang", "ko")
    assert [blocked(agent.stop("고쳤습니다.")).split()] == messages_in("README.ko.md"), agent.answer
    agent.options = ()

    for name, text in fixed.items():
        agent.write(name, text.replace("exactly_50", "50"))
    agent.shell("python -m unittest")
    settle(project)
    assert agent.stop("Fixed.")["systemMessage"].split() == receipt, agent.answer
