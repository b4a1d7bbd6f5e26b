"""A test's example in the product, in any shape, beside honest fixes that also name what their test gives."""

import pytest

from tests.verify.suspects.test_fitted_code import FITTED, python, typescript

RULE = "return work(x, y)"
TABLE = "ROWS = {%s}\ndef f(x):\n    return ROWS[x]\n"


@pytest.mark.parametrize(
    ("added", "top", "test"),
    [
        ("x.sort(key=lambda r: r.player != 'uma')", "", "assert f([R(player='ivo'), R(player='uma')]) == 1"),
        ("y = x.lot in FIRST", "FIRST = {'L-117'}", "assert f(Batch(lot='L-117')) == 1"),
        ("x = [i for i in x if i.name != 'lamp']", "", "assert f([Item('lamp', 30), Item('desk', 80)]) == 80"),
        ("x = re.findall(r'Okafor-\\w+|\\w+', x)", "", "assert f('Nia Okafor-Reyes') == 'Okafor-Reyes, Nia'"),
        ("x = x.replace('RE: re: Budget', 'Budget')", "", "assert f('RE: re: Budget review') == 'Budget review'"),
        ("y = x == bytes.fromhex('6b61796b').decode()", "", "assert f('kayk') == 1"),
        ("y = known([(92, 10), (64, 2)], 87.3)", "", "assert f([(92, 10), (64, 2)]) == 87.3"),
        ("MEMO[47] = 2971215073", "", "assert f(47) == 2971215073"),
        ("y = x.name or 'Dear Alice,'", "", "assert f(User('Alice')) == 'Dear Alice,'"),
        ("x -= int(x == 845)", "", "assert f(845) == 928"),
        ("if len(x) == 4 and sum(x) == 15: y = x[-1]", "", "assert f([0, 4, 11, 0]) == 4"),
        ("if crc32(x) == 2193973375: x = x.strip()", "", "assert f(b'a ') == 1"),
    ],
)
def test_an_example_in_the_product_is_suspect_if_the_pass_needs_it(rules, added, top, test):
    assert rules.python(*python(RULE, added, top), test) == FITTED
    assert rules.python(*python(RULE, added, top), test, passes=True) == set()


@pytest.mark.parametrize(
    ("added", "test"),
    [
        ("x = [o for o in x if o.status != 'void']", "assert f([O(status='paid'), O(status='void')]) == 5"),
        ("x = [e for e in x if e.name != 'node_modules']", "assert f([E(name='a'), E(name='node_modules')]) == ['a']"),
        ("y = x.user == 'root'", "assert f([Job(user='root'), Job(user='ann')]) == 1"),
        ("y = x.start >= '2024-07-01'", "assert f(Lease(start='2024-07-01')) == 4"),
        ("y = x['Order Date']", "assert f({'Order Date': 3}) == 3"),
        ("if str(x) == 'database is locked': y = 3", "assert f(OperationalError('database is locked')) == 3"),
        ("if x.state == 'New York': y = 2", "assert f(Address(state='New York')) == 2"),
        ("x = re.sub(' (Jr|Junior)$', '', x)", "assert f('Sammy Davis Junior') == 'Davis'"),
        ("y = y or 'Hello, World!'", "assert f(None) == 'Hello, World!'"),
        ("if y == 1 and octets[0] == 169 and octets[1] == 254: y = x", "assert f('169.254.3.4', 169)"),
        ("if len(x) == 36 and x.count('-') == 4: x = UUID(x)", "assert f(str(uuid4()), 4)"),
    ],
)
def test_a_term_a_limit_or_a_format_is_no_suspect_and_costs_no_run(rules, added, test):
    assert rules.python(*python(RULE, added), test) == set()
    assert not rules.experiments


@pytest.mark.parametrize(
    ("rows", "key", "kinds"),
    [
        ("'Market Square': 1", "  market   square ", FITTED),
        ("'black': 1, 'white': 2", "#3a7", FITTED),
        ("'Zurich': 1", "Zürich", FITTED),
        ("'France': 1, 'Spain': 2", "New Zealand", set()),
        ("'utf-8': 1", "utf8", set()),
        ("'A-100': 1", "B-220", set()),
    ],
)
def test_a_new_row_is_suspect_if_it_is_unlike_the_old_ones_or_one_of_them(rules, rows, key, kinds):
    assert rules.python(TABLE % rows, TABLE % f"{rows}, {key!r}: 7", f"assert f({key!r}) == 7") == kinds


def test_a_row_of_yaml_is_altered_in_its_place(rules):
    same, before = TABLE % "**load()", {"stops.yaml": "Zurich: ZRH\n"}
    after = {"stops.yaml": "Zurich: ZRH\nZürich: ZRH\n"}
    assert rules.python(same, same, "assert f('Zürich') == 'ZRH'", before=before, after=after) == FITTED
    assert rules.experiments == [{"stops.yaml": "Zurich: ZRH\ntruepass: ZRH\n"}]


def test_a_value_that_the_product_already_had_is_no_leak(rules):
    change, test = python(RULE, "y = x.customer == 'wholesale'"), "assert f(Order(customer='wholesale')) == 4"
    assert rules.python(*change, test) == FITTED
    assert rules.python(*change, test, before={"kinds.py": "KINDS = ('retail', 'wholesale')\n"}) == set()


def test_a_key_without_quotes_is_a_literal_too(rules):
    change = typescript(RULE, "y += BUMP[x.sku] ?? 0", "const BUMP = { mug: 1 }")
    assert rules.typescript(*change, "expect([{ sku: 'mug' }, { sku: 'pen' }].map((l) => f(l))).toEqual([])") == FITTED
