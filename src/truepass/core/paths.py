"""The type of a path in the public API."""

import os

StrPath = str | os.PathLike[str]
