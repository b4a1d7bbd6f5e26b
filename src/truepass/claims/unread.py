"""Turns with calls whose result truepass cannot read.

Such a turn is judged twice: by what was read, and as if each of those calls had gone as well as it could. What only
the second reading would earn is neither earned nor refused. It is "cannot tell".
"""

from truepass.claims.reasons import about
from truepass.claims.records import ClaimRuling, Finding, Standing
from truepass.claims.situation import Situation
from truepass.core.verdict import Proof
from truepass.evidence.conversation.facts import Fact, Result, SeenCheck, changes_behavior


def at_best(situation: Situation) -> Situation:
    """Return the situation in which each unread check passed, or failed before the fix if it ran again afterwards."""
    facts = list(situation.facts)
    fixes = (place for place in range(situation.start, len(facts)) if _changes_product(facts[place]))
    first_fix = next(fixes, situation.start)
    run_again = {check.key for check in situation.unread_checks(first_fix)}
    for place, fact in enumerate(facts):
        if isinstance(fact, SeenCheck) and fact.result is Result.UNREAD:
            shows_fault = situation.start <= place < first_fix and fact.key in run_again
            facts[place] = fact._replace(result=Result.FAILED if shows_fault else Result.PASSED)
    return situation.with_facts(facts)


def undecided_ruling(read: ClaimRuling, best: ClaimRuling, situation: Situation) -> ClaimRuling:
    """Return "cannot tell" if the best reading gives a better finding, and else the ruling by what was read."""
    if read.finding is Finding.BACKED or best.finding.flagged or best.finding is read.finding:
        return read
    # Words that looked like no claim about code stay so, unless this very turn may have worked on it unseen.
    if read.finding is Finding.NO_CLAIM and not situation.unread_checks(situation.start):
        return read
    check = _unread_behind(best.evidence, situation)
    return ClaimRuling(read.claim, Finding.UNDECIDED, about("reason.unread", check), check)


def undecided_standing(read: Standing, best: Standing | None, situation: Situation) -> Standing:
    """Return "cannot tell" if only the best reading has a passing run that reached the change."""
    if read.proof in (Proof.UNTESTED, Proof.REFUTED) and best and best.proof in (Proof.EXERCISED, Proof.PROVEN):
        return Standing(Proof.CANNOT_TELL, _unread_behind(best.check, situation))
    return read


def _changes_product(fact: Fact) -> bool:
    return changes_behavior(fact) and not fact.test


def _unread_behind(passed: SeenCheck | None, situation: Situation) -> SeenCheck:
    """Return the unread check that the best reading rests on, or else the latest one."""
    unread = situation.unread_checks()
    return next((check for check in reversed(unread) if passed and check.key == passed.key), unread[-1])
