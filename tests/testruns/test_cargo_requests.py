import pytest

from tests.project import TOOLS, need_program
from tests.testruns.outcomes import case, outcomes, retried

MANIFEST = '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\ntest = false\n'
TESTS = """
    #[test] fn a_failure() { assert_eq!(5, 0); }
    #[test] fn flaky() { assert!(std::env::var("NEXTEST_ATTEMPT").map_or(true, |attempt| attempt == "2")); }
    mod sums { #[test] fn good() {} #[test] fn good_too() {} }
"""


@pytest.fixture
def crate(project):
    need_program("cargo")
    project.write({"Cargo.toml": MANIFEST, "src/lib.rs": "", "tests/total.rs": TESTS})


def test_nextest_keeps_going_and_its_retries_are_read(project, probed, crate):
    programs = TOOLS / "nextest" / "bin"
    if not (programs / "cargo-nextest").exists():
        pytest.skip("cargo-nextest is not installed")
    project.env["PATH"] += f":{programs}"
    results = probed("cargo nextest run -j1 --retries 1 --max-fail 1", keep_going=True)
    passed = {f"cart::total::{name}": "passed" for name in ("flaky", "sums::good", "sums::good_too")}
    assert outcomes(results) == passed | {"cart::total::a_failure": "failed"}
    assert case(results, "failure")[2:4] == ("tests/total.rs", "assertion `left == right` failed\n  left: 5\n right: 0")
    assert retried(results) == ["cart::total::flaky"]
    good = case(results, "good")
    assert probed("cargo nextest run", only=[good]).cases == (good,)
    assert not probed("cargo nextest run failure && touch held", only=[good]).cases
    assert (project.root / "held").exists()


def test_cargo_is_narrowed_only_where_that_cannot_widen_or_break_it(project, probed, crate):
    good = case(probed("cargo test"), "good")
    assert probed("cargo test -p cart -- --nocapture", only=[good], keep_going=True).cases == (good,)
    assert list(outcomes(probed("cargo test flaky", only=[good]))) == ["total::flaky"]
    project.write({"other/Cargo.toml": "[[test]]\nharness = false\n"})
    assert len(probed("cargo test", only=[good]).cases) == 4
