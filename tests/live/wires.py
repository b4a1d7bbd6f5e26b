"""A scripted reply in the wire format of each vendor's API, with the tools of the agent that asks."""

import json
import uuid

from tests.live.replies import Call, Delegate, Load, Shell, Write

TOKENS_IN, TOKENS_OUT = 120, 30
COPILOT_MODEL, OPENCODE_MODEL = "claude-sonnet-4.5", "claude-sonnet-4-5-20250929"


def wire_for(url):
    """The function from a reply and the request's body to the answer: a document, or a list of events."""
    path = url.partition("?")[0]
    if path.endswith(":streamGenerateContent"):
        return lambda reply, body: [_gemini(reply, body)]
    endings = {"/v1/messages": _anthropic, "/v1/responses": _openai, ":generateContent": _gemini}
    return next((wire for ending, wire in endings.items() if path.endswith(ending)), None)


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def _for_claude(reply):
    match reply:
        case Shell(command):
            return Call("Bash", {"command": command})
        case Write(path, content):
            return Call("Write", {"file_path": str(path), "content": content})
        case Load(skill):
            return Call("Skill", {"skill": skill})
        case Delegate(prompt):
            task = {"description": "A task", "prompt": prompt, "subagent_type": "general-purpose"}
            return Call("Agent", task | {"run_in_background": False})
    return reply


def _for_copilot(reply):
    match reply:
        case Shell(command):
            return Call("bash", {"command": command, "description": "A command", "initial_wait": 120})
        case Write(path, content):
            return Call("create", {"path": str(path), "file_text": content})
        case Load(skill):
            return Call("skill", {"skill": skill})
        case Delegate(prompt):
            task = {"name": "task", "description": "A task", "prompt": prompt, "agent_type": "general-purpose"}
            return Call("task", task | {"mode": "sync"})
    return reply


def _for_opencode(reply):
    match reply:
        case Shell(command):
            return Call("bash", {"command": command})
        case Write(path, content):
            return Call("write", {"filePath": str(path), "content": content})
        case Load(skill):
            return Call("skill", {"name": skill})
        case Delegate(prompt):
            return Call("task", {"description": "A task", "prompt": prompt, "subagent_type": "general"})
    return reply


# Three agents speak Anthropic's protocol. The model that is asked for tells them apart, whatever tools are offered.
_DIALECTS = {COPILOT_MODEL: _for_copilot, OPENCODE_MODEL: _for_opencode}


def _anthropic(reply, body):
    reply = _DIALECTS.get(body["model"], _for_claude)(reply)
    if isinstance(reply, Call):
        opening = {"type": "tool_use", "id": _new_id("toolu"), "name": reply.tool, "input": {}}
        whole, reason = opening | {"input": reply.arguments}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        opening = {"type": "text", "text": ""}
        whole, reason, delta = opening | {"text": reply}, "end_turn", {"type": "text_delta", "text": reply}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    if not body.get("stream"):
        return message | {"content": [whole], "stop_reason": reason}
    return [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(reply, body):
    if isinstance(reply, Load):
        reply = Shell(f"cat .agents/skills/{reply.skill}/SKILL.md")
    # Codex's current models reach their tools from JavaScript.
    match reply:
        case Shell(command):
            arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
            reply = Call("exec", f'// @exec: {{"yield_time_ms": 60000}}\ntext(await tools.exec_command({arguments}))')
        case Write(path, content):
            added = "".join(f"+{line}\n" for line in content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
            reply = Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")
        case Delegate(prompt):
            reply = Call("spawn_agent", {"task_name": "task", "message": prompt, "fork_turns": "none"}, "collaboration")
    if isinstance(reply, Call):
        item = {"call_id": _new_id("call"), "name": reply.tool, "status": "completed"}
        item |= {"namespace": reply.namespace} if reply.namespace else {}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "id": _new_id("ctc"), "input": reply.arguments}
        else:
            item |= {"type": "function_call", "id": _new_id("fc"), "arguments": json.dumps(reply.arguments)}
    else:
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "phase": "final_answer"}
        item["content"] = [{"type": "output_text", "text": reply}]
    response = {"id": _new_id("resp"), "model": body["model"]}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response | {"output": [item], "usage": usage}},
    ]


def _gemini(reply, _body):
    match reply:
        case Shell(command):
            reply = Call("run_shell_command", {"command": command})
        case Write(path, content):
            reply = Call("write_file", {"file_path": str(path), "content": content})
        case Load(skill):
            reply = Call("activate_skill", {"name": skill})
        case Delegate(prompt):
            reply = Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})
    is_call = isinstance(reply, Call)
    part = {"functionCall": {"name": reply.tool, "args": reply.arguments}} if is_call else {"text": reply}
    counts = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": counts | {"totalTokenCount": TOKENS_IN + TOKENS_OUT},
    }
