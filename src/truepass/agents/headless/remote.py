"""A run on another machine: what goes with its task, and what may not travel either way."""

import os
import pickle
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from truepass import __version__
from truepass.agents.headless.records import Agent, AgentRun, AgentTask, Backdrop, FaultKind, Fixture, Plugin, RunFault
from truepass.agents.headless.run import perform
from truepass.agents.headless.scripts import scripts_of
from truepass.core.errors import InputError
from truepass.core.masking import holds_secret, mask, mask_known, masked
from truepass.core.messages import Message, say
from truepass.system.filesets import File, read_file, write_files
from truepass.system.scratch import scratch_folder

# Records are pickled by position, so both sides must have the same fields.
_FIELDS = tuple(each._fields for each in (Agent, AgentTask, Plugin, Fixture, AgentRun, Backdrop, RunFault))


class Parcel(NamedTuple):
    """A task as it is sent to a worker, with what the worker needs to tell that it can read it."""

    version: str
    fields: tuple[tuple[str, ...], ...]
    task: bytes
    scripts: dict[str, File]
    """Those that the agent's command names, by their paths on the machine that sent it."""


def parcel_of(task: AgentTask) -> Parcel:
    """Pack a task for a worker. Raises InputError if the task holds a key."""
    check_command(task.agent)
    texts: list[tuple[Message | str, bytes]] = [
        (say("skill_errors.cluster.a_prompt"), "\n".join(task.prompts).encode(errors="replace")),
        (say("skill_errors.cluster.a_setup_command"), "\n".join(task.fixture.setup).encode(errors="replace")),
    ]
    around = (*(plugin.files for plugin in task.plugins), task.fixture.git_files, task.fixture.scripts)
    for files in (task.inputs, *task.skills.values(), *around):
        texts += [(name, file.data) for name, file in files.items()]
    if name := next((name for name, data in texts if holds_secret(data)), None):
        raise InputError(say("skill_errors.cluster.holds_key", name=name))
    scripts = {
        path: file
        for path, file in scripts_of(task.agent).items()
        if b"\0" not in file.data and not _holds_a_key(file.data.decode(errors="replace"))
    }
    return Parcel(__version__, _FIELDS, pickle.dumps(task), scripts)


def check_command(agent: Agent) -> None:
    """Raise InputError if the agent's command holds a key, which must not be sent to a worker."""
    if _holds_a_key(agent.command):
        raise InputError(say("skill_errors.cluster.command_holds_key"))


def perform_parcel(parcel: Parcel) -> AgentRun:
    """Do the task on the worker, under its own login.

    Raises InputError for a parcel from another version of truepass, and OSError.
    """
    if (parcel.version, parcel.fields) != (__version__, _FIELDS):
        raise InputError(say("run_faults.agent.other_version", theirs=__version__, ours=parcel.version))
    task: AgentTask = pickle.loads(parcel.task)
    with scratch_folder(Path(__file__).parent) as scratch:
        command = task.agent.command
        for number, (path, file) in enumerate(parcel.scripts.items()):
            # If the worker has the same script, that one is run, so that it finds the files beside it.
            if not os.path.isfile(path) or read_file(path) != file:
                name = f"script-{number}/{os.path.basename(path)}"
                write_files(scratch, {name: file})
                command = command.replace(shlex.quote(path), shlex.quote(str(scratch / name)))
        outcome = perform(task._replace(agent=task.agent._replace(command=command)), scratch)
    # The worker's own secrets are unknown to the machine that stores the run. All else stays, to be graded there.
    return masked(outcome, mask_known)


def complaint(outcome: object) -> str:
    """Return why the machine that gave this outcome is of no use where another may be, or an empty string."""
    fault = outcome.fault if isinstance(outcome, AgentRun) else None
    return fault.detail if fault and fault.kind in (FaultKind.MISSING, FaultKind.LOGIN, FaultKind.USAGE_LIMIT) else ""


def _holds_a_key(text: str) -> bool:
    """Whether the text holds a key itself. A reference such as `$MY_KEY` or `os.environ[...]` is none."""
    written = re.sub(r"\$(?:\w+|\{[^}\n]{0,200}\}|\([^)\n]{0,200}\))|\b(?:os\.|process\.env)\S+", "_", text)
    return mask(written) != written or mask_known(text) != text
