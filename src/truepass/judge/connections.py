"""Connections to a judge's server, through the proxy and with the certificates that the environment names."""

import os
import ssl
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3

from truepass.core.errors import InputError
from truepass.core.messages import Message, say

_CONNECT_SECONDS = 10
_MOST_KEPT = 100


def pool_for(url: str, *, seconds: float) -> urllib3.PoolManager:
    """Return a pool of connections that never retries. Raises InputError, naming the variable that cannot be used."""
    timeout, context = urllib3.Timeout(connect=_CONNECT_SECONDS, read=seconds), _certificates()
    try:
        if not (proxy := _proxy_for(url)):
            return urllib3.PoolManager(timeout=timeout, retries=False, maxsize=_MOST_KEPT, ssl_context=context)
        login = urllib3.make_headers(proxy_basic_auth=login_in(proxy))
        return urllib3.ProxyManager(
            proxy, proxy_headers=login, timeout=timeout, retries=False, maxsize=_MOST_KEPT, ssl_context=context
        )
    except ValueError as error:
        # The error's own text may hold the proxy's password.
        raise _unusable(say("skill_errors.judge.bad_proxy")) from error


def login_in(url: str) -> str | None:
    """Return the `USER:PASSWORD` of an address, which urllib3 does not send by itself."""
    parts = urlsplit(url)
    if parts.username is None:
        return None
    return unquote(f"{parts.username}:{parts.password or ''}")


def _proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc) or proxy_bypass(parts.hostname or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _certificates() -> ssl.SSLContext:
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    if not file and not folder:
        # Python from python.org has no certificates of its own on macOS.
        file = certifi.where()
    try:
        return ssl.create_default_context(cafile=file, capath=folder)
    except OSError as error:
        raise _unusable(say("skill_errors.judge.bad_certificates")) from error


def _unusable(variables: Message) -> InputError:
    return InputError(say("skill_errors.judge.bad_variable", variables=variables))
