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
    """Yield the line, or nothing where no product code changed."""
    if proof:
        yield (
            (say("proof.label").text(lang), "bold"),
            " ",
            (proof_word(proof, lang), PROOF_STYLES[proof]),
            f". {_meaning(proof, lang)}",
        )


def proof_markdown(proof: Proof | None, lang: str) -> str:
    if not proof:
        return ""
    return f"**{say('proof.label').text(lang)} {proof_word(proof, lang)}.** {_meaning(proof, lang)}"


def proof_word(proof: Proof, lang: str) -> str:
    """Return the proof as the gate's receipt has it: in English, and in another language with its translation."""
    return say(f"proof.word.{proof}").text(lang)


def _meaning(proof: Proof, lang: str) -> str:
    return say(f"proof.meaning.{proof}").text(lang)
