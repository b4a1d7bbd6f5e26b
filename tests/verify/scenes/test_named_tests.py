from tests.specs.playing import verdicts, verify, write_spec
from tests.verify import shop

UNITTEST = "python -m unittest"
MORE = "\n    @unittest.skip('later')\n    def test_abroad(self):\n        pass\n"


def named(*names, run=UNITTEST):
    return {"run": run, "expect": {"tests": list(names)}}


def test_a_name_must_have_run_and_passed_and_have_failed_on_the_base(project):
    project.commit(shop.BEFORE)
    project.write({"shop.py": shop.FIXED, "test_shop.py": shop.NEW_TESTS + MORE})
    scenes = {
        "the regression test": named("test_exactly_50"),
        "an old test, while another fails on the base": named("Shipping.test_small"),
        "part of a name": named("test_exactly"),
        "skipped": named("test_abroad"),
        "no runner": named("test_small", run="python -S shop.py"),
        "no test": {"run": f"{UNITTEST} -k nothing; exit $(($? % 5))", "expect": {"exit": 0}},
    }
    write_spec(project, scenes)
    result = verify(project, expect="code_defect")
    assert list(verdicts(result).values()) == [
        *("pass", "spec_defect", "code_defect"),
        *("cannot_run", "cannot_run", "spec_defect"),
    ]
    assert result["scenes"]["part of a name"]["comparisons"][0]["actual"] == "did not run; test_exactly_50 did"
    assert result["laid_over"] == ["test_shop.py"]
