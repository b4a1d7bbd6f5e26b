"""Finding the lines with which a test runner closes its run, and reading their numbers. No runner is named here."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

# No runner closes with a longer line, and the bound keeps the time linear whatever the patterns do.
_LONGEST_LINE = 600
_MOST_PREFIXES = 3
# What a wrapper puts before each line of a runner.
_PREFIX = (
    r"\[[^\]]{1,60}\] "  # concurrently, mise, Maven's log levels
    r"|[\w.-]+ +\| "  # docker compose
    r"|(?:[^\t]*\t){0,2}\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z "  # CI logs
    r"|#\d+ \d+\.\d+ "  # docker build
    r"|\d+:(?!\d\d )"  # grep -n
    r"|(?!(?i:error|warn|warning|info|note|expected|received|actual|got|want): )"  # a message, not a package
    r"(?:[\w@./-]+ )?[\w@./#:-]+(?<!:\d)(?<!:\d\d)(?<!:\d\d\d): "  # turbo, pnpm -r, lerna; not grep's FILE:LINE:
    r"|│ "
)
_MEANINGS = {
    "passed": "pass passed passing succeeded success xpassed flaky risky",
    "failed": "fail failed failing failure failures error errors cancelled interrupted invalid timed uncaught"
    " unhandled unexpected exec",
    "skipped": "skip skips skipped pending pendings todo todos ignored xfailed expected known did not excluded"
    " omissions incomplete",
    "total": "total test tests example examples spec specs runs run completed doctest doctests property properties"
    " feature features",
}
_MEANING = {word: meaning for meaning, words in _MEANINGS.items() for word in words.split()}


class Rule(NamedTuple):
    """One kind of line that a runner prints."""

    kind: str
    """What the line says:

    - `count`: tests to add up.
    - `part`: the same, in words so plain that they count only beside another line of this runner.
    - `rest`: the same, but without the passes, so that alone it tells something only if it counts a failure.
    - `sign`: only that this runner printed the output.
    - `empty`: there was no test to run.
    - `floor`: failed files. A file that did not load has no failed test to show for it.
    - `alarm`: something failed, whatever the counts say.
    - `early`: a failure printed on the way, believed only where the closing count is cut off.

    Any other kind is for the runner's own counting function.
    """
    cue: str
    """Text that every such line holds. The Stop hook is timed, so a pattern is compiled only where its cue is found."""
    pattern: str
    """The whole line, without a wrapper's prefix and trailing space."""
    cue_is_last: bool = False
    """The line ends with the cue. This tells `2 passed` from the lines of the many runners that say more."""


class ClosingLine(NamedTuple):
    offset: int
    kind: str
    text: str
    stream: str
    """The prefix that a wrapper gave it. Runs that print at once have different ones."""


class RunnerCount(NamedTuple):
    """The fields mean what those of `Summary` do. `words` are the lines that the numbers came from."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    counted: bool = True
    words: tuple[str, ...] = ()


def find_lines(output: str, rules: Iterable[Rule]) -> list[ClosingLine]:
    """Return the lines of the output that match these rules, in their printed order."""
    return sorted([line for rule in rules if rule.cue in output for line in _matching(output, rule)])


def _matching(output: str, rule: Rule) -> Iterator[ClosingLine]:
    for offset, line in _lines_with(output, rule.cue):
        if rule.cue_is_last and not line.endswith(rule.cue):
            continue
        start = _start_of_match(line, rule.pattern)
        if start is not None:
            # A line number or a time differs from line to line of one stream.
            yield ClosingLine(offset, rule.kind, line[start:], stream=line[:start].lstrip("0123456789:-.TZ"))


def _lines_with(output: str, cue: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and the text of each line that holds the cue, without splitting a large output."""
    hit = output.find(cue)
    while hit >= 0:
        start, end = output.rfind("\n", 0, hit) + 1, output.find("\n", hit)
        if end < 0:
            end = len(output)
        if end - start <= _LONGEST_LINE:
            yield start, output[start:end].rstrip()
        hit = output.find(cue, end)


def _start_of_match(line: str, pattern: str) -> int | None:
    """Return the length of the wrappers' prefixes after which the pattern matches the rest of the line."""
    matches = _compiled(pattern).fullmatch
    if matches(line):
        return 0
    return next((start for start in _ends_of_prefixes(line) if matches(line, start)), None)


@lru_cache(maxsize=1024)
def _ends_of_prefixes(line: str) -> tuple[int, ...]:
    """Return where each of the line's prefixes ends. Many rules ask this of the same line."""
    ends = [0]
    while len(ends) <= _MOST_PREFIXES and (prefix := _compiled(_PREFIX).match(line, ends[-1])):
        ends.append(prefix.end())
    return tuple(ends[1:])


# The cache of `re` itself takes longer than a match does.
_compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)


def of_kind(lines: list[ClosingLine], *kinds: str) -> list[ClosingLine]:
    return [line for line in lines if line.kind in kinds]


def add_up_lines(lines: list[ClosingLine]) -> RunnerCount | None:
    """Count a runner whose lines only need adding up, as most runners' do."""
    counting = ["count", "rest"]
    if of_kind(lines, "count", "sign", "empty", "floor"):
        counting.append("part")
    total = add_counts(count_in(line.text) for line in of_kind(lines, *counting))
    if total and (total.passed or total.failed or of_kind(lines, "count", "sign", "empty")):
        return total
    return None


def corrected(count: RunnerCount | None, lines: list[ClosingLine]) -> RunnerCount | None:
    """Apply the `empty`, `floor`, `alarm` and `early` lines, which mean the same for every runner, to its count."""
    if count is None and (empty := of_kind(lines, "empty")):
        count = RunnerCount(words=(empty[-1].text,))
    floors, alarms = of_kind(lines, "floor"), of_kind(lines, "alarm")
    least_failed = sum(numbers_in(line.text).get("failed", 0) for line in floors)
    if alarms:
        least_failed = max(least_failed, 1)
    known = count or RunnerCount(counted=False)
    if least_failed > known.failed:
        return known._replace(failed=least_failed, words=(*known.words, (floors or alarms)[-1].text))
    if count is None and (early := of_kind(lines, "early")):
        return RunnerCount(failed=len({line.text for line in early}), counted=False, words=(early[-1].text,))
    return count


def add_counts(counts: Iterable[RunnerCount]) -> RunnerCount | None:
    """Return the sum of the counts, or None if there are none."""
    if not (parts := list(counts)):
        return None
    return RunnerCount(
        sum(part.passed for part in parts),
        sum(part.failed for part in parts),
        sum(part.skipped for part in parts),
        all(part.counted for part in parts),
        tuple(words for part in parts for words in part.words),
    )


def count_in(text: str, total: int | None = None) -> RunnerCount:
    """Return what one line counts. Where it names no passes, they are what is left of the total."""
    numbers = numbers_in(text)
    failed, skipped = numbers.get("failed", 0), numbers.get("skipped", 0)
    if total is None:
        total = numbers.get("total", 0)
    passed = numbers.get("passed", max(0, total - failed - skipped))
    return RunnerCount(passed, failed, skipped, words=(text,))


def first_number(text: str) -> int:
    return int(re.findall(r"\d+", text)[0])


def numbers_in(text: str) -> dict[str, int]:
    """Return the numbers in a line under the keys `passed`, `failed`, `skipped` and `total`."""
    text = text.lower().replace("expected failures", "expected").replace("unexpected successes", "unexpected")
    numbers: dict[str, int] = {}
    for word, number in _words_and_numbers(text):
        if meaning := _MEANING.get(word):
            numbers[meaning] = numbers.get(meaning, 0) + int(number)
    return numbers


def _words_and_numbers(text: str) -> list[tuple[str, str]]:
    if _has_word_first(text):
        return re.findall(r"([a-z]+)[:= ] *(\d+)", text)
    if text.startswith("[  "):
        # `[  passed  ] 3 tests.`
        return re.findall(r"([a-z]+) +\] (\d+)", text)
    if "(" in text or "subtest" in text or " of " in text:
        # These are parts of a count already given, as in `3 passed (1 flaky)`.
        text = re.sub(r"(?<!^ok) \([^()]*\)|\d+ subtests? passed|\d+ of \d+", "", text)
    # `3 passed`, `3 tests passed` and `3 examples`.
    found = re.findall(r"(\d+) (?:(?:sub)?tests? (?=pass|fail|skip|todo)|hooks? )?([a-z]+)", text)
    return [(word, number) for number, word in found]


def _has_word_first(text: str) -> bool:
    """Whether a line counts as `# pass 3`, `failed: 2` or `errors=1` do."""
    if text.startswith(("# ", "ℹ ")):
        return True
    if ":" not in text and "=" not in text:
        return False
    return bool(
        re.search(r"(?:total|failed|passed|succeeded|skipped|run|assertions): +\d+(?![\d ]* [a-z])|\w=\d", text)
    )
