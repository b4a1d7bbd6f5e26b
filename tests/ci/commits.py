"""A user's commits, with the real pre-commit and the hooks of .pre-commit-hooks.yaml."""

import json
import sys

from tests.ci.hub import scene, spec

VAGUE = spec(scene(20, 5)).replace("{stdout: '5'}", "works correctly")
PLAN = "# Plan\n\n| Action | Expected |\n|---|---|\n| `sh ship.sh 20` | {} |\n"
SKILL = "---\nname: notes\ndescription: Writes meeting notes. Use when asked to summarise a meeting.\n---\nBe brief.\n"

BAD = {
    ".truepass/specs/배송 비용.yaml": VAGUE,
    "apps/shop/.truepass/specs/cart/Cart.YML": VAGUE,
    "PLAN.md": PLAN.format("works correctly"),
    "docs/검증 계획.md": PLAN.format("정상 동작"),
    "skills/notes/SKILL.md": "Be brief.\n",
}
GOOD = {name: spec(scene(20, 5)) if text is VAGUE else PLAN.format("prints `5`") for name, text in BAD.items()}
GOOD["skills/notes/SKILL.md"] = SKILL
# Lint would refuse each of these.
OTHERS = dict.fromkeys(
    ("specs/openapi.yaml", ".truepass/specs/README.md", "docs/floorplan.md", "docs/pricing-plan.md", "MY-SKILL.md"),
    "a\n",
)


def commit_bad_then_good(project, repository, **overrides):
    """`repository` is a git repository that holds the hooks. `overrides` are settings for both."""
    hooks = [{"id": name, **overrides} for name in ("truepass-lint", "truepass-skill-lint")]
    source = {"repo": repository.root.as_uri(), "rev": repository.git("rev-parse", "HEAD"), "hooks": hooks}
    project.commit({".pre-commit-config.yaml": json.dumps({"repos": [source]})})
    assert (ran := project.run(sys.executable, "-m", "pre_commit", "install")).code == 0, ran
    project.write(BAD | OTHERS)
    project.git("add", "-A")
    ran = project.run("git", "commit", "-m", "Bad")
    assert ran.code == 1 and ran.err.count("exit code: 3") == 2, ran
    assert [name for name in BAD | OTHERS if f"{name}:" in ran.err] == list(BAD), ran
    project.commit(GOOD)
