"""A marketplace whose plugin `acme` has two skills, a shared file, an agent, a hook and tests of its own."""

import json

ROOT = "plugins/acme"
NOTES = f"{ROOT}/skills/notes"
BODY = (
    "NOTES-BODY Follow [the format](../../shared/format.md), run ${CLAUDE_PLUGIN_ROOT}/scripts/stamp.sh,"
    " and ask the reviewer agent or use acme:tone."
)


def skill(name, body, front=""):
    return f"---\nname: {name}\ndescription: Use for {name} requests.\n{front}---\n{body}\n"


def suite(*cases):
    return json.dumps({"evals": [{"name": f"c{n}", "prompt": f"Task {n}", **case} for n, case in enumerate(cases)]})


def hooks(**events):
    return json.dumps({"hooks": {event: [{"hooks": listed}] for event, listed in events.items()}})


def marketplace(*cases):
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in ("acme", "other")]
    return {
        ".claude-plugin/marketplace.json": json.dumps({"name": "shop", "plugins": entries}),
        ".gitignore": "*-workspace/\nbuilt/\n",
        "plugins/other/skills/stranger/SKILL.md": skill("stranger", "Elsewhere."),
        f"{ROOT}/.claude-plugin/plugin.json": json.dumps({"name": "acme", "skills": ["./extra"]}),
        f"{NOTES}/SKILL.md": skill("notes", BODY),
        f"{NOTES}/evals/evals.json": suite(*cases),
        f"{ROOT}/extra/voice/SKILL.md": skill("tone", "TONE-BODY"),
        f"{ROOT}/extra/voice/evals/evals.json": "ANSWER",
        f"{ROOT}/shared/format.md": "Shipped. See words.md.\n",
        f"{ROOT}/shared/words.md": "Plain words.\n",
        f"{ROOT}/shared/unused.md": "Unused.\n",
        f"{ROOT}/scripts/stamp.sh": '. "$(dirname "$0")/../lib/clock.sh"\n',
        f"{ROOT}/lib/clock.sh": "echo STAMPED\n",
        f"{ROOT}/agents/reviewer.md": "---\nname: reviewer\ndescription: REVIEWER-AGENT\n---\nReview.\n",
        f"{ROOT}/agents/idle.md": "---\nname: idle\ndescription: Idles.\n---\nIdle.\n",
        f"{ROOT}/commands/notes.md": "A command that would be loaded in the skill's place.\n",
        f"{ROOT}/hooks/hooks.json": hooks(SessionStart=[{"type": "command", "command": "echo HOOK-SAYS"}]),
        f"{ROOT}/.mcp.json": json.dumps({"mcpServers": {"tracker": {"command": "false"}}}),
        f"{ROOT}/evals/first/graders/right.md": "ANSWER",
        f"{ROOT}/tests/expected.txt": "ANSWER",
        f"{ROOT}/results/iteration-1/truepass.json": "ANSWER",
        f"{ROOT}/.env": "ANSWER",
        f"{ROOT}/built/big.js": "ANSWER",
    }
