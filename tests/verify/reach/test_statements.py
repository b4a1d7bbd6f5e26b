"""Which lines of an edit are watched, and what else the edit may affect."""

import pytest

from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.render.terminal import plain_text
from truepass.verify.reach.records import MissedLine, joined_reach, reach_of
from truepass.verify.reach.statements import watched_file
from truepass.verify.records import SceneResult, VerifyResult
from truepass.verify.report import reach as report
from truepass.verify.syntax import syntax_tree

PYTHON = '''\
import math
LIMIT = 50

@route("/fee")
def page(request):
    return fee(request)

def fee(total):
    """The fee."""
    if total > LIMIT:
        log(total)
        audit(total)
    elif total < 0:
        raise ValueError(
            "negative",
        )
    try:
        return math.floor(total)
    except KeyError:
        return 5

class Cart(Base):
    size = 1
'''
SCRIPT = """\
import { round } from "./round";
interface Cart { total: number }
export function fee(cart: Cart) {
  if (cart.total > 50) {
    log(cart);
    audit(cart);
  } else return 1;
  return cart.items.map(
    (item) =>
      item.price * 2,
  );
}
class Shop {
  limit = 50;
  open(hour) {
    return hour;
  }
}
"""


def edited(path, old, new):
    source = PYTHON if path.endswith(".py") else SCRIPT
    assert source.count(old) == 1
    return watched_file(path, source.encode(), source.replace(old, new).encode())


@pytest.mark.parametrize(
    ("path", "old", "new", "changed", "deciding"),
    [
        ("a.py", "> LIMIT:", ">= LIMIT:", {10}, {10}),
        ("a.py", '"negative"', '"below zero"', {14}, {14}),
        ("a.py", "total < 0", "total <= 0", {13}, {13}),
        ("a.py", "KeyError", "LookupError", {19}, {19}),
        ("a.py", "log(total)", "log(total)  # for the audit\n\n        # and more", set(), set()),
        ("a.py", "The fee.", "The fee,\n    in euros.", set(), set()),
        ("a.py", "import math\n", "import math\nif TYPE_CHECKING:\n    import cart\n", set(), set()),
        ("a.py", "        log(total)\n", "", {11}, {10, 11}),
        ("a.py", "        audit(total)\n", "", {11}, {10, 11}),
        ("a.py", '"""The fee."""', "global total_fees", set(), {10}),
        ("a.py", "def fee(total)", "def fee(total=0)", {8}, {8, 10}),
        ("a.py", "class Cart", "def tax():\n    return 1\nclass Cart", {22, 23}, {23}),
        ("a.ts", "> 50", ">= 50", {4}, {4}),
        ("a.ts", "* 2", "* 3", {10}, {10}),
        ("a.ts", "return 1", "return 2", {7}, {7}),
        ("a.ts", "limit = 50", "limit = 49", {14}, {14}),
        ("a.ts", "open(hour)", "open(hour = 9)", {16}, {16}),
        ("a.ts", "total: number", "total: bigint", set(), set()),
        ("a.ts", "log(cart);", "log(cart); // for the audit", set(), set()),
        ("a.ts", "    audit(cart);\n", "", {5}, {4, 5}),
        ("a.ts", "class Shop", "export function tax() {\n  return 1;\n}\nclass Shop", {13, 14}, {14}),
    ],
)
def test_a_changed_line_belongs_to_its_innermost_statement(path, old, new, changed, deciding):
    file = edited(path, old, new)
    assert (file.changed, file.deciding) == (changed, deciding)
    assert not syntax_tree(path, file.crashing().encode()).has_error
    assert (file.crashing().encode() != file.source) == bool(deciding)


@pytest.mark.parametrize(
    ("path", "old", "new", "alters"),
    [
        ("a.py", "LIMIT = 50", "LIMIT = 49", True),
        ("a.py", "size = 1", "size = 2", True),
        ("a.py", '"/fee"', '"/fees"', True),
        ("a.py", "page(request)", "page(request: int)", True),
        ("a.py", "import math", "import cmath as math", True),
        ("a.py", "import math", "import math\nfrom logs import log", True),
        ("a.py", "size = 1", "size = 1\n    def save(self): pass", True),
        ("a.py", "LIMIT = 50", "LIMIT = 50\nDEBUG = True", True),
        ("a.py", "LIMIT = 50", "LIMIT = 50\n@route\ndef other(): pass", True),
        ("a.py", "LIMIT = 50", "LIMIT = 50\nRATE = 2\ndef tax(): return RATE", False),
        ("a.py", "import math", "import math, os", False),
        ("a.py", "size = 1", "size = 1\n    def _sum(self): pass", False),
        ("a.py", "return fee(request)", "return fee(request.total)", False),
        ("a.ts", "limit = 50", "limit = 49", True),
        ("a.ts", '"./round"', '"./floor"', True),
        ("a.ts", "{ round }", "{ round, ceil }", False),
        ("a.ts", "class Shop", "const tax = () => 1;\nclass Shop", False),
    ],
)
def test_what_runs_at_loading_may_matter_to_any_test(path, old, new, alters):
    assert edited(path, old, new).alters_loading is alters


def missed(file, *lines):
    return [MissedLine(file=file, line=line) for line in lines]


def test_scenes_are_united_though_they_measured_different_files():
    first = reach_of({"a.py": 3}, missed("a.py", 1, 2))
    second = reach_of({"a.py": 3, "b.js": 2}, missed("a.py", 2, 3) + missed("b.js", 7))
    joined = joined_reach([first, None, second])
    assert (joined.changed, joined.ran, list(joined.missed)) == (5, 3, missed("a.py", 2) + missed("b.js", 7))
    assert joined_reach([None]) is None


def test_the_report_shows_ranges_and_only_for_a_pass():
    reach = reach_of({"a.py": 20, "b.py": 20}, missed("a.py", 12, 13, 14, 20) + missed("b.py", *range(1, 40, 2)))

    def shown(verdict):
        result = VerifyResult(scenes=(SceneResult(name="", verdict=verdict, reason=say("reach.missed")),), reach=reach)
        return [plain_text(line) for line in report.lines(result, "en")][1:]

    heading, ranges = "Ran 16 of 40 changed lines. Not run:", "  a.py:12-14, 20"
    assert shown(Verdict.PASS) == [heading, ranges, "  b.py:1, 3, 5, 7, 9, 11, 13, 15, …"]
    assert shown(Verdict.CODE_DEFECT) == []
