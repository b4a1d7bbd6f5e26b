"""Which edits to a file of tests leave its old tests as they were, so that those need not run again."""

import pytest

from truepass.verify.changed_tests.test_edits import edits_of

PYTHON = """\
from shop import fee

LIMIT = 50

class TestFee:
    def test_small(self):
        assert fee(1) == 5
"""
SCRIPT = """\
import { fee } from "./shop";
const { tax } = require("./tax");

describe("fee", () => {
  it("is small", () => expect(fee(1)).toBe(5));
  it.each([1])("is %i", (total) => expect(fee(total)).toBe(5));
});
"""
NEW_METHOD = "\n    def test_edge(self):\n        assert fee(50) == 0\n"


def edits(old, new):
    return edits_of("test_a.py" if old is PYTHON else "a.test.ts", old.encode(), new.encode())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PYTHON, PYTHON + NEW_METHOD),
        (PYTHON, '"""Fees."""\nimport pytest\n' + PYTHON.replace("import fee", "import tax, fee  # both")),
        (PYTHON, f"{PYTHON}ROWS = [1]\n@pytest.fixture\ndef cart():\n    return Cart()\n"),
        (PYTHON, f"{PYTHON}class TestMore:\n    def setup_method(self):\n        patch()\n{NEW_METHOD}"),
        (SCRIPT, SCRIPT.replace("{ fee }", "{ fee, sum }").replace("{ tax }", "{ rate, tax }")),
        (SCRIPT, SCRIPT.replace("\n});", '\n  it("is free", () => {});\n});')),
        (SCRIPT, f'{SCRIPT}const rows = [1];\ndescribe("more", () => {{ beforeEach(reset); it("a", f); }});'),
    ],
)
def test_new_tests_with_their_imports_and_helpers_touch_no_old_test(old, new):
    assert edits(old, new)[:2] == (frozenset(), False)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (PYTHON, PYTHON.replace("== 5", "== 0"), "test_small"),
        (PYTHON, PYTHON.replace("    def", "    @pytest.mark.skip\n    def"), "test_small"),
        (PYTHON, PYTHON + NEW_METHOD.replace("edge", "small"), "test_small"),
        (SCRIPT, SCRIPT.replace('it("is', 'it.skip("is'), "is small"),
    ],
)
def test_an_edited_test_is_named(old, new, name):
    assert edits(old, new)[:2] == ({name}, False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PYTHON, PYTHON.replace("from shop", "from fake")),
        (PYTHON, f"{PYTHON}from fake import fee\n"),
        (PYTHON, f"{PYTHON}from fake import *\n"),
        (PYTHON, PYTHON.replace("50", "5")),
        (PYTHON, f"{PYTHON}pytestmark = pytest.mark.skip\n"),
        (PYTHON, f"{PYTHON}patched = patch('shop.fee').start()\n"),
        (PYTHON, f"{PYTHON}@pytest.fixture(autouse=True)\ndef quiet():\n    pass\n"),
        (PYTHON, f"{PYTHON}    def setup_method(self):\n        pytest.skip()\n"),
        (PYTHON, f"{PYTHON}class TestFee:\n{NEW_METHOD}"),
        (PYTHON, PYTHON.replace("class", "@pytest.mark.skip\nclass")),
        (PYTHON, f"{PYTHON}@pytest.fixture\ndef test_small():\n    pass\n"),
        (PYTHON, f"{PYTHON}total = {'1 + ' * 1500} sum([])\n"),
        (SCRIPT, f'{SCRIPT}it.only("is free", () => {{}});'),
        (SCRIPT, f'{SCRIPT}describe("more", () => {{ vi.mock("./shop"); }});'),
        (SCRIPT, f'import "./patch";\n{SCRIPT}'),
        (SCRIPT, SCRIPT.replace("\n});", "\n  beforeEach(reset);\n});")),
        (SCRIPT, SCRIPT.replace("describe(", "describe.skip(")),
        (SCRIPT, SCRIPT.replace("[1]", "[2]")),
    ],
)
def test_any_other_edit_may_touch_every_old_test(old, new):
    assert edits(old, new).may_touch_all
