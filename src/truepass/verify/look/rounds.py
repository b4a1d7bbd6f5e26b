"""Which views of a look must be seen again, and on a side that is set up anew or not."""

from collections.abc import Collection, Sequence

from truepass.verify import repeats
from truepass.verify.checks import AttemptRequest, Occasion, Trial
from truepass.verify.look.views import Contrasted

_CONFIRMING_SECONDS = 8.0
"""After the second attempt of each side, a proof is confirmed further only for so long."""
# The base goes first, so that the current files are seen both before and after it. A clock cannot then differ between
# the sides without differing on one of them.
_SIDES = (Occasion.BASE, Occasion.NOW)


def next_attempts(
    trial: Trial, found: Sequence[Contrasted], flipped: Sequence[str], *, has_setup: bool
) -> list[AttemptRequest]:
    """`flipped` are the views in which a stated expectation failed on the base, and holds now."""
    if len(trial.now) == 1:
        return _to_tell_noise(trial, found, flipped, has_setup=has_setup)
    proving = [*flipped, *(each.view.name for each in found if each.view.mended)]
    spent = sum(attempt.seconds for attempt in (*trial.base[1:], *trial.now[1:]))
    is_due = trial.holds_now and len(trial.now) <= repeats.MOST_CONFIRMATIONS and spent < _CONFIRMING_SECONDS
    return _on_both_sides(proving[:1] if is_due else [], anew=())


def rechecks(trial: Trial, found: Sequence[Contrasted], *, has_setup: bool) -> list[AttemptRequest]:
    """A script may lay a page out once, for the width that it finds, so our own resizing can break what no user sees.

    Noise is told first, since that may leave nothing to check.
    """
    views = [each.view.name for each in found if each.needs_recheck and len(trial.now) > 1]
    return [AttemptRequest(Occasion.NOW, views=[name], recheck=name, from_scratch=has_setup) for name in views]


def _to_tell_noise(
    trial: Trial, found: Sequence[Contrasted], flipped: Sequence[str], *, has_setup: bool
) -> list[AttemptRequest]:
    """Whatever differs is seen a second time, unless only style sheets can have made it so."""
    is_stated = bool(trial.now[0].last.comparisons)
    differing = (each for each in found if each.view.differs or each.view.name in flipped)
    in_doubt = [each for each in differing if is_stated or not (each.drawn and each.drawn.is_firm)]
    # What is drawn at a start or by a seed differs only between two set-ups. One side shows that of a start.
    anew = _SIDES if has_setup else [Occasion.NOW]
    views = [each.view.name for each in (in_doubt if trial.holds_now else found)]
    return _on_both_sides(views, anew=anew if any(each.may_be_data for each in in_doubt) else ())


def _on_both_sides(views: Sequence[str], *, anew: Collection[Occasion]) -> list[AttemptRequest]:
    return [AttemptRequest(occasion, views=views, from_scratch=occasion in anew) for occasion in _SIDES if views]
