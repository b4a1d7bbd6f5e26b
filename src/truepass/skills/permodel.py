"""One measurement with several models: the options of each, and their results in one table."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from truepass.agents.headless.activation import slug
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.verdict import Verdict, overall
from truepass.render.terminal import Line, table
from truepass.skills.runs.options import RunOptions
from truepass.skills.runs.workspaces import workspace_for
from truepass.skills.skillfile import SkillFile


def options_per_model(skill: SkillFile, run: RunOptions, models: Sequence[str]) -> list[RunOptions]:
    """Return the options for each model, or `run` itself without any. Raises InputError.

    Each of several has a workspace of its own inside the skill's, so that no model is taken for an earlier iteration
    of another.
    """
    models = list(dict.fromkeys(models))
    if len(models) < 2:
        return [replace(run, model=models[0]) if models else run]
    folders = [f"model-{slug(model)}" for model in models]
    if len(set(folders)) < len(folders):
        raise InputError(say("skill_errors.run.similar_models", names=", ".join(models)))
    workspace = workspace_for(skill, run)
    return [
        replace(run, model=model, workspace=os.fspath(Path(workspace, folder)))
        for model, folder in zip(models, folders, strict=True)
    ]


def verdict_of(exit_code: int) -> Verdict:
    return next(verdict for verdict in Verdict if verdict.exit_code == exit_code)


def gravest_exit_code(codes: Iterable[int]) -> int:
    return overall(map(verdict_of, codes)).exit_code


def one_document(models: Sequence[str | None], documents: Sequence[dict[str, object]]) -> dict[str, object]:
    """Return the JSON document of the only model, or those of several under `models`."""
    if len(documents) == 1:
        return documents[0]
    return {"models": [{"model": model, **document} for model, document in zip(models, documents, strict=True)]}


def model_heading(model: str | None, lang: str) -> Line:
    return ((f"{say('skill_check.column.model').text(lang)}: {model}", "bold cyan"),)


def model_table(columns: Sequence[str], rows: Sequence[Sequence[str]], lang: str) -> Iterator[Line]:
    """Yield the table that ends a report on several models. Each row starts with its model."""
    head, *body = table([[say(f"skill_check.column.{name}").text(lang) for name in ("model", *columns)], *rows])
    yield ((head, "bold"),)
    yield from body
