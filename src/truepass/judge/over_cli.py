"""A model behind an agent's CLI, under the user's login, without the agent's tools, skills or hooks.

The schema goes into the prompt and not into a flag: Gemini CLI has none, and Codex does not validate.
"""

import re
from contextlib import ExitStack
from pathlib import Path

from truepass.agents.headless.records import Agent, AgentTask
from truepass.agents.headless.run import perform
from truepass.judge.models import Model
from truepass.judge.requests import ModelRequest, Response
from truepass.system.scratch import scratch_folder


class CliModel:
    def __init__(self, model: Model, *, timeout: float, root: Path) -> None:
        self._agent, self._timeout = Agent(model.kind, model.name), timeout
        self._stack = ExitStack()
        self._scratch = self._stack.enter_context(scratch_folder(root))

    def close(self) -> None:
        self._stack.close()

    def send(self, request: ModelRequest) -> Response:
        # The CLIs would attach the file that `@path` names. The full-width sign reads the same and attaches nothing.
        prompt = re.sub(r"(?<![\w.+-])@", "＠", request.prompt)
        task = AgentTask(self._agent, (prompt,), {}, {}, self._timeout, instructions=request.instructions)
        outcome = perform(task, self._scratch)
        text = "".join(outcome.answers).replace("＠", "@")
        return Response(text, outcome.tokens, outcome.cost, fault=outcome.fault)
