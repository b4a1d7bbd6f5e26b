"""From one runner's closing lines to its count."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple


class ClosingLine(NamedTuple):
    place: int
    role: str
    text: str
    stream: str
    """The prefix that a wrapper gave it. Runs that print at once have different ones."""


class RunnerCount(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    counted: bool = True
    words: tuple[str, ...] = ()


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


def tally(runner: str, lines: list[ClosingLine]) -> RunnerCount | None:
    """None if these lines, which are in their printed order, do not tell how a run ended."""
    found = _READERS.get(runner, _plain)(lines)
    if found is None and (empty := _having(lines, "empty")):
        found = RunnerCount(words=(empty[-1].text,))
    floors, alarms = _having(lines, "floor"), _having(lines, "alarm")
    least = max(sum(_numbers(line.text).get("failed", 0) for line in floors), bool(alarms))
    if least > (found.failed if found else 0):
        found = found or RunnerCount(counted=False)
        return found._replace(failed=int(least), words=(*found.words, (floors or alarms)[-1].text))
    if found is None and (early := _having(lines, "early")):
        return RunnerCount(failed=len({line.text for line in early}), counted=False, words=(early[-1].text,))
    return found


def add(tallies: Iterable[RunnerCount]) -> RunnerCount | None:
    if not (parts := list(tallies)):
        return None
    return RunnerCount(
        sum(part.passed for part in parts),
        sum(part.failed for part in parts),
        sum(part.skipped for part in parts),
        all(part.counted for part in parts),
        tuple(words for part in parts for words in part.words),
    )


def _having(lines: list[ClosingLine], *roles: str) -> list[ClosingLine]:
    return [line for line in lines if line.role in roles]


def _numbers(text: str) -> dict[str, int]:
    """What `3 passed`, `Failures: 2`, `errors=1` and `# pass 3` count, by meaning."""
    text = text.lower().replace("expected failures", "expected").replace("unexpected successes", "unexpected")
    if re.search(r"(?:total|failed|passed|succeeded|skipped|run|assertions): +\d+(?![\d ]* [a-z])|\w=\d|^[#ℹ] ", text):
        pairs = re.findall(r"([a-z]+)[:= ] *(\d+)", text)
    elif text.startswith("[  "):
        pairs = re.findall(r"([a-z]+) +\] (\d+)", text)
    else:
        # Brackets hold parts of a count already given: `3 passed (1 flaky)`.
        text = re.sub(r"(?<!^ok) \([^()]*\)|\d+ subtests? passed|\d+ of \d+", "", text)
        found = re.findall(r"(\d+) (?:(?:sub)?tests? (?=pass|fail|skip|todo)|hooks? )?([a-z]+)", text)
        pairs = [(word, number) for number, word in found]
    numbers: dict[str, int] = {}
    for word, number in pairs:
        if meaning := _MEANING.get(word):
            numbers[meaning] = numbers.get(meaning, 0) + int(number)
    return numbers


def _count(text: str, total: int | None = None) -> RunnerCount:
    numbers = _numbers(text)
    failed, skipped = numbers.get("failed", 0), numbers.get("skipped", 0)
    rest = max(0, (numbers.get("total", 0) if total is None else total) - failed - skipped)
    return RunnerCount(numbers.get("passed", rest), failed, skipped, words=(text,))


def _first_number(text: str) -> int:
    return int(re.findall(r"\d+", text)[0])


def _plain(lines: list[ClosingLine]) -> RunnerCount | None:
    own = _having(lines, "count", "sign", "empty", "floor")
    found = add(_count(line.text) for line in _having(lines, "count", "rest", "part" if own else ""))
    if found and not _having(lines, "count") and not found.failed and not found.passed:
        return found if _having(lines, "sign", "empty") else None
    return found


def _unittest(lines: list[ClosingLine]) -> RunnerCount | None:
    runs: list[RunnerCount] = []
    waiting: dict[str, str] = {}
    for line in lines:
        if line.role == "ran":
            waiting[line.stream] = line.text
        elif ran := waiting.pop(line.stream, None):
            runs.append(_count(line.text, _first_number(ran))._replace(words=(f"{ran}: {line.text}",)))
        elif not line.text.startswith("OK"):
            runs.append(_count(line.text, 0))
    return add([*runs, *(RunnerCount(words=(ran,)) for ran in waiting.values() if not _first_number(ran))])


def _bun(lines: list[ClosingLine]) -> RunnerCount | None:
    runs: list[RunnerCount] = []
    waiting: dict[str, list[str]] = {}
    for line in _having(lines, "line", "errors", "ran"):
        if line.role != "ran":
            waiting.setdefault(line.stream, []).append(line.text.strip())
        elif "fail" in (said := ", ".join(waiting.pop(line.stream, []))) or not _first_number(line.text):
            runs.append(_count(said or line.text, _first_number(line.text)))
    said_by_stream = (", ".join(parts) for parts in waiting.values())
    return add([*runs, *(_count(said) for said in said_by_stream if "pass" in said and "fail" in said)])


def _karma(lines: list[ClosingLine]) -> RunnerCount | None:
    """It prints a running count, so only a browser's last line is its result."""
    if totals := _having(lines, "total"):
        return add(_count(line.text) for line in totals)
    runs = []
    for text in {line.text.partition("Executed")[0]: line.text for line in lines}.values():
        done, planned = map(int, re.findall(r"Executed (\d+) of (\d+)", text)[0])
        failed = sum(map(int, re.findall(r"\((\d+) FAILED\)", text)))
        skipped = sum(map(int, re.findall(r"\(skipped (\d+)\)", text)))
        broke = planned > 0 and " ERROR" in text
        if failed or broke or done + skipped >= planned:
            runs.append(RunnerCount(max(0, done - failed), max(failed, int(broke)), skipped, words=(text,)))
    return add(runs)


def _go(lines: list[ClosingLine]) -> RunnerCount | None:
    packages, tests = _having(lines, "package"), _having(lines, "test")
    ended = [line.text.split()[1] for line in tests]
    failures = [line.text for line in packages if line.text.startswith("FAIL")]
    passes = [line.text for line in packages if line.text.startswith("ok") and "[no tests to run]" not in line.text]
    if not packages and not tests and not _having(lines, "empty"):
        return None
    # `tail` may have cut off the package that failed, and left only the last word.
    failures = failures or [line.text for line in tests if "--- FAIL" in line.text]
    failures = failures or [line.text for line in _having(lines, "end")]
    if not packages:
        passes = [line.text for line in tests if "--- PASS" in line.text]
    elif ended and set(ended) == {"SKIP:"} and len(passes) == 1 and not failures:
        return RunnerCount(skipped=len(ended), words=(tests[-1].text,))
    words = failures or passes or [line.text for line in lines]
    return RunnerCount(len(passes), len(failures), counted=False, words=tuple(words))


def _gradle(lines: list[ClosingLine]) -> RunnerCount | None:
    if counted := add(_count(line.text) for line in _having(lines, "count")):
        return counted
    if unmatched := _having(lines, "unmatched"):
        return RunnerCount(words=(unmatched[-1].text,))
    if failed := _having(lines, "failed"):
        return RunnerCount(failed=1, counted=False, words=(failed[0].text,))
    tasks, built = _having(lines, "task"), _having(lines, "built")
    return RunnerCount(len(tasks), counted=False, words=(tasks[-1].text, built[-1].text)) if tasks and built else None


def _ctest(lines: list[ClosingLine]) -> RunnerCount | None:
    found = add(_count(line.text, int(line.text.split()[-1])) for line in _having(lines, "count"))
    skipped = len(_having(lines, "skip"))
    return found and found._replace(passed=max(0, found.passed - skipped), skipped=skipped)


def _xctest(lines: list[ClosingLine]) -> RunnerCount | None:
    """Every suite is counted again by the suites around it."""
    wholes = [line for before, line in pairwise(lines) if before.role == "whole"]
    return add(_count(line.text) for line in _having(wholes, "suite") or _having(lines, "suite")[-1:])


def _swift(lines: list[ClosingLine]) -> RunnerCount | None:
    """Swift Testing counts the issues of a failed run, not its failed tests."""
    return add(
        RunnerCount(failed=1, counted=False, words=(line.text,))
        if " failed after " in line.text
        else RunnerCount(_first_number(line.text), words=(line.text,))
        for line in lines
    )


def _dart(lines: list[ClosingLine]) -> RunnerCount | None:
    runs = []
    for line in _having(lines, "end"):
        numbers = {sign: int(number) for sign, number in re.findall(r" ([-+~])(\d+)", line.text)}
        failed = numbers.get("-", int("failed" in line.text))
        runs.append(RunnerCount(numbers["+"], failed, numbers.get("~", 0), words=(line.text,)))
    return add(runs)


def _prove(lines: list[ClosingLine]) -> RunnerCount | None:
    runs = []
    for files, result in pairwise(lines):
        if (files.role, result.role) == ("files", "result"):
            words = (",".join(files.text.split(",")[:2]), result.text)
            passed = RunnerCount(_numbers(words[0]).get("total", 0), words=words)
            runs.append(RunnerCount(failed=1, counted=False, words=words) if result.text.endswith("FAIL") else passed)
    return add(runs)


def _tap(lines: list[ClosingLine]) -> RunnerCount | None:
    plans, points = _having(lines, "plan"), _having(lines, "point")
    if not plans:
        points = [line for line in points if re.match(r"(?:not )?ok \d", line.text)]
        if [_first_number(line.text) - _first_number(points[0].text) for line in points[:2]] != [0, 1]:
            return None
    planned = sum(_first_number(line.text[3:]) for line in plans)
    if planned and not points:
        return None
    run = [line.text for line in points if not re.search(r"(?i)(?<!\\)# *(?:skip|todo\b)", line.text)]
    failed = sum(text.startswith("not") for text in run)
    words = f"{len(run) - failed} ok, {failed} not ok" + (f" of {planned} planned" if plans else "")
    return RunnerCount(len(run) - failed, failed, len(points) - len(run), planned == len(points), (words,))


_READERS: dict[str, Callable[[list[ClosingLine]], RunnerCount | None]] = {
    "unittest": _unittest,
    "bun": _bun,
    "karma": _karma,
    "go": _go,
    "gradle": _gradle,
    "ctest": _ctest,
    "xctest": _xctest,
    "swift": _swift,
    "dart": _dart,
    "prove": _prove,
    "TAP": _tap,
}
