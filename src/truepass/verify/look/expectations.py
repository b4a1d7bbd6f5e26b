"""`--expect` and `--gone`: the result that a person says would prove the fix."""

from collections.abc import Mapping
from typing import NamedTuple

from truepass.core.matchers.records import Comparison, MatchOutcome
from truepass.core.messages import say
from truepass.pages.signs import tells_of_failure
from truepass.verify.look.finding_words import stands_in
from truepass.verify.look.records import Seen
from truepass.verify.look.request import Look
from truepass.verify.look.targets import size_of

_REJECTIONS = (400, 409, 422)
"""The right answers to bad input, where there used to be a server error."""


class Stated(NamedTuple):
    words: str
    is_gone: bool

    def holds_in(self, seen: Seen) -> bool:
        at_first, at_last = (stands_in(self.words, text) for text in seen.after_action)
        is_there = stands_in(self.words, *seen.texts) or (at_first and not at_last)
        return not (is_there or stands_in(self.words, *seen.errors)) if self.is_gone else is_there

    def names_error_of(self, seen: Seen) -> bool:
        """Whether these are words to be gone that only the console has, and not the page."""
        is_shown = stands_in(self.words, *seen.texts, *seen.after_action)
        return self.is_gone and stands_in(self.words, *seen.errors) and not is_shown

    def has_flipped(self, before: Seen, after: Seen) -> bool:
        """Whether it failed before and holds after, and not just because everything is broken now.

        An error page lacks any words that should be gone, and one for developers shows the source of the expected ones.
        """
        has_held = self.holds_in(before) and (self.is_gone or not before.is_down)
        if has_held or not self.holds_in(after) or after.is_down:
            return False
        if not self.is_gone:
            return True
        is_refused = after.status >= 400 and after.status != before.status
        is_rightly_refused = before.status >= 500 and after.status in _REJECTIONS
        has_other_error = stands_in(self.words, *before.errors) and not set(after.errors) <= set(before.errors)
        is_turned_away = after.is_turned_away and not before.is_turned_away
        return (is_rightly_refused or not is_refused) and not (has_other_error or is_turned_away)

    def belied_by(self, before: Seen, after: Seen) -> str:
        """Return a request that still fails although these words say that all is well, if there is one.

        To remove an error's notice, or to show "Saved" whatever the answer, mends nothing. To add such a notice may.
        """
        is_of_failure = tells_of_failure(self.words)
        if not (before.sight and after.sight) or (is_of_failure and not self.is_gone):
            return ""
        # Imported here, because a look at a command needs no extra.
        from truepass.pages.contrast.load_faults import still_failing

        for request in still_failing(before.sight, after.sight):
            if is_of_failure or (after.sight.has_acted and request.method != "GET"):
                return f"{request.method} {request.url}"
        return ""


def stated_in(look: Look) -> list[Stated]:
    return [*(Stated(words, False) for words in look.expect), *(Stated(words, True) for words in look.gone)]


def compared(look: Look, views: Mapping[str, Seen]) -> tuple[Comparison, ...]:
    """Return how each expectation fares on one side.

    Expected words must be on one of the pages, and at each viewport that was asked for by name. At the default ones
    either will do, since a narrow layout may rightly leave words out.
    """
    if not look.paths:
        # Of the pages that truepass chose, only those count on which the actions could be done.
        views = {name: seen for name, seen in views.items() if not seen.miss} or views
    by_size: dict[str, list[Seen]] = {}
    for name, seen in views.items():
        by_size.setdefault(size_of(name) if look.viewports else "", []).append(seen)
    found = []
    for stated in stated_in(look):
        together = all if stated.is_gone else any
        holds = all(together(map(stated.holds_in, group)) for group in by_size.values())
        flag = "gone" if stated.is_gone else "expect"
        actual = say("look.stated.absent" if holds == stated.is_gone else "look.stated.there")
        outcome = MatchOutcome.HELD if holds else MatchOutcome.FAILED
        found.append(Comparison(flag, say(f"look.stated.{flag}", words=stated.words), actual, outcome))
    return tuple(found)
