"""A value that YAML ends at a ` #` is never used in part without a word."""

import pytest

import truepass
from truepass.core.errors import InputError
from truepass.specs.lint import lint_file

SPEC = """\
title: Orders
scenes:
  - name: {name}
    if_broken: another state is shown
    run: {run}
    timeout: 30s #slow
    expect:
      exit: 0 #success
      stdout:
        contains: {text}
"""


def cuts(problems):
    return [(each.line, str(each.severity)) for each in problems if each.rule == "cut_value"]


def lint(tmp_path, name="an order ships", run="python shop.py", text="shipped"):
    (path := tmp_path / "orders.yaml").write_text(SPEC.format(name=name, run=run, text=text), encoding="utf-8")
    return lint_file(path, root=tmp_path).problems


@pytest.mark.parametrize(
    "text", ["Order #123 shipped", "color #fff", "주문 #1", "3 #items", "\n          - to #general"]
)
def test_an_expectation_that_is_cut_is_an_error(tmp_path, text):
    assert [severity for _line, severity in cuts(lint(tmp_path, text=text))] == ["error"]


def test_the_error_shows_the_quoted_form_which_is_accepted(tmp_path):
    (problem,) = lint(tmp_path, text="Ann's order #123")
    assert "'Ann''s order #123'" in str(problem.message)
    assert not lint(tmp_path, text="'Ann''s order #123'")


@pytest.mark.parametrize("text", ["OK  # why", "OK # why", "OK  #why", "OK #TODO more", "'Order' #123", "a#1"])
def test_a_real_comment_is_fine(tmp_path, text):
    assert not cuts(lint(tmp_path, text=text, run="python shop.py #fast"))


@pytest.mark.parametrize(
    ("parts", "line"),
    [({"text": "Order # 123"}, 10), ({"name": "order #123 ships"}, 3), ({"run": 'python shop.py "Order #1"'}, 5)],
)
def test_what_is_unclear_or_is_no_expectation_is_a_warning(tmp_path, parts, line):
    assert cuts(lint(tmp_path, **parts)) == [(line, "warning")]


@pytest.mark.parametrize("line", ["prompt: Close issue #12", "prompt: Hi\n  assertions:\n  - contains: #12"])
def test_a_suite_with_a_cut_prompt_or_check_is_refused(tmp_path, line):
    (path := tmp_path / "evals.yaml").write_text(f"- {line}\n")
    with pytest.raises(InputError, match=r"evals.yaml:\d: .*#12'"):
        truepass.read_cases(path)


def test_a_skills_description_and_a_cases_name_get_a_warning(tmp_path):
    (tmp_path / "evals").mkdir()
    (tmp_path / "SKILL.md").write_text("---\nname: notes  # short\ndescription: Posts to #general\n---\nPost it.\n")
    (tmp_path / "evals/evals.yaml").write_text("- prompt: Post the notes  # plain\n  name: case #1\n")
    assert cuts(truepass.lint_skill(tmp_path).problems) == [(3, "warning"), (2, "warning")]
