"""Stands in for Claude Code and its model, since the manual's examples make many runs.

With a skill that speaks of decisions it writes the notes that the example suite asks for. It fires on the words of its
description. Asked as a judge, it passes the question on to the scripted one.
"""

import json
import os
import sys

prompt, SKILL = sys.stdin.read(), ".claude/skills/notes/SKILL.md"
offered = os.listdir(".claude/skills") if os.path.isdir(".claude/skills") else []


def emit(**event):
    print(json.dumps(event), flush=True)


def call(name, **arguments):
    emit(type="assistant", message={"content": [{"type": "tool_use", "id": name, "name": name, "input": arguments}]})
    emit(type="user", message={"content": [{"type": "tool_result", "tool_use_id": name, "content": "Done"}]})


def ask_the_judge():
    import socket

    roles = {"system": sys.argv[sys.argv.index("--system-prompt") + 1], "user": prompt}
    body = json.dumps({"messages": [{"role": role, "content": text} for role, text in roles.items()]}).encode()
    with socket.create_connection(("127.0.0.1", int(os.environ["JUDGE_PORT"]))) as judge:
        judge.sendall(b"POST /v1/chat/completions HTTP/1.0\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))
        reply = judge.makefile("rb").read().partition(b"\r\n\r\n")[2]
    return json.loads(reply)["choices"][0]["message"]["content"]


def work():
    if offered and any(word in prompt for word in ("meeting", "standup", "notes skill")):
        call("Skill", skill="notes")
    is_told = False
    if offered:
        with open(SKILL, encoding="utf-8") as skill:
            is_told = "decision" in skill.read().rpartition("---")[2].lower()
    with open("notes.md", "w", encoding="utf-8") as notes:
        notes.write("## Decisions\nThe audit has no owner.\n" if is_told else "Some talk.\n")
    call("Write", file_path="notes.md", content="")
    return "Written."


emit(type="system", subtype="init", model="stand-in", skills=offered)
emit(type="result", subtype="success", result=ask_the_judge() if "--system-prompt" in sys.argv else work())
