"""A scripted agent for `--agent-command`. Its behaviour is the Python file named by its argument.

That file sees `prompt`, `skill` (the text of the installed SKILL.md, or None), `call` (how often the agent has been
started, this time included) and the functions below. It sets `answer`.
"""

import fcntl
import glob
import json
import os
import sys

steps, metrics = [], {}


def tool(name, output="", **arguments):
    key = str(len(steps))
    call = {"tool_call_id": key, "function_name": name, "arguments": arguments}
    steps.append({"tool_calls": [call], "observation": {"results": [{"source_call_id": key, "content": output}]}})


def write(path, text):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def fail(message, code=1):
    print(message, file=sys.stderr)
    sys.exit(code)


def text_of(path):
    with open(path, encoding="utf-8") as file:
        return file.read()


prompt, skills = sys.stdin.read(), sorted(glob.glob(".agents/skills/*/SKILL.md"))
skill = text_of(skills[0]) if skills else None
with open(f"{sys.argv[1]}.log", "a+", encoding="utf-8") as log:
    fcntl.flock(log, fcntl.LOCK_EX)
    files = sorted(os.path.join(folder, name)[2:] for folder, _, names in os.walk(".") for name in names)
    print(json.dumps({"prompt": prompt, "skill": skill, "files": files, "cwd": os.getcwd()}), file=log)
    log.seek(0)
    call = len(log.readlines())
answer = ""
exec(text_of(sys.argv[1]))
if steps or metrics:
    rows = [{"source": "agent", "message": "", **step} for step in (*steps, {"message": answer})]
    document = {"schema_version": "ATIF-v1.6", "agent": {"name": "scripted", "version": "1"}, "final_metrics": metrics}
    answer = json.dumps(document | {"steps": [{"step_id": number, **row} for number, row in enumerate(rows, 1)]})
print(answer)
