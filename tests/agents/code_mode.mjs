// Runs scripts as Codex's code mode does, with made-up tools. Gives what each printed, and what really happened.
// Input: {scripts, worlds}. In a world, each command's name has [its output, its exit code, how many polls it needs].
import { readFileSync } from "node:fs";

const AsyncFunction = (async () => {}).constructor;
const EXIT = Symbol();

async function run(source, world) {
  const items = [], ran = [], sessions = [];
  function progress(session) {
    const { truth, polls } = session;
    const isOver = session.asked++ === polls;
    const output = isOver ? truth.output.slice(polls) : truth.output[session.asked - 1] ?? "";
    return { chunk_id: "c", wall_time_seconds: 0.1, ...(isOver ? { exit_code: truth.exit } : { session_id: session.id }), output };
  }
  const tools = {
    async exec_command({ cmd }) {
      const [output, exit, polls] = world[cmd.at(-1)];
      const session = { id: 100 + sessions.length, truth: { line: cmd, output, exit }, polls, asked: 0 };
      ran.push(session.truth);
      sessions.push(session);
      // Of commands that run side by side, the later one ends first.
      for (let tick = 0; tick < 50 - 10 * ran.length; tick++) await null;
      return progress(session);
    },
    write_stdin: async ({ session_id }) => progress(sessions[session_id - 100]),
    update_plan: async () => ({}),
  };
  const text = (value) => void items.push(typeof value === "string" ? value : JSON.stringify(value) ?? "undefined");
  let status = "completed";
  try {
    await new AsyncFunction("tools", "text", "exit", "console", source)(tools, text, () => { throw EXIT; });
  } catch (error) {
    if (error !== EXIT) [status] = ["failed", items.push(`Script error:\n${error}`)];
  }
  const seconds = sessions.some((session) => session.polls) ? 10 : 0.1;
  for (const session of sessions) session.truth.ended = session.asked > session.polls;
  return { items: [`Script ${status}\nWall time ${seconds} seconds\nOutput:\n`, ...items], ran };
}

const { scripts, worlds } = JSON.parse(readFileSync(0, "utf8"));
const runs = scripts.map((source) => Promise.all(worlds.map((world) => run(source, world))));
console.log(JSON.stringify(await Promise.all(runs)));
