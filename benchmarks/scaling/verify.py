"""`verify` and `run`. Checks are shell lines that cost next to nothing, so that truepass's own work shows."""

BUGGY, FIXED = "def fee():\n    return 5\n", "def fee():\n    return 0\n"
CHECK = "grep -q 'return 0' shop.py"


def fixed(project, before=(), after=()):
    project.commit({"shop.py": BUGGY, **dict(before)})
    project.write({"shop.py": FIXED, **dict(after)})


def modules(size, text):
    return {f"src/part{number // 100}/module{number}.py": text.format(number) for number in range(size)}


def files(project, size):
    fixed(project, modules(size, "N = {}\n"))
    return ["verify", "--", CHECK]


def changed_files(project, size):
    fixed(project, modules(size, "N = {}\n"), modules(size, "N = {} + 1\n"))
    return ["verify", "--", CHECK]


def dependencies(project, size):
    packages = {f"node_modules/p{number // 20}/f{number}.js": "1" for number in range(size)}
    fixed(project, {".gitignore": "node_modules\n"}, packages)
    return ["verify", "--", CHECK]


def suite(size, fee):
    tests = "".join(f"    def test_{number}(self):\n        assert fee() == {fee}\n" for number in range(size))
    return {"test_shop.py": f"import unittest\nfrom shop import fee\nclass T(unittest.TestCase):\n{tests}"}


def red_to_green(project, size):
    fixed(project, suite(size, 0))
    return ["verify", "--", "python", "-m", "unittest"]


def rewritten_tests(project, size):
    fixed(project, suite(size, 5), suite(size, 0))
    return ["verify", "--", "python", "-m", "unittest"]


def known_failures(project, size):
    fixed(project, suite(size, 1), {"test_shop.py": suite(size, 1)["test_shop.py"] + "# Edited.\n"})
    return ["verify", "--", "python", "-m", "unittest"]


def output(project, size):
    fixed(project)
    return ["verify", "--", f"seq -f 'line %g of a log' 999999999 | head -c {size}000000; {CHECK}"]


def scenes(project, size):
    scene = "  - {{name: order {0} is free, if_broken: a fee, run: sh fee.sh {0}, expect: {{stdout: '0'}}}}\n"
    spec = "title: Fees\nscenes:\n" + "".join(map(scene.format, range(size)))
    fixed(project, {"fee.sh": "echo 5"}, {"fee.sh": "echo 0", "spec.yaml": spec})
    return ["verify", "spec.yaml"]


def hunks(project, size):
    def source(fee):
        return {"fees.py": "".join(f"def fee{number}():\n    return {fee}\n\n\n" for number in range(size))}

    fixed(project, source(5), source(0))
    return ["verify", "--sabotage", "--budget", "1ms", "--", CHECK]


def run_files(project, size):
    fixed(project, modules(size, "N = {}\n"))
    return ["run", "--", "true"]


def run_output(project, size):
    fixed(project)
    return ["run", "--", f"seq -f 'line %g of a log' 999999999 | head -c {size}000000"]


CASES = {
    "verify, {} files": (files, 1000),
    "verify, {} changed files": (changed_files, 300),
    "verify, {} files of dependencies": (dependencies, 2000),
    "verify, {} tests from red to green": (red_to_green, 500),
    "verify, {} rewritten tests": (rewritten_tests, 300),
    "verify, {} tests that fail on both sides": (known_failures, 500),
    "verify, {} MB of output": (output, 2),
    "verify, {} scenes": (scenes, 10),
    "verify --sabotage, {} hunks": (hunks, 100),
    "run, {} files": (run_files, 1000),
    "run, {} MB of output": (run_output, 3),
}
