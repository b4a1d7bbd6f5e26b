"""Our reader of xlsx files, against openpyxl."""

import io
import zipfile
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from truepass.judge.documents import Unreadable, text_in


def reference(data):
    formulas, values = (load_workbook(io.BytesIO(data), data_only=flag) for flag in (False, True))
    lines = []
    for written, computed in zip(formulas.worksheets, values.worksheets, strict=True):
        lines.append(f"Sheet: {written.title}")
        for number, (cells, results) in enumerate(zip(written.values, computed.values, strict=True), 1):
            shown = [
                "" if cell is None else str(cell) if result in (cell, None) else f"{result} ({cell})"
                for cell, result in zip(cells, results, strict=True)
            ]
            if any(shown):
                lines.append(f"{number}: {' | '.join(shown).rstrip(' |')}")
    return "\n".join(lines)


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def with_rows(rows):
    """As a spreadsheet program stores them, which openpyxl does not write."""
    sheet = (
        f'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>{rows}</sheetData>'
    )
    with zipfile.ZipFile(io.BytesIO(saved(Workbook()))) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, f"{sheet}</worksheet>" if name.endswith("sheet1.xml") else old.read(name))
    return buffer.getvalue()


FORMATS = [
    "0.00",
    "0%",
    '#,##0"days"',
    "[Red]0",
    r"0\d",
    "yyyy-mm-dd",
    'yyyy"년" m"월"',
    "h:mm",
    "[h]:mm:ss",
    "[mm]:ss",
]
values = st.one_of(
    st.text("a한<&\n'_x1", min_size=1),
    st.booleans(),
    st.integers(-(10**12), 10**12),
    st.floats(-1e20, 1e20),
    st.sampled_from(["=SUM(A1:B2)", "#DIV/0!"]),
    st.datetimes(datetime(1904, 1, 2), datetime(2200, 1, 1)).map(lambda moment: moment.replace(microsecond=0)),
    st.times().map(lambda moment: moment.replace(microsecond=0)),
    st.integers(0, 10**7).map(lambda seconds: timedelta(seconds=seconds)),
)
cells = st.tuples(values, st.none()) | st.tuples(st.integers(0, 10**6).map(lambda n: n / 16), st.sampled_from(FORMATS))
sheets = st.dictionaries(st.tuples(st.integers(1, 6), st.integers(1, 30)), cells, max_size=12)


@settings(max_examples=25, deadline=None, database=None, derandomize=True)
@given(st.lists(sheets, min_size=1, max_size=2), st.booleans())
def test_any_workbook_reads_as_openpyxl_reads_it(contents, is_from_1904):
    book = Workbook()
    if is_from_1904:
        book.epoch = CALENDAR_MAC_1904
    for content in contents:
        sheet = book.create_sheet("매출")
        for place, (value, code) in content.items():
            cell = sheet.cell(*place, value)
            cell.number_format = code or cell.number_format
    data = saved(book)
    assert text_in("a.xlsx", data) == reference(data)


def test_filled_formulas_stored_values_and_cells_without_an_address():
    formula = "SUM(A1:$B2,Z$1,A:A,$1:2)+LOG10('A1 b'!A1)+Q1!A1&amp;\"A1\"&amp;1E5"
    data = with_rows(
        f'<row r="1"><c r="C1"><f t="shared" ref="C1:D3" si="0">{formula}</f><v>1.5</v></c></row>'
        '<row r="3"><c r="D3" t="str"><f t="shared" si="0"/><v>많음</v></c><c t="b"><v>0</v></c></row>'
        '<row><c t="inlineStr"><is><r><t>가</t></r><r><t>나</t></r><rPh sb="0" eb="1"><t>ga</t></rPh></is></c></row>'
    )
    assert text_in("a.xlsx", data).splitlines()[2:] == [
        "3:  |  |  | 많음 (=SUM(B3:$B4,AA$1,B:B,$1:4)+LOG10('A1 b'!B3)+Q1!B3&\"A1\"&1E5) | False",
        "4: 가나",
    ]
    assert text_in("a.xlsx", data) == reference(data)


@pytest.mark.parametrize("row", ['<c r="ZZZ1"><v>1</v></c>', '<c t="s"><v>7</v></c>', "<c><v>one</v></c>", "<c>"])
def test_a_damaged_workbook_is_unreadable(row):
    with pytest.raises(Unreadable, match="not a valid xlsx file"):
        text_in("a.xlsx", with_rows(f"<row>{row}</row>"))
