"""The files that a run made, changed or deleted in its folder."""

import os
from contextlib import suppress

from truepass.agents.headless.driver import BaseDriver
from truepass.agents.headless.records import AgentRun
from truepass.system.filesets import File, entries_under, read_file

MOST_BYTES = 100 * 2**20
MOST_FILES = 2000
LONGEST_PATH = 512
"""In bytes. With the workspace's own path before it, a longer one may be more than the system takes."""

_NOT_OUTPUTS = frozenset({".git", "node_modules", "__pycache__", ".venv", ".pytest_cache"})


def with_files(outcome: AgentRun, driver: BaseDriver) -> AgentRun:
    """Return the outcome with the files that the run left. A probe, a question and a faulty run have none."""
    task = driver.task
    if outcome.fault or task.most_calls is not None or task.instructions is not None:
        return outcome
    if driver.work.is_symlink() or driver.place.is_symlink():
        # The agent has put a link in the place of its folder, and what is behind that is not its work.
        return outcome._replace(deleted=tuple(task.inputs))
    collector = _OutputCollector(driver)
    # The agent may have removed its folder.
    with suppress(OSError):
        for name, entry in entries_under(driver.work, skip=collector.skips):
            collector.add(name, entry)
    deleted = tuple(name for name in task.inputs if not os.path.lexists(driver.work / name))
    return outcome._replace(outputs=collector.outputs, deleted=deleted, unkept=tuple(collector.unkept))


class _OutputCollector:
    """Keeps the new and changed files within the limits, and the names of those that it cannot keep."""

    def __init__(self, driver: BaseDriver) -> None:
        self.outputs: dict[str, File] = {}
        self.unkept: list[str] = []
        self._room = MOST_BYTES
        self._work, self._inputs = driver.work, driver.task.inputs
        self._installed = {f"{driver.SKILLS}/{skill}" for skill in driver.task.skills}
        # A copy of these would let a check find the skill's own words.
        self._instructions = {files["SKILL.md"].data for files in driver.task.skills.values()}

    def skips(self, name: str) -> bool:
        if name in self._installed or name.rpartition("/")[2] in _NOT_OUTPUTS:
            return True
        if len(os.fsencode(name)) > LONGEST_PATH or not os.access(f"{self._work}/{name}", os.R_OK):
            self.unkept.append(name)
            return True
        return False

    def add(self, name: str, entry: os.DirEntry[str]) -> None:
        if not entry.is_file(follow_symlinks=False):
            self.unkept.append(name)
            return
        given, size = self._inputs.get(name), entry.stat().st_size
        may_be_unchanged = given is not None and len(given.data) == size
        if size > self._room and not may_be_unchanged:
            self.unkept.append(name)
            return
        file = read_file(entry)
        if file == given or file.data in self._instructions:
            return
        if len(self.outputs) < MOST_FILES:
            self.outputs[name] = file
            self._room -= size
        else:
            self.unkept.append(name)
