"""Whatever tests a runner reports, in its own format, are read back."""

import json
from collections import Counter
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.testruns.test_summary import COUNTED
from truepass.repo.settings import Settings
from truepass.testruns.probe import Probe
from truepass.testruns.summary import read_summary, strip_escapes

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=25)
OUTCOMES = ("passed", "failed", "skipped")
identifiers = st.text("abZ_09가", min_size=1, max_size=6).map("t{}".format)
titles = st.lists(st.sampled_from([*"a 9가<&'\"#-.:\u2028", " # ", " - "]), max_size=6).map("".join).map("t{}x".format)
noise = st.lists(
    st.sampled_from(["", "Connecting...", "경고: 느림", "error: retrying", "3 files", "  at a.js:1:2"]), max_size=3
)


def pick(outcome, *words):
    return words[OUTCOMES.index(outcome)]


def tap(tests):
    lines = (
        f"{pick(end, 'ok', 'not ok', 'ok')} {n} - {name.replace('#', chr(92) + '#')}{pick(end, '', '', ' # SKIP')}"
        for n, (name, end) in enumerate(tests.items(), 1)
    )
    return [f"1..{len(tests)}", *lines], "{}"


def junit(tests):
    """Each suite is a document of its own, as when a command prints several reports."""
    inside = {"passed": "", "failed": "<failure/>", "skipped": "<skipped/>"}
    cases = (f"<testcase name={quoteattr(name)}>{inside[end]}</testcase>" for name, end in tests.items())
    return [f'<testsuite tests="1">{case}</testsuite>' for case in cases], "{}"


def go(tests):
    lines = [
        line
        for name, end in tests.items()
        for line in (f"=== RUN   {name}", f"--- {pick(end, 'PASS', 'FAIL', 'SKIP')}: {name} (0.00s)")
    ]
    return [*lines, f"{'FAIL' if 'failed' in tests.values() else 'ok  '}\tshop\t0.1s"], "shop::{}"


def go_json(tests):
    lines, ids = go(tests)
    events = ({"Action": "output", "Package": "shop", "Output": f"{line}\n"} for line in lines)
    return [json.dumps(event, separators=(",", ":"), ensure_ascii=False) for event in events], ids


def cargo(tests):
    count = Counter(tests.values())
    lines = [f"test {name} ... {pick(end, 'ok', 'FAILED', 'ignored')}" for name, end in tests.items()]
    closing = f"test result: ok. {count['passed']} passed; {count['failed']} failed; {count['skipped']} ignored"
    return [f"running {len(tests)} tests", *lines, "", closing], "{}"


def node(tests):
    count = Counter(tests.values())
    lines = [f"{pick(end, '✔', '✖', '﹣')} {name} (1.5ms){pick(end, '', '', ' # SKIP')}" for name, end in tests.items()]
    counts = [f"ℹ {word} {count[end]}" for word, end in zip(("pass", "fail", "skipped"), OUTCOMES, strict=True)]
    return [*lines, f"ℹ tests {len(tests)}", *counts], "{}"


def pytest_(tests):
    lines = [f"test_a.py::{name} {end.upper()} [ 50%]" for name, end in tests.items()]
    closing = ", ".join(f"{count} {end}" for end, count in Counter(tests.values()).items())
    return [*lines, f"=== {closing} in 0.1s ==="], "test_a.py::{}"


def unittest(tests):
    count = Counter(tests.values())
    lines = [f"{name} (a.T.{name}) ... {pick(end, 'ok', 'FAIL', 'skipped')}" for name, end in tests.items()]
    for name in (name for name, end in tests.items() if end == "failed"):
        lines += ["=" * 70, f"FAIL: {name} (a.T.{name})", "-" * 70, "AssertionError"]
    closing = f"FAILED (failures={count['failed']}, skipped={count['skipped']})"
    return [*lines, "-" * 70, f"Ran {len(tests)} tests in 0.1s", "", closing], "a.T.{}"


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    (root / "go.mod").write_text("module shop\n")
    return Probe(root=root, cwd=root, scratch=tmp_path_factory.mktemp("scratch"), settings=Settings())


def dressed(lines, style):
    """As a terminal, or Windows, gets them."""
    return "".join(style.format(line) for line in lines)


styles = st.sampled_from(["{}\n", "{}\r\n", "\x1b[32m{}\x1b[0m\n"])


@pytest.mark.parametrize("runner", [tap, junit, node, go, go_json, cargo, pytest_, unittest])
@seeded
@given(st.data(), noise, noise, styles)
def test_a_report_is_read_back(probe, runner, data, before, after, style):
    names = titles if runner in (tap, junit, node) else identifiers
    tests = data.draw(st.dictionaries(names, st.sampled_from(OUTCOMES), min_size=1, max_size=5))
    lines, ids = runner(tests)
    results = probe.read(dressed([*before, *lines, *after], style))
    assert {case.id: case.outcome for case in results.cases} == {ids.format(name): end for name, end in tests.items()}
    assert bool(results.summary.failed) == ("failed" in tests.values())
    if results.summary.counted and runner not in (go, go_json):
        assert results.summary[1:4] == tuple(map(Counter(tests.values()).__getitem__, OUTCOMES))


@seeded
@given(st.data(), st.sampled_from([tap, junit, node, go, go_json, cargo, pytest_, unittest]))
def test_a_report_that_lost_lines_never_turns_a_failed_test_into_a_pass(probe, data, runner):
    tests = data.draw(st.dictionaries(identifiers, st.sampled_from(OUTCOMES), min_size=1, max_size=4))
    lines, ids = runner(tests)
    text = dressed([line for line in lines if data.draw(st.booleans())], "{}\n")
    passed = {case.id for case in probe.read(text).cases if case.outcome == "passed"}
    assert passed <= {ids.format(name) for name, end in tests.items() if end == "passed"}


@settings(seeded, max_examples=100)
@given(st.sampled_from(COUNTED), noise, styles, st.sampled_from(["", "[web] ", "api-1  | ", "2026-01-02T03:04:05.6Z "]))
def test_a_closing_count_is_the_same_in_any_dress(sample, before, style, prefix):
    _runner, text, *counts = sample
    summary = read_summary(dressed([*before, *(prefix + line for line in text.split("\n"))], style))
    assert list(summary[1:4]) == counts


@seeded
@given(st.sampled_from(COUNTED), st.integers(2, 4))
def test_runs_add_up(sample, times):
    _runner, text, passed, failed, _skipped = sample
    summary = read_summary("\n".join([text] * times))
    assert (bool(summary.passed), bool(summary.failed)) == (bool(passed), bool(failed))
    assert passed <= summary.passed <= passed * times


@seeded
@given(st.text(st.sampled_from("\x1b[]0;m\x07\\\r\n\x00\x9ba가")), st.sampled_from([0, 2**16]))
def test_stripping_leaves_no_control_character_in_a_text_of_any_length(text, padding):
    stripped = strip_escapes("a" * padding + text)
    assert stripped == "a" * padding + strip_escapes(text)
    assert stripped.replace("\n", "").isprintable()


def test_subtests_nested_beyond_reason_are_still_read(probe):
    lines = [f"{' ' * depth}not ok 1 - level" for depth in range(2000, -1, -1)]
    assert probe.read(dressed([*lines, "1..1"], "{}\n")).cases[0].outcome == "failed"
