"""Errors are messages: none is raised as English text, and each phrase that the code names can be filled in."""

import ast
import pickle
import re
from functools import cache
from string import Formatter

import pytest

from tests.test_architecture import last_word, nodes
from truepass.core.errors import InputError
from truepass.core.messages import LANGUAGES, message_of, phrases, say
from truepass.core.messages.recorded import recognised

OUR_BUGS = {"AssertionError", "AttributeError", "NotImplementedError", "RuntimeError", "TypeError"}
NEVER_SHOWN = (
    "agents/codex/scripts/",
    "specs/plans/literals.py",
    "system/confinement/",
    "verify/reach/",
)
"""Their errors only choose another way, and their words are for whoever debugs that."""


@cache
def calls_and_raises():
    return nodes(ast.Call, ast.Raise)


def each(kind):
    return [(name, node) for name, node in calls_and_raises() if isinstance(node, kind)]


def is_english(expression):
    """Whether it is text with words of ours, such as `f"{path}: no such file"`, alone or as a part."""
    if isinstance(expression, ast.Constant):
        return isinstance(expression.value, str) and bool(re.search(r"[a-z] [a-z]| [a-z]{2}", expression.value))
    is_text = isinstance(expression, ast.JoinedStr | ast.BinOp | ast.IfExp | ast.BoolOp)
    return is_text and any(map(is_english, ast.iter_child_nodes(expression)))


def test_no_error_for_the_user_is_raised_with_english_text():
    raised = [(name, node.exc) for name, node in each(ast.Raise) if isinstance(node.exc, ast.Call)]
    made = [(name, node) for name, node in each(ast.Call) if last_word(node.func) in ("InputError", "error", "fail")]
    in_english = {
        f"{name}:{call.lineno}"
        for name, call in raised + made
        if last_word(call.func) not in OUR_BUGS and not name.startswith(NEVER_SHOWN)
        if any(map(is_english, call.args))
    }
    assert sorted(in_english) == [], 'raise these with say("topic.name"), and write the phrase in both languages'


def fields_of(key, lang):
    """The fields of a phrase, or None if there is no such phrase."""
    topic, *names = key.split(".")
    phrase = phrases(topic, lang)
    for name in names:
        phrase = phrase.get(name, {})
    text = phrase.get("other") if isinstance(phrase, dict) else phrase
    return None if text is None else {name for _, name, _, _ in Formatter().parse(text) if name}


def test_each_phrase_that_the_code_names_exists_and_gets_its_fields():
    faults = []
    for name, call in each(ast.Call):
        if last_word(call.func) != "say" or not call.args or not isinstance(call.args[0], ast.Constant):
            continue
        key, given = call.args[0].value, {keyword.arg for keyword in call.keywords}
        for lang in LANGUAGES:
            needed = fields_of(key, lang)
            # `**values` has no name, and may hold any field.
            if needed is None or not (needed <= given or None in given):
                faults.append(f"{name}:{call.lineno} {key} ({lang})")
    assert faults == []


def test_an_error_that_wraps_others_keeps_both_languages_through_pickle():
    inner = ValueError(say("errors.file.unreadable", path="a.toml", reason=OSError("Stale {handle}")))
    error = pickle.loads(pickle.dumps(InputError(say("errors.at", place="app", problem=inner))))
    assert str(error) == "app: a.toml: cannot be read: Stale {handle}"
    assert message_of(error).text("ko") == "app: a.toml: 읽을 수 없습니다: Stale {handle}"


@pytest.mark.parametrize(
    ("recorded", "korean"),
    [
        ("no answer within 0.5 s", "0.5초 안에 답이 없었습니다"),
        (
            "the case's set-up failed: make exited 2: {no rule}",
            "케이스 준비에 실패했습니다: make: 종료 코드 2: {no rule}",
        ),
        ("it loaded pdf; it read /a", "pdf 스킬을 불러왔습니다; /a 경로를 읽었습니다"),
        ("exit 1: the agent's own words; and more", "exit 1: the agent's own words; and more"),
    ],
)
def test_the_recorded_reason_for_a_failed_run_is_told_in_either_language(recorded, korean):
    assert recognised(recorded).texts() == {"en": recorded, "ko": korean}
