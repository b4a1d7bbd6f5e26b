"""Opening the page in a browser, whose command line every account of the machine can read."""

import html
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """The browser is given a private file that leads on to the address, and so its arguments hold no token."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="truepass-review-", suffix=".html") as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(url)}">')
        file.flush()
        threading.Thread(target=webbrowser.open, args=(Path(file.name).as_uri(),), daemon=True).start()
        yield
