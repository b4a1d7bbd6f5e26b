"""The CPU time that `skill check` takes to plan a branch of a plugin with many skills. No agent is run.

usage: skill_check_speed.py [SKILLS]
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

BODY = "".join(f"{step}. Read [the guide](references/guide.md), and do step {step} with care.\n" for step in range(100))
CASES = [{"prompt": f"Do task {number}", "assertions": [{"contains": "done"}]} for number in range(5)]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def skill(number):
    front = f"---\nname: s{number}\ndescription: Does task {number}. Use when asked for it.\n---\n"
    files = {"SKILL.md": f"{front}Follow ../../shared/rules.md.\n{BODY}", "references/guide.md": BODY}
    files["evals/evals.json"] = json.dumps({"evals": CASES})
    return {f"skills/s{number}/{name}": text for name, text in files.items()}


def measure(root, label):
    command = [sys.executable, "-m", "truepass", "skill", "check", "--base", "main", "--agent-command", "false"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run([*command, "--dry-run", "--json"], cwd=root, capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{label}: {seconds:.1f} s, {sum(each['changed'] for each in json.loads(printed)['skills'])} changed")


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write(root, {".claude-plugin/plugin.json": '{"name": "many"}', "shared/rules.md": "Be brief.\n"})
        for number in range(count):
            write(root, skill(number))
        for words in ("init -q -b main", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm Start"):
            subprocess.run(["git", *words.split()], cwd=root, check=True)
        measure(root, "untouched")
        write(root, {"skills/s0/references/guide.md": "Shorter.\n"})
        measure(root, "one skill edited")
        write(root, {"shared/rules.md": "Be thorough.\n"})
        measure(root, "a file that all share edited")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
