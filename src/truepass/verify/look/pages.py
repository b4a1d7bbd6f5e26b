"""Seeing pages on one side. Importing this needs the `pages` extra."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from truepass.core.errors import InputError
from truepass.core.matchers.page import Act, route_of
from truepass.core.messages import Message, say
from truepass.pages import records
from truepass.pages.browser.sources import PageSource, for_browser, page_source
from truepass.pages.contrast.api import Sight, see
from truepass.pages.contrast.judging import is_down
from truepass.pages.geometry import Viewport
from truepass.pages.signs import is_login
from truepass.repo.app_settings import APP
from truepass.verify.app.login import failed_login
from truepass.verify.attempts import Attempt, StepResult, timed_out
from truepass.verify.checks import Occasion
from truepass.verify.look.records import Hop, LoadedPage, Miss, Seen
from truepass.verify.look.request import Look
from truepass.verify.look.targets import Target, view_name
from truepass.verify.records import CannotRun
from truepass.verify.scenes.closed_servers import blocked_for
from truepass.verify.scenes.stage import Stage


def see_pages(stage: Stage, look: Look, targets: Sequence[Target], wanted: Collection[str] | None) -> Attempt:
    """See the `wanted` views, or all. Raises CannotRun."""
    views: dict[str, Seen] = {}
    for target in targets:
        sizes = [size for size in look.sizes if wanted is None or view_name(target, size) in wanted]
        # Actions are done once, at the first viewport, so a later view cannot be had without it.
        sizes = look.sizes if sizes and look.do else sizes
        try:
            seen = _PageLoads(stage, look, target).at(sizes) if sizes else []
        except records.CannotBrowse as error:
            raise CannotRun(error.reason) from error
        except records.PageHung:
            what = say("scenes.what.page", path=target.name)
            return Attempt(steps=(timed_out(what, stage.spec_copy.context.step_seconds, stage.services.tail(APP)),))
        except records.AmbiguousTarget as vague:
            return Attempt(steps=(StepResult(vacuous=vague.reason),))
        except InputError as error:
            return Attempt(steps=(StepResult(vacuous=say("scenes.spec.unusable", error=error)),))
        views |= {view_name(target, size): one for size, one in zip(sizes, seen, strict=True)}
        if not look.paths and any(one.has_written for one in seen):
            # On the next page that the change serves, the same actions would pile up their data.
            break
    has_server_error = any(seen.sight and _has_server_error(seen.sight) for seen in views.values())
    return Attempt(steps=(StepResult(output=stage.services.tails() if has_server_error else ""),), views=views)


def _has_server_error(sight: Sight) -> bool:
    return sight.status >= 500 or any(request.status >= 500 for request in sight.requests)


class _PageLoads:
    def __init__(self, stage: Stage, look: Look, target: Target) -> None:
        self._stage, self._look, self._target = stage, look, target
        self._side = stage.spec_copy.side
        app = self._side.preparation.app
        self._login = app.login if app and look.signs_in and not target.is_file else None
        self._ignore = [for_browser(each) for each in (*look.ignore, *(app.ignore if app else ()))]

    def at(self, sizes: Sequence[Viewport]) -> list[Seen]:
        """Return one load for each size. Where an action fails, it is the page without the actions."""
        if self._target.is_file and not (self._side.copy.root / self._target.path).is_file():
            return [Seen(failure=say("scenes.code.no_page", path=self._target.name), is_down=True)] * len(sizes)
        try:
            return [_as_seen(sight) for sight in self._sights(sizes, self._look.acts)]
        except (records.PageHung, records.AmbiguousTarget):
            raise
        except records.AbsentTarget as absent:
            miss = Miss(absent.choices, is_first=absent.act == self._look.acts[0])
            instead = self._instead(sizes, absent.reason)
            return [seen._replace(miss=miss, has_written=absent.has_written) for seen in instead]
        except records.PageFailure as failure:
            return self._instead(sizes, failure.reason)

    def _instead(self, sizes: Sequence[Viewport], failure: Message) -> list[Seen]:
        if self._look.do and not any(self._stage.services.crashes()):
            with suppress(records.PageFailure):
                return [_as_seen(sight)._replace(failure=failure, is_down=True) for sight in self._sights(sizes, ())]
        return [Seen(failure=failure, has_crashed=True, is_down=True)] * len(sizes)

    def _sights(self, sizes: Sequence[Viewport], acts: Sequence[Act]) -> list[Sight]:
        stage, target, copy = self._stage, self._target, self._side.copy
        own = self._side.app_ports
        source = (
            page_source(copy.root / target.path)
            if target.is_file
            else PageSource(for_browser(stage.services.url(APP) + target.path))
        )
        source = source._replace(url=source.url + for_browser(target.ending))
        storage = stage.signed_in(target.path) if self._login else None
        sights = see(
            source,
            sizes,
            acts,
            ignore=self._ignore,
            storage=storage,
            timeout=stage.spec_copy.context.step_seconds,
            blocked=blocked_for(stage),
            origins=[str(copy.root), *(map(own.url, own.by_name) if own else ())],
        )
        # On the current files, to be turned away may be what the change broke. The contrast will say so.
        is_turned_away = storage and self._login and not acts and self._login.is_at(sights[0].url)
        if is_turned_away and stage.spec_copy.occasion is Occasion.BASE:
            raise failed_login(stage, say("look.failed.turned_away", path=target.name))
        return sights


def _as_seen(sight: Sight) -> Seen:
    ended_at = route_of(sight.url)
    is_led_away = is_login(sight.url) and ended_at != route_of(sight.asked) and not sight.has_acted
    return Seen(
        texts=(sight.text,),
        errors=(
            sight.overlay or "",
            *(line.words for line in sight.console if line.level in ("error", "uncaught", "warning")),
        ),
        after_action=(sight.first_text, sight.last_text) if sight.has_acted else ("", ""),
        sight=sight,
        is_down=is_down(sight),
        status=sight.status,
        login_page=ended_at if is_led_away else "",
        offers_login=_offers_login(sight),
        has_written=sight.has_acted and sight.writes > 0,
        hops=_hops(sight),
        is_one_write=sight.writes == 1,
        page=LoadedPage(sight.url, sight.status, sight.text, sight.has_password),
    )


def _offers_login(sight: Sight) -> bool:
    links = (one.node.attributes.get("href", "") for one in sight.tree.elements if one.tag == "a")
    return not is_login(sight.asked) and (sight.has_password or any(map(is_login, (sight.url, *links))))


def _hops(sight: Sight) -> tuple[Hop, ...]:
    """Return the way to the page. A script or a `<meta>` that leaves the page by itself redirects too."""
    hops = [Hop(each.method, each.url) for each in sight.hops]
    if hops and not sight.has_acted:
        if route_of(hops[0].url) != route_of(sight.asked):
            hops.insert(0, Hop("GET", sight.asked))
        if route_of(hops[-1].url) != route_of(sight.url):
            hops.append(Hop("GET", sight.url))
    return tuple(hops)
