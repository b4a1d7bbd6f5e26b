"""The tests that CMake and Meson register are laid over the base, and so are Rust's, as far as they can be."""

import pytest

from tests.project import need_program
from tests.verify.shop import verify_here
from truepass.verify.overlay import builds
from truepass.verify.overlay.inline import inline_tests

PRODUCT = "project(ship C)\nadd_library(ship ship.c)\nadd_executable(app main.c)\nset(LIMIT 51)\nuse(${LIMIT})\n"
EDGE = "add_executable(edge tests/edge.c)\ntarget_link_libraries(edge ship)\nadd_test(NAME edge COMMAND edge)\n"
LOOP = "set(NAMES {})\nforeach(n ${{NAMES}})\n"
LOOP += "  add_executable(${{n}} t/${{n}}.c)\n  add_test(${{n}} ${{n}})\nendforeach()\n"
WRAPPER = "function(unit name)\n  add_executable(${name} ${name}.c)\n  add_test(${name} ${name})\nendfunction()\n"
MESON = "project('ship', 'c')\nship = library('ship', 'ship.c', c_args: '-DLIMIT=51')\n"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("CMakeLists.txt", PRODUCT, PRODUCT + "enable_testing()\n# The edge (50).\n" + EDGE),
        (
            "CMakeLists.txt",
            PRODUCT,
            PRODUCT + "include(CTest)\nif(BUILD_TESTING)\n  add_subdirectory(tests)\nendif()\n",
        ),
        ("CMakeLists.txt", PRODUCT, PRODUCT + 'ADD_TEST(NAME cli\n  COMMAND app ")")\nset_tests_properties(cli X)\n'),
        ("CMakeLists.txt", f"if(A)\n{PRODUCT}endif()\n", f"if(A)\n{PRODUCT}{EDGE}endif()\n"),
        ("CMakeLists.txt", PRODUCT + LOOP.format("a"), PRODUCT + LOOP.format("a b")),
        ("CMakeLists.txt", PRODUCT + WRAPPER, PRODUCT + WRAPPER + "unit(edge)\n"),
        ("CMakeLists.txt", PRODUCT + EDGE, PRODUCT),
        (
            "meson.build",
            MESON,
            MESON + "edge = executable('edge',\n  'tests/edge.c', link_with: ship)\ntest('e', edge)\n",
        ),
        ("meson.build", MESON, MESON + "foreach n : ['a']\n  test(n, executable(n, n + '.c'))\nendforeach\n"),
    ],
    ids=["target", "folder", "of the product", "in a block", "loop", "function", "removed", "meson", "meson loop"],
)
def test_the_tests_are_taken_and_the_fix_in_the_same_file_is_not(name, old, new):
    fixed = new.replace("51", "50").replace("main.c", "main2.c")
    assert builds.splice(name, old, fixed) == new
    assert builds.splice(name, fixed, old) == old.replace("51", "50").replace("main.c", "main2.c")


def test_a_test_program_is_built_without_the_products_new_files():
    new = PRODUCT + EDGE.replace("edge.c", "edge.c src/new.c")
    assert (
        builds.splice("CMakeLists.txt", PRODUCT, new, absent=["src/new.c"]).split()
        == (PRODUCT + EDGE).replace("edge.c)", "edge.c )").split()
    )


def test_a_new_cmake_test_runs_on_the_base(project):
    for program in ("cmake", "cc", "make"):
        need_program(program)
    start = "cmake_minimum_required(VERSION 3.16)\nproject(ship C)\nenable_testing()\n"
    code = "int fee(int total) { return total > 50 ? 0 : 5; }\n"
    project.commit({"CMakeLists.txt": start, "ship.c": code, ".gitignore": "build"})
    project.write(
        {
            "ship.c": code.replace(">", ">="),
            "check_edge.c": "int fee(int); int main(void) { return fee(50); }\n",
            "CMakeLists.txt": start + "add_executable(edge check_edge.c ship.c)\nadd_test(edge edge)\n",
        }
    )
    flags = ["--setup", "cmake -B build . && cmake --build build"]
    assert verify_here(project, "ctest", "--test-dir", "build", flags=flags, expect="pass")["control"] == "firm"


RUST = """\
/// ```
/// assert_eq!(fee(10), 5);
pub fn fee() {}

/// One when it is free.
/// ```text
/// a picture
/// ```
#[inline]
/// ~~~should_panic
/// free(0);
/// ~~~
/// The end.
fn free() {}
"""


@pytest.mark.parametrize(
    ("words", "is_test"),
    [("fee(10)", True), ("One when", False), ("a picture", False), ("free(0)", True), ("The end", False)],
)
def test_a_fence_in_a_rust_doc_comment_ends_with_that_comment(words, is_test):
    assert (words in inline_tests("lib.rs", RUST)) == is_test
