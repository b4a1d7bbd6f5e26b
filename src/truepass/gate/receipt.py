"""The one line that the person gets after a turn that changed code: its proof, and the check or the files behind it."""

from collections.abc import Sequence

from truepass.claims.reasons import about
from truepass.claims.records import Standing
from truepass.claims.situation import Situation
from truepass.core.messages import Message, say
from truepass.core.verdict import Proof

_FILES_NAMED = 3


def receipt(standing: Standing, situation: Situation) -> Message:
    if check := standing.check:
        if check.verdict:
            # The check is the command that `verify` ran, and the verdict adds nothing to the proof.
            check = check._replace(command=check.command.removeprefix("truepass verify -- "), detail="")
        if standing.proof is Proof.UNTESTED:
            return about("receipt.running", check)
        if standing.unreached:
            return about("receipt.partly", check, files=_named(standing.unreached))
        return about(f"receipt.{standing.proof}", check)
    paths = situation.product_paths
    if not paths:
        return say("audit.receipt.untested_unnamed")
    key = "untested_more" if len(paths) > _FILES_NAMED else "untested"
    return say(f"audit.receipt.{key}", files=", ".join(paths[:_FILES_NAMED]), count=len(paths) - _FILES_NAMED)


def _named(paths: Sequence[str]) -> str:
    return ", ".join([*paths[:_FILES_NAMED], *(["…"] if paths[_FILES_NAMED:] else [])])
