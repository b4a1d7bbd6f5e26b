"""The time that `skill conflicts` takes for many skills, whose descriptions are drawn from real ones' words.

usage: conflicts_speed.py FOLDER_WITH_SKILLS [COUNT...]

Target: 2 s for 1,000 skills.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from truepass.skills.skillfile import read_skill


def main(source, counts):
    words = [word for path in sorted(source.rglob("SKILL.md")) for word in read_skill(path).description.split()]
    chance = random.Random(0)
    for count in counts:
        with tempfile.TemporaryDirectory() as name:
            for number in range(count):
                (folder := Path(name, f"skill-{number}")).mkdir()
                description = json.dumps(" ".join(chance.choices(words, k=80)), ensure_ascii=False)
                text = f"---\nname: skill-{number}\ndescription: {description}\n---\n" + "An instruction.\n" * 300
                (folder / "SKILL.md").write_text(text, encoding="utf-8")
            seconds = []
            for _ in range(3):
                started = time.perf_counter()
                subprocess.run(
                    [sys.executable, "-m", "truepass", "skill", "conflicts", name], check=True, capture_output=True
                )
                seconds.append(time.perf_counter() - started)
        print(f"{count:>6} skills: {statistics.median(seconds):.2f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(each) for each in sys.argv[2:]] or [1000, 10_000])
