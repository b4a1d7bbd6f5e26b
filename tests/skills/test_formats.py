"""The suites of other tools. Each is found where its tool keeps it, run once, and graded as that tool would."""

import json
import shutil

import pytest

import truepass
from tests.project import need_program
from tests.skills.bench import SKILL
from truepass.core.matchers import patterns
from truepass.skills.skillfile import read_skill
from truepass.skills.suites.finding import find_tests
from truepass.skills.suites.formats.dialects import RegexDialect, translated

pytestmark = pytest.mark.usefixtures("in_process")

AGENT = """
if skill: tool("Skill", skill="notes")
tool("Read", "a,b", file_path="data.csv")
tool("Bash", "ok\\nExit code: 0", command='git commit -m "x"')
tool("Read", "", file_path="out/report.md")
write("out/report.md", "# Report\\nTotal: 42\\n")
if os.path.exists("seen.log"): write("seen.log", "again")
metrics["total_prompt_tokens"] = 900
answer = "Done.\\nThe JSON을 Report has port 8080"
"""


def evaluate(bench, folder, *flags):
    """Run each case once. Return the output, and for each case its grades with the skill by their texts."""
    bench.set(agent=AGENT)
    ran = bench.project.truepass("skill", "eval", folder, "--agent-command", bench.command, "--runs", "1", *flags)
    grades = {}
    for path in bench.project.root.glob("**/iteration-1/eval-*/with_skill/run-1/grading.json"):
        document = json.loads(path.read_bytes())
        rows = (*document["expectations"], *document["ungraded"])
        grades[path.parents[2].name.removeprefix("eval-")] = {row["text"]: row.get("passed") for row in rows}
    assert grades, ran
    return ran, grades


DOTNET = """
scenarios:
  - name: port
    prompt: Which port?
    setup:
      copy_test_files: true
      files:
        - {path: logs/a.txt, source: ../../../../tests/office/notes/fixtures/log.txt}
        - {path: App.csproj, content: <Aot>true</Aot>}
    assertions:
      - {type: output_contains, value: REPORT HAS}
      - {type: output_contains, value: "Total"}
      - {type: output_matches, pattern: 'PORT 80(80|81)'}
      - {type: output_matches, pattern: '^The'}
      - {type: output_not_matches, pattern: 'not sure|done'}
      - {type: file_contains, path: "*.csproj", value: <Aot>}
      - {type: file_not_contains, path: "**/*.md", value: total}
      - {type: file_exists, path: "*.md"}
      - {type: exit_success}
      - {type: run_command_and_assert, command_to_run: dotnet}
    expect_tools: [bash]
    reject_tools: [view]
    max_tokens: 500
    max_turns: 9
    rubric: [Names the port]
  - {name: silent, prompt: Hello, expect_activation: false, assertions: [{type: exit_success}]}
"""


def test_dotnet(bench):
    files = {"plugins/office/skills/notes/SKILL.md": SKILL, "tests/office/notes/eval.yaml": DOTNET}
    bench.project.write(files | {"tests/office/notes/fixtures/log.txt": "log", "tests/home/notes/eval.yaml": "x"})
    ran, grades = evaluate(bench, "plugins/office/skills/notes")
    assert grades["port"] == {
        'contains "REPORT HAS"': True,
        'contains "Total"': False,
        "matches /PORT 80(80|81)/i": True,
        "matches /^The/i": False,
        "not: matches /not sure|done/i": False,
        '*.csproj contains "<Aot>"': True,
        'not: **/*.md contains "total"': True,
        "*.md exists": False,
        "gives an answer": True,
        "run_command_and_assert": None,
        "uses bash": True,
        "does not use view": False,
        "takes at most 9 turns": True,
        "takes at most 500 tokens": False,
        "Names the port": None,
    }
    assert '"run_command_and_assert" stays ungraded' in " ".join((ran.out + ran.err).split())
    given = {name for call in bench.calls for name in call["files"] if not name.startswith(".agents")}
    assert given == {"App.csproj", "fixtures/log.txt", "logs/a.txt"}
    # Neither case tells the agent to use the skill, and one that need not fire still has its baseline.
    assert sorted(call["prompt"] for call in bench.calls) == ["Hello"] * 2 + ["Which port?"] * 2


WAZA = """
skill: notes
graders: [{type: text, name: all, config: {regex_match: ['\\bJSON\\b'], not_contains: [DONE], contains_cs: [done]}}]
tasks: [tasks/*.yaml]
"""
WAZA_TASK = """
id: a
name: sum
inputs: {prompt: Sum it, files: [{path: data.csv}]}
expected: {should_trigger: true, output_contains_any: [x, port], behavior: {max_tool_calls: 2}}
graders:
  - {type: code, name: py, assertions: ["any(c['name'] == 'view' for c in tool_calls) and '8080' in output", "len(output) > 99", "nope(", "len(transcript) > 1"]}
  - {type: file, name: f, config: {must_exist: [data.csv], content_patterns: [{path: out/report.md, must_match: ['42$', '(?m)42$']}]}}
  - {type: action_sequence, name: exact, config: {matching_mode: exact_match, expected_actions: [view, bash, view]}}
  - {type: action_sequence, name: short, config: {matching_mode: exact_match, expected_actions: [view, bash]}}
  - {type: action_sequence, name: twice, config: {matching_mode: any_order_match, expected_actions: [bash, bash]}}
  - {type: tool_constraint, name: t, config: {reject_tools: [{tool: ^ba(sh)$, command_pattern: GIT\\s+commit}]}}
  - {type: diff, name: d, config: {expected_files: [{path: out/report.md, contains: ["+ Total", "-Report"]}]}}
  - {type: program, name: p, config: {command: sh, args: [graders/has.sh]}}
  - {type: human, name: h}
"""  # noqa: E501


def test_waza(bench):
    suite = {"eval.yaml": WAZA, "tasks/a.yaml": WAZA_TASK, "tasks/b.yaml": "enabled: false", "fixtures/data.csv": "a,b"}
    suite["graders/has.sh"] = 'grep -q 8080 && test -f "$WAZA_WORKSPACE_DIR/out/report.md"'
    suite["trigger_tests.yaml"] = "should_trigger_prompts: [{prompt: Minute this}]"
    bench.project.write(
        {"skills/notes/SKILL.md": SKILL} | {f"evals/notes/{name}": each for name, each in suite.items()}
    )
    found = find_tests(read_skill(bench.project.root / "skills/notes"))
    assert [path.name for path in (found.suite, *found.queries)] == ["eval.yaml", "trigger_tests.yaml"]
    _ran, grades = evaluate(bench, "skills/notes")
    assert grades["sum"] == {
        'all: not: contains "DONE"': False,
        'all: contains "done"': False,
        r"all: matches /\bJSON\b/": True,
        "py: any(c['name'] == 'view' for c in tool_calls) and '8080' in output": True,
        "py: len(output) > 99": False,
        "py: nope(": None,
        "py: len(transcript) > 1": None,
        "f: data.csv exists": True,
        "f: out/report.md matches /42$/": False,
        "f: out/report.md matches /(?m)42$/": True,
        "exact: uses view, then uses bash, then uses view, and no more": True,
        "short: uses view, then uses bash, and no more": False,
        "twice: uses bash at least 2 times": False,
        r"t: does not use /^ba(sh)$/ with command /GIT\s+commit/": False,
        'd: out/report.md contains "Total"': True,
        'd: not: out/report.md contains "Report"': False,
        "p: script: sh graders/has.sh": True,
        "h: human": None,
        'contains "x" or contains "port"': True,
        "uses tools at most 2 times": False,
    }


def test_the_tasks_beside_a_skill_are_kept_from_the_agent(bench):
    task = "inputs: {prompt: Sum it}\nexpected: {output_contains: [port]}"
    bench.project.write({"sums/SKILL.md": SKILL, "sums/eval.yaml": WAZA, "sums/tasks/a.yaml": task})
    evaluate(bench, "sums")
    assert {name for call in bench.calls for name in call["files"]} == {".agents/skills/notes/SKILL.md"}


def grader(**keys):
    body = keys.pop("body", "")
    return "---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()) + f"---\n\n{body}\n"


def fires(name, **keys):
    return grader(type="tool_used", tool="Skill", input_match=rf'"skill"\s*:\s*"(?:[\w-]+:)?{name}"', **keys)


REPORT = {"source": "file", "path": "out/report.md"}
GRADERS = {
    "yes-body": grader(type="regex", flags="im", body="^the json"),
    "no-lines": grader(type="regex", pattern="^The"),
    "yes-count": grader(type="regex", pattern="80", match="count:2"),
    "no-count": grader(type="regex", pattern="80", match="count:1"),
    "yes-file": grader(type="regex", pattern="port 8080", match="not_contains", target=REPORT),
    "no-missing": grader(type="regex", pattern="x", match="not_contains", target=REPORT | {"path": "none"}),
    "yes-names": grader(type="regex", pattern="^out/report.md$", target="files"),
    "yes-scaffolded": grader(type="regex", pattern="a,b", target=REPORT | {"path": "data.csv"}),
    "yes-history": grader(type="regex", pattern="^seed", target=REPORT | {"path": ".git/COMMIT_EDITMSG"}),
    "no-created": grader(type="file_exists", path="**/*.csv"),
    "no-edited": grader(type="file_exists", path="seen.log"),
    "yes-created": grader(type="file_exists", path="**/*.md"),
    "yes-input": grader(type="tool_used", tool="Bash", input_match=r'"command":"git commit -m \\"'),
    "no-never": grader(type="tool_used", tool="Read", min=0, max=0),
    "yes-order": grader(type="tool_order", before="Read", after={"tool": "Bash", "input_match": "commit"}),
    "no-order": grader(type="tool_order", before="Bash", after="Read"),
    "open-trace": grader(type="regex", pattern="x", target="trace"),
    "open-baseline": grader(type="baseline", baseline_file="b.jsonl", criteria="As good"),
    "open-judge": grader(type="llm", body="PASS if it names the port."),
    "aside": grader(type="regex", pattern="Done", arm="with-only"),
    "fired": fires("notes"),
}
CASE = 'schema_version: "1.1"\nname: port\ncontext: {scaffold_script: set up.sh, add_dirs: [docs]}'
SCAFFOLD = 'cp "$(dirname "$0")/seed.csv" data.csv && touch seen.log && git init -q && git add . && git commit -qm seed'


def test_claude_plugin_eval(bench):
    suite = {f"group/port/graders/{name}.md": text for name, text in GRADERS.items()}
    suite |= {"group/port/case.yaml": CASE, "group/port/prompt.md": "---\nruns: 2\n---\nWhich port?"}
    suite |= {"group/port/set up.sh": SCAFFOLD, "group/port/seed.csv": "a,b", "group/port/docs/a.txt": "a"}
    others = {"unrelated": fires("notes", min=0, max=0), "theirs": fires("mail"), "mail-empty": GRADERS["yes-body"]}
    for name, text in others.items():
        suite |= {f"{name}/prompt.md": f"Hello {name}", f"{name}/graders/a.md": text}
    plugin = {f"skills/{name}/SKILL.md": SKILL.replace("name: notes", f"name: {name}") for name in ("notes", "mail")}
    plugin[".claude-plugin/plugin.json"] = '{"name": "office", "experimental": {"evals": "qa"}}'
    plugin |= {f"qa/{name}": text for name, text in suite.items()}
    bench.project.write({f"office/{name}": text for name, text in plugin.items()})

    def labels(skill):
        suite = truepass.read_cases(bench.project.root / "office/skills" / skill)
        return {case.name: case.should_trigger for case in suite.cases}

    assert labels("notes") == {"port": True, "unrelated": False}
    assert labels("mail") == {"theirs": True, "mail-empty": None}
    _ran, grades = evaluate(bench, "office/skills/notes", "--case", "port")
    outcomes = {"yes": True, "no": False, "open": None}
    expected = {name: outcomes[name.partition("-")[0]] for name in GRADERS if "-" in name}
    assert {text.partition(":")[0]: passed for text, passed in grades["port"].items()} == expected
    given = {name for call in bench.calls for name in call["files"]}
    assert "docs/a.txt" in given and not [name for name in given if "graders" in name or "prompt.md" in name]

    bench.project.write({"office/qa/mocks/jira/create.md": "ok"})
    linted = bench.project.truepass("skill", "lint", "office/skills/notes")
    assert 'port/prompt.md:1: warning: "mocks/jira" stays ungraded' in linted.out
    shutil.rmtree(bench.project.root / "office/qa/theirs")
    shutil.rmtree(bench.project.root / "office/qa/mail-empty")
    assert find_tests(read_skill(bench.project.root / "office/skills/mail")).suite is None


PROMPTFOO = """
prompts: ["{{ skill }}\\n\\nSum {{ thing | upper }}", "Sum {{ thing | upper }}"]
providers: [{id: "anthropic:claude-agent-sdk", config: {working_dir: ./site}}]
assertionTemplates: {short: {type: word-count, value: {max: 3}}}
defaultTest: {vars: {skill: file://../SKILL.md}}
tests:
  - description: port
    vars: {thing: it, port: 8080}
    assert:
      - {type: contains, value: "port {{ port }}"}
      - {type: contains, value: Total}
      - {type: not-icontains-any, value: "nope, DONE"}
      - {type: regex, value: ^The}
      - {type: javascript, value: "const n = output.length; return {pass: n > context.vars.port}"}
      - {type: python, value: file://check.py}
      - {type: similar, value: Done}
      - {type: llm-rubric, value: Is kind}
      - {type: skill-used, value: notes}
      - {type: "trajectory:tool-sequence", value: {steps: [Bash, Read]}}
      - {type: assert-set, threshold: 0.5, assert: [{type: starts-with, value: Done}, {type: is-json}]}
      - $ref: "#/assertionTemplates/short"
  - file://more.csv
"""


def test_promptfoo(bench):
    need_program("node")
    suite = {"promptfooconfig.yaml": PROMPTFOO, "more.csv": 'thing,__expected\nthat,"contains-all: Done,port"'}
    suite["check.py"] = "def get_assert(output, context):\n    return 0.7 if 'Done' in output else 0"
    suite |= {"site/data.csv": "a,b", "site/.claude/skills/notes/SKILL.md": SKILL}
    bench.project.write({"sums/SKILL.md": SKILL} | {f"sums/evals/{name}": text for name, text in suite.items()})
    _ran, grades = evaluate(bench, "sums")
    assert grades.pop("port") == {
        'contains "port 8080"': True,
        'contains "Total"': False,
        'not: contains "nope" or contains "DONE"': False,
        "matches /^The/": False,
        "javascript: const n = output.length; return {pass: n > context.vars.port}": False,
        "python: file://check.py": True,
        "similar: Done": None,
        "Is kind": None,
        "uses Bash, then uses Read": True,
        'starts with "Done" or is valid JSON': True,
        "has 0 to 3 words": False,
    }
    assert grades == {"sum-that": {'contains "Done" and contains "port"': True}}
    # The arm without the skill gets it neither in its prompt nor among its files.
    baseline = {(call["prompt"], *call["files"]) for call in bench.calls if not call["skill"]}
    assert baseline == {("Sum IT", "data.csv"), ("Sum THAT", "data.csv")}

    bench.project.write({"p.yaml": 'prompts: ["Sum {{thing}}"]\ntests: file://t.csv', "t.csv": "Thing\nthat"})
    assert "has none of the prompt's variables (thing)" in bench.project.truepass("skill", "cases", "p.yaml").err


def test_a_case_with_a_check_that_cannot_be_honoured_is_no_full_pass(bench):
    checks = ["contains 'notes'", {"type": "max_words", "value": 3}, {"type": "has", "pattern": "a+", "text": "Has a"}]
    bench.set([{"prompt": "Minute it", "assertions": [*checks, {"type": "mentions", "value": "the price"}]}])
    listed = bench.project.truepass("skill", "cases", "notes", "--json").json["cases"][0]["checks"]
    assert [check["kind"] for check in listed] == ["contains", "unsupported", "unsupported", "prose"]
    bench.set([{"prompt": "Minute it", "assertions": checks}])
    ran = bench.eval("--runs", "1", "--min-pass-rate", "1", "--lang", "ko")
    assert ran.code not in (0, 1) and "max_words: 3" in ran.out + ran.err, ran


@pytest.mark.parametrize(
    "suite",
    [
        "scenarios: [{prompt: p, timeout: 9, assertions: [{type: contains, value: x}]}]",
        "scenarios: [{prompt: p, must_not: [Lies], assertions: [{type: output_matches, pattern: x}]}]",
        "{providers: [a], tests: [{query: p, vars: {a: 1}, assert: [{type: contains, value: x}]}]}",
    ],
)
def test_a_suite_that_only_resembles_another_tools_keeps_its_meaning(tmp_path, suite):
    (tmp_path / "eval.yaml").write_text(suite)
    read = truepass.read_cases(tmp_path / "eval.yaml")
    assert (read.format, read.cases[0].should_trigger, read.cases[0].checks[0].value) == ("", None, "x")


JS, GO, DOTNET_REGEX = RegexDialect


@pytest.mark.parametrize(
    ("dialect", "pattern", "found_in", "not_in"),
    [
        (JS, r"^\w+$", "abc", "가나다"),
        (JS, r"a[^]b|[]", "a\nb", "ab"),
        (JS, r"[[:a]]x{,2}{e}", "a]x{,2}{e}", "ax"),
        (JS, r"(?<q>['\"])\A\k<q>\uD83D\uDE00", "'A'😀", "'A\"😀"),
        (JS, r"[^\W_]", "k", "_가"),
        (GO, r"\Qa.b\E[[:digit:]]\x{AC00}\z", "a.b1가", "axb1가"),
        (GO, r"[[:alpha:]]\s", "a b", "가 a\xa0"),
        (GO, r"(?Ui)a+$", "A", "a\n"),
        (DOTNET_REGEX, r"^\w+\Z", "가나\n", "a\nb"),
    ],
)
def test_a_pattern_finds_what_it_finds_in_its_own_dialect(dialect, pattern, found_in, not_in):
    ours = translated(pattern, dialect)
    assert (patterns.search(ours, found_in), patterns.search(ours, not_in)) == (True, False)


@pytest.mark.parametrize("pattern", ["[a-z-[aeiou]]", "(?<a-b>x)", "(", r"[\uD83C-\uDBFF]"])
def test_a_pattern_without_an_equal_is_refused(pattern):
    with pytest.raises(ValueError):
        translated(pattern, DOTNET_REGEX)
