"""One visitor's cookies, shared by the browser and by `http` steps."""

from collections.abc import Iterable
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from io import BytesIO
from typing import TYPE_CHECKING
from urllib.request import Request
from urllib.response import addinfourl

if TYPE_CHECKING:
    from truepass.pages.visits import Storage

# The standard library gives a host without a dot this ending.
_LOCAL = {"localhost": "localhost.local"}
_IN_BROWSER = {jar: browser for browser, jar in _LOCAL.items()}


class Cookies(CookieJar):
    def __init__(self) -> None:
        # Browsers take loopback for secure.
        super().__init__(policy=DefaultCookiePolicy(secure_protocols=("http", "https")))

    def take(self, storage: "Storage") -> None:
        """Hold the browser's cookies, and no others."""
        self.clear()
        for each in storage["cookies"]:
            domain, expires = each["domain"], int(each["expires"]) if each["expires"] > 0 else None
            place = (None, False, _LOCAL.get(domain, domain), domain[0] == ".", domain[0] == ".", each["path"], True)
            life = (each["secure"], expires, not expires, None, None)
            marks = {"HttpOnly": ""} if each["httpOnly"] else {}
            self.set_cookie(Cookie(0, each["name"], each["value"], *place, *life, marks))

    def take_headers(self, url: str, set_cookies: Iterable[str]) -> None:
        """Add the cookies that an answer to another client has set."""
        headers = Message()
        for value in set_cookies:
            headers["Set-Cookie"] = value
        self.extract_cookies(addinfourl(BytesIO(), headers, url), Request(url))  # type: ignore[arg-type]

    def added_to(self, storage: "Storage") -> "Storage":
        """Return the browser's storage with these cookies in the place of its own."""
        return storage | {
            "cookies": [
                {
                    "name": cookie.name,
                    "value": cookie.value or "",
                    "domain": _IN_BROWSER.get(cookie.domain, cookie.domain),
                    "path": cookie.path,
                    "expires": cookie.expires or -1,
                    "httpOnly": cookie.has_nonstandard_attr("HttpOnly"),
                    "secure": cookie.secure,
                    "sameSite": "Lax",
                }
                for cookie in self
            ]
        }
