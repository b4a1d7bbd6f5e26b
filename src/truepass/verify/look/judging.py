"""Contrasting the attempts of the two sides of a look."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from truepass.core.matchers.records import MatchOutcome
from truepass.core.messages import Message, say
from truepass.verify import obstacles
from truepass.verify.attempts import Attempt
from truepass.verify.checks import AttemptRequest, Occasion, Trial
from truepass.verify.contrasts import Contrast
from truepass.verify.look.edits import EditShape
from truepass.verify.look.expectations import Stated, stated_in
from truepass.verify.look.records import ERRORS, Seen
from truepass.verify.look.redirects import RedirectRuling, ruling_on
from truepass.verify.look.request import Look
from truepass.verify.look.rounds import next_attempts
from truepass.verify.look.views import Contrasted, contrasted, loads_of
from truepass.verify.records import CannotRun
from truepass.verify.runs import CommandRun

_UNREACHED = (3, 6, 7)
"""The exit codes of curl for no address, no such host, and nothing at that port."""


class Circumstances(NamedTuple):
    """What is known of a look before anything runs, and bears on what its findings are worth."""

    runs_tests: bool
    """Tests can be changed or skipped, and only `verify` sees through that."""
    hushing: str
    """A changed file that may only hide an error."""
    edit: Callable[[], EditShape]
    """Read only where an error became a redirect."""
    has_setup: bool


def contrast_of(trial: Trial, look: Look, known: Circumstances) -> Contrast:
    first = [*trial.base[0].views.values(), *trial.now[0].views.values()]
    if obstacle := _failure_of_a_later_attempt(trial) or _lack_on_both_sides(trial, look):
        return Contrast(obstacle=obstacle)
    if all(seen.failure and not seen.has_crashed for seen in first):
        return Contrast(vacuous=say("look.spec.on_neither", failure=first[-1].failure))
    found = [contrasted(name, trial, look) for name in trial.now[0].views]
    is_locked_out = all(seen.login_page or (seen.is_turned_away and not trial.holds_now) for seen in first)
    if is_locked_out and not any(each.view.differs for each in found):
        return Contrast(obstacle=CannotRun(_led_to_login(first[-1]), say("look.do.add_login")))
    return _judged(trial, found, stated_in(look), known)


def _judged(trial: Trial, found: Sequence[Contrasted], stated: Sequence[Stated], known: Circumstances) -> Contrast:
    redirects = dict(_redirect_rulings(trial, known))
    flipped = [name for name in trial.now[0].views if _has_flipped(name, stated, trial, redirects.get(name))]
    if known.runs_tests:
        flipped = []
    doubted = {name: ruling for name, ruling in redirects.items() if ruling.doubt and name not in flipped}
    found = [_without_mends(each) if each.view.name in doubted else each for each in found]
    belying = _belying_request(flipped, stated, trial)
    if belying:
        flipped = []
    is_hushed = bool(known.hushing) and not flipped and any(map(_has_lost_an_error, found))
    if is_hushed or known.runs_tests:
        found = list(map(_without_mends, found))
    is_unsteady = _is_unsteady(trial.base, stated) or _is_unsteady(trial.now, stated)
    has_held = all(each.outcome is MatchOutcome.HELD for each in trial.base[0].last.comparisons)
    notes = [*_missing_pages(trial, flipped), *_doubts(trial.now[0], found, redirects)]
    if doubted and not flipped:
        notes.append(next(iter(doubted.values())).warning(known.edit()))
    if is_hushed:
        notes.append(say("look.warn.hushed", file=known.hushing))
    if belying:
        notes.append(say("look.warn.belied", request=belying))
    attempts = [] if is_unsteady else next_attempts(trial, found, flipped, has_setup=known.has_setup)
    return Contrast(
        views=tuple(each.view for each in found),
        has_flipped=bool(flipped),
        held_before=bool(stated) and has_held and not flipped,
        is_unsteady=is_unsteady,
        drawn={each.view.name: each.drawn for each in found if each.drawn},
        notes=notes,
        next_attempts=[_watching(request, redirects) for request in attempts],
    )


def _redirect_rulings(trial: Trial, known: Circumstances) -> Iterator[tuple[str, RedirectRuling]]:
    for name, before in trial.base[0].views.items():
        if ruling := ruling_on(before, loads_of(name, trial.now), known.edit):
            yield name, ruling


def _watching(request: AttemptRequest, rulings: Mapping[str, RedirectRuling]) -> AttemptRequest:
    """Have the current files also load each end that was not shown, or at which a request's effect may show."""
    redirects = {name: each.redirect for name, each in rulings.items() if each.needs_landing}
    return request._replace(redirects=redirects) if request.occasion is Occasion.NOW else request


def _failure_of_a_later_attempt(trial: Trial) -> CannotRun | None:
    broken = next((attempt for attempt in (*trial.base[1:], *trial.now[1:]) if not attempt.views), None)
    return broken.last.as_obstacle(say("look.do.again")) if broken else None


def _lack_on_both_sides(trial: Trial, look: Look) -> CannotRun | None:
    """Return what neither side has, such as the command's program, or a picture from it."""
    base, now = trial.base[0], trial.now[0]
    before, after = base.last.run, now.last.run
    if before and after and (found := obstacles.obstacle(before, after, program=look.shell_line)):
        return found
    if before and after and "curl" in look.command and all(map(_reached_nothing, (before, after))):
        return CannotRun(say("look.cannot.unreached"), say("look.do.use_app"), output=after.tail)
    if not (look.capture and (failure := base.views[look.capture].failure)):
        return None
    if now.views[look.capture].failure:
        return CannotRun(failure, say("look.do.write_shot"), output=now.last.output)
    if any(each.is_gone and not each.holds_in(base.views[look.capture]) for each in stated_in(look)):
        return None
    return CannotRun(say("app.cannot.base_start", fault=failure), say("app.do.working_base"), output=base.last.output)


def _reached_nothing(run: CommandRun) -> bool:
    """In a pipe, only curl's own complaint tells."""
    return run.finished.exit_code in _UNREACHED or any(f"curl: ({code})" in run.finished.output for code in _UNREACHED)


def _has_lost_an_error(found: Contrasted) -> bool:
    return any(fault.kind in ERRORS for fault in found.view.mended)


def _without_mends(found: Contrasted) -> Contrasted:
    """Return the view with its mended faults as mere changes. They keep their numbers in the picture."""
    view, drawn = found.view, found.drawn
    gone = tuple(fault._replace(detail=say("look.detail.no_longer", fault=fault.detail)) for fault in view.mended)
    return found._replace(
        view=replace(view, mended=(), changes=(*gone, *view.changes)),
        drawn=drawn and replace(drawn, mended=(), changes=(*drawn.mended, *drawn.changes)),
    )


def _has_flipped(view: str, stated: Sequence[Stated], trial: Trial, redirect: RedirectRuling | None) -> bool:
    before, after = loads_of(view, trial.base), loads_of(view, trial.now)
    telling = [each for each in stated if not redirect or redirect.is_settled_by(each)]
    return any(all(each.has_flipped(old, new) for old in before for new in after) for each in telling)


def _belying_request(views: Sequence[str], stated: Sequence[Stated], trial: Trial) -> str:
    before, after = trial.base[0].views, trial.now[0].views
    return next(filter(None, (each.belied_by(before[view], after[view]) for view in views for each in stated)), "")


def _is_unsteady(attempts: Sequence[Attempt], stated: Sequence[Stated]) -> bool:
    outcomes = (set(map(each.holds_in, loads_of(view, attempts))) for view in attempts[0].views for each in stated)
    return any(len(each) > 1 for each in outcomes)


def _missing_pages(trial: Trial, flipped: Container[str]) -> Iterator[Message]:
    """Yield a warning of each page that is not found, unless the person's words show that it is meant to be so."""
    pages = {name: seen.sight for name, seen in trial.now[0].views.items() if seen.sight and seen.status == 404}
    meant = {sight.asked for name, sight in pages.items() if name in flipped}
    for name, sight in pages.items():
        if sight.asked not in meant:
            was_error = trial.base[0].views[name].status >= 500
            yield say("look.warn.now_not_found" if was_error else "look.warn.not_found", path=sight.asked)


def _doubts(now: Attempt, found: Sequence[Contrasted], redirected: Container[str]) -> Iterator[Message]:
    """Yield why a page may not be the one that the person meant, and what the contrast could not tell."""
    for name, seen in now.views.items():
        if seen.login_page and name not in redirected:
            yield _led_to_login(seen)
    for each in found:
        yield from each.drawn.unverified if each.drawn else ()
        if each.drawn and each.view.name not in redirected:
            yield from each.drawn.hidden


def _led_to_login(seen: Seen) -> Message:
    return say(
        "look.warn.led_to_login" if seen.login_page else "look.warn.refused", url=seen.login_page, status=seen.status
    )
