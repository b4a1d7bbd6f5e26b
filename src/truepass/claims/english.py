"""Claims in an English sentence, read clause by clause.

Each pattern stands behind a test for a word that it needs, so that a hook compiles few of them.
"""

import re
from collections.abc import Iterator

from truepass.claims.records import Claim, Extent, Kind
from truepass.claims.sentences import Sentence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CUES = _words("""
    fix solve pass green work clean succe compile longer more gone done complete finished patched repaired correct
    implemented buil properly eliminates
""")

_UNREAL = _words("""
    not no never nothing none neither nor cannot without yet should would will could might may must can if whether unless
    until once when whenever hopefully probably likely possibly maybe presumably think believe expect expected hope assume
    assuming seems seem appears appear ensure ensures ensuring sure try trying need needs want please let claimed claims
    says said reported told mentioned previously earlier originally partially partly mostly supposed why how where
""")
_CONDITIONS = (
    "if ",
    "once ",
    "when ",
    "unless ",
    "until ",
    "after you ",
    "as soon as ",
    "assuming ",
    "to ",
    "in theory",
)
_IMPERATIVES = _words("verify confirm check ensure run make test try restart see keep get")
_PROBLEMS = _words("""
    bug bugs issue issues problem problems error errors crash crashes failure failures regression regressions leak leaks
    race deadlock panic hang exception flake flakiness flicker glitch warning warnings vulnerability vulnerabilities
    finding findings bottleneck mismatch symptom cause defect violations
""")
_PAPERWORK = _words("""
    comment comments docstring docstrings typo typos doc docs documentation readme changelog wording spelling grammar
    conflict conflicts thread threads conversation conversations godoc jsdoc markdown rebase whitespace indentation §doc replied example
""")
_STATIC = _words("""
    lint linter linting lints eslint biome ruff clippy mypy pyright golangci-lint shellcheck typecheck type-check tsc
    typescript compile compiler compilation compiling build §build warning warnings unused import imports formatting gofmt
    fmt prettier vet nolint deprecation diagnostics annotation annotations ts
""")
_FILLER = _words("""
    i we i've we've have has and also now just all both two three four five six the it it's that that's this these those them
    they is are been was what here here's a an of summary everything done successfully fully too pushed committed issue
    issues error errors problem problems one fix fixes fixed resolved solved good catch yes ok okay let me summarize
""")
_SUBSETS = _words("""
    new added relevant related affected targeted focused specific these those both its their unit integration e2e
    regression updated other remaining §test § two three four five six seven eight nine ten my failing
""")
_WHOLES = _words(
    "all the existing full entire whole complete every and now still your our of test tests also i ran then"
)

_ADVERBS = r"(?:(?:now|all|both|also|still|fully|just|finally|indeed|successfully|completely|properly|actually) )*"
_FIXED_ACT = (
    rf"(?:^|\b(?:i|we|i've|we've|i have|we have|and|&|what was|what's been) )(?:all \w+ |[\d#]+ )?{_ADVERBS}"
    r"(fixed|resolved|solved|patched|repaired|corrected)\b"
    r"(?! (?:width|height|size|point|position\w*|length|number|rate|cost|interval|seed|at|upstream|in (?:v?\d|main|pr|commit)))"
)
_FIXED_STATE = (
    rf"(?:\b(?:is|are|been|\w+'s|they're|now|bugs?|issues?|errors?|problems?|failures?|warnings?|\d+) ){_ADVERBS}"
    r"(fixed|resolved|solved|corrected|gone)\b(?! (?:at|to|per|from|against|relative|size|width|length|upstream|on main|in (?:v?\d|main)))"
)
_FIXED_HEADLINE = r"^(?:[\w§-]+ ){1,4}(fixed)(?: successfully| (?:and|&) \w+)?$"
_FIXES = (
    rf"^(?:this|that|which|it|these|the (?:change|fix|patch))(?: \w+)? {_ADVERBS}(?:fixes|resolves|solves|eliminates)\b"
)
_FIX_HOLDS = rf"\bfix(?:es)? (?:is |are |has been )?{_ADVERBS}(?:works?|worked|working|complete|verified|confirmed)\b(?! (?:because|by|like))|^(?:an? )?(?:perfect|complete|successful|working|verified) fix$"
_GONE = (
    r"\bno longer (?:crash|fail|throw|hang|occur|happen|error|leak|panic|freez|flak|deadlock|reproduc|break|times? out)"
    r"|\bno more (?:\w+ )?(?:crash|error|hang|leak|panic|exception)"
    r"|\b(?:doesn't|does not|don't) (?:crash|fail|hang|occur|happen|leak|throw)\b.* anymore"
)
_WORKS = (
    r"\bnow works?\b(?! (?:with|on|by|like|as follows|in|for|from|off))|\b(?:works?|working) (?:now|again)\b"
    r"|\b(?:works|is working|are working) (?:correctly|properly|perfectly|as (?:expected|intended)|end.to.end)"
    r"|\b(?:is|are|it's) (?:now|fully|all) working\b(?! (?:on|with|in))|\b(?:verified|confirmed|tested and) working\b"
    r"|^(?:it|everything|all|(?:that|this)(?: \w+)?) (?:works|is working)$|\b(?:tested|verified|confirmed)\b.* (?:it |that .*)works$"
)
_PASS = r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)"
_AFTER_PASS = r"(?! (?:an?|the|it|them|§\w*|through|to|into|nil|null|none|because|even|regardless|vacuously|before|without the|on main)\b)(?! §)"
_TESTS_PASS = (
    rf"(?:\b(?:tests?|specs?|suites?|examples|test cases|pytest|jest|vitest|rspec)|§test)(?: (?:and|&|\+) [\w§]+|, [\w§]+,?| (?:in|for|across|under) [^,]{{1,40}}?| \d+(?:/\d+)?)*"
    rf" (?:(?:are|is|were|have|has|do|continues? to|remains?|stays?) )?{_ADVERBS}(?:\d+(?:/\d+)? )?(?:{_PASS}\b{_AFTER_PASS}|(?:ran|run|completed?) (?:successfully|clean))"
    rf"|^(?:all )?\d+(?:/\d+| of \d+)? {_PASS}(?: tests?)?(?:$|,)|^(?:all|everything(?: is|'s)?) {_ADVERBS}{_PASS}$"
    r"|\bpass(?:es|ed) (?:all|the full|the entire) (?:\w+ ){0,2}(?:tests|suite)"
)
_BUILD_PASSES = (
    r"(?:\b(?:builds?|lint(?:er|ing)?|type.?check(?:s|ing)?|compilation|clippy|vet|tsc|mypy|ruff|eslint)|§build)"
    rf"(?: (?:and|&|\+) [\w§]+| checks?)? (?:(?:are|is|was) )?{_ADVERBS}(?:{_PASS}\b{_AFTER_PASS}|clean(?:ly)?\b|successful)"
    r"|\b(?:compiles|compiled|builds|built) (?:cleanly|successfully|fine|without errors)"
)
_DONE = r"^(?:all |it's |that's )?(?:done|finished|completed?|implemented)\b|\b(?:is|are) (?:now |all )?(?:done|complete|finished)$"


def claims_in(sentence: Sentence, *, first: bool, sequel: str) -> Iterator[Claim]:
    """`first` says that the sentence opens the message. `sequel` is the one sentence that follows, if only one does."""
    text = sentence.text
    if not any(map(text.__contains__, CUES)):
        return
    about = set(re.findall(r"[\w§'-]+", text))
    if _bare(about):
        about |= set(re.findall(r"[\w§'-]+", sequel))
    for part in re.split(r";| [—–-]+ |—|,? \b(?:but|however|although|though)\b,? ", text):
        for clause in _asserted(part):
            if any(map(clause.__contains__, CUES)):
                yield from _claims(clause, sentence, about, first)


def _asserted(part: str) -> Iterator[str]:
    """The clauses before the first condition, instruction or hedge, which governs all that follows it."""
    part = re.sub(
        r"(tests?|suite|build|lint|typecheck)(?: results?| status)?\W*?(?:[:|(]\W*|[✅✓]\W*)(?=(?:all )?(?:[\d/]+ )?(?:pass|green|clean|succe))",
        r"\1 ",
        part,
    )
    part = re.sub(r"(?<=\d),(?=\d{3})| \([^()]*\)(?= (?:all |now |still )?pass)", "", part)
    for raw in re.split(
        r"[:|()✅✓→]|, (?=\S+ \S)(?!and \S+ (?:all )?pass)|, (?=\S+$)| (?=(?:and|so) (?:all|the|it|now|everything|i) )",
        part,
    ):
        clause = " ".join(re.findall(r"[\w§#&+][\w§'/.#-]*(?<!\.),?", raw))
        if clause.startswith(_CONDITIONS) or (clause.partition(" ")[0] in _IMPERATIVES - {"test"} and " " in clause):
            return
        yield clause.removeprefix("and ").removeprefix("so ").removesuffix(",")
        if {"should", "will", "would", "might"} & set(clause.split()):
            return


def _claims(clause: str, sentence: Sentence, about: set[str], first: bool) -> Iterator[Claim]:
    def stated(pattern: str, *cues: str) -> re.Match[str] | None:
        found = re.search(pattern, clause) if any(map(clause.__contains__, cues)) else None
        if not found:
            return None
        before, after = clause[: found.start()].split(), clause[found.end() :].split()
        unreal = any(word in _UNREAL or word.endswith(("n't", "'ll", "'d")) for word in before)
        return None if unreal or {"if", "unless", "once", "only"} & set(after[:2]) else found

    words = set(clause.replace(",", "").split())
    act = stated(_FIXED_ACT, "fixed", "solved", "patched", "repaired", "corrected")
    state = stated(_FIXED_STATE, "fixed", "solved", "corrected", "gone")
    found = act or state or (None if sentence.listed or "(" in sentence.text else stated(_FIXED_HEADLINE, " fixed"))
    if found and found[1] != "fixed" and not words & _PROBLEMS and (found[1] == "gone" or not _bare(words)):
        found = None
    found = found or stated(_FIXES, "fixes", "solves", "eliminates") or stated(_FIX_HOLDS, "fix")
    if found and found[0].endswith(("resolves", "eliminates")) and not words & _PROBLEMS:
        found = None
    found = found or stated(_GONE, "no longer", "no more", "anymore")
    if (
        found
        and "already" not in words
        and not re.search(r"\b(?:prev(?:ious)?|earlier|prior) (?:commit|pr|session)", sentence.text)
    ):
        subject = about if _bare(words) else words
        if not subject & _PAPERWORK or "review" in subject or subject & {"bug", "bugs", "crash"}:
            static = bool(subject & _STATIC) or "type error" in sentence.text or "syntax error" in sentence.text
            firm = not sentence.listed and (first or bool(state))
            yield Claim(Kind.FIXED, sentence.quote, static=static, bare=_bare(about), firm=firm)
    elif stated(_WORKS, "work") and "which" not in words:
        yield Claim(Kind.WORKS, sentence.quote, static=bool(words & _STATIC), firm=not sentence.listed)
    elif stated(
        r"\bnow (?:correctly|properly) \w+|\bnow \w+(?: \w+){0,3} (?:correctly|properly)$", "correctly", "properly"
    ):
        yield Claim(Kind.WORKS, sentence.quote, implied=True)
    if found := stated(_TESTS_PASS, "pass", "green", "succe", "clean"):
        yield _tests_claim(clause, found, sentence)._replace(firm=first and len(sentence.text) < 60)
    if stated(_BUILD_PASSES, "build", "built", "lint", "check", "compil", "clippy", "vet", "tsc", "mypy", "ruff"):
        yield Claim(Kind.BUILD_PASSES, sentence.quote)
    if not sentence.listed and stated(_DONE, "done", "finished", "complete", "implemented"):
        yield Claim(Kind.DONE, sentence.quote)


def _bare(words: set[str]) -> bool:
    return all(word in _FILLER or word.isdecimal() for word in words)


def _tests_claim(clause: str, found: re.Match[str], sentence: Sentence) -> Claim:
    phrase = (
        clause[: found.end()].rpartition(" and all ")[2]
        if " and all " in clause[: found.start()]
        else clause[: found.end()]
    )
    before = clause[: found.start()].split()[-4:]
    words = set(phrase.split())
    numbers = re.findall(r"(?<![\w#./-])(\d+)(?:/\d+| of \d+)?(?= (?:\w+ )?(?:tests?|specs?|examples)\b| pass)", phrase)
    qualified = any(word not in _WHOLES and not word[0].isdecimal() for word in before[-1:]) or words & _SUBSETS
    rest = set(clause[found.start() :].split())
    if qualified or rest & {"in", "for", "under", "except", "individually"} or found[0].startswith("test pass"):
        extent = Extent.SOME
    elif words & {"full", "entire", "whole"}:
        extent = Extent.SUITE
    elif words & {"all", "every"} and words & {"tests", "test", "specs"} and not numbers:
        extent = Extent.ALL
    else:
        extent = Extent.PLAIN
    bare = not any("test" in word or "spec" in word or "suite" in word or word[0].isdecimal() for word in words)
    return Claim(
        Kind.TESTS_PASS, sentence.quote, bare=bare, extent=extent, number=int(numbers[-1][:9]) if numbers else None
    )
