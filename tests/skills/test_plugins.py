"""A skill is run with its plugin or its shared files, and without anything that holds the answers."""

import json

import pytest

from tests.skills.plugin import BODY, NOTES, ROOT, marketplace, skill, suite
from truepass.skills.bundles import bundle_at, bundle_of, dependencies_of
from truepass.skills.skillfile import read_skill

# It follows the skill as a file tool would, which does not look through links.
FOLLOWS = """
import re, subprocess
notes = os.path.exists(".agents/skills/notes/SKILL.md") and text_of(".agents/skills/notes/SKILL.md")
said = [" ".join(sorted(os.listdir(".agents/skills")))]
if notes:
    link, script = re.search(r"\\]\\((.*?)\\)", notes)[1], re.search(r"run (\\S+),", notes)[1]
    said.append(text_of(os.path.normpath(os.path.join(".agents/skills/notes", link))))
    said.append(subprocess.run(["sh", script], capture_output=True, text=True).stdout)
said += [f"LEAK {path}" for path in files if os.path.isfile(path) and "ANSWER" in text_of(path)]
answer = " ".join(said)
"""
CASE = {"assertions": [{"contains": word} for word in ("Shipped", "STAMPED", "tone")]}


def evaluate(bench, *flags, folder=NOTES):
    ran = bench.project.truepass("skill", "eval", folder, "--agent-command", bench.command, "--runs", "1", *flags)
    assert ran.code == 0, ran
    return ran


def answer(bench, arm, number=1, folder=NOTES):
    path = f"{folder}-workspace/iteration-{number}/eval-c0/{arm}/run-1/outputs"
    assert [each.name for each in (bench.project.root / path).iterdir()] == ["answer.md"]
    return " ".join((bench.project.root / path / "answer.md").read_text().split())


def test_the_arms_are_the_plugin_with_the_skill_without_it_and_as_it_was(bench, in_process):
    bench.project.commit(marketplace(CASE))
    bench.set(agent=FOLLOWS)
    warnings = " ".join(evaluate(bench, "--dry-run").out.split())
    assert "plugin acme are not loaded in the runs: agents, commands, hooks, mcpServers." in warnings
    evaluate(bench)
    assert answer(bench, "with_skill") == "notes tone Shipped. See words.md. STAMPED"
    assert answer(bench, "without_skill") == "tone"

    bench.project.write({f"{ROOT}/shared/format.md": "Broken.\n"})
    for number, baseline in enumerate(("HEAD", "previous"), 2):
        found = evaluate(bench, "--baseline", baseline, "--json").json
        assert "Broken" in answer(bench, "new_skill", number) and "Shipped" in answer(bench, "old_skill", number)
        assert found["lift"]["estimate"] == pytest.approx(-1 / 3)
    assert "+Broken." in (bench.project.root / f"{NOTES}-workspace/iteration-2/change.diff").read_text()

    bench.project.write({"copy/SKILL.md": skill("notes", f"{BODY} Older.")})
    evaluate(bench, "--baseline", "copy")
    assert answer(bench, "old_skill", 4) == "notes tone Broken. STAMPED", "a copy of the skill alone gets the plugin"

    linted = bench.project.truepass("skill", "lint", f"{NOTES}/", f"{NOTES}-workspace/")
    assert linted.code == 0, linted


def test_outside_a_plugin_a_skill_brings_only_the_files_that_it_links_to(bench, in_process):
    files = {
        "skills/notes/SKILL.md": skill("notes", "See [this](../shared/x.md), run ../../tools/stamp.sh, not ../../.env"),
        "skills/notes/evals/evals.json": suite(CASE),
        "skills/shared/x.md": "Shipped.",
        "skills/shared/other.md": "ANSWER",
        "skills/tone/SKILL.md": skill("tone", "ANSWER"),
        "tools/stamp.sh": "echo STAMPED",
        ".env": "ANSWER",
    }
    bench.project.write(files)
    bench.set(agent=f"os.makedirs('.agents/skills', exist_ok=True)\n{FOLLOWS}")
    evaluate(bench, folder="skills/notes")
    assert answer(bench, "with_skill", folder="skills/notes") == "notes Shipped. STAMPED"
    assert [call["files"] for call in bench.calls if not call["skill"]] == [[]]


def test_what_a_skill_depends_on_and_what_changes_its_digest(project):
    project.commit(marketplace(CASE))
    folder = project.root / NOTES
    needed = "shared/format.md shared/words.md scripts/stamp.sh lib/clock.sh agents/reviewer.md hooks/hooks.json"
    expected = {f"{ROOT}/{name}" for name in (*needed.split(), "skills/notes/SKILL.md", ".claude-plugin/plugin.json")}
    assert set(dependencies_of(folder)) == expected
    before = bundle_of(read_skill(folder)).digest
    assert before == bundle_at(read_skill(folder), "HEAD").digest

    project.write({f"{ROOT}/junit.xml": "ANSWER"})
    project.write({f"{NOTES}/evals/evals.json": suite(), "plugins/other/x.md": "x", f"{ROOT}/evals/new.md": "x"})
    assert bundle_of(read_skill(folder)).digest == before
    project.write({f"{ROOT}/extra/voice/SKILL.md": skill("tone", "Louder.")})
    assert bundle_of(read_skill(folder)).digest != before
    assert dependencies_of(folder) == dependencies_of(folder, "HEAD"), "a sibling is brought along, but not needed"
    (project.root / ROOT / "lib/clock.sh").unlink()
    assert dependencies_of(folder) != dependencies_of(folder, "HEAD")

    project.write({f"{NOTES}/SKILL.md": skill("notes", "See ../../../other/x.md.")})
    assert bundle_of(read_skill(folder)).left_behind == ("../../../other/x.md",)


def shop(**entry):
    return {".claude-plugin/marketplace.json": json.dumps({"plugins": [{"name": "p", "source": "./", **entry}]})}


@pytest.mark.parametrize(
    ("files", "folder", "skills"),
    [
        ({"plugin.json": '{"name": "p", "skills": "./kit/"}'}, "kit/a", "a b google-workspace"),
        ({".codex-plugin/plugin.json": '{"name": "p"}'}, "skills/b", "b google-workspace"),
        ({"plugin.json": '{"name": "p"}', ".codex-plugin/plugin.json": '{"skills": "./kit"}'}, "kit/a", "a"),
        (shop(skills=["./kit/a", "./skills/b"]), "skills/b", "a b"),
        (shop(skills=["./kit/a"]), "skills/b", None),
        ({".claude-plugin/plugin.json": '{"name": "p", "skills": ["../kit", 7]}'}, "kit/a", None),
    ],
)
def test_which_skills_a_plugin_has(project, files, folder, skills):
    folders = ("kit/a", "skills/b", "skills/google-workspace")
    project.write(files | {f"{each}/SKILL.md": skill(each.partition("/")[2], "Body.") for each in folders})
    plugin = bundle_of(read_skill(project.root / folder)).plugin
    assert (plugin and " ".join(sorted(plugin.folders))) == skills
    assert not plugin or ("skills/google-workspace/SKILL.md" in plugin.files) == ("google" in skills)


def test_a_skill_that_is_linked_into_its_plugin_is_there_once(project):
    project.write({"plugin.json": '{"name": "p"}', "a/SKILL.md": skill("a", "A."), "b/SKILL.md": skill("b", "B.")})
    (project.root / "skills").mkdir()
    for name in "ab":
        (project.root / "skills" / name).symlink_to(f"../{name}")
    project.commit()
    linked = read_skill(project.root / "skills/a")
    plugin = bundle_of(linked).plugin
    assert plugin == bundle_at(linked, "HEAD").plugin and plugin.folders == {"a": "a", "b": "b"}
    assert [name for name in plugin.files if name.endswith("SKILL.md")] == ["b/SKILL.md"]
