"""A pull request in CI."""

from tests.ci.hub import COMMAND, FIX, REFACTOR, SHOP, scene, spec


def many_files(project, size):
    project.commit(SHOP | {f"lib/{number % 50}/m{number}.sh": f"echo {number}\n" for number in range(size)})
    project.commit(FIX)
    return ["ci", "--base", "HEAD^", "--fix", "--summary", project.temp / "summary.md", "--", COMMAND]


def many_specs(project, size):
    specs = {f".truepass/specs/{number}.yaml": spec(scene(number + 100, 0)) for number in range(size)}
    project.commit(SHOP | specs)
    project.commit(REFACTOR)
    return ["ci", "--base", "HEAD^", "--summary", project.temp / "summary.md"]


CASES = {"ci, a fix among {} files": (many_files, 1000), "ci, {} specs as guards": (many_specs, 4)}
