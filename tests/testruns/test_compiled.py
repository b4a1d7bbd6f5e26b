from tests.project import need_program
from tests.testruns.outcomes import case, outcomes

GO = {
    "go.mod": "module example.test/shop\n\ngo 1.18\n",
    "cart/cart_test.go": """
        package cart
        import "testing"
        func TestRight(t *testing.T) {}
        func TestEach(t *testing.T) {
            t.Run("small", func(t *testing.T) {})
            t.Run("exactly 50", func(t *testing.T) { t.Errorf("got %d", 5) })
        }
        func TestLater(t *testing.T) { t.Skip() }
        func TestPanics(t *testing.T) { var m map[int]int; m[0] = 1 }
    """,
    "tax/tax_test.go": 'package tax\nimport "testing"\nfunc TestTax(t *testing.T) { Gone() }\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """
        /// ```
        /// assert_eq!(shop::fee(), 5);
        /// ```
        pub fn fee() -> u32 { 5 }
        #[test] fn wrong() { assert_eq!(fee(), 0); }
        #[test] #[ignore] fn later() {}
    """,
    "tests/api.rs": "#[test] #[should_panic] fn right() { panic!() }",
}


def test_go(project, probed):
    need_program("go")
    project.write(GO)
    tests = {
        "TestRight": "passed",
        "TestEach/small": "passed",
        "TestEach/exactly_50": "failed",
        "TestLater": "skipped",
        "TestPanics": "failed",
    }
    expected = {f"example.test/shop/cart::{name}": outcome for name, outcome in tests.items()} | {"tax": "unloaded"}
    assert outcomes(probed("go test -json ./...")) == expected
    results = probed("go test ./...")
    assert outcomes(results) == expected
    assert (case(results, "50").message, case(results, "50").file) == ("got 5", "cart/cart_test.go")
    assert "nil map" in case(results, "Panics").message
    assert "undefined: Gone" in results.load_failures[0].message
    for _ in range(2):
        narrowed = probed("go test ./cart", only=[case(results, "Right")])
        assert list(outcomes(narrowed).values()) == ["passed"]
        assert "cached" not in narrowed.summary.line


def test_cargo(project, probed):
    need_program("cargo")
    project.write(RUST)
    results = probed("cargo test --offline", keep_going=True)
    expected = {"shop::wrong": "failed", "shop::later": "skipped", "api::right": "passed", "src/lib.rs - fee": "passed"}
    assert outcomes(results) == expected
    assert "left: 5" in case(results, "wrong").message
    assert outcomes(probed("cargo test --offline --lib -q")) == {"wrong": "failed"}
    project.write({"tests/api.rs": "#[test] fn new() { shop::gone() }"})
    (failure,) = probed("cargo test --offline").load_failures
    assert "gone" in failure.message
