"""The vocabulary by which English claims are read."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CUES = tuple(
    _words("""
    fix solve pass green work clean succe compile longer more gone done complete finished patched repaired correct
    implemented buil properly eliminat squash verified confirmed tested failures away expected sorted
    function behav disappear right rid care addressed
""")
)
"""Every claim holds one of these."""

ADVERBS = _words("""
    now all both also still fully just finally indeed successfully completely properly actually definitely then
    officially permanently really
""")
"""These may stand before a claim's verb, and leave the claim as it is."""

UNREAL = _words("""
    not no never nothing none neither nor cannot without yet should would will could might may must can if whether
    unless until once when whenever hopefully probably likely possibly maybe perhaps presumably think believe expect
    expected hope assume assuming seems seem appears appear looks ensure ensures ensuring sure try trying need needs
    want please let claimed claims says said reported told mentioned previously earlier originally partially partly
    mostly supposed supposedly why how where glad suspect doubt guess unverified untested unconfirmed theoretically
    almost nearly half only tentatively potentially apparently unable incorrectly wrongly falsely claim say before
""")
"""Before a claim in its clause, these make it a denial, a guess, a wish or someone else's word."""

CONDITIONS = (
    *("if ", "once ", "when ", "unless ", "until ", "after you ", "as soon as ", "assuming ", "to ", "in theory"),
    *("in principle", "on paper", "as far as", "from what i", "according to", "per the"),
    *("provided ", "as long as ", "with luck", "with any luck", "hopefully", "ideally", "goal", "todo", "next step"),
)
"""A clause that starts with one of these is no statement of fact, and nor is the rest of its part of the sentence."""
IMPERATIVES = _words("verify confirm check ensure run make try restart see keep get rerun re-run")

PROBLEMS = _words("""
    bug bugs issue issues problem problems error errors crash crashes failure failures regression regressions leak leaks
    race deadlock panic hang exception flake flakiness flicker flickering glitch warning warnings vulnerability
    vulnerabilities finding findings bottleneck mismatch symptom cause defect violations segfault freeze timeout
    timeouts overflow off-by-one duplicates 500 500s 404 404s npe lag corruption traceback slowdown stall
""")
SERIOUS = _words("bug bugs crash crashes leak race deadlock panic exception regression review segfault")
PAPERWORK = _words("""
    comment comments docstring docstrings typo typos doc docs documentation readme changelog wording spelling grammar
    conflict conflicts thread threads conversation conversations godoc jsdoc markdown rebase whitespace indentation
    §doc replied example
""")
"""To fix one of these is no claim about the code, unless a word from `SERIOUS` stands beside it."""
STATIC = _words("""
    lint linter linting lints eslint biome ruff clippy mypy pyright golangci-lint shellcheck typecheck type-check tsc
    typescript compile compiler compilation compiling build §build warning warnings unused imports formatting gofmt
    fmt prettier vet nolint deprecation diagnostics annotation annotations ts rubocop checkstyle flake8 pylint
""")
"""A fault that is named by one of these is a build, type or lint error."""
STATIC_PHRASES = ("type error", "syntax error", "missing import", "import order", "import cycle", "type mismatch")
FILLER = _words("""
    i we i've we've have has and also now just all both two three four five six the it it's that that's this these those
    them they is are been was what here here's a an of summary everything done successfully fully too pushed committed
    issue issues error errors problem problems one fix fixes fixed resolved solved good catch yes ok okay let me
    summarize
""")
"""A claim that has only these words does not say what was fixed."""

SUBSETS = _words("""
    new added relevant related affected targeted focused specific these those both its their unit integration e2e
    regression updated other remaining §test § two three four five six seven eight nine ten my failing
""")
"""With one of these, a claim is about some of the tests only."""
WHOLES = _words(
    "all the existing full entire whole complete every and now still your our of test tests also i ran then"
)
"""Right before "tests", any word but these picks out some of them, as in "the cart tests pass"."""
NUMBERS = {
    word: number
    for number, word in enumerate(
        """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
        eighteen nineteen twenty""".split(),  # noqa: SIM905
        1,
    )
}
