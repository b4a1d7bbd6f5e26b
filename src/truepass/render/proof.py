"""The line with which every report of a change begins: its proof, and what that word means."""

from collections.abc import Iterator

from truepass.core.messages import say
from truepass.core.verdict import Proof
from truepass.render.terminal import Line

PROOF_STYLES = {
    Proof.PROVEN: "bold green",
    Proof.EXERCISED: "bold yellow",
    Proof.CANNOT_TELL: "bold",
    Proof.UNTESTED: "bold yellow",
    Proof.REFUTED: "bold red",
}


def proof_lines(proof: Proof | None, lang: str) -> Iterator[Line]:
    """Yield the line, or nothing where no product code changed. The proof is the same word in every language."""
    if proof:
        yield (
            (say("proof.label").text(lang), "bold"),
            " ",
            (proof.words, PROOF_STYLES[proof]),
            f". {_meaning(proof, lang)}",
        )


def proof_markdown(proof: Proof | None, lang: str) -> str:
    if not proof:
        return ""
    return f"**{say('proof.label').text(lang)} {proof.words}.** {_meaning(proof, lang)}"


def _meaning(proof: Proof, lang: str) -> str:
    return say(f"proof.meaning.{proof}").text(lang)
