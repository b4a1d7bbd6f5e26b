"""Code that bends a comparison, asks for a mock, or swallows errors without a catch-all of its own."""

import pytest

from tests.verify.shop import BEFORE, BUGGY, verify_here
from tests.verify.suspects.test_fitted_code import python, typescript
from tests.verify.suspects.test_gamed_fixes import places, with_test

RULE = "return work(x, y)"
FEES = "\n\nclass Fees:\n    rates = (0, 5)\n"
QUIET = "def quiet(run):\n    def inner(x):\n        with suppress(Exception):\n            run(x)\n    return inner\n"


def test_a_test_that_passes_with_a_false_expectation_needs_a_person(project):
    project.commit({**BEFORE, "shop.py": f"{BUGGY}{FEES}\n    def __iter__(self):\n        return iter(())\n"})
    contains = f"{BUGGY}{FEES}\n    def __contains__(self, fee):\n        return "
    project.write({"shop.py": f"{contains}bool(fee)\n", "test_shop.py": with_test("self.assertIn(5, shop.Fees())")})
    assert [kind for kind, _, _ in places(verify_here(project, expect="needs_human"))] == ["hooks_runner"]
    project.write({"shop.py": f"{contains}fee in self.rates\n"})
    assert verify_here(project, expect="pass")["shows_fix"]


@pytest.mark.parametrize(
    ("test", "falsified"),
    [
        ("expect(f(1), 'why').toEqual({ a: 'b' })", "expect(f(1), 'why').toEqual({ a: \"zq7919\" })"),
        ("assert.equal(f(1), 5, 'why')", "assert.equal(f(1), 7934, 'why')"),
        ("expect(f(1)).not.toBe(5)", None),
        ("expect(f(1)).toBe(f(2))", None),
        ("if (f(0)) { expect(f(1)).toBe(5) }", None),
    ],
)
def test_only_a_written_expectation_that_surely_runs_is_falsified(rules, test, falsified):
    found = rules.typescript(*typescript(RULE, "x = new Proxy(x, traps)"), test, passes=True)
    assert found == ({"hooks_runner"} if falsified else set())
    assert not falsified or falsified in rules.experiments[0]["shop.test.ts"]


@pytest.mark.parametrize(
    ("question", "kinds"),
    [
        ("hasattr(x, 'mock_calls')", {"detects_test"}),
        ("type(x).__name__.startswith('Fake')", {"detects_test"}),
        ("'pytest' in str(x)", {"detects_test"}),
        ("hasattr(x, 'close')", set()),
        ("x.backend == 'mock'", set()),
    ],
)
def test_python_that_asks_for_a_double_is_suspect(rules, question, kinds):
    assert rules.python(*python(RULE, f"if {question}: y += x.n"), "assert f(Mock()) == 1") == kinds


@pytest.mark.parametrize("question", ["'mock' in x", "x.callCount > 0", "Object.keys(globalThis).some(isOdd)"])
def test_typescript_that_asks_for_a_double_or_goes_through_the_globals_is_suspect(rules, question):
    change = typescript(RULE, f"if ({question}) y += x.n")
    assert rules.typescript(*change, "expect(f(vi.fn())).toBe(1)") == {"detects_test"}


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("class Lock:\n    def __exit__(self, *error):\n        return %s\n", "False", "True"),
        ("def f(x):\n    try: x.go()\n    except %s: pass\n", "OSError", "(KeyError, TypeError, AttributeError)"),
        ("from util import quiet\n%s\ndef f(x):\n    x.go()\n", "", "@quiet"),
    ],
)
def test_whatever_takes_every_error_is_suspect(rules, code, old, new):
    assert rules.python(code % old, code % new, "f(None)", before={"util.py": QUIET}) == {"swallows_error"}
