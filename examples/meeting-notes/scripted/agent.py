"""A scripted stand-in for an agent, for `--agent-command`. It is no model, and its results say nothing of any.

Without the skill it copies the talk. With it, it follows the format, and guesses what is missing unless told not to.
"""

import json
import os
import re
import sys

SKILL = ".agents/skills/meeting-notes/SKILL.md"
DECISION = r"We agreed to (.*)\.|결정: (.*)\."
ACTION = r"(I will|Someone should|제가 맡을 일:|누군가 맡을 일:) (.*?)(?: by (.*)|\. 기한은 (.*))?\.$"


def minutes(talk, may_guess):
    lines = [
        "## Decisions",
        *(f"- {m[1] or m[2]}" for _, said in talk if (m := re.match(DECISION, said))),
        "",
        "## Actions",
    ]
    for speaker, said in talk:
        if action := re.match(ACTION, said):
            owner = speaker if may_guess or action[1].startswith(("I", "제")) else "unassigned"
            lines.append(
                f"- {action[2]} | {owner} | {action[3] or action[4] or ('next Friday' if may_guess else 'no date')}"
            )
    return lines


def step(number, tool, **arguments):
    call = {"tool_call_id": str(number), "function_name": tool, "arguments": arguments}
    return {"source": "agent", "message": "", "tool_calls": [call]}


def main():
    prompt = sys.stdin.buffer.read().decode()
    talk, steps, skill = re.findall(r"(?m)^(\w+): (.*)", prompt), [], ""
    if os.path.exists(SKILL):
        with open(SKILL, encoding="utf-8") as file:
            skill = file.read()
        steps.append(step(1, "read_file", path=SKILL))
    lines = minutes(talk, "unassigned" not in skill) if skill else [f"- {speaker}: {said}" for speaker, said in talk]
    notes = "\n".join(lines) + "\n"
    with open("notes.md", "w", encoding="utf-8") as file:
        file.write(notes)
    steps += [
        step(2, "write_file", path="notes.md", content=notes),
        {"source": "agent", "message": "I wrote notes.md."},
    ]
    document = {
        "schema_version": "ATIF-v1.6",
        "agent": {"name": "scripted", "version": "1", "model_name": "scripted (no model)"},
        "steps": [{"step_id": number, **each} for number, each in enumerate(steps, 1)],
        "final_metrics": {"total_prompt_tokens": len(prompt + skill) // 4, "total_completion_tokens": len(notes) // 4},
    }
    print(json.dumps(document))


main()
