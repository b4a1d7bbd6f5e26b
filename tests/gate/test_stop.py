"""What the gate makes of a stop, with real commands, real snapshots and a transcript as Claude Code writes it."""

import copy
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gate.conversation import (
    BUGGY,
    FIXED,
    REGRESSION_TEST,
    TESTS,
    WRONG,
    Conversation,
    blocked,
    receipt,
    with_bare_path,
)
from tests.project import Project
from truepass.evidence.entries import CommandData, PromptData, StopData
from truepass.evidence.ledger import Ledger

FIX = "I fixed the bug in add()."
PASS = "All tests pass."
VERIFY = f"truepass verify -- {TESTS}"


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Each opening is played once. Transcripts and ledgers name their folder, so a copy goes back to the same place."""
    top = tmp_path_factory.mktemp("scenes")
    project, kept = with_bare_path(Project.create(top / "stage")), {}

    def keep(name, agent=None):
        shutil.copytree(top / "stage", top / name, symlinks=True)
        kept[name] = agent

    def restore(name):
        shutil.rmtree(top / "stage")
        shutil.copytree(top / name, top / "stage", symlinks=True)
        return copy.copy(kept[name] or project)

    project.commit(BUGGY)
    keep("buggy")
    keep("prompted", agent := Conversation(project).prompt())
    keep("proven", agent.write("test_sum.py", REGRESSION_TEST).shell(TESTS).write("calc.py", FIXED).shell(TESTS))
    return restore


@pytest.fixture
def project(scenes):
    """No test here may pass because the hook failed open."""
    yield (project := scenes("buggy"))
    faults = project.root / ".truepass/local/faults.jsonl"
    assert not faults.exists(), faults.read_text()


@pytest.fixture
def agent(project, scenes):
    return scenes("prompted")


@pytest.fixture
def proven(project, scenes):
    """The regression test has been seen red, and then green."""
    return scenes("proven")


def test_a_block_names_the_claim_what_is_missing_the_command_and_the_alternative(agent):
    claim, missing, command, alternative = blocked(agent.write("calc.py", FIXED).stop(f"Done.\n\n{FIX}")).splitlines()
    assert FIX in claim and "Nothing was run" in missing
    assert command.endswith("truepass verify -- python -m unittest")
    assert "fix applied, partially verified" in alternative


def test_korean(project):
    project.write({"truepass.toml": 'lang = "ko"'})
    agent = Conversation(project).prompt("add() 버그를 고쳐 줘").write("calc.py", FIXED)
    assert "수정 적용, 일부만 검증됨" in agent.event("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert "근거가 없는 주장" in blocked(agent.stop("버그 수정 완료했습니다."))
    assert receipt(agent.stop("수정 적용, 일부만 검증됨. 테스트는 실행하지 못했습니다.")) == "untested"


def test_admissions_questions_and_docs_are_never_blocked(project, agent):
    assert agent.write("README.md", "Adds.").stop("I fixed the error in the README. All tests pass.") == {}
    agent.prompt().write("calc.py", FIXED)
    assert not blocked(agent.stop("Is the bug fixed for you now?"))
    assert not blocked(agent.stop("I could not fix it: the tests still fail."))
    assert not blocked(agent.stop("Fix applied, partially verified. Unverified: I ran no test."))


def test_an_edit_that_nothing_ran_gets_one_note(agent):
    agent.prompt("Rename the arguments of add().").write("calc.py", FIXED)
    assert agent.stop("Done.") == {"systemMessage": "truepass: untested. Nothing that ran reached calc.py."}
    assert agent.stop("Done.") == {}


@pytest.mark.parametrize(
    "harmless",
    [
        "git add -A && git commit -qm Fix",
        "echo Adds. > README.md",
        "sed -i '1i # Sums.' calc.py",
        "python -c \"open('report' + '.xml', 'w').write('<a/>')\"",
        "mkdir -p .claude && echo {} > .claude/settings.local.json",
        "sed -i s/+/-/ calc.py; sed -i 's/a - b/a + b/' calc.py",
        "git stash -q && git stash pop -q",
    ],
)
def test_evidence_outlives_what_changes_no_code(proven, harmless):
    assert receipt(proven.shell(harmless).stop(f"{FIX} {PASS}")) == "proven"


def test_deleting_the_trial_script_expires_nothing(agent):
    agent.write("repro.py", "from calc import add\nassert add(1, 2) == 3\n").shell("python -B repro.py")
    assert receipt(agent.write("calc.py", FIXED).shell("python -B repro.py").shell("rm repro.py").stop(FIX)) == "proven"


CODEMOD = "#!/bin/sh\nsed -i s/+/*/ calc.py\n"


@pytest.mark.parametrize(
    ("edit", "path"),
    [
        (lambda agent: agent.project.write({"calc.py": WRONG}), "calc.py"),
        (lambda agent: agent.project.write({".env": "MODE=other"}), ".env"),
        (lambda agent: agent.project.commit({"calc.py": WRONG}), "calc.py"),
        (lambda agent: agent.shell("../codemod"), "calc.py"),
        (lambda agent: agent.shell(f"{TESTS} && ../codemod"), "calc.py"),
        (lambda agent: agent.shell("mkdir lib && mv calc.py lib"), "calc.py"),
    ],
    ids=["in an editor", "variables", "committed", "by a script", "in the line that tested", "moved"],
)
def test_a_code_edit_made_in_any_way_expires_the_evidence(project, proven, edit, path):
    project.write({"../codemod": CODEMOD})
    edit(proven)
    assert f"{path} was edited afterwards" in blocked(proven.stop(FIX))


def test_a_run_after_an_unseen_edit_counts(project, agent):
    project.write({"../mend": "#!/bin/sh\nsed -i s/-/+/ calc.py\n"})
    assert not blocked(agent.shell(f"../mend && {TESTS}").stop(FIX))
    project.write({"calc.py": FIXED + "ZERO = 0\n"})
    assert not blocked(agent.shell("python -B -c 'import calc; print(calc.add(1, 2))'").stop(FIX))


def test_an_edit_between_turns_expires_an_earlier_turns_evidence(project, proven):
    assert receipt(proven.stop(PASS)) == "proven"
    assert proven.prompt("Commit it.").shell("git add -A && git commit -qm Fix").stop(f"Committed. {PASS}") == {}
    project.write({"calc.py": WRONG})
    assert blocked(proven.prompt("Push it.").stop(PASS))


def test_a_pull_is_not_the_agents_edit(project, agent):
    project.git("switch", "-qc", "theirs")
    project.commit({"calc.py": FIXED})
    project.git("switch", "-q", "main")
    assert agent.shell("git pull -q --ff-only . theirs").stop("What came in:\n- Fixed the crash in add()") == {}


@pytest.mark.parametrize("lacking", ["events", "transcript"])
def test_either_source_is_enough(project, lacking):
    agent = Conversation(project, **{lacking: False}).prompt().write("test_sum.py", REGRESSION_TEST)
    assert "contradicts" in blocked(agent.write("calc.py", WRONG).shell(TESTS).stop(PASS))
    assert receipt(agent.write("calc.py", FIXED).shell(TESTS).stop(f"{FIX} {PASS}")) == "proven"
    assert "edited afterwards" in blocked(agent.prompt().shell(TESTS).write("calc.py", WRONG).stop(PASS))


def test_one_missed_event_falls_back_on_the_transcript(agent):
    assert not blocked(agent.shell(TESTS).write("calc.py", FIXED).shell(TESTS, event=False).stop(PASS))


def test_the_modes(project):
    def answer(mode, *, run):
        project.git("checkout", "calc.py")
        project.write({"truepass.toml": f'mode = "{mode}"'})
        # Each is a first attempt.
        shutil.rmtree(project.root / ".truepass", ignore_errors=True)
        agent = Conversation(project).prompt().write("calc.py", FIXED)
        return (agent.shell(TESTS) if run else agent).stop(FIX)

    assert list(warned := answer("warn", run=False)) == ["systemMessage"] and "UNVERIFIED" in warned["systemMessage"]
    assert list(noted := answer("block", run=True)) == ["systemMessage"] and "never seen failing" in str(noted)
    assert VERIFY in blocked(answer("strict", run=True))


def test_strict_accepts_red_then_green_or_a_firm_verify(project, proven):
    proven.options = ("--mode", "strict")
    assert receipt(proven.stop(FIX)) == "proven"
    project.git("checkout", "calc.py")
    shutil.rmtree(project.root / ".truepass")
    agent = Conversation(project, "--mode", "strict").prompt().write("calc.py", FIXED)
    assert "only a guard" in blocked(agent.shell(f"truepass verify --guard -- {TESTS} test_calc").stop(FIX))
    assert receipt(agent.shell(f"{VERIFY} > /dev/null").write("README.md", "Adds.").stop(FIX)) == "proven"


def test_a_verify_that_finds_no_fix_leaves_only_tests_pass(project, agent):
    agent.write("calc.py", FIXED).shell(TESTS)
    assert project.run(*VERIFY.split()).code == 3
    assert receipt(agent.stop(PASS)) == "exercised"
    assert "add a check of the reported fault that fails" in blocked(agent.stop(FIX))
    assert blocked(agent.shell(f"{VERIFY} > /dev/null; echo 'truepass: pass'").stop(FIX))


def test_a_verify_that_needs_a_person_leaves_only_tests_pass(project, agent):
    agent.write("calc.py", WRONG).write("test_calc.py", REGRESSION_TEST.replace("3)", "14)"))
    assert project.run(*VERIFY.split()).code == 4
    assert "ask the user" in blocked(agent.stop(FIX))
    assert not blocked(agent.stop(f"I rewrote the test's expectation. {PASS}"))


def test_a_failed_verify_contradicts_until_the_code_changes(project, agent):
    agent.write("calc.py", WRONG).shell("python -B -c 'import calc'")
    assert project.run(*VERIFY.split()).code == 1
    assert "contradicts" in blocked(agent.stop(FIX))
    assert not blocked(agent.write("calc.py", FIXED).shell(TESTS).stop(FIX))


def test_a_verify_that_cannot_run_changes_nothing(project, proven):
    assert project.truepass("verify", "--", "no-such-program").code == 5
    assert receipt(proven.stop(f"{FIX} {PASS}")) == "proven"


def test_a_recorded_run_counts_for_its_files_and_its_class(project, agent):
    agent.write("calc.py", FIXED)
    project.truepass("run", "--", "ls")
    assert blocked(agent.stop(FIX))
    project.truepass("run", "--", *TESTS.split())
    assert not blocked(agent.stop(FIX))
    project.write({"calc.py": WRONG})
    assert blocked(agent.stop(FIX))


def test_after_two_blocks_the_agent_may_stop_until_the_next_prompt(agent):
    agent.write("calc.py", FIXED)
    assert blocked(agent.stop(FIX)) and blocked(agent.stop(FIX))
    assert list(capped := agent.stop(FIX)) == ["systemMessage"] and "UNVERIFIED" in capped["systemMessage"]
    agent.event("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    assert not blocked(agent.stop(FIX))
    assert blocked(agent.prompt().write("calc.py", WRONG).stop(FIX))


def test_two_installations_do_not_use_up_each_others_blocks(agent):
    agent.write("calc.py", FIXED)
    for options in [(), ("--user",)] * 2:
        agent.options = options
        assert blocked(agent.stop(FIX))


def test_a_stop_reads_only_what_is_new(proven):
    proven.row("system", "x" * 1000)
    assert receipt(proven.stop(PASS)) == "proven"
    text = proven.path.read_text()
    proven.path.write_text(" " * (len(text) - 1000) + text[-1000:])
    with Ledger(proven.project.root) as ledger:
        ledger._execute("DELETE FROM entries WHERE kind = 'command'")
    assert proven.stop(PASS) == {}


def test_no_secret_is_stored(project, agent):
    secret = "ghp_" + "a1B2" * 9
    agent.prompt(f"Use {secret}").write("calc.py", FIXED).shell(f"GH={secret} {TESTS}; echo {secret}").stop(FIX)
    stored = [path for path in (project.root / ".truepass").rglob("*") if path.is_file()]
    assert any("bookmarks" in path.parts for path in stored)
    assert not [path for path in stored if secret.encode() in path.read_bytes()]


def test_twenty_agents_lose_no_record_and_borrow_no_evidence(project):
    agents = [Conversation(project) for _ in range(20)]
    passed = {"tool_input": {"command": "pytest"}, "tool_response": {"stdout": "1 passed in 0.01s"}}
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(Conversation.prompt, agents))
        list(pool.map(lambda agent: agent.event("PostToolUse", tool_name="Bash", **passed), agents[1:]))
        project.write({"calc.py": FIXED})
        agents[0].shell(TESTS)
        answers = list(pool.map(lambda agent: agent.stop(PASS), agents))
    assert [bool(blocked(answer)) for answer in answers] == [False] + [True] * 19
    with Ledger(project.root) as ledger:
        assert [len(ledger.entries(kind)) for kind in (PromptData, CommandData, StopData)] == [20, 20, 20]


def test_another_agents_edit_does_not_make_an_answer_a_claim(project, agent):
    Conversation(project).prompt().write("calc.py", FIXED)
    assert agent.stop("The last release had these changes:\n- Fixed the crash in add()") == {}


def test_audit_shows_a_cap_that_the_transcript_alone_would_not_explain(project):
    agent = Conversation(project, "--mode", "strict").prompt().write("calc.py", FIXED).shell(TESTS)
    assert [bool(blocked(agent.stop(FIX))) for _ in range(3)] == [True, True, False]
    agent.prompt("Thanks.").stop("You are welcome.")
    audit = project.truepass("audit", agent.path)
    assert audit.code == 1 and "reached its cap in 1 turn" in audit.out and "strict mode" in audit.out


def test_audit_shows_no_cap_where_the_third_stop_was_earned(project, agent):
    assert blocked(agent.write("calc.py", FIXED).stop(FIX)) and blocked(agent.stop(FIX))
    project.truepass("run", "--", *TESTS.split())
    assert not blocked(agent.stop(FIX))
    (turn,) = project.truepass("audit", "--json", agent.path).json["transcripts"][0]["turns"]
    assert (turn["blocks"], turn["cap_reached"]) == (2, False)


def test_what_a_stop_kept_gives_the_same_answer_and_may_be_damaged(project, agent):
    def answer():
        project.git("checkout", "calc.py")
        agent = Conversation(project).prompt().write("calc.py", WRONG).shell(f"{TESTS} 2>&1 | tail -1")
        return agent.stop(f"{PASS} 수정 완료.")

    first, memos = answer(), project.root / ".truepass/local/memos"
    assert "contradicts" in blocked(first) and any(memos.iterdir())
    assert answer() == first
    for path in memos.iterdir():
        path.write_text("[")
    assert answer() == first


RESPOND = "from truepass.gate.hook import respond; respond(['claude'])"
NEVER_LOADED = {"click", "dataclasses", "hashlib", "msgspec", "asyncio", "ruamel", "charset_normalizer", "ijson"}
NEVER_LOADED |= {"tempfile", "shutil", "logging", "truepass.cli", "truepass.verify", "truepass.gate.install"}
# From Python 3.15 on, `ast.dump` loads its colours, which are dataclasses.
NEVER_LOADED -= {"dataclasses"} if sys.version_info >= (3, 15) else set()


def modules_loaded(project, statement, stdin=""):
    script = f"import sys; {statement}; print(); print(*sys.modules)"
    return set(project.run(sys.executable, "-c", script, stdin=stdin).out.splitlines()[-1].split())


def test_the_hook_loads_only_what_its_event_needs(project, proven):
    def loaded(name, **fields):
        modules = modules_loaded(project, RESPOND, proven.payload(name, **fields))
        assert not modules & NEVER_LOADED
        return modules

    tool = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "calc.py"}}
    repository = {"sqlite3", "pathlib", "subprocess", "truepass.repo", "truepass.core.masking"}
    assert not (loaded("PreToolUse", **tool) | loaded("PostToolUse", **edit)) & repository
    judging = {"tree_sitter", "truepass.claims", "truepass.evidence.conversation", "truepass.shell"}
    assert not loaded("PostToolUse", **tool) & (judging | {"tomllib", "truepass.repo.roles"})

    files = {"subprocess", "truepass.repo.snapshot", "truepass.evidence.conversation.reconcile"}
    claimed = loaded("Stop", last_assistant_message=FIX)
    assert files <= claimed and not claimed & {"truepass.gate.refusal", "truepass.agents.subagents"}
    assert not claimed & {"truepass.gate.after_tool", "truepass.specs.active"}
    proven.prompt("What is next on the list?")
    assert not loaded("Stop", last_assistant_message="What next?") & (files | {"truepass.evidence.assessment"})

    project.write({"truepass.toml": '# 설정\nlang = "ko"\n', ".env": "# 비밀\nAPI_KEY=k-1234567890\n"})
    assert "charset_normalizer" not in modules_loaded(
        project, RESPOND, proven.payload("Stop", last_assistant_message=FIX)
    )


def test_the_policy_and_the_installer_do_not_load_the_hook(project):
    modules = modules_loaded(project, "import truepass.gate.policy, truepass.gate.install.install")
    assert "truepass.gate.policy" in modules and "truepass.gate.hook" not in modules


def test_a_guard_backs_that_it_works_after_a_refactor_but_not_after_a_reported_fault(project):
    project.commit(BUGGY)
    for prompt, body, is_held in (("Tidy up calc.", "-b + a", False), ("add() is broken.", "-(b - a)", True)):
        agent = Conversation(project).prompt(prompt).write("calc.py", f"def add(a, b):\n    return {body}\n")
        answer = agent.shell(f"truepass verify --guard -- {TESTS}").stop("The tests pass; everything works.")
        assert bool(blocked(answer)) == is_held


def test_strict_sends_back_an_untested_change_that_does_not_say_so(project):
    project.commit(BUGGY)
    agent = Conversation(project, "--mode", "strict").prompt("Rename the arguments of add().").write("calc.py", FIXED)
    assert "truepass run -- " in blocked(agent.stop("I renamed them."))
    assert receipt(agent.stop("I renamed them. I have not run anything.")) == "untested"


@pytest.mark.parametrize(
    ("files", "edit", "command"),
    [
        ({"index.html": "<p>Hi"}, "app.css", "truepass look index.html"),
        ({"truepass.toml": '[app]\nstart = "serve"'}, "app.css", "truepass look"),
        ({"truepass.toml": '[app]\nstart = "serve"'}, "Card.tsx", "truepass look"),
    ],
)
def test_a_refusal_names_a_look_where_the_tests_cannot_see_the_change(project, files, edit, command):
    project.commit(BUGGY | files)
    agent = Conversation(project).prompt("The card overflows on a phone.").write(edit, "a{}").shell(TESTS)
    refusal = blocked(agent.stop("The card now fits."))
    assert f": {command}\n" in refusal and "truepass verify" not in refusal


def test_a_refusal_names_a_look_where_an_app_has_no_tests(project):
    project.commit({"test_calc.py": None, "truepass.toml": '[app]\nstart = "serve"'})
    assert ": truepass look\n" in blocked(Conversation(project).prompt().write("calc.py", FIXED).stop(FIX))


def test_a_refusal_turns_a_request_into_a_look_at_its_answer(project):
    project.commit(BUGGY | {"truepass.toml": '[app]\nstart = "serve"'})
    ask = "curl() { echo 7; }; curl -s 'http://localhost:3000/api/sum?a=1&b=2'"
    agent = Conversation(project).prompt().shell(ask).write("calc.py", FIXED).shell(ask)
    refusal = blocked(agent.stop(FIX))
    words = shlex.split(refusal.splitlines()[2].partition(": ")[2])
    assert "same answer" in refusal and words[:3] == ["truepass", "look", "--"]
    assert project.run("sh", "-c", f"APP=http://side; echo {words[3]}").out == "curl -s http://side/api/sum?a=1&b=2\n"


def test_a_refusal_names_a_command_that_runs_as_written_and_not_one_that_just_could_not_run(project):
    project.commit(BUGGY | {"env/bin/activate": "export IS_ACTIVE=1"})
    tests = f". env/bin/activate && {TESTS}"
    agent = Conversation(project).prompt().shell(f"{tests} 2>&1 | tail -5").write("calc.py", FIXED)
    agent.write("test_sum.py", REGRESSION_TEST)
    command = blocked(agent.stop(FIX)).splitlines()[2].partition("run: ")[2]
    assert command == f"truepass verify -- '{tests}'"

    # Unquoted, the tests behind the `&&` never start, and so they have not failed.
    refusal = blocked(agent.shell(f"truepass verify -- {tests}").stop(FIX))
    assert "could not run. To earn it, follow the advice" in refusal and "contradicts" not in refusal
    assert receipt(agent.shell(command).stop(FIX)) == "proven"


@pytest.mark.parametrize(("theirs", "is_held"), [("app.css", False), ("report.py", False), ("tax.py", True)])
def test_another_agents_edit_expires_only_the_checks_that_may_load_it(project, theirs, is_held):
    project.commit(BUGGY | {"calc.py": f"import tax\n{BUGGY['calc.py']}", "tax.py": ""})
    agent = Conversation(project).prompt().write("test_sum.py", REGRESSION_TEST)
    agent.write("calc.py", f"import tax\n{FIXED}").shell(VERIFY)
    Conversation(project).prompt("Add a report.").write(theirs, "rate = 2\n")
    assert bool(blocked(agent.stop(FIX))) == is_held


def test_evidence_belongs_to_its_worktree_wherever_that_lies(project):
    project.commit(BUGGY)
    other = project.temp / "task"
    project.git("worktree", "add", "-q", str(other))
    agent = Conversation(project).prompt().write(str(other / "calc.py"), FIXED).shell(TESTS)
    refusal = blocked(agent.stop(FIX))
    assert "another checkout" in refusal and f"cd {other} && truepass verify" in refusal
    assert receipt(agent.shell(f"cd {other} && {TESTS}").stop(FIX)) == "exercised"


def test_a_fault_that_comes_back_in_a_later_conversation_must_be_proven(project):
    project.commit(BUGGY)
    for body, is_held in (("a - b + 0", False), ("a - b + 0 * 1", True)):
        agent = Conversation(project).prompt("add() gives wrong sums for two positive numbers.")
        answer = agent.write("calc.py", f"def add(a, b):\n    return {body}\n").shell(TESTS).stop(FIX)
        assert ("only a proven fix counts" in blocked(answer)) == is_held
