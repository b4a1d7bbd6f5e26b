"""The functions behind the public API, one module a question. The CLI calls these and nothing below them."""

import os

StrPath = str | os.PathLike[str]
