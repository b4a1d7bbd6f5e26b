"""Writing a spec into a project and verifying it."""

import json

from tests.verify.shop import EXIT_CODES

SPEC = ".truepass/specs/work.yaml"

BUGGY = "import sys\n\ntotal = int(sys.argv[1])\nprint(0 if total > 50 else 5)\n"
FIXED = BUGGY.replace("total >", "total >=")
FREE_AT_50 = {"run": "python -S ship.py 50", "expect": {"stdout": "0"}}


def write_spec(project, scenes, path=SPEC, **keys):
    """`scenes` maps each name to the scene's other keys. JSON is YAML, and one key a line keeps differences short."""
    listed = [{"name": name, "if_broken": "another value is shown", **scene} for name, scene in scenes.items()]
    project.write({path: json.dumps({**keys, "scenes": listed}, indent=1, ensure_ascii=False).encode()})


def verify(project, *arguments, expect, **options):
    """The JSON document, with its scenes by name."""
    ran = project.truepass("verify", "--json", *arguments, **options)
    assert ran.code == EXIT_CODES[expect], ran
    return ran.json | {"scenes": {scene["name"]: scene for scene in ran.json["scenes"]}}


def verdicts(result):
    return {name: scene["verdict"] for name, scene in result["scenes"].items()}
