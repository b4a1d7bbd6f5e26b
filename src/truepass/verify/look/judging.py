"""Contrasting the attempts of the two sides of a look."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from truepass.core.matchers.records import MatchOutcome
from truepass.core.messages import Message, say
from truepass.pages.contrast.records import MayHaveDrawn, PageFaultKind
from truepass.verify import obstacles
from truepass.verify.attempts import Attempt
from truepass.verify.checks import AttemptRequest, Occasion, Trial
from truepass.verify.contrasts import Contrast
from truepass.verify.look.edits import EditShape
from truepass.verify.look.expectations import Stated, stated_in
from truepass.verify.look.records import ERRORS
from truepass.verify.look.redirects import RedirectRuling, ruling_on
from truepass.verify.look.request import Look
from truepass.verify.look.rounds import next_attempts, rechecks
from truepass.verify.look.views import Contrasted, contrasted, loads_of, with_error_gone
from truepass.verify.look.walls import LoginSetting, hint_of_wall, wall_of, walled_views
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
    """Read only where an error became a redirect, or is all that differs."""
    may_have_drawn: MayHaveDrawn
    has_setup: bool
    login: LoginSetting


def contrast_of(trial: Trial, look: Look, known: Circumstances) -> Contrast:
    if obstacle := _failure_of_a_later_attempt(trial) or _lack_on_both_sides(trial, look):
        return Contrast(obstacle=obstacle)
    trial = _on_pages_acted_on(trial, look)
    first = [*trial.base[0].views.values(), *trial.now[0].views.values()]
    is_undoable = all(seen.failure and not seen.has_crashed for seen in first)
    found = [] if is_undoable else [contrasted(name, trial, look, known.may_have_drawn) for name in trial.now[0].views]
    shows_nothing = not any(each.view.differs for each in found)
    if shows_nothing and (walled := walled_views(trial)):
        failures = [seen.failure for seen in trial.now[0].views.values() if seen.failure and not seen.is_turned_away]
        return Contrast(obstacle=CannotRun(wall_of(walled), known.login.advice), notes=failures)
    notes = hint_of_wall(trial, known.login) if shows_nothing else []
    if is_undoable:
        furthest = min(trial.now[0].views.values(), key=lambda seen: bool(seen.miss and seen.miss.is_first))
        why = say("look.spec.on_neither", failure=furthest.failure)
        return Contrast(vacuous=why, choices=furthest.miss and furthest.miss.choices, notes=notes)
    judged = _judged(trial, found, stated_in(look), known)
    return judged._replace(notes=[*notes, *judged.notes])


def _on_pages_acted_on(trial: Trial, look: Look) -> Trial:
    """Of the pages that truepass chose, keep those that both sides saw, and on which one could do the actions."""
    if look.paths or not look.do:
        return trial
    base, now = trial.base[0].views, trial.now[0].views
    shared = [name for name in now if name in base]
    kept = [name for name in shared if not (base[name].miss and now[name].miss)] or shared

    def narrowed(attempts: Sequence[Attempt]) -> tuple[Attempt, ...]:
        return tuple(
            replace(one, views={name: one.views[name] for name in kept if name in one.views}) for one in attempts
        )

    return replace(trial, base=narrowed(trial.base), now=narrowed(trial.now))


def _judged(trial: Trial, found: Sequence[Contrasted], stated: Sequence[Stated], known: Circumstances) -> Contrast:
    redirects = dict(_redirect_rulings(trial, known))
    flipped = [name for name in trial.now[0].views if _has_flipped(name, stated, trial, redirects.get(name))]
    silenced = [each.view.name for each in found if _is_only_silenced(each, stated, trial, known)]
    flipped = [name for name in flipped if name not in silenced]
    found = [_as_silenced(each, stated, trial) if each.view.name in silenced else each for each in found]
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
    notes = [*_missing_pages(trial, flipped), *_doubts(trial.now[0], found, redirects, known.login)]
    if doubted and not flipped:
        notes.append(next(iter(doubted.values())).warning(known.edit()))
    if is_hushed:
        notes.append(say("look.warn.hushed", file=known.hushing))
    elif silenced and not flipped:
        notes.append(say("look.warn.guarded", file=known.edit().guards_in or known.hushing))
    if belying:
        notes.append(say("look.warn.belied", request=belying))
    attempts = rechecks(trial, found, has_setup=known.has_setup)
    if not attempts and not is_unsteady:
        attempts = next_attempts(trial, found, flipped, has_setup=known.has_setup)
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


def _is_only_silenced(found: Contrasted, stated: Sequence[Stated], trial: Trial, known: Circumstances) -> bool:
    """Whether all that differs on a page is an error in the console, whose code may now be skipped or caught."""
    view = found.view
    before, after = trial.base[0].views[view.name], trial.now[0].views[view.name]
    if not before.sight or view.changes or any(fault.kind != PageFaultKind.CONSOLE_ERROR for fault in view.mended):
        return False
    telling = [each for each in stated if each.has_flipped(before, after)]
    if not (view.mended or telling) or not all(each.names_error_of(before) for each in telling):
        return False
    return bool(known.hushing or known.edit().guards_in)


def _as_silenced(found: Contrasted, stated: Sequence[Stated], trial: Trial) -> Contrasted:
    """A warning in the console is no fault, so only the person's words tell that it is gone."""
    if found.view.mended:
        return _without_mends(found)
    before = trial.base[0].views[found.view.name]
    return with_error_gone(found, next(each.words for each in stated if each.names_error_of(before)))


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


def _doubts(
    now: Attempt, found: Sequence[Contrasted], redirected: Container[str], login: LoginSetting
) -> Iterator[Message]:
    """Yield why a page may not be the one that the person meant, and what the contrast could not tell."""
    if walled := [seen for name, seen in now.views.items() if seen.login_page and name not in redirected]:
        yield say("look.wall.warning", wall=wall_of(walled), advice=login.advice)
    for each in found:
        yield from each.drawn.unverified if each.drawn else ()
        if each.drawn and each.view.name not in redirected:
            yield from each.drawn.hidden
