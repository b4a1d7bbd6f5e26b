"""Any other agent, behind `--agent-command`: the prompt on its input, an answer or an ATIF document on its output."""

import re

from truepass.agents.atif.transcript import AtifReader
from truepass.agents.headless.driver import BaseDriver, TurnResult, event_of
from truepass.agents.reader import Record, first_text, table_of
from truepass.agents.trace import Prompt, Reply, Step
from truepass.agents.transcripts import MALFORMED
from truepass.core.messages import say
from truepass.system.process import shell
from truepass.system.process.supervised import Finished


def _amounts(document: Record, metric: str) -> list[float]:
    """Return the document's total of a metric, or else each step's value. Empty if it gives neither."""
    total = table_of(document.get("final_metrics")).get(f"total_{metric}")
    if total is not None:
        return [float(total)]
    values = (table_of(row.get("metrics")).get(metric) for row in document["steps"])
    return [float(value) for value in values if value is not None]


class CommandDriver(BaseDriver):
    RUNS_GIT_UNGUARDED = False

    def prepare(self) -> None:
        self._answers: list[str] = []
        if self.task.agent.model:
            self.env["TRUEPASS_MODEL"] = self.task.agent.model

    def argv(self, turn: int) -> list[str]:
        self.env["TRUEPASS_TURN"] = str(turn + 1)
        return shell(self.task.agent.command)

    def stdin(self, turn: int) -> str:
        """The command keeps no conversation, so a later turn brings the earlier ones."""
        if not turn:
            return super().stdin(turn)
        said = (f"User: {BaseDriver.stdin(self, at)}\n\nAssistant: {text}" for at, text in enumerate(self._answers))
        return "\n\n".join(["The conversation so far:", *said, f"User: {self.task.prompts[turn]}"])

    def prompt_with_skill(self, skill: str, prompt: str) -> str:
        return f"Use the {skill} skill ({self.SKILLS}/{skill}/SKILL.md) for this task.\n\n{prompt}"

    def read(self, turn: int, finished: Finished) -> TurnResult:
        text = finished.output.removeprefix("\ufeff").strip()
        self.steps.append(Prompt(self.task.prompts[turn]))
        said = TurnResult(text)
        if text.startswith("{") and re.search(r'"schema_version"\s*:\s*"ATIF', text):
            try:
                said = self._trajectory(event_of(text))
            except MALFORMED:
                said = TurnResult("", "" if finished.exit_code else str(say("run_faults.agent.bad_atif")))
        else:
            self.traced = False
            self.steps.append(Reply(text))
        self._answers.append(said.answer)
        return said

    def _trajectory(self, document: Record) -> TurnResult:
        reader, rows = AtifReader({"folder": str(self.work)}), document["steps"]
        steps: list[Step] = [step for record in (document, *rows) for step in reader.steps(record)]
        self.steps += [step for step in steps if not isinstance(step, Prompt) or step.agent]
        self.model = first_text(table_of(document.get("agent")), "model_name") or self.model
        if counts := _amounts(document, "prompt_tokens") + _amounts(document, "completion_tokens"):
            self.tokens = (self.tokens or 0) + int(sum(counts))
        if costs := _amounts(document, "cost_usd"):
            self.cost = (self.cost or 0.0) + sum(costs)
        return TurnResult(
            next((step.text for step in reversed(steps) if isinstance(step, Reply) and not step.agent), "")
        )


DRIVER = CommandDriver
