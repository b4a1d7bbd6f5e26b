"""Specs and plans."""


def lint_spec(project, size):
    scene = "  - name: {0} is doubled\n    if_broken: another number than {1} is printed\n"
    scene += "    run: python double.py {0}\n    expect: {{stdout: '{1}'}}\n"
    scenes = "".join(scene.format(number, number * 2) for number in range(size))
    project.write({"spec.yaml": f"title: Doubling\nscenes:\n{scenes}"})
    return ["lint", "spec.yaml"]


CASES = {"lint, a spec of {} scenes": (lint_spec, 30)}
