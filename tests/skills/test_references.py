"""Which paths in a SKILL.md lint takes for dead references."""

import pytest

import truepass
from tests.skills.bench import SKILL


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See [the form](forms/lost%20one.md#top), or `forms/lost one.md`.", [("error", "forms/lost one.md")]),
        ("One\ntwo [a][b].\n\n[b]: ../gone/SKILL.md", [("error", "../gone/SKILL.md")]),
        ("references/lost.md를 따른다.", [("warning", "references/lost.md")]),
        ("Run `${CLAUDE_SKILL_DIR}/go.sh`, with\n@./rules.md", [("warning", "go.sh"), ("warning", "rules.md")]),
        ("Run `scripts/here.py`, then `scripts/lost.py`.", [("warning", "scripts/lost.py")]),
        ("[a](scripts/here.py:12) [b](scripts/) [c](docs/guide.md) [d](../docs/guide.md?raw)", []),
        ("[a](url) [b](https://a.org/b.md) [c](#top) [d](/etc/x.md) [e](docs/{name}.md) `[f](lost.md)`", []),
        ("Run the project's `scripts/deploy.sh`, and edit src/app.py and references/<topic>.md.", []),
        ("A SKILL.md may point to `references/schema.md`.", []),
        ("```md\n[a](lost.md) references/lost.md\n```", []),
    ],
)
def test_only_a_file_that_is_plainly_the_skills_own_is_missed(project, text, found):
    project.write({"notes/SKILL.md": f"{SKILL}\n{text}\n", "notes/scripts/here.py": "", "docs/guide.md": ""})
    dead = [each for each in truepass.lint_skill(project.root / "notes").problems if each.rule == "dead_reference"]
    assert [(each.severity, each.message.values["path"]) for each in dead] == found
    assert all(each.source in text for each in dead)
