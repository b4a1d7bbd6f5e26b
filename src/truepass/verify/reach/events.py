"""What the code in `inject` wrote: a line of JSON for each event, in a file for each process.

`{"runtime": NAME}` says that measuring was alive.
`{"file": PATH, "watched": LINES}` says that a file was loaded, and which of its watched lines can be seen.
`{"file": PATH, "ran": LINES, "test": ID, "test_file": PATH}` says what ran, and for which test or file of tests.
`{"blind": REASON, "file": PATH}` says that executions may have been missed. Without a file it speaks for Node.
`{"outlived": ID}` says that a process was still there after this test, and so may have served later ones.
`{"started_process": ID}` says that this test ran another program, which may have been out of sight.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from truepass.testruns.records import RanTest
from truepass.verify.reach.watched import Runtime


class Dependents(NamedTuple):
    """The tests that may depend on an execution: one test, those of one file, or with neither any."""

    test: str = ""
    test_file: str = ""

    def include(self, test: RanTest) -> bool:
        if self.test:
            return self.test == test.id
        return not self.test_file or test.file in (self.test_file, None)


@dataclass
class Events:
    runtimes: set[str] = field(default_factory=set)
    visible: dict[str, set[int]] = field(default_factory=dict)
    """The lines that can be seen, for each file that was loaded."""
    ran: dict[str, dict[Dependents, set[int]]] = field(default_factory=dict)
    blind: set[str] = field(default_factory=set)
    """Paths of files, and names of runtimes."""
    tests_with_processes: set[str] = field(default_factory=set)


def read_events(folder: Path) -> Events:
    logs = [list(_events_in(path)) for path in folder.glob("*.jsonl")]
    outlived = {event["outlived"]: log for log in logs for event in log if "outlived" in event}
    found = Events()
    for log in logs:
        for event in log:
            if "runtime" in event:
                found.runtimes.add(event["runtime"])
            elif "started_process" in event:
                found.tests_with_processes.add(event["started_process"])
            elif "blind" in event:
                found.blind.add(event.get("file") or Runtime.NODE)
            elif "watched" in event:
                # A line that one build of the file hides may have run there.
                found.visible.setdefault(event["file"], set(event["watched"])).intersection_update(event["watched"])
            elif "ran" in event:
                dependents = Dependents(event.get("test") or "", event.get("test_file") or "")
                if outlived.get(dependents.test, log) is not log:
                    dependents = Dependents()
                found.ran.setdefault(event["file"], {}).setdefault(dependents, set()).update(event["ran"])
    return found


def _events_in(path: Path) -> Iterator[dict[str, Any]]:
    for line in path.read_bytes().splitlines():
        try:
            yield json.loads(line)
        except ValueError:
            # A process that was killed may have left half a line.
            continue
