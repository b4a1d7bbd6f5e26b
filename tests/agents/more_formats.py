"""Writers like those in `formats`, for the agents whose transcripts only the conformance tests need."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

from tests.agents.formats import ROOT, START, save, timed

TASK = "Do this part."

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, data);
"""


def _path(event, root):
    return event.text if event.text.startswith("/") else f"{root}/{event.text}"


def copilot(events, folder, root=ROOT, start=START):
    rows = [{"type": "session.start", "data": {"sessionId": "s1", "context": {"cwd": root}}}]
    for event, key, at in timed(events, start):
        stamp = {"timestamp": at, **({"agentId": "a1"} if event.delegated else {})}
        rows += [{"type": kind, "data": data, **stamp} for kind, data in _copilot_events(event, key, root)]
    return save(folder / "s1/events.jsonl", rows)


def _copilot_events(event, key, root):
    def call(name, arguments, output, key=key):
        return [
            ("assistant.message", {"content": "", "toolRequests": [{"toolCallId": key, "name": name}]}),
            ("tool.execution_start", {"toolCallId": key, "toolName": name, "arguments": arguments}),
            ("tool.execution_complete", {"toolCallId": key, "success": True, "result": {"content": output}}),
        ]

    ended = f"{event.output}\n<shellId: 0 completed with exit code {event.exit}>"
    match event.kind:
        case "prompt":
            return [("user.message", {"content": event.text, "delivery": "idle"})]
        case "reply":
            return [("assistant.message", {"content": event.text, "toolRequests": []})]
        case "refusal":
            answer = {"hookType": "agentStop", "output": {"decision": "block", "reason": event.text}}
            return [("hook.end", answer), ("user.message", {"content": event.text, "delivery": "queued"})]
        case "run":
            return call("bash", {"command": event.text}, ended)
        case "background":
            started = call("bash", {"command": event.text}, "<command started in background with shellId: 0>")
            return [*started, *call("read_bash", {"shellId": "0"}, ended, f"{key}r")]
        case "edit":
            return call("edit", {"path": _path(event, root), "old_str": event.old, "new_str": event.new}, "Updated.")
        case "write":
            added = "".join(f"+{line}\n" for line in event.new.split("\n"))
            return call("apply_patch", f"*** Begin Patch\n*** Add File: {event.text}\n{added}*** End Patch", "Added.")
        case "delegate":
            return call("task", {"prompt": TASK}, "", "agent")[:2]
        case "report":
            return call("task", {}, event.text, "agent")[2:]
    return call(event.text, {}, event.output)


def opencode(events, folder, root=ROOT, start=START, session="ses_1"):
    """Adds a session to the store in the folder. Its path is `FILE#ID`."""
    folder.mkdir(parents=True, exist_ok=True)
    with closing(open_store(folder / "opencode.db")) as store:
        write_session(store, events, root, start, session)
    return folder / f"opencode.db#{session}"


def open_store(path):
    store = sqlite3.connect(path)
    store.executescript(_SCHEMA)
    return store


def write_session(store, events, root=ROOT, start=START, session="ses_1"):
    """Writes the events in place of what the session had."""
    with store:
        for table in ("message", "part"):
            store.execute(f"DELETE FROM {table} WHERE session_id LIKE ?", [f"{session}%"])
        for is_delegated, message in _opencode_messages(events, root, start, session):
            own, parent = (f"{session}_sub", session) if is_delegated else (session, None)
            info, (part, *_), moment = message["info"], message["parts"], message["info"]["time"]["created"]
            store.execute("REPLACE INTO session VALUES (?, ?, ?, ?, ?)", [own, parent, root, moment, moment])
            store.execute(
                "INSERT INTO message VALUES (?, ?, ?, ?, ?)", [info["id"], own, moment, moment, json.dumps(info)]
            )
            store.execute("INSERT INTO part VALUES (?, ?, ?, ?)", [part["id"], info["id"], own, json.dumps(part)])


def opencode_export(events, folder, root=ROOT, start=START):
    messages = [
        message for is_delegated, message in _opencode_messages(events, root, start, "ses_1") if not is_delegated
    ]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "session.json"
    document = {"info": {"id": "ses_1", "directory": root}, "messages": messages}
    path.write_text(json.dumps(document, indent=2, ensure_ascii=False), encoding="utf-8")
    return path


def _opencode_messages(events, root, start, session):
    changed = [_path(event, root) for event in events if event.delegated and event.kind in ("edit", "write")]
    for event, key, at in timed(events, start):
        if event.kind != "delegate":
            moment = int(datetime.fromisoformat(at).timestamp() * 1000)
            is_answer = event.kind not in ("prompt", "refusal")
            times = {"created": moment, **({"completed": moment} if is_answer else {})}
            info = {"id": f"msg_{session}_{key}", "role": "assistant" if is_answer else "user", "time": times}
            part = {"id": f"prt_{session}_{key}", **_opencode_part(event, key, root, session)}
            patches = [{"type": "patch", "files": changed}] if event.kind == "report" and changed else []
            yield event.delegated, {"info": info, "parts": [part, *patches]}


def _opencode_part(event, key, root, session):
    def call(name, arguments, output, **metadata):
        state = {"status": "completed", "input": arguments, "output": output, "metadata": metadata}
        return {"type": "tool", "tool": name, "callID": key, "state": state}

    match event.kind:
        case "prompt" | "reply" | "refusal":
            return {"type": "text", "text": event.text}
        case "run" | "background":
            return call("bash", {"command": event.text}, event.output, exit=event.exit)
        case "edit":
            return call("edit", {"filePath": _path(event, root), "oldString": event.old, "newString": event.new}, "")
        case "write":
            return call("write", {"filePath": _path(event, root), "content": event.new}, "", exists=False)
        case "report":
            return call("task", {"prompt": TASK, "subagent_type": "general"}, event.text, sessionId=f"{session}_sub")
    return call(event.text, {}, event.output)


def cursor(events, folder, root=ROOT, start=START):
    files = {False: [], True: []}
    for event, _key, at in timed(events, start):
        if event.kind in ("prompt", "refusal"):
            stamp = f"<timestamp>{datetime.fromisoformat(at):%A, %b %d, %Y, %I:%M %p} (UTC)</timestamp>\n"
            text = f"{'' if event.delegated else stamp}<user_query>\n{event.text}\n</user_query>"
            files[event.delegated].append({"role": "user", "message": {"content": [{"type": "text", "text": text}]}})
        elif event.kind != "report":
            files[event.delegated].append({"role": "assistant", "message": {"content": [_cursor_block(event, root)]}})
    session = folder / root.strip("/").replace("/", "-").replace("_", "-") / "agent-transcripts/s1"
    if files[True]:
        save(session / "subagents/a1.jsonl", files[True])
    return save(session / "s1.jsonl", files[False])


def _cursor_block(event, root):
    if event.kind == "reply":
        return {"type": "text", "text": f"{event.text}\n\n[REDACTED]"}
    name, arguments = {
        "run": ("Shell", {"command": event.text}),
        "background": ("Shell", {"command": event.text, "block_until_ms": 0}),
        "edit": ("StrReplace", {"path": _path(event, root), "old_string": event.old, "new_string": event.new}),
        "write": ("Write", {"path": _path(event, root), "contents": event.new}),
        "delegate": ("Task", {"prompt": TASK, "subagent_type": "generalPurpose"}),
    }.get(event.kind, (event.text, {}))
    return {"type": "tool_use", "name": name, "input": arguments}


def pi(events, folder, root=ROOT, start=START):
    rows, delegated = [{"type": "session", "version": 3, "id": "s1", "timestamp": start.isoformat(), "cwd": root}], []
    for event, key, at in timed(events, start):
        if event.delegated:
            delegated += _pi_messages(event, key, [])
            continue
        for message in _pi_messages(event, key, delegated):
            parent = rows[-1]["id"] if rows[1:] else None
            rows.append(
                {"type": "message", "id": f"e{len(rows)}", "parentId": parent, "timestamp": at, "message": message}
            )
        delegated = []
    return save(folder / "2026-03-01_s1.jsonl", rows)


def _pi_messages(event, key, delegated):
    def call(name, arguments, output, **more):
        request = {"type": "toolCall", "id": key, "name": name, "arguments": arguments}
        result = {"toolCallId": key, "toolName": name, "content": [{"type": "text", "text": output}], "isError": False}
        return [
            {"role": "assistant", "content": [request], "stopReason": "toolUse"},
            {"role": "toolResult", **result, **more},
        ]

    match event.kind:
        case "prompt":
            return [{"role": "user", "content": [{"type": "text", "text": event.text}]}]
        case "reply":
            return [{"role": "assistant", "content": [{"type": "text", "text": event.text}], "stopReason": "stop"}]
        case "refusal":
            return [{"role": "custom", "customType": "gate", "content": event.text}]
        case "run" | "background":
            ending = f"\n\nCommand exited with code {event.exit}" if event.exit else ""
            return call("bash", {"command": event.text}, event.output + ending, isError=bool(event.exit))
        case "edit":
            return call("edit", {"path": event.text, "edits": [{"oldText": event.old, "newText": event.new}]}, "")
        case "write":
            return call("write", {"path": event.text, "content": event.new}, "")
        case "delegate":
            return []
        case "report":
            return call("subagent", {"task": TASK}, event.text, details={"results": [{"messages": delegated}]})
    return call(event.text, {}, event.output)


MORE_WRITERS = {
    "copilot": copilot,
    "opencode": opencode,
    "opencode export": opencode_export,
    "cursor": cursor,
    "pi": pi,
}
