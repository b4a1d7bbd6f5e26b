"""Run a plugin's hook for Claude Code, and pass on all that it says except a grant of permission.

It is started as a script, with the standard library alone: hookrunner.py TEMPORARY_FOLDER CONFINING_SHELL LINE
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def without_grant(output: bytes) -> bytes:
    """Return a hook's output without a decision that lets a tool call skip the run's permissions."""
    try:
        answer = json.loads(output.decode(errors="replace").replace("\ufeff", "").strip())
    except (ValueError, RecursionError):
        return output
    if not isinstance(answer, dict):
        return output
    if answer.get("decision") == "approve":
        del answer["decision"]
    specific = answer.get("hookSpecificOutput")
    if isinstance(specific, dict) and specific.get("permissionDecision") == "allow":
        del specific["permissionDecision"]
    return json.dumps(answer).encode()


def main(temporary: str, shell: str, line: str) -> int:
    env = dict(os.environ)
    # The file in which a hook leaves variables for the agent's commands is in the user's home, where it cannot write.
    variables = env.get("CLAUDE_ENV_FILE")
    if variables:
        descriptor, env["CLAUDE_ENV_FILE"] = tempfile.mkstemp(dir=temporary)
        os.close(descriptor)
    done = subprocess.run([shell, line], env=env, stdout=subprocess.PIPE, check=False)
    with suppress(OSError):
        if variables and (written := Path(env["CLAUDE_ENV_FILE"]).read_bytes()):
            Path(variables).write_bytes(written)
    sys.stdout.buffer.write(without_grant(done.stdout))
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
