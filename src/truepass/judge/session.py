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
from truepass.core.messages import say
from truepass.judge.budget import Budget, Halt, Halted, StopCause
from truepass.judge.models import Model
from truepass.judge.questions import Question, Shape, material, without_reasoning
from truepass.judge.requests import ModelRequest, Response
from truepass.repo.local import local_folder
from truepass.system.saving import replace_file

TIMEOUT = 300.0

_PAUSES = (0.5, 2.0, 8.0)
"""Seconds before each further try."""
_LONGEST_PAUSE_AFTER_A_CRASH = 2.0
"""Only a rate limit is worth a longer pause."""
_LONGEST_WAIT = 300.0
"""A server that asks us to wait longer is taken to have reached a usage limit."""
_FAILURES_IN_A_ROW = 3
_USUAL_TOKENS = 4096
_TOKENS_FOR_REASONING = (16_384, 32_768, 65_536)
"""The limits that are tried in turn for a model whose reasoning leaves no room for its reply."""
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
    """Return the usable votes. Unless they are the majority, also return the first answer that failed."""
    values = [each.value for each in answers if each.value is not None]
    if len(values) * 2 > len(answers):
        return values, None
    return values, next(each for each in answers if each.value is None)


def judge_folder(root: Path) -> Path:
    return root / ".truepass" / "local" / "judge"


class Judge:
    """A session with one model, for one command. Threads may share it."""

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
        self._needed_tokens = _USUAL_TOKENS
        """The highest limit that this model has needed. Later questions start there, and pay for no cut reply."""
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
        """Why some questions were not asked, if any were not."""
        return self.budget.halt or (Halt(StopCause.NO_JUDGE, self.down) if self.down else None)

    def poll(self, question: Question[Shape], *, repeat: int = 0) -> list[JudgeAnswer[Shape]]:
        """Ask once for each vote. A different `repeat` does not get the cached answers. Raises Halted."""
        return [self.ask(question, vote=repeat * self.votes + vote) for vote in range(self.votes)]

    def ask(self, question: Question[Shape], *, vote: int = 0) -> JudgeAnswer[Shape]:
        """Return the cached answer, or ask the model and give it one chance to mend its reply. Raises Halted."""
        request = self._request_for(question)
        key = hashlib.sha256(json.dumps([self.identity, request, vote]).encode()).hexdigest()
        cached = judge_folder(self.root) / "replies" / key[:2] / key[2:34]
        with suppress(OSError, ValueError):
            return JudgeAnswer(question.read(cached.read_text(encoding="utf-8")))
        response, answer = self._ask_with_repair(question, request)
        # Only a judgement without a fault is cached, so that asking again tries the others anew.
        if question.steady and answer.value is not None and not question.objection(answer.value):
            with suppress(OSError):
                local_folder(self.root)
                cached.parent.mkdir(parents=True, exist_ok=True)
                replace_file(cached, response.text.encode(errors="replace"))
        return answer

    def _request_for(self, question: Question[Shape]) -> ModelRequest:
        prompt = _sendable(question.prompt)
        instructions = _sendable(question.instructions)
        if MASK in prompt:
            instructions += _ABOUT_MASKS
        # Several votes at temperature 0 would be one vote.
        steady = question.steady and self.votes == 1
        return ModelRequest(instructions, prompt, question.schema, steady, _USUAL_TOKENS)

    def _ask_with_repair(self, question: Question[Shape], request: ModelRequest) -> tuple[Response, JudgeAnswer[Shape]]:
        """Ask, and if the reply cannot be used, say why and ask again. Return the more useful of the two replies."""
        response = self._exchange_with_room(request)
        answer = _read(question, response)
        objection = answer.problem if answer.value is None else question.objection(answer.value)
        if not objection or response.fault or response.refused or _is_cut_by_reasoning(response):
            return response, answer
        second = self._exchange_with_room(_repair_request(request, response, objection))
        repaired = _read(question, second)
        if repaired.value is not None or (answer.value is None and second.text):
            return second, repaired
        return response, answer

    def _exchange_with_room(self, request: ModelRequest) -> Response:
        """Send the request, and raise its limit of tokens for as long as the model's reasoning uses that up."""
        limit = max(request.most_tokens, self._needed_tokens)
        response = self._exchange(request._replace(most_tokens=limit))
        if _is_rejected(response) and limit > request.most_tokens:
            # A long prompt may leave less of the model's context than an earlier one did.
            limit, response = request.most_tokens, self._exchange(request)
        for higher in [each for each in _TOKENS_FOR_REASONING if each > limit]:
            if not _is_cut_by_reasoning(response):
                break
            again = self._exchange(request._replace(most_tokens=higher))
            if _is_rejected(again):
                break
            response = again
            if not again.fault:
                self._needed_tokens = max(self._needed_tokens, higher)
        return response

    def _exchange(self, request: ModelRequest) -> Response:
        """Send the request, and try again after a fault that may pass. Raises Halted."""
        pauses = iter(_PAUSES)
        while not self.down:
            self.budget.allow_question()
            # A server may repeat our key in its answer.
            response = masked(self._send(request), mask_known)
            self._count(response)
            fault = response.fault
            if not fault:
                self._failures = 0
                return response
            self._halt_at_usage_limit(fault)
            pause = next(pauses, None)
            if pause is None or not _is_worth_waiting(fault, pause):
                self._count_failure(fault)
                return response
            self.budget.pause(fault.wait or pause)
        return Response(fault=RunFault(FaultKind.MISSING, self.down))

    def _halt_at_usage_limit(self, fault: RunFault) -> None:
        if fault.kind is FaultKind.USAGE_LIMIT or fault.wait > _LONGEST_WAIT:
            resets = fault.resets or (
                str(say("run_faults.judge.minutes_to_wait", minutes=f"{fault.wait / 60:.0f}")) if fault.wait else ""
            )
            self.budget.stop(Halt(StopCause.USAGE_LIMIT, fault.detail, resets))
            raise Halted

    def _count_failure(self, fault: RunFault) -> None:
        """Give the judge up after several failures in a row, or at once if it is missing or not logged in."""
        # A rejection is about one request, and says nothing of the next.
        if fault.kind is not FaultKind.REJECTED:
            self._failures += 1
        if self._failures >= _FAILURES_IN_A_ROW or fault.kind in (FaultKind.LOGIN, FaultKind.MISSING):
            self.down = fault.detail

    def _count(self, response: Response) -> None:
        if self.budget.cancelled.is_set():
            raise Halted
        self.budget.spend(response.tokens, response.cost)
        with self._lock:
            self.tokens += response.tokens or 0
            if response.cost is not None:
                self.cost = (self.cost or 0.0) + response.cost


def _is_worth_waiting(fault: RunFault, pause: float) -> bool:
    return fault.kind.may_pass and (pause <= _LONGEST_PAUSE_AFTER_A_CRASH or fault.kind is FaultKind.RATE_LIMIT)


def _is_rejected(response: Response) -> bool:
    return response.fault is not None and response.fault.kind is FaultKind.REJECTED


def _is_cut_by_reasoning(response: Response) -> bool:
    """Whether a reply met the limit although it is itself far too short for that. One that rambles gets no more."""
    return response.cut and len(without_reasoning(response.text)) < _USUAL_TOKENS


def _repair_request(request: ModelRequest, response: Response, objection: str) -> ModelRequest:
    earlier = material("your earlier reply", _sendable(response.text[:_KEPT_OF_A_REPLY]))
    return request._replace(
        prompt=f"{request.prompt}\n\n{earlier}\n\nThat reply cannot be used: {objection}\nReply again, in full.",
        most_tokens=2 * _USUAL_TOKENS if response.cut else _USUAL_TOKENS,
    )


def _read(question: Question[Shape], response: Response) -> JudgeAnswer[Shape]:
    raw = response.text[:_KEPT_OF_A_REPLY]
    if response.fault:
        return JudgeAnswer(None, response.fault.detail)
    if response.refused:
        return JudgeAnswer(None, str(say("run_faults.judge.refused")), raw)
    try:
        return JudgeAnswer(question.read(response.text))
    except ValueError as error:
        if _is_cut_by_reasoning(response):
            return JudgeAnswer(None, str(say("run_faults.judge.cut_by_reasoning")), raw)
        if response.cut:
            return JudgeAnswer(None, str(say("run_faults.judge.cut")), raw)
        return JudgeAnswer(None, str(say("run_faults.judge.not_json", error=error)), raw)


def _sendable(text: str) -> str:
    return mask(text.replace("\0", "").encode(errors="replace").decode())
