"""Queries, and a scripted agent whose choice of a skill depends on the descriptions."""

import json

# A skill fires if its name is asked for, or if its description has a word in CAPITALS that the prompt has too.
BY_DESCRIPTION = """
import re
tool("Bash", "", command="ls")
for path in skills:
    words = re.findall("[A-Z]{4,}", text_of(path).split("---")[1])
    if f"the {path.split('/')[2]} skill" in prompt or any(word.lower() in prompt for word in words):
        tool("read_file", path=path)
        break
"""


def skill_md(description, name="notes"):
    return f"---\nname: {name}\ndescription: {description}\n---\nWrite it up.\n"


def queries(positives, negatives, **keys):
    sides = ((positives, True), (negatives, False))
    return json.dumps([{"query": text, "should_trigger": label, **keys} for texts, label in sides for text in texts])
