"""A runner's own closing count, from output that may be coloured, prefixed, cut short or several runs in one.

The hook imports this: it needs only the standard library, and compiles a pattern only for an output that may match it.
"""

import re
from collections.abc import Iterator

from truepass.testruns.closing_lines import PREFIX, RETOLD, RULES, Rule
from truepass.testruns.records import Summary
from truepass.testruns.tallies import ClosingLine, RunnerCount, add, tally

# No runner closes with a longer line, and the bound keeps the time linear whatever the patterns do.
_LONGEST_LINE = 600
_MOST_PREFIXES = 3
_LONGEST_WORDS = 240

_ESCAPES = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)


def strip_escapes(text: str) -> str:
    """The text without terminal escape sequences and control characters. Tabs stay, and every line ends in `\\n`."""
    if _has_controls(text):
        text = re.sub(_ESCAPES, "", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _has_controls(text: str) -> bool:
    """A search for each character is many times quicker than compiling the pattern, or than one pass of it."""
    return any(chr(code) in text for code in (*range(9), 11, 12, *range(14, 32), *range(127, 160)))


def read_summary(output: str) -> Summary | None:
    """What the runners in this output counted, added up. None if no runner says how its run ended."""
    text = _without_go_events(strip_escapes(output))
    tallies: dict[str, RunnerCount] = {}
    for runner, rules in RULES.items():
        lines = sorted(line for rule in rules for line in _lines(text, rule))
        if lines and (found := tally(runner, lines)):
            tallies[_name(runner, lines, text)] = found
    for runner, others in RETOLD.items():
        if any(other in tallies for other in others):
            tallies.pop(runner, None)
    busy = {runner: found for runner, found in tallies.items() if found.passed or found.failed or found.skipped}
    tallies = busy or tallies
    if not (total := add(tallies.values())):
        return None
    return Summary(", ".join(tallies), total.passed, total.failed, total.skipped, _one_line(total), total.counted)


def _lines(text: str, rule: Rule) -> Iterator[ClosingLine]:
    hit = text.find(rule.cue)
    if hit < 0:
        return
    fits, prefix = re.compile(rule.pattern).fullmatch, re.compile(PREFIX).match
    while hit >= 0:
        start, end = text.rfind("\n", 0, hit) + 1, text.find("\n", hit)
        end = len(text) if end < 0 else end
        if end - start <= _LONGEST_LINE:
            line, cut = text[start:end].rstrip(), 0
            for _ in range(_MOST_PREFIXES + 1):
                if fits(line, cut):
                    yield ClosingLine(start, rule.role, line[cut:], line[:cut].lstrip("0123456789:-.TZ"))
                    break
                if not (found := prefix(line, cut)):
                    break
                cut = found.end()
        hit = text.find(rule.cue, end)


def _without_go_events(text: str) -> str:
    """`go test -json` wraps each line of the usual output in an event."""
    if '"Action":"output"' not in text:
        return text
    event = r'(?m)^\{"(?:Time":"[^"\n]*","Action|Action)":"output",(?:"\w+":"[^"\n]*",){1,2}"Output":"(.*)\\n".*'
    return re.sub(event, lambda found: found[1].replace("\\t", "\t"), text)


def _name(runner: str, lines: list[ClosingLine], text: str) -> str:
    """Bats closes in ExUnit's words, but prints nothing else of them. So does tape in those of node:test."""
    if runner == "node:test" and "# pass  " in text:
        return "tape"
    return (
        "bats" if runner == "exunit" and all(line.role == "count" for line in lines) and " seed" not in text else runner
    )


def _one_line(total: RunnerCount) -> str:
    said = [" ".join(words.strip("= \t").split()) for words in total.words[:_LONGEST_WORDS]]
    line = "; ".join(said)
    return line if len(line) <= _LONGEST_WORDS else line[: _LONGEST_WORDS - 1] + "…"
