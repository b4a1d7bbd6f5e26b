"""A check that is a script. It runs in a copy of the folder that the agent left, and writes only there."""

import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from truepass.agents.headless.confinement import own_temporary_folder, refused_path
from truepass.agents.headless.fixtures import SetupFailed, write_folder
from truepass.agents.headless.records import AgentRun
from truepass.agents.headless.scripts import anchored
from truepass.agents.trace import Prompt
from truepass.core.messages import say
from truepass.skills.evals.records import CodeGrade
from truepass.skills.runs import traces
from truepass.skills.runs.stored import encoded_for_grading
from truepass.system.confinement.writes import only_writing_to
from truepass.system.filesets import Files
from truepass.system.full_disk import check_room
from truepass.system.process import shell
from truepass.system.process.relay import run_watched
from truepass.system.process.supervised import Finished
from truepass.system.scratch import remove

TIMEOUT = 120.0

_PROGRAM_NOT_FOUND = r"\S*sh: (?:line )?1: [\w-]+: (?:command )?not found"
"""Matches `sh: 1: jq: not found`, but not a missing file such as `./made.sh`, which the agent was to write."""
_INTERPRETERS = {"py": "python3", "sh": "bash", "js": "node"}
"""By the last two letters of the script's name, so that `js` covers `.mjs`."""


class ScriptRunner:
    def __init__(self, folders: Sequence[Path], scratch: Path, opened: Sequence[str] = ()) -> None:
        """A script is looked for in the `folders`: the skill's, then the suite's. It may also write to `opened`."""
        self._folders, self.scratch, self._opened = folders, scratch, opened

    def run(self, command: str, files: Files, answer: str, outcome: AgentRun, *, undecided: int = -1) -> CodeGrade:
        """Run the script among the files. Exit 0 passes and any other fails, unless the script itself could not run.

        `undecided` is an exit code by which it says so. Raises OSError.
        """
        line = _with_interpreter(anchored(command, self._folders, unless=() if "evals/" in command else files))
        place = Path(tempfile.mkdtemp(dir=self.scratch))
        writable = [str(place), *self._opened]
        try:
            env = _set_up(place, files, answer, outcome)
            # A suite comes with its skill, and its script may run the code that the agent wrote.
            argv = only_writing_to(writable, shell(line)) or shell(line)
            finished = run_watched(argv, cwd=place / "work", env=env, timeout=TIMEOUT, stdin=place / "answer")
            if finished.exit_code:
                check_room(place)
        finally:
            remove(place)

        code = finished.exit_code
        printed = f"{finished.output.strip()}\n{finished.stderr.strip()}".strip()[-500:]
        if code is None:
            return CodeGrade(None, say("skills.evidence.script_unfinished", seconds=f"{TIMEOUT:g}", printed=printed))
        refused = refused_path(f"{finished.output}\n{finished.stderr}", place / "work", writable)
        if code and refused:
            return CodeGrade(None, say("skills.evidence.script_refused", path=refused))
        if code < 0 or code == undecided or self._is_broken(line, finished, outcome):
            return CodeGrade(None, say("skills.evidence.script_broken", code=code, printed=printed))
        return CodeGrade(code == 0, say("skills.evidence.script", code=code, printed=printed))

    def _is_broken(self, line: str, finished: Finished, outcome: AgentRun) -> bool:
        """Whether the script stopped on a fault of its own or of the machine, and not on one in the agent's work."""
        # The shell's codes for a command that cannot be executed, and for one that is not found.
        if finished.exit_code in (126, 127):
            is_the_users = any(str(folder.absolute()) in line for folder in self._folders)
            return is_the_users or re.match(_PROGRAM_NOT_FOUND, finished.stderr) is not None
        frames = re.findall(r'(?m)^  File "(.*)", line \d+', finished.stderr)
        if not frames or not _is_mistake_in_python(finished.stderr, outcome):
            return False
        return any(Path(frames[-1]).is_relative_to(folder.absolute()) for folder in self._folders)


def _with_interpreter(line: str) -> str:
    """Put an interpreter before a script that is not executable, as in `python3 /skill/evals/check.py`."""
    script = re.match(r"(?:'(/[^']+\.(?:py|sh|m?js))'|(/\S+\.(?:py|sh|m?js)))(?=\s|$)", line)
    if not script:
        return line
    path = script[1] or script[2]
    return line if os.access(path, os.X_OK) else f"{_INTERPRETERS[path[-2:]]} {line}"


def _set_up(place: Path, files: Files, answer: str, outcome: AgentRun) -> dict[str, str]:
    """Write the agent's folder, answer and trace into `place`, and return the environment that points to them."""
    (place / "work").mkdir()
    # A link whose place the agent has filled is not among them, so only a forged workspace could fail here.
    with suppress(SetupFailed):
        write_folder(place / "work", files, outcome.backdrop.rest)
    (place / "answer").write_bytes(answer.encode(errors="replace"))
    (place / "trace.json").write_bytes(encoded_for_grading(traces.stored(outcome.steps)))
    return {
        **os.environ,
        "TRUEPASS_ANSWER": str(place / "answer"),
        "TRUEPASS_TRACE": str(place / "trace.json"),
        "PWD": str(place / "work"),
        "PYTHONDONTWRITEBYTECODE": "1",
        **own_temporary_folder(place),
    }


def _is_mistake_in_python(stderr: str, outcome: AgentRun) -> bool:
    """A missing module counts as a mistake unless a prompt names it: then the agent was to write it."""
    if re.search(r"(?m)^(?:Syntax|Indentation|Tab|Name)Error\b", stderr):
        return True
    lacking = re.search(r"(?m)^ModuleNotFoundError: No module named '(\w+)", stderr)
    asked = " ".join(step.text for step in outcome.steps if isinstance(step, Prompt))
    return lacking is not None and lacking[1] not in asked
