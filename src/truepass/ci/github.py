"""GitHub Actions: its event, its token and the files through which a step answers."""

import json
import os
import re
from collections.abc import Mapping

from truepass.agents.hook_events import value_at
from truepass.ci.records import PARENT, Made, Proposal
from truepass.core.errors import InputError
from truepass.core.messages import say

STEP_FILES = ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE")
LARGEST_SUMMARY = 2**20
"""In bytes. GitHub drops a larger one whole."""
TOKEN = "TRUEPASS_TOKEN"

_LARGEST_EVENT = 32 * 2**20


def proposal_in(env: Mapping[str, str]) -> Proposal | None:
    """Return what the job runs for, from its event, or None outside GitHub Actions. Raises InputError."""
    if not (path := env.get("GITHUB_EVENT_PATH")):
        return None
    event, commit, ref = _read(path), env.get("GITHUB_SHA", ""), env.get("GITHUB_REF", "")
    if request := value_at(event, "pull_request"):
        labels = value_at(request, "labels")
        # The event's `base.sha` can be older than the commit that GitHub merged into.
        is_merge = ref.startswith("refs/pull/") and ref.endswith("/merge")
        return Proposal(
            _branch(_text(request, "base", "ref")),
            _text(request, "title"),
            tuple(_text(label, "name") for label in labels) if isinstance(labels, list) else (),
            _commit(request, "head", "sha"),
            _commit(request, "base", "sha"),
            Made(commit, PARENT) if is_merge else None,
        )
    if queued := value_at(event, "merge_group"):
        onto = _commit(queued, "base_sha")
        made = Made(_commit(queued, "head_sha"), onto) if onto else None
        return Proposal(_branch(_text(queued, "base_ref")), target_commit=onto, made=made)
    default = _text(event, "repository", "default_branch")
    if default and ref != f"refs/heads/{default}" and env.get("GITHUB_REF_PROTECTED") != "true":
        # An earlier push to the same branch must not be what approves this one.
        return Proposal(_branch(default))
    before = "" if value_at(event, "forced") else _commit(event, "before")
    # Any other event, such as a schedule, brings no change: the commit is its own base.
    onto = (before or PARENT) if env.get("GITHUB_EVENT_NAME") == "push" else commit
    return Proposal(_branch(default), made=Made(commit, onto, has_landed=True))


def git_options(env: Mapping[str, str]) -> tuple[str, ...]:
    """Return the options that let git fetch with the token. It is in no argument or file, and goes to one server."""
    if not (env.get(TOKEN) and (server := env.get("GITHUB_SERVER_URL"))):
        return ()
    helper = f'!f() {{ echo username=x-access-token; echo "password=${TOKEN}"; }}; f'
    # The empty value drops other helpers, which would store the token.
    return ("-c", "credential.helper=", "-c", f"credential.{server}.helper={helper}")


def outputs(values: Mapping[str, str | bool]) -> str:
    return "".join(
        f"{name}={json.dumps(value) if isinstance(value, bool) else value}\n" for name, value in values.items()
    )


def _read(path: str) -> object:
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_EVENT:
            raise ValueError(say("spec_errors.ci_event_too_large", most=_LARGEST_EVENT))
        # Not through `textfile`, which would recompose the Hangul in a branch's name.
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(say("spec_errors.ci_no_event", path=path, error=error)) from error


def _text(value: object, *keys: str) -> str:
    found = value_at(value, *keys)
    return found.encode(errors="replace").decode().replace("\0", "") if isinstance(found, str) else ""


def _commit(value: object, *keys: str) -> str:
    """A new branch is pushed onto a commit of all zeros."""
    found = _text(value, *keys)
    return found if re.fullmatch(r"[0-9a-f]{40,64}", found) and found.strip("0") else ""


def _branch(name: str) -> str:
    return name and f"refs/remotes/origin/{name.removeprefix('refs/heads/')}"
