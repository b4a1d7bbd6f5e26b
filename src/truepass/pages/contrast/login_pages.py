"""Telling a login from a page that has a password field among its own content, as to confirm a deletion."""

import re

from truepass.pages.contrast.elements import PageElement
from truepass.pages.contrast.sights import Sight

_INVITATION = re.compile(r"(?i)\b(log|sign)[- ]?(in|on)\b|로그인")
_FRAME = ("form", "nav", "header", "footer", "aside")
_FEWEST_OWN_WORDS = 30


def may_be_login(sight: Sight) -> bool:
    """A page with a password is one, unless it names no login, asks for no account, and has much else to say."""
    if not sight.has_password:
        return False
    elements = sight.tree.elements
    if _INVITATION.search(f"{sight.title} {sight.text}") or any(map(_may_ask_for_account, elements)):
        return True
    own = (one for one in elements if one.words and not any(up.tag in _FRAME for up in one.lineage()))
    return sum(len(one.words.split()) for one in own) < _FEWEST_OWN_WORDS


def _may_ask_for_account(element: PageElement) -> bool:
    return element.tag == "input" and element.node.attributes.get("type", "text") in ("text", "email", "tel")
