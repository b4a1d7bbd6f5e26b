import pytest

from tests.verify.shop import verify_here


@pytest.mark.parametrize(
    ("file", "setting", "control"), [("harness.py", "tests", "weak"), ("test_kit.py", "sources", "firm")]
)
def test_the_settings_say_whether_a_missing_method_was_called_by_the_product(project, file, setting, control):
    test = f"import unittest, {file[:-3]} as it\nclass T(unittest.TestCase):\n    def test_it(self):\n        it.go()\n"
    project.commit(
        {
            "truepass.toml": f"{setting} = ['{file}']",
            "shop.py": "class Cart:\n    pass\n",
            file: "import shop\ndef go():\n    shop.Cart().empty()\n",
            "test_shop.py": test,
        }
    )
    project.write({"shop.py": "class Cart:\n    def empty(self):\n        return []\n"})
    assert verify_here(project, flags=["--no-sabotage"], expect="pass")["control"] == control
