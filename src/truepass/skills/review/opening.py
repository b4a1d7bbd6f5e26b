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
    """Open the address through a private file that redirects to it, so that no command line holds its token."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="truepass-review-", suffix=".html") as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(url)}">')
        file.flush()
        threading.Thread(target=webbrowser.open, args=(Path(file.name).as_uri(),), daemon=True).start()
        yield
