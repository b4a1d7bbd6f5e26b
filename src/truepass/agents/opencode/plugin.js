// installed-by: truepass. `truepass install` rewrites this file, and `truepass uninstall` removes it.
// It passes opencode's events to the gate, and carries out its answers. No fault here ever holds opencode up.
import { execFile } from "node:child_process"

const COMMAND = ""
const TIMEOUT_MS = 30_000
const EDIT_TOOLS = ["edit", "multiedit", "write", "apply_patch"]
// `opencode run` ends with its first turn, so there a turn cannot be sent back.
const ENDS_WITH_TURN = process.argv.slice(2).includes("run")

function callGate(payload) {
  return new Promise((resolve) => {
    const child = execFile("/bin/sh", ["-c", COMMAND], { timeout: TIMEOUT_MS }, (_error, output) => {
      try {
        resolve(JSON.parse(output))
      } catch {
        resolve({})
      }
    })
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  }).catch(() => ({}))
}

export const Truepass = async ({ client, directory }) => {
  const conversations = new Map()
  const turns = new Map()
  const rules = new Map()
  const stops = new Set()

  // A subagent has a session of its own. Its work counts for the conversation that started it.
  function conversationOf(id) {
    if (!conversations.has(id)) {
      const asked = client.session.get({ path: { id } }).catch(() => ({}))
      conversations.set(id, asked.then(({ data }) => (data?.parentID ? conversationOf(data.parentID) : id)))
    }
    return conversations.get(id)
  }

  async function tell(name, sessionID, fields = {}) {
    const session_id = await conversationOf(sessionID)
    const agent_id = session_id === sessionID ? "" : sessionID
    const answer = await callGate({ hook_event_name: name, session_id, agent_id, cwd: directory, ...fields })
    if (answer.notice) await show(answer.notice)
    return answer
  }

  async function show(message) {
    if (ENDS_WITH_TURN) return void process.stderr.write(`${message}\n`)
    await client.tui.showToast({ body: { message, variant: "info", duration: 15_000 } }).catch(() => {})
  }

  async function judge(sessionID, turn) {
    const fields = { last_assistant_message: turn.texts.join("\n\n"), stop_hook_active: turn.wasRefused }
    const { refusal } = await tell("session.idle", sessionID, { ...fields, can_block: !ENDS_WITH_TURN })
    // The person may have gone on in the meantime.
    if (!refusal || turns.get(sessionID) !== turn) return
    turn.refusal = refusal
    const body = { ...turn.choices, parts: [{ type: "text", text: refusal }] }
    await client.session.promptAsync({ path: { id: sessionID }, body })
  }

  return {
    async "chat.message"({ sessionID, variant }, { message, parts }) {
      if ((await conversationOf(sessionID)) !== sessionID) return
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n")
      const wasRefused = prompt === turns.get(sessionID)?.refusal
      turns.set(sessionID, { texts: [], wasRefused, choices: { agent: message.agent, model: message.model, variant } })
      if (!rules.has(sessionID)) rules.set(sessionID, (await tell("session.start", sessionID)).context)
      if (wasRefused || !prompt) return
      const { context } = await tell("chat.message", sessionID, { prompt })
      const part = { id: `prt_${message.id.slice(4)}truepass`, sessionID, messageID: message.id }
      if (context) parts.push({ ...part, type: "text", text: context, synthetic: true })
    },

    // In the system prompt, the rules outlast a compaction.
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (rules.get(sessionID)) system.push(rules.get(sessionID))
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.TRUEPASS_SESSION = await conversationOf(sessionID)
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (tool !== "bash") return
      const { refusal } = await tell("tool.execute.before", sessionID, { tool, callID, args })
      if (refusal) throw new Error(refusal)
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      if (tool !== "bash" && !EDIT_TOOLS.includes(tool)) return
      const fields = { tool, callID, args, output: result.output, exit: result.metadata?.exit }
      const { context } = await tell("tool.execute.after", sessionID, fields)
      if (context) result.output += `\n\n${context}`
    },

    async "experimental.text.complete"({ sessionID, messageID }, { text }) {
      const turn = turns.get(sessionID)
      if (!turn) return
      if (turn.spokeIn !== messageID) Object.assign(turn, { spokeIn: messageID, texts: [] })
      turn.texts.push(text)
    },

    async event({ event: { type, properties } }) {
      const turn = turns.get(properties?.info?.sessionID ?? properties?.sessionID)
      if (!turn) return
      if (type === "message.updated" && properties.info.role === "assistant") turn.last = properties.info
      if (type !== "session.idle" || !turn.last) return
      const { id, finish, error, summary } = turn.last
      turn.last = undefined
      // A turn that was broken off has no final message, and a compaction's summary only retells claims.
      if (error || summary || !finish || finish === "tool-calls") return
      if (turn.spokeIn !== id) turn.texts = []
      const stop = judge(properties.sessionID, turn).catch(() => {})
      stops.add(stop)
      await stop
      stops.delete(stop)
    },

    async dispose() {
      await Promise.all(stops)
    },
  }
}
