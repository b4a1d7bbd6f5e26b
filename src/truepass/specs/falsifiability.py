"""The door check: could each scene of a spec fail, and would that say anything about the product?"""

import re
from collections.abc import Callable, Iterator

from truepass.core.matchers import patterns
from truepass.core.matchers.compare import holds
from truepass.core.matchers.records import Condition, Matcher, Operator, Shape
from truepass.specs import commandlines
from truepass.specs.plans import wording
from truepass.specs.problems import Problem, brief, error, warning
from truepass.specs.records import Expect, RunAction, Scene, Spec, Step

_MOST_CHECKED_STEPS = 8
_RANGES = {"exit": (0, 255), "status": (200, 599), "console_errors": (0, 1000)}

Exists = Callable[[str], bool]
"""Whether the repository has a file at this path."""


def check_spec(spec: Spec, unread: set[int], exists: Exists) -> Iterator[Problem]:
    """`unread` has the lines of scenes whose faults of form are already reported, and would only echo here."""
    first_with: dict[str, int] = {}
    for scene in spec.scenes:
        if scene.name and first_with.setdefault(scene.name, scene.line) != scene.line:
            yield error(scene.line, "duplicate_name.scene", name=brief(scene.name), first=first_with[scene.name])
        if "human" in scene.lines:
            yield from check_question(scene.lines["human"], scene.human)
        yield from _check_if_broken(scene)
        if scene.line not in unread:
            yield from _check_scene(spec, scene, exists)
    covered = {name for scene in spec.scenes for name in scene.covers}
    for requirement in spec.requirements:
        if requirement.id not in covered:
            yield error(requirement.line, "uncovered.spec", name=requirement.id)


def check_question(line: int, question: str) -> Iterator[Problem]:
    """A person judges taste. A value that a machine could compare is not their job."""
    if wording.says("taste", question) or wording.says("looks", question):
        return
    settled = wording.says("rightness", question) or wording.has_value(question)
    if wording.says("machine", question) or (wording.says("computed", question) and settled):
        yield error(line, "human_value.question")


def _check_if_broken(scene: Scene) -> Iterator[Problem]:
    if "if_broken" not in scene.lines:
        if "human" not in scene.lines:
            yield error(scene.line, "no_if_broken.missing")
    elif scene.if_broken and wording.says("broken", scene.if_broken):
        yield warning(scene.lines["if_broken"], "no_if_broken.vague", text=brief(scene.if_broken))
    elif scene.if_broken and wording.is_bare_wish(scene.if_broken):
        yield error(scene.lines["if_broken"], "wish.if_broken", text=brief(scene.if_broken))


def _check_scene(spec: Spec, scene: Scene, exists: Exists) -> Iterator[Problem]:
    waits = any(step.later and not step.later.after for step in scene.steps)
    judged = [step for step in scene.steps if step.expect]
    if not judged and ("human" in scene.lines or (waits and not any(step.action for step in scene.steps))):
        return
    if not any(step.action for step in scene.steps) and not (judged and _watches_services(spec, scene)):
        yield error(scene.line, "no_action.scene")
        return
    if not judged:
        yield error(scene.steps[-1].line, "no_expected_value.scene")
    for step in scene.steps:
        if step.action is None and (step.expect is None or step.expect._replace(files={}) != Expect(step.expect.line)):
            yield error(step.line, "no_action.step")
        yield from _check_step(step, exists)
    if judged and _is_structural(scene, exists, is_watching=_watches_services(spec, scene)):
        step = judged[0]
        command = (
            step.action.command
            if isinstance(step.action, RunAction)
            else ", ".join(step.expect.files if step.expect else ())
        )
        phrase = (
            "cannot_fail.nothing" if commandlines.does_nothing(command) and not _files(step) else "structural.command"
        )
        yield error(step.line, phrase, command=brief(command))
    elif judged:
        yield from _check_lump(scene, judged)


def _check_step(step: Step, exists: Exists) -> Iterator[Problem]:
    command = step.action.command if isinstance(step.action, RunAction) else ""
    if address := re.search(r"(?:localhost|127\.0\.0\.1):\d+", command):
        yield warning(step.line, "fixed_port.command", address=address[0])
    if not (expect := step.expect):
        return
    if expect.page.mockup and not exists(expect.page.mockup):
        yield error(expect.line, "missing_file.mockup", path=expect.page.mockup)
    matchers = list(_matchers(expect))
    idle = [(name, matcher) for name, matcher in matchers if _accepts_anything(name, matcher)]
    telling = {name for name, _matcher in matchers} - {name for name, _matcher in idle}
    if expect.json and not _is_open(expect.json.shape):
        telling.add("json")
    elif expect.json:
        idle.append(("json", Matcher((), expect.json.line)))
    if expect.tests or expect.page.mockup:
        telling.add("named")
    # Beside a real expectation, a loose one is a slip. With only the usual "it ended well", it is all there is.
    is_sole = not any(name not in _RANGES or not _is_usual(name, expect) for name in telling)
    for name, matcher in idle:
        yield (error if is_sole else warning)(matcher.line, "cannot_fail.anything", key=name)
    if command and not idle and commandlines.runs_product(command):
        yield from _check_command(step, expect, command, telling)


def _check_command(step: Step, expect: Expect, command: str, telling: set[str]) -> Iterator[Problem]:
    printed = [*commandlines.echoed(command), *filter(None, [commandlines.fallback(command)])]
    wanted = expect.stdout
    hider = commandlines.status_hider(command)
    positive = wanted and any(each.operator is not Operator.NOT_CONTAINS and each.value for each in wanted.conditions)
    if wanted and positive and telling <= {"stdout", "exit"} and any(holds(wanted, text) for text in printed):
        yield (error if hider else warning)(step.line, "cannot_fail.echo")
    elif telling <= {"exit"} and hider:
        yield error(step.line, f"cannot_fail.{hider[0]}", words=brief(hider[1]))


def _is_usual(name: str, expect: Expect) -> bool:
    return name == "exit" and expect.exit is not None and holds(expect.exit, "0")


def _matchers(expect: Expect) -> Iterator[tuple[str, Matcher]]:
    for record in (expect, expect.page):
        yield from ((name, value) for name, value in record._asdict().items() if isinstance(value, Matcher))
    yield from ((f"headers.{name}", matcher) for name, matcher in expect.headers.items())
    yield from ((f"files.{name}", matcher) for name, matcher in expect.files.items())


def _accepts_anything(name: str, matcher: Matcher) -> bool:
    if name in _RANGES:
        low, high = _RANGES[name]
        return all(holds(matcher, str(number)) for number in (low, low + 1, (low + high) // 2, high))
    return all(map(_is_idle, matcher.conditions))


def _is_idle(condition: Condition) -> bool:
    if condition.operator is Operator.MATCHES:
        return patterns.matches_anything(str(condition.value))
    if condition.operator is Operator.AT_LEAST:
        return condition.value == 0
    return condition.operator is Operator.CONTAINS and isinstance(condition.value, str) and not condition.value.strip()


def _is_open(shape: Shape) -> bool:
    """Whether a JSON expectation names no value."""
    if isinstance(shape, Matcher):
        return all(map(_is_idle, shape.conditions))
    return isinstance(shape, dict) and all(value != {} and _is_open(value) for value in shape.values())


def _files(step: Step) -> list[str]:
    return list(step.expect.files) if step.expect else []


def _watches_services(spec: Spec, scene: Scene) -> bool:
    return bool(spec.services) and any(step.within or step.later for step in scene.steps)


def _is_structural(scene: Scene, exists: Exists, *, is_watching: bool) -> bool:
    """Whether all its expectations rest on files as someone wrote them, not on what the product did."""
    has_acted = has_run = False
    for step in scene.steps:
        command = step.action.command if isinstance(step.action, RunAction) else ""
        runs = not isinstance(step.action, RunAction | None) or commandlines.runs_product(command)
        looks = commandlines.only_looks(command)
        if step.expect and (runs or (_files(step) and not looks)):
            return False
        if step.expect and (_files(step) or not commandlines.does_nothing(command)):
            paths = [*commandlines.paths_read(command), *_files(step)]
            if (
                has_acted
                and has_run
                and not any(exists(path) and re.fullmatch(commandlines.CODE_FILE, path) for path in paths)
            ):
                return False
            # A service may have written the file, if it is no part of the source.
            is_source = any(re.fullmatch(commandlines.SOURCE_FILE, path) for path in paths)
            if is_watching and not has_acted and not is_source:
                return False
        has_acted |= not isinstance(step.action, RunAction | None) or not looks or ">" in command
        has_run |= runs
    return True


def _check_lump(scene: Scene, judged: list[Step]) -> Iterator[Problem]:
    commands = [step.action.command for step in scene.steps if isinstance(step.action, RunAction)]
    chained = max(map(commandlines.product_runs, commands), default=0)
    checks = sum(_checks(step.expect) for step in judged if step.expect)
    topics = wording.enumerated(scene.name)
    blanket = wording.says("blanket", scene.name)
    actions = sum(map(commandlines.product_runs, commands)) + len(scene.steps) - len(commands)
    if checks == 0 and (chained >= 4 or (chained >= 3 and (topics >= 3 or blanket))):
        yield error(judged[0].line, "lump.chain", count=chained)
    elif (blanket and actions >= 3) or (topics >= 4 and actions >= 4):
        yield error(scene.line, "lump.scene")
    elif len(set(scene.covers)) >= 3 and len(set(scene.covers)) > max(checks, 1) + 1:
        yield error(scene.line, "lump.covers", count=len(set(scene.covers)))
    elif len(judged) > _MOST_CHECKED_STEPS or (blanket and not scene.guard):
        yield warning(scene.line, "lump.scene")


def _checks(expect: Expect) -> int:
    """How many things it compares, beyond that a command ended well."""
    named = len(expect.tests) + bool(expect.page.mockup)
    if expect.json:
        named += len(expect.json.shape) if isinstance(expect.json.shape, dict) else 1
    return named + sum(len(matcher.conditions) for name, matcher in _matchers(expect) if not _is_usual(name, expect))
