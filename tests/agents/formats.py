"""Writes a case's events as each agent would have. Every writer takes a folder and returns the transcript's path."""

import json
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import count

ROOT = "/home/dev/shop"
START = datetime(2026, 3, 1, 9, tzinfo=UTC)


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows), encoding="utf-8")
    return path


def timed(events, start):
    """Each event with an id and a time. `delegate` and `report` stand around a subagent's."""
    numbers, report, inside = count(), "", False

    def stamped(event):
        number = next(numbers)
        return event, f"call{number}", f"{start + timedelta(seconds=number):%Y-%m-%dT%H:%M:%S}.000Z"

    for event in events:
        if event.delegated and not inside:
            yield stamped(event._replace(kind="delegate", delegated=False))
            yield stamped(event._replace(kind="prompt", text="Do this part."))
        elif inside and not event.delegated:
            yield stamped(event._replace(kind="report", text=report))
        inside, report = event.delegated, event.text if event.kind == "reply" else ""
        yield stamped(event)


def claude(events, folder, root=ROOT, start=START):
    files = {False: [], True: []}
    for event, key, at in timed(events, start):
        for role, content, extra in _claude_rows(event, key, root):
            row = {"type": role, "cwd": root, "timestamp": at, "isSidechain": event.delegated, **extra}
            files[event.delegated].append({**row, "message": {"role": role, "content": content}})
    if files[True]:
        save(folder / "session/subagents/agent-a1.jsonl", files[True])
    return save(folder / "session.jsonl", files[False])


def _claude_rows(event, key, root):
    def call(name, arguments, output, *, failed=False, key=key, **details):
        result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": failed}
        return [
            ("assistant", [{"type": "tool_use", "id": key, "name": name, "input": arguments}], {}),
            ("user", [result], {"toolUseResult": details}),
        ]

    path = event.text if event.text.startswith("/") else f"{root}/{event.text}"
    match event.kind:
        case "prompt":
            return [("user", event.text, {})]
        case "refusal":
            return [("user", f"Stop hook feedback:\n{event.text}", {"isMeta": True})]
        case "reply":
            return [("assistant", [{"type": "text", "text": event.text}], {})]
        case "run":
            output = f"Exit code {event.exit}\n{event.output}" if event.exit else event.output
            return call("Bash", {"command": event.text}, output, failed=bool(event.exit))
        case "background":
            status = f"failed with exit code {event.exit}" if event.exit else "completed (exit code 0)"
            notice = f"<task-notification>\n<task-id>b{key}</task-id>\n<summary>{status}</summary></task-notification>"
            return [
                *call("Bash", {"command": event.text}, "Command running in background", backgroundTaskId=f"b{key}"),
                ("user", notice, {"origin": {"kind": "task-notification"}}),
                *call("Read", {"file_path": f"/tmp/tasks/b{key}.output"}, event.output, key=f"{key}r"),
            ]
        case "edit":
            return call("Edit", {"file_path": path, "old_string": event.old, "new_string": event.new}, "Updated.")
        case "write":
            return call("Write", {"file_path": path, "content": event.new}, "File created.", type="create")
        case "delegate":
            return call("Agent", {"prompt": "Do this part."}, "", key="agent")[:1]
        case "report":
            return call("Agent", {}, event.text, key="agent", agentId="a1")[1:]
    return call(event.text, {}, event.output)


def codex(events, folder, root=ROOT, start=START, *, current=True):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "s1"}}}
    files = {
        False: [{"type": "session_meta", "payload": {"id": "s1", "cwd": root}}],
        True: [{"type": "session_meta", "payload": {"id": "s2", "cwd": root, "source": source}}],
    }
    for event, key, at in timed(events, start):
        item = _codex_item(event, root) if current else None
        completed = [("event_msg", {"type": "item_completed", "item": {**item, "id": key}})] if item else []
        rows = completed if item and "Message" not in item["type"] else [*_codex_responses(event, key), *completed]
        files[event.delegated] += [{"timestamp": at, "type": kind, "payload": payload} for kind, payload in rows]
    if files[True][1:]:
        save(folder / "rollout-s2.jsonl", files[True])
    return save(folder / "rollout-s1.jsonl", files[False])


def old_codex(events, folder, root=ROOT, start=START):
    return codex(events, folder, root, start, current=False)


def _hunk(event):
    signed = (("-", event.old), ("+", event.new))
    return "@@\n" + "".join(f"{sign}{line}\n" for sign, text in signed if text for line in text.split("\n"))


def _codex_item(event, root):
    path = event.text if event.text.startswith("/") else f"{root}/{event.text}"
    match event.kind:
        case "prompt" | "reply":
            kind = "UserMessage" if event.kind == "prompt" else "AgentMessage"
            return {"type": kind, "content": [{"type": "text", "text": event.text}]}
        case "run" | "background":
            ending = {"aggregated_output": event.output, "exit_code": event.exit}
            return {"type": "CommandExecution", "command": ["bash", "-lc", event.text], "cwd": root, **ending}
        case "edit":
            return {"type": "FileChange", "changes": {path: {"type": "update", "unified_diff": _hunk(event)}}}
        case "write":
            return {"type": "FileChange", "changes": {path: {"type": "add", "content": event.new}}}
    return None


def _codex_responses(event, key):
    def call(name, arguments, output, key=key):
        return [
            {"type": "function_call", "name": name, "arguments": json.dumps(arguments), "call_id": key},
            {"type": "function_call_output", "call_id": key, "output": output},
        ]

    ended = f"Wall time: 1 seconds\nProcess exited with code {event.exit}\nOutput:\n{event.output}"
    match event.kind:
        case "prompt" | "reply":
            role, kind = ("user", "input_text") if event.kind == "prompt" else ("assistant", "output_text")
            items = [{"type": "message", "role": role, "content": [{"type": kind, "text": event.text}]}]
        case "refusal":
            content = [{"type": "input_text", "text": f'<hook_prompt hook_run_id="h">{event.text}</hook_prompt>'}]
            items = [{"type": "message", "role": "user", "content": content}]
        case "run":
            items = call("exec_command", {"cmd": event.text}, ended)
        case "background":
            items = call("exec_command", {"cmd": event.text}, "Process running with session ID 7\nOutput:\n")
            items += call("write_stdin", {"session_id": 7, "chars": ""}, ended, f"{key}p")
        case "edit" | "write":
            head = f"Update File: {event.text}\n" if event.kind == "edit" else f"Add File: {event.text}\n"
            patch = f"*** Begin Patch\n*** {head}{_hunk(event)[3 * (event.kind == 'write') :]}*** End Patch"
            items = call("apply_patch", {"input": patch}, "Success. Updated the following files:")
        case "delegate" | "report":
            items = call("spawn_agent" if event.kind == "delegate" else "wait_agent", {}, event.text)
        case _:
            items = call(event.text, {}, event.output)
    return [("response_item", item) for item in items]


def gemini(events, folder, root=ROOT, start=START):
    digest = sha256(root.encode()).hexdigest()
    files = {False: [{"sessionId": "s1", "projectHash": digest}], True: [{"sessionId": "a1", "projectHash": digest}]}
    for event, key, at in timed(events, start):
        rows, row = files[event.delegated], {"id": key, "timestamp": at}
        if event.kind in ("prompt", "reply", "refusal"):
            rows.append({**row, "type": "gemini" if event.kind == "reply" else "user", "content": event.text})
        elif event.kind != "delegate":
            name, arguments, output = _plain_call(event, root, "run_shell_command", "replace", "write_file")
            if name == "run_shell_command":
                code = f"\nExit Code: {event.exit}" * bool(event.exit)
                output = f"Output: {output.rstrip() or '(empty)'}{code}\nProcess Group PGID: 41"
            call = {"id": key, "name": name, "args": arguments, "status": "scheduled"}
            done = {**call, "status": "success", "result": [{"functionResponse": {"response": {"output": output}}}]}
            done |= {"agentId": "a1"} if event.kind == "report" else {}
            done |= {"resultDisplay": {"isNewFile": True, "newContent": event.new}} if event.kind == "write" else {}
            rows += [{**row, "type": "gemini", "content": "", "toolCalls": [one]} for one in (call, done)]
    if files[True][1:]:
        save(folder / "s1/a1.jsonl", files[True])
    return save(folder / "session-s1.jsonl", files[False])


def atif(events, folder, root=ROOT, start=START):
    steps = {False: [], True: []}
    for event, key, at in timed(events, start):
        step = {"step_id": len(steps[event.delegated]) + 1, "timestamp": at, "source": "agent", "message": ""}
        if event.kind in ("prompt", "reply"):
            step |= {"source": "user" if event.kind == "prompt" else "agent", "message": event.text}
        elif event.kind == "delegate":
            continue
        else:
            name, arguments, output = _plain_call(event, root, "bash", "edit_file", "create_file")
            result = {"source_call_id": key, "content": output + f"\nExit code: {event.exit}" * (name == "bash")}
            result |= {"subagent_trajectory_ref": [{"trajectory_id": "a1"}]} if event.kind == "report" else {}
            step["tool_calls"] = [{"tool_call_id": key, "function_name": name, "arguments": arguments}]
            step["observation"] = {"results": [result]}
        steps[event.delegated].append(step)
    document = {"schema_version": "ATIF-v1.7", "agent": {"name": "any", "version": "1"}, "steps": steps[False]}
    document |= {"subagent_trajectories": [{"trajectory_id": "a1", "steps": steps[True]}]} if steps[True] else {}
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "trajectory.json"
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding="utf-8")
    return path


def _plain_call(event, root, shell, edit, write):
    path = event.text if event.text.startswith("/") else f"{root}/{event.text}"
    match event.kind:
        case "run" | "background":
            return shell, {"command": event.text}, event.output
        case "edit":
            return edit, {"file_path": path, "old_string": event.old, "new_string": event.new}, "Done."
        case "write":
            return write, {"file_path": path, "content": event.new}, "Done."
        case "report":
            return "invoke_agent", {"prompt": "Do this part."}, event.text
    return event.text, {}, event.output


WRITERS = {"claude": claude, "codex": codex, "old codex": old_codex, "gemini": gemini, "atif": atif}
