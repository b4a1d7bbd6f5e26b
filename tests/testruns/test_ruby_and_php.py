import pytest

from tests.project import need_program
from tests.testruns.outcomes import case, outcomes, unexpected_passes
from tests.verify.shop import verify_here

SHOP = "module Shop\n  def self.total(cart)\n    cart.itmes\n  end\nend\n"
GEMFILE = "gem 'rspec'\ngem 'minitest'\ngem 'rake'\n"
RAKEFILE = "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = 'test/*_test.rb' }\n"
SPEC = """
    require "shop"
    RSpec.describe Shop do
      context "in 한글" do
        it("is wrong") { expect(5).to eq 0 }
        it("is right") { expect(defined?(JSON)).to be_nil }
      end
      it("lacks a name") { Shop.empty }
      it("lacks an argument") { Shop.total(1, 2) }
      it("crashes") { Shop.total(1) }
      xit("is skipped") {}
      it("is known") { pending; raise }
      it("holds") { pending }
      it { expect(1).to eq 1 }
    end
"""
MINITEST = """
    require "minitest/autorun"
    require "shop"
    class ShopTest < Minitest::Test
      def test_wrong; assert_equal 0, 5; end
      def test_right; assert system("ruby", "-rminitest/autorun", "-e", "describe(1) { it { skip } }"); end
      def test_lacks_a_name; Shop.empty; end
      def test_crashes; Shop.total(1); end
      def test_skipped; skip; end
    end
    describe("A cart") { it("is empty") { pass } }
"""
PHP_SHOP = "<?php\nfunction total($cart) { return intdiv($cart, 0); }\n"
PHP_TESTS = """
    <?php
    namespace Shop;
    require_once __DIR__ . '/../shop.php';
    class ShopTest extends \\PHPUnit\\Framework\\TestCase {
        public function testWrong() { $this->assertSame(0, 5); }
        public function testRight() { $this->assertTrue(true); }
        /** @runInSeparateProcess */
        public function testRightToo() { $this->assertTrue(true); }
        public function testLacksAName() { \\emptied(); }
        public function testCrashes() { \\total(1); }
        public function testSkipped() { $this->markTestSkipped(); }
        /** @dataProvider sums */
        public function testSums($sum) { $this->assertSame(2, $sum); }
        public static function sums() { return ['two' => [2], 'three' => [3]]; }
    }
"""


def test_rspec_is_read_behind_bundler_narrowed_and_stopped_early(project, probed):
    need_program("rspec"), need_program("bundle")
    project.write({"lib/shop.rb": SHOP, "spec/shop_spec.rb": SPEC, "Gemfile": GEMFILE, ".rspec": "--fail-fast"})
    results = probed("bundle exec rspec > out.txt", keep_going=True)
    assert {name.removeprefix("spec/shop_spec.rb > Shop > "): end for name, end in outcomes(results).items()} == {
        "in 한글 > is wrong": "failed",
        "in 한글 > is right": "passed",
        "lacks a name": "lacking",
        "lacks an argument": "lacking",
        "crashes": "failed",
        "is skipped": "skipped",
        "is known": "skipped",
        "holds": "failed",
        "it { expect(1).to eq 1 }": "passed",
    }
    assert case(results, "wrong").message.startswith("expected: 0, got: 5")
    assert unexpected_passes(results) == [case(results, "holds").id]
    assert "9 examples, 5 failures, 2 pending" in (project.root / "out.txt").read_text(encoding="utf-8")
    wanted = (case(results, "right"), case(results, "}"))
    assert set(probed("rspec", only=wanted).cases) == set(wanted)
    assert list(outcomes(probed("rspec -e crashes", only=wanted))) == [case(results, "crashes").id]
    assert list(outcomes(probed("rspec --no-fail-fast", fail_fast=True)).values()) == ["lacking"]


def test_minitest_is_read_behind_rake_narrowed_and_stopped_early(project, probed):
    need_program("rake"), need_program("bundle")
    project.write({"lib/shop.rb": SHOP, "test/shop_test.rb": MINITEST, "Gemfile": GEMFILE, "Rakefile": RAKEFILE})
    results = probed("bundle exec rake test >/dev/null", keep_going=True)
    assert outcomes(results) == {
        "ShopTest > test_wrong": "failed",
        "ShopTest > test_right": "passed",
        "ShopTest > test_lacks_a_name": "lacking",
        "ShopTest > test_crashes": "failed",
        "ShopTest > test_skipped": "skipped",
        "A cart > is empty": "passed",
    }
    assert {each.file for each in results.cases} == {"test/shop_test.rb"}
    assert case(results, "wrong").message == "Expected: 0, Actual: 5"
    wanted = (case(results, "wrong"), case(results, "empty"))
    assert set(probed("ruby -Ilib test/shop_test.rb", only=wanted).cases) == set(wanted)
    assert len(probed("ruby -Ilib test/shop_test.rb -n /wrong\\|crash/", fail_fast=True).cases) == 1


@pytest.mark.parametrize(
    ("line", "file", "head"),
    [("rspec", "spec/a_spec.rb", ""), ("rake test", "test/a_test.rb", "require 'minitest/autorun'\n")],
)
def test_a_ruby_file_that_does_not_load_is_named(project, probed, line, file, head):
    need_program(line.split()[0])
    project.write({file: f"{head}require 'shop'", "lib/shop.rb": "Gone", "Rakefile": RAKEFILE})
    assert probed(line).load_failures == ((file, "NameError: uninitialized constant Gone"),)


def test_a_known_failure_of_minitest_is_set_aside(project):
    need_program("ruby")
    old = "require 'minitest/autorun'\nrequire 'fee'\ndescribe('Fee') { it('is old') { flunk } }\n"
    project.commit({"lib/fee.rb": "FEE = 5", "test/fee_test.rb": old})
    project.write(
        {"lib/fee.rb": "FEE = 0", "test/fee_test.rb": old + "describe('Fee') { it('is 0') { assert FEE == 0 } }"}
    )
    result = verify_here(project, "ruby", "-Ilib", "test/fee_test.rb", flags=["--known-failures"], expect="pass")
    assert [test["id"] for test in result["known_failures"]] == ["Fee > is old"]
    assert result["evidence"] != "structural"


def test_phpunit_is_read_behind_composer_and_narrowed(project, probed):
    need_program("phpunit"), need_program("composer")
    project.write({"shop.php": PHP_SHOP, "tests/ShopTest.php": PHP_TESTS})
    project.write({"composer.json": '{"scripts": {"test": "phpunit --stop-on-failure tests"}}'})
    results = probed("COMPOSER_ALLOW_SUPERUSER=1 composer test >/dev/null", keep_going=True)
    assert {name.removeprefix("Shop\\ShopTest::test"): end for name, end in outcomes(results).items()} == {
        "Wrong": "failed",
        "Right": "passed",
        "RightToo": "passed",
        "LacksAName": "lacking",
        "Crashes": "failed",
        "Skipped": "skipped",
        'Sums with data set "two"': "passed",
        'Sums with data set "three"': "failed",
    }
    assert case(results, "Wrong")[2:4] == ("tests/ShopTest.php", "Failed asserting that 5 is identical to 0.")
    wanted = [case(results, "Right"), case(results, '"two"')]
    assert set(probed("phpunit tests", only=wanted).cases) == {*wanted, case(results, '"three"')}
    assert probed("phpunit --filter Crashes tests", only=wanted).cases == (case(results, "Crashes"),)
    assert len(probed("phpunit tests", fail_fast=True).cases) == 1


def test_phpunit_keeps_the_users_report_and_prepended_file(project, probed):
    need_program("phpunit")
    settings = '<phpunit><logging><junit outputFile="build/own.xml"/></logging></phpunit>'
    project.write({"shop.php": PHP_SHOP, "tests/ShopTest.php": PHP_TESTS, "phpunit.xml": settings})
    project.write({"php.ini": f"auto_prepend_file={project.root}/first.php", "first.php": "<?php touch('first.ran');"})
    assert len(probed("PHPRC=php.ini phpunit tests").cases) == 8
    assert (project.root / "build/own.xml").is_file()
    assert (project.root / "first.ran").is_file()
    project.write({"tests/NewTest.php": "<?php class NewTest extends Gone {}"})
    results = probed("phpunit tests")
    assert outcomes(results) == {"": "unloaded"}
    assert results.load_failures[0].message == 'Error: Class "Gone" not found'
