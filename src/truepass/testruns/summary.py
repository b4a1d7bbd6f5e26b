"""Reading the runners' own closing counts from output that may be coloured, prefixed, cut short or of several runs.

The hook imports this module, so it needs only the standard library and compiles no pattern before it is needed.
"""

import re

from truepass.testruns.closing_lines import RunnerCount, add_counts, corrected, find_lines
from truepass.testruns.records import Summary
from truepass.testruns.runners import RUNNERS, name_of

_LONGEST_WORDS = 240

_ESCAPES = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)


def strip_escapes(text: str) -> str:
    """Return the text without terminal escapes and control characters. Tabs stay, and every line ends in `\\n`."""
    if _has_controls(text):
        text = re.sub(_ESCAPES, "", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _has_controls(text: str) -> bool:
    """A search for each character is many times quicker than compiling the pattern, or than one pass of it."""
    return any(chr(code) in text for code in (*range(9), 11, 12, *range(14, 32), *range(127, 160)))


def read_summary(output: str, *, only: str = "") -> Summary | None:
    """Return the sum of what the runners in this output counted, or None if none says how its run ended.

    `only` names the one runner to count.
    """
    counts = _counts_by_runner(_without_go_events(strip_escapes(output)))
    if only:
        counts = {name: count for name, count in counts.items() if name == only}
    # A runner that found no test is named only if no runner found one.
    counts = {name: count for name, count in counts.items() if count.passed or count.failed or count.skipped} or counts
    if not (total := add_counts(counts.values())):
        return None
    return Summary(", ".join(counts), total.passed, total.failed, total.skipped, _one_line(total), total.counted)


def _counts_by_runner(output: str) -> dict[str, RunnerCount]:
    counts = {}
    for runner in RUNNERS:
        lines = find_lines(output, runner.rules)
        if lines and (count := corrected(runner.counter(lines), lines)):
            counts[name_of(runner, lines, output)] = count
    retold = {runner.name for runner in RUNNERS if not counts.keys().isdisjoint(runner.retold_by)}
    return {name: count for name, count in counts.items() if name not in retold}


def _without_go_events(text: str) -> str:
    """Return the output with the plain lines in the place of the events in which `go test -json` wraps them."""
    if '"Action":"output"' not in text:
        return text
    event = r'(?m)^\{"(?:Time":"[^"\n]*","Action|Action)":"output",(?:"\w+":"[^"\n]*",){1,2}"Output":"(.*)\\n".*'
    return re.sub(event, lambda found: found[1].replace("\\t", "\t"), text)


def _one_line(total: RunnerCount) -> str:
    said = [" ".join(words.strip("= \t").split()) for words in total.words[:_LONGEST_WORDS]]
    line = "; ".join(said)
    return line if len(line) <= _LONGEST_WORDS else line[: _LONGEST_WORDS - 1] + "…"
