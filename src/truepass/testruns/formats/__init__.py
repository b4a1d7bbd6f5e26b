"""One reader for each way in which runners report single tests.

`read_printed` chooses among the readers of printed output. `events`, `reports` and `junit` read files, and `probe`
calls them.
"""

from collections.abc import Collection
from pathlib import Path

from truepass.testruns.formats import bun, cargo, deno, go, node, python, tap
from truepass.testruns.formats.reported import ReportedTest


def read_printed(
    output: str, runners: Collection[str], *, root: Path, cwd: Path, probed: bool
) -> dict[str, list[ReportedTest]]:
    """Return the tests that the output names, by runner. `runners` are those whose closing lines it holds.

    `probed` says that a probe has reported from inside a runner. What looks like another runner's report may then be
    something that a test printed, so it is read only with that runner's closing lines.
    """
    found = {"go": go.read_go(output, root, cwd)}
    if "pytest" in runners:
        found["pytest"] = python.read_conftest_failure(output)
        if not probed:
            found["pytest"] += python.read_pytest(output)
    if "unittest" in runners and not probed:
        found["unittest"] = python.read_unittest(output)
    if "cargo" in runners or "nextest" in runners or (not probed and cargo.has_started(output)):
        found["cargo"] = cargo.read_cargo(output, cwd)
    if "bun" in runners:
        found["bun"] = bun.read_bun(output, root, cwd)
    if "deno" in runners:
        found["deno"] = deno.read_deno(output, root, cwd)
    elif not runners and not probed:
        found["deno"] = deno.read_failed_check(output)
    if "node:test" in runners:
        found["node:test"] = node.read_node_report(output) or tap.read_tap(output)
    elif "tape" in runners or not (probed or any(found.values())):
        found["TAP"] = tap.read_tap(output)
    return found
