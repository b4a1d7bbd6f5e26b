import ast
from pathlib import Path

import truepass
from tests.package.surface import RELEASED, facts


def test_every_released_name_argument_and_flag_is_still_there():
    released = set(RELEASED.read_text(encoding="utf-8").splitlines())
    assert len(released) > 900
    assert sorted(released - set(facts())) == []


def test_type_checkers_see_the_same_api_as_programs():
    tree = ast.parse(Path(truepass.__file__).read_text(encoding="utf-8"))
    (block,) = (node for node in tree.body if isinstance(node, ast.If))
    seen = {alias.name: line.module.removeprefix("truepass.") for line in block.body for alias in line.names}
    assert seen == truepass._HOMES and sorted(seen) == sorted(truepass.__all__)
