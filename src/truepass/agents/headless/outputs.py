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
    task, outputs, unkept, room = driver.task, dict[str, File](), list[str](), MOST_BYTES
    if outcome.fault or task.most_calls is not None or task.instructions is not None:
        return outcome
    if driver.work.is_symlink() or driver.place.is_symlink():
        # The agent has put a link in the place of its folder, and what is behind that is not its work.
        return outcome._replace(deleted=tuple(task.inputs))
    installed = {f"{driver.SKILLS}/{skill}" for skill in task.skills}
    # A copy of these would let a check find the skill's own words.
    instructions = {files["SKILL.md"].data for files in task.skills.values()}

    def skip(name: str) -> bool:
        if name in installed or name.rpartition("/")[2] in _NOT_OUTPUTS:
            return True
        if is_beyond := len(os.fsencode(name)) > LONGEST_PATH or not os.access(f"{driver.work}/{name}", os.R_OK):
            unkept.append(name)
        return is_beyond

    # The agent may have removed its folder.
    with suppress(OSError):
        for name, entry in entries_under(driver.work, skip=skip):
            given = task.inputs.get(name)
            size = entry.stat().st_size if entry.is_file(follow_symlinks=False) else None
            if size is None or (size > room and not (given and len(given.data) == size)):
                unkept.append(name)
            elif (file := read_file(entry)) != given and file.data not in instructions:
                if len(outputs) < MOST_FILES:
                    outputs[name], room = file, room - size
                else:
                    unkept.append(name)
    deleted = tuple(name for name in task.inputs if not os.path.lexists(driver.work / name))
    return outcome._replace(outputs=outputs, deleted=deleted, unkept=tuple(unkept))
