"""A check that is a script. It runs in a copy of the folder that the agent left, and writes only there."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from truepass.agents.headless.confinement import own_temporary_folder, refused_path
from truepass.agents.headless.records import AgentRun
from truepass.agents.headless.scripts import anchored
from truepass.agents.trace import Prompt
from truepass.core.messages import Message, say
from truepass.skills.runs import traces
from truepass.skills.runs.stored import encoded_for_grading
from truepass.system.filesets import Files, write_files
from truepass.system.full_disk import check_room
from truepass.system.process import shell
from truepass.system.process.relay import run_watched
from truepass.system.process.supervised import Finished
from truepass.system.process.writes import only_writing_to
from truepass.system.scratch import remove

TIMEOUT = 120.0

_INTERPRETERS = {"py": "python3", "sh": "bash", "js": "node"}


class ScriptRunner:
    def __init__(self, folders: Sequence[Path], scratch: Path, opened: Sequence[str] = ()) -> None:
        """A script is looked for in the `folders`: the skill's, then the suite's. It may also write to `opened`."""
        self._folders, self.scratch, self._opened = folders, scratch, opened

    def run(self, command: str, files: Files, answer: str, outcome: AgentRun) -> tuple[bool | None, Message]:
        """Exit 0 passes and any other fails, unless the script itself could not run. Raises OSError."""
        line = anchored(command, self._folders, unless=() if "evals/" in command else files)
        script = re.match(r"(?:'(/[^']+\.(?:py|sh|m?js))'|(/\S+\.(?:py|sh|m?js)))(?=\s|$)", line)
        if script and not os.access(path := script[1] or script[2], os.X_OK):
            line = f"{_INTERPRETERS[path[-2:]]} {line}"
        place = Path(tempfile.mkdtemp(dir=self.scratch))
        writable = [str(place), *self._opened]
        try:
            (place / "work").mkdir()
            write_files(place / "work", files)
            (place / "answer").write_bytes(answer.encode(errors="replace"))
            (place / "trace.json").write_bytes(encoded_for_grading(traces.stored(outcome.steps)))
            given = {"TRUEPASS_ANSWER": place / "answer", "TRUEPASS_TRACE": place / "trace.json", "PWD": place / "work"}
            env = {**os.environ, **{name: str(path) for name, path in given.items()}, "PYTHONDONTWRITEBYTECODE": "1"}
            env |= own_temporary_folder(place)
            # A suite comes with its skill, and its script may run the code that the agent wrote.
            argv = only_writing_to(writable, shell(line)) or shell(line)
            finished = run_watched(argv, cwd=place / "work", env=env, timeout=TIMEOUT, stdin=place / "answer")
            if finished.exit_code:
                check_room(place)
        finally:
            remove(place)
        printed = f"{finished.output.strip()}\n{finished.stderr.strip()}".strip()[-500:]
        if finished.exit_code is None:
            return None, say("skills.evidence.script_unfinished", seconds=f"{TIMEOUT:g}", printed=printed)
        refused = refused_path(f"{finished.output}\n{finished.stderr}", place / "work", writable)
        if finished.exit_code and refused:
            return None, say("skills.evidence.script_refused", path=refused)
        if finished.exit_code < 0 or self._is_broken(line, finished, outcome):
            return None, say("skills.evidence.script_broken", code=finished.exit_code, printed=printed)
        return finished.exit_code == 0, say("skills.evidence.script", code=finished.exit_code, printed=printed)

    def _is_broken(self, line: str, finished: Finished, outcome: AgentRun) -> bool:
        """Whether it stopped on a fault of the user's script or machine, and not on one in the agent's work."""
        if finished.exit_code in (126, 127):
            is_the_users = any(str(folder.absolute()) in line for folder in self._folders)
            return is_the_users or bool(
                re.match(r"\S*sh: (?:line )?1: [\w-]+: (?:command )?not found", finished.stderr)
            )
        places = re.findall(r'(?m)^  File "(.*)", line \d+', finished.stderr)
        asked = " ".join(step.text for step in outcome.steps if isinstance(step, Prompt))
        lacking = re.search(r"(?m)^ModuleNotFoundError: No module named '(\w+)", finished.stderr)
        is_mistake = re.search(r"(?m)^(?:Syntax|Indentation|Tab|Name)Error\b", finished.stderr) or (
            lacking and lacking[1] not in asked
        )
        return bool(is_mistake and places and any(Path(places[-1]).is_relative_to(f.absolute()) for f in self._folders))
