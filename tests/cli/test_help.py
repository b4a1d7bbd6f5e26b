"""`--help` and `truepass docs`: what a newcomer, or an agent that has no manual, can learn from the tool itself."""

import re
import tomllib

import click
from click.testing import CliRunner

from tests.docs.reference import all_commands
from tests.project import CHECKOUT
from truepass import cli
from truepass.cli.docs import TOPICS

# Words of the code, which no help explains.
UNEXPLAINED = r"\b(ledger|mutants?|laid over|both sides|each side|guards?|unearned|pinned|recurrence)\b"


def printed(*arguments):
    ran = CliRunner().invoke(cli.root, arguments)
    assert ran.exit_code == 0, ran.output
    return ran.output


def test_the_commands_that_most_people_need_come_first():
    def listed(*group):
        return re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", printed(*group, "--help"))

    assert listed()[:7] == ["init", "install", "verify", "look", "status", "audit", "skill"]
    assert listed("skill")[:4] == ["init", "eval", "review", "trigger"]
    assert "\nCheck a change:\n  verify " in printed("--help")
    evaluating = printed("skill", "eval", "--help")
    assert "\nHow much is run:\n  --dry-run " in evaluating and "\nOptions:\n  --evals " in evaluating


def test_all_help_is_in_sentences_and_our_words_are_explained():
    for path, command in all_commands():
        options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
        assert command.help and all((option.help or "").endswith(".") for option in options), path
        assert not re.findall(UNEXPLAINED, " ".join([command.help, *(option.help for option in options)])), path

    def explained(*path):
        return re.findall(r"(?m)^  (\w+)", printed(*path, "--help").partition("\nWords:\n")[2])

    assert explained("skill", "compare") == ["baseline", "iteration", "judge"]
    assert explained("issue", "open") == ["spec", "issue"]
    assert explained("init") == []


def test_docs_prints_the_manuals_own_pages_without_dead_links():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
    in_wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    for topic in TOPICS:
        page, text = (CHECKOUT / f"docs/{topic}.md").read_text(encoding="utf-8"), printed("docs", topic)
        assert all(example in text for example in re.findall(r"(?s)```.*?```", page))
        assert all(line in text for line in page.splitlines() if "[" not in line and "](" not in line)
        assert not re.findall(r"\]\([^)]*(?:\.md|#)", text)
        assert f"truepass docs {topic}" in printed("docs")
        assert in_wheel[f"docs/{topic}.md"] == f"truepass/cli/files/docs/{topic}.md"
    assert "app (`truepass docs app`)" in printed("docs", "settings")
    assert printed("docs", "spec") == printed("docs", "specs")


def test_an_error_in_a_file_names_the_page_with_its_format(project):
    project.commit({"spec.yaml": "scenes:\n  - nam: x\n", "evals.json": '{"evals": [{"id": 1}]}'})
    assert "format: truepass docs specs\n" in project.truepass("lint", "spec.yaml").out
    assert project.truepass("skill", "cases", "evals.json").err.endswith("format: truepass docs suites\n")
    project.write({"truepass.toml": "chek = 1"})
    assert project.truepass("verify", "--lang", "ko").err.endswith("보기: truepass docs settings\n")
