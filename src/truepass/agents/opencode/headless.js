// The plugin of a headless run. It keeps edits inside the run's folders, and prints what `opencode run` does not.

import fs from "node:fs"
import path from "node:path"

const MOST_TRIES = 5
const LONGEST_PAUSE_SECONDS = 60
const FILE_IN_PATCH = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):([^\n]*)/gm

// Through the stream that opencode prints to, so that no line is cut by another.
function tell(type, facts, then) {
  process.stdout.write(JSON.stringify({ type: `truepass.${type}`, ...facts }) + "\n", then)
}

function giveUp(message) {
  tell("gave_up", { message }, () => process.exit(1))
}

// Where a write would land. opencode itself looks only at the path as written, and would follow a link out.
function destination(file) {
  if (fs.lstatSync(file, { throwIfNoEntry: false })) return fs.existsSync(file) ? fs.realpathSync(file) : ""
  const parent = destination(path.dirname(file))
  return parent && path.join(parent, path.basename(file))
}

export default async function ({ directory, worktree }, { writable, instructions, variables }) {
  const roots = writable.filter((folder) => fs.existsSync(folder)).map((folder) => fs.realpathSync(folder))

  function checked(name) {
    const file = path.resolve(directory, name)
    const real = destination(file)
    if (roots.some((root) => real.startsWith(path.join(root, path.sep)))) return file
    throw new Error(`Permission denied, since it is outside the working folder: ${file}`)
  }

  return {
    async config(config) {
      // opencode matches a file by its path from the worktree.
      for (const name of ["read", "edit"]) {
        if (typeof config.permission[name] !== "object") continue
        const rules = Object.entries(config.permission[name])
        const relative = (pattern) => (path.isAbsolute(pattern) ? path.relative(worktree, pattern) : pattern)
        config.permission[name] = Object.fromEntries(rules.map(([pattern, action]) => [relative(pattern), action]))
      }
      // Until here the agent has no tools, so a version that does not load this plugin can do no harm.
      delete config.agent.build.permission["*"]
      tell("start", {})
    },

    async "experimental.chat.system.transform"({ model }, { system }) {
      if (instructions !== null) system.splice(0, system.length, instructions)
      const listing = system.join("\n").split("<available_skills>").slice(1).pop() ?? ""
      const skills = Array.from(listing.matchAll(/<skill>\s*<name>([^<]*)<\/name>/g), (found) => found[1])
      tell("request", { model: `${model.providerID}/${model.id}`, skills })
    },

    async "shell.env"(_call, { env }) {
      Object.assign(env, variables)
    },

    async "tool.execute.before"({ tool }, { args }) {
      tell("call", { tool, input: args })
      if (tool === "write" || tool === "edit") args.filePath = checked(args.filePath)
      if (tool === "apply_patch") for (const found of args.patchText.matchAll(FILE_IN_PATCH)) checked(found[1].trim())
    },

    async event({ event: { properties } }) {
      const { part, status } = properties ?? {}
      // Unlike opencode's own events, these cover subagents.
      if (part?.type === "step-finish") tell("usage", { id: part.id, tokens: part.tokens, cost: part.cost })
      if (status?.type !== "retry") return
      // opencode would wait in silence, even for hours until a usage limit is lifted.
      const seconds = Math.max(Math.round((status.next - Date.now()) / 1000), 0)
      if (seconds > LONGEST_PAUSE_SECONDS) giveUp(`${status.message} (rate limit, retry after ${seconds} s)`)
      else if (status.attempt >= MOST_TRIES) giveUp(status.message)
    },
  }
}
