"""Cases that stand in the rows of a CSV file."""

import csv
import io
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.textfile import read_text
from truepass.system.datafiles import LARGEST


def read_rows(path: Path) -> list[dict[str, str]]:
    """Return the rows that are not blank, by the names in the first. Raises InputError."""
    text = read_text(path, limit=LARGEST).lstrip("\n")
    # A spreadsheet saves with the separator of its locale.
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(say("suite_errors.format.not_csv", path=path, error=error)) from error
    names = [name.strip() for name in rows[0]] if rows else []
    for number, row in enumerate(rows[1:], 1):
        if "".join(row[len(names) :]).strip():
            raise InputError(say("suite_errors.format.long_row", path=path, number=number))
    return [{name: cell for name, cell in zip(names, row, strict=False) if name} for row in rows[1:]]
