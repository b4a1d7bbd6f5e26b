"""The cells of an xlsx file, as the text that checks and the judge read."""

import io
import zipfile
from datetime import datetime

import pytest
from openpyxl import Workbook

from truepass.judge.documents import UnreadableDocument, text_in


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def with_rows(rows):
    """As a spreadsheet program stores them, which openpyxl does not write. The sheet claims to have one cell."""
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'<worksheet xmlns="{namespace}"><dimension ref="A1"/><sheetData>{rows}</sheetData>'
    with zipfile.ZipFile(io.BytesIO(saved(Workbook()))) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, f"{sheet}</worksheet>" if name.endswith("sheet1.xml") else old.read(name))
    return buffer.getvalue()


def test_each_sheet_is_named_and_cells_keep_their_row_and_column():
    book = Workbook()
    sheet = book.create_sheet("매출")
    sheet.append(["품목", None, 1.5, datetime(2026, 3, 1)])
    sheet["B3"] = "=SUM(C1:C2)"
    assert text_in("a.xlsx", saved(book)).splitlines() == [
        "Sheet: Sheet",
        "Sheet: 매출",
        "1: 품목 |  | 1.5 | 2026-03-01 00:00:00",
        "3:  | =SUM(C1:C2)",
    ]


def test_an_array_formula_is_shown_and_a_wrong_size_hides_no_cell():
    row = '<row r="2"><c r="B2"><f t="array" ref="B2">SUM(A1:A2*2)</f><v>6</v></c></row>'
    assert text_in("a.xlsx", with_rows(row)).splitlines()[1:] == ["2:  | 6 (=SUM(A1:A2*2))"]


def test_a_row_beyond_any_sheet_is_not_counted_up_to():
    with pytest.raises(UnreadableDocument, match="more rows or columns"):
        text_in("a.xlsx", with_rows('<row r="99999999999"><c><v>1</v></c></row>'))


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


@pytest.mark.parametrize("row", ['<c r="ZZZ1"><v>1</v></c>', '<c t="s"><v>7</v></c>', "<c><v>one</v></c>", "<c>"])
def test_a_damaged_workbook_is_unreadable(row):
    with pytest.raises(UnreadableDocument, match="not a valid xlsx file"):
        text_in("a.xlsx", with_rows(f"<row>{row}</row>"))
