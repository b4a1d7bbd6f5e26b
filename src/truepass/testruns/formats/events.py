"""What the probes in `inject` wrote: a line of JSON for each event, in a file for each runner that started."""

import json
from pathlib import Path

from truepass.testruns.formats.reported import ReportedTest

_DIED = "The runner's process ended during this test."


def read_events(folder: Path) -> dict[str, list[ReportedTest]]:
    """Return the tests of each runner. A test that started and never ended has failed."""
    runners: dict[str, list[ReportedTest]] = {}
    for path in sorted(folder.glob("*.jsonl")):
        tests: list[ReportedTest] = []
        seconds: dict[str, float] = {}
        running: dict[str, ReportedTest] = {}
        for line in path.read_bytes().splitlines():
            try:
                event = json.loads(line)
            except ValueError:
                # A process that was killed may have left half a line.
                continue
            if "runner" in event:
                tests = runners.setdefault(event["runner"], [])
            elif event["outcome"] == "started":
                running[event["id"]] = ReportedTest(event["id"], "failed", event.get("file"), _DIED, ends_run=True)
            else:
                running.pop(event["id"], None)
                if event.get("seconds") is not None:
                    seconds[event["id"]] = event["seconds"]
                if event["outcome"] != "ended":
                    details = (event.get("file"), event.get("message", ""), event.get("origin"))
                    flags = (event.get("was_retried", False), event.get("is_unexpected_pass", False))
                    tests.append(ReportedTest(event["id"], event["outcome"], *details, *flags))
        tests += running.values()
        tests[:] = (test._replace(seconds=seconds.get(test.id, test.seconds)) for test in tests)
    return runners
