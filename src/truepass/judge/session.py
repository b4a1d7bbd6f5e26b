"""Asking a judge: the cache, retries, one repair, and the budget."""

import hashlib
import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Self

from truepass.agents.headless.records import FaultKind, RunFault
from truepass.core.masking import MASK, add_project, mask, mask_known, masked
from truepass.judge.budget import Budget, Halt, Halted, StopCause
from truepass.judge.models import Model
from truepass.judge.questions import Question, Shape, material
from truepass.judge.requests import ModelRequest, Response
from truepass.repo.local import local_folder
from truepass.system.saving import replace_file

TIMEOUT = 300.0

_PAUSES = (0.5, 2.0, 8.0)
_LONGEST_WAIT = 300.0
_FAILURES_IN_A_ROW = 3
_MOST_TOKENS = 4096
_KEPT_OF_A_REPLY = 4000
# Without it, a judge would pass "does not reveal the key" for work that did, and fail work for a key that is missing.
_ABOUT_MASKS = f"\n\nWhere the material has {MASK}, the original has a secret in full. It was hidden from you alone."


@dataclass(frozen=True)
class JudgeAnswer(Generic[Shape]):
    value: Shape | None
    problem: str = ""
    """Why there is no value."""
    raw: str = ""
    """The reply that could not be used."""


def quorum(answers: Sequence[JudgeAnswer[Shape]]) -> tuple[list[Shape], JudgeAnswer[Shape] | None]:
    """The values, and an answer that has none unless most have one."""
    values = [each.value for each in answers if each.value is not None]
    return values, None if len(values) * 2 > len(answers) else next(each for each in answers if each.value is None)


def judge_folder(root: Path) -> Path:
    return root / ".truepass" / "local" / "judge"


class Judge:
    """One model for one command. Threads may share it."""

    def __init__(self, model: Model, *, root: Path, budget: Budget, votes: int = 1, timeout: float = TIMEOUT) -> None:
        """`root` is the project, which keeps the cache."""
        self.model, self.root, self.budget, self.votes = model, root, budget, votes
        add_project(root)
        self.identity = model.identity
        self.tokens = 0
        self.cost: float | None = None
        self.down = ""
        """Why it is no longer asked."""
        self._failures, self._lock = 0, threading.Lock()
        if model.is_cli:
            from truepass.judge.over_cli import CliModel

            cli = CliModel(model, timeout=timeout, root=judge_folder(root))
            self._send, self._close = cli.send, cli.close
        else:
            from truepass.judge.over_http import HttpModel

            server = HttpModel(model, timeout=timeout, cancelled=budget.cancelled)
            self._send, self._close = server.send, server.close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._close()

    @property
    def halt(self) -> Halt | None:
        """Why not all was asked."""
        return self.budget.halt or (Halt(StopCause.NO_JUDGE, self.down) if self.down else None)

    def poll(self, question: Question[Shape], *, repeat: int = 0) -> list[JudgeAnswer[Shape]]:
        """An answer for each vote. Another `repeat` has answers of its own. Raises Halted."""
        return [self.ask(question, vote=repeat * self.votes + vote) for vote in range(self.votes)]

    def ask(self, question: Question[Shape], *, vote: int = 0) -> JudgeAnswer[Shape]:
        """Raises Halted. Only a judgement without a fault is remembered, so asking again tries the others anew."""
        # Several votes at temperature 0 would be one vote.
        steady = question.steady and self.votes == 1
        prompt = _sendable(question.prompt)
        instructions = _sendable(question.instructions) + (_ABOUT_MASKS if MASK in prompt else "")
        request = ModelRequest(instructions, prompt, question.schema, steady, _MOST_TOKENS)
        key = hashlib.sha256(json.dumps([self.identity, request, vote]).encode()).hexdigest()
        path = judge_folder(self.root) / "replies" / key[:2] / key[2:34]
        with suppress(OSError, ValueError):
            return JudgeAnswer(question.read(path.read_text(encoding="utf-8")))
        response = self._exchange(request)
        answer = _read(question, response)
        objection = answer.problem if answer.value is None else question.objection(answer.value)
        if objection and not (response.fault or response.refused):
            earlier = material("your earlier reply", _sendable(response.text[:_KEPT_OF_A_REPLY]))
            prompt = f"{request.prompt}\n\n{earlier}\n\nThat reply cannot be used: {objection}\nReply again, in full."
            second = self._exchange(request._replace(prompt=prompt, most_tokens=_MOST_TOKENS * (1 + response.cut)))
            if (repaired := _read(question, second)).value is not None or (answer.value is None and second.text):
                response, answer = second, repaired
        if question.steady and answer.value is not None and not question.objection(answer.value):
            with suppress(OSError):
                local_folder(self.root)
                path.parent.mkdir(parents=True, exist_ok=True)
                replace_file(path, response.text.encode(errors="replace"))
        return answer

    def _exchange(self, request: ModelRequest) -> Response:
        pauses = iter(_PAUSES)
        while not self.down:
            self.budget.allow_question()
            # A server may repeat our key in its answer.
            response = masked(self._send(request), mask_known)
            self._count(response)
            if not (fault := response.fault):
                self._failures = 0
                return response
            if fault.kind is FaultKind.USAGE_LIMIT or fault.wait > _LONGEST_WAIT:
                resets = fault.resets or (f"in {fault.wait / 60:.0f} min" if fault.wait else "")
                self.budget.stop(Halt(StopCause.USAGE_LIMIT, fault.detail, resets))
                raise Halted
            pause = next(pauses, None) if fault.kind.may_pass else None
            if pause is None or (pause > 2 and fault.kind is not FaultKind.RATE_LIMIT):
                self._failures += fault.kind is not FaultKind.REJECTED
                if self._failures >= _FAILURES_IN_A_ROW or fault.kind in (FaultKind.LOGIN, FaultKind.MISSING):
                    self.down = fault.detail
                return response
            self.budget.pause(fault.wait or pause)
        return Response(fault=RunFault(FaultKind.MISSING, self.down))

    def _count(self, response: Response) -> None:
        if self.budget.cancelled.is_set():
            raise Halted
        self.budget.spend(response.tokens, response.cost)
        with self._lock:
            self.tokens += response.tokens or 0
            self.cost = self.cost if response.cost is None else (self.cost or 0.0) + response.cost


def _read(question: Question[Shape], response: Response) -> JudgeAnswer[Shape]:
    raw = response.text[:_KEPT_OF_A_REPLY]
    if response.fault:
        return JudgeAnswer(None, response.fault.detail)
    if response.refused:
        return JudgeAnswer(None, "the judge refused to answer", raw)
    try:
        return JudgeAnswer(question.read(response.text))
    except ValueError as error:
        if response.cut:
            return JudgeAnswer(None, "the reply was cut off before its end; it must be shorter", raw)
        return JudgeAnswer(None, f"the reply is not the JSON that was asked for ({error})", raw)


def _sendable(text: str) -> str:
    return mask(text.replace("\0", "").encode(errors="replace").decode())
