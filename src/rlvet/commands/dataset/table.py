"""Reads CSV and TSV with pandas, as `datasets` does. Raises ValueError with a fault's place."""

import io
import re
from collections.abc import Iterator

import pandas

from rlvet.core.rows import Row

_NUMBER = r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?"
_MAYBE_THOUSANDS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_WITH_BOTH_MARKS = r"[+-]?\d{1,3}(\.\d{3})+,\d+"
_BATCH, _MOST_SPARE_CELLS = 4096, 1024


def table_rows(text: str) -> Iterator[Row]:
    text = re.sub(r"\Asep=.(?=\n)", "", text)  # Excel's own hint.
    heading = re.sub(r'"[^"]*"', "", re.match(r"[ \n]*(.*)", text)[1])  # type: ignore[index]
    # Spreadsheets separate with semicolons wherever the decimal mark is a comma.
    separator = max(",;\t", key=heading.count)
    cells = _cells(text, separator, is_padded=f"{separator} " in heading)
    if len(cells) < 2:
        return
    names, cells = cells.iloc[0].str.strip(), cells[1:].copy()
    # pandas writes its index first, with no name. Any later gap may be a title's.
    after_a_name = (names != "").cummax()
    for place in names.index[after_a_name & (names == "") & (cells != "").any()][:1]:
        raise ValueError(f"column {place + 1}: it has no name. The first line must be the heading")
    if separator != ",":
        _settle_decimal_marks(cells, names, commas_are_usual=separator == ";")
    # Only now are the types inferred, so that neither an empty row nor a comma changes them.
    plain = cells.to_csv(header=list(names), index=False).encode()
    table = pandas.read_csv(io.BytesIO(plain), low_memory=False)
    del text, cells, plain
    for start in range(0, len(table), _BATCH):
        batch = table[start : start + _BATCH]
        yield from batch.astype(object).where(batch.notna(), None).to_dict("records")


def _cells(text: str, separator: str, *, is_padded: bool) -> pandas.DataFrame:
    """Return the heading and then each row as text, without the empty cells that sheets add."""
    content, widths = text.encode(), list[int]()
    while True:
        try:
            cells = pandas.read_csv(
                io.BytesIO(content),
                sep=separator,
                skipinitialspace=is_padded,
                header=None,
                names=range(widths[-1]) if widths else None,
                dtype=str,
                na_filter=False,
            )
            break
        except pandas.errors.EmptyDataError:
            return pandas.DataFrame()
        except pandas.errors.ParserError as error:
            wider = re.search(r"Expected (\d+) fields in line \d+, saw (\d+)", str(error))
            if not wider or int(wider[2]) > 2 * int(wider[1]) + _MOST_SPARE_CELLS:
                problem = str(error).rpartition("error: ")[2].strip()
                raise ValueError(f"read as a table: {problem}") from None
            widths += [int(wider[1]), 2 * int(wider[2])]
    cells = cells[(cells != "").any(axis="columns")].reset_index(drop=True)
    width = widths[0] if widths else cells.shape[1]
    for row in cells.index[(cells.iloc[:, width:] != "").any(axis="columns")][:1]:
        raise ValueError(f"row {row}: it has more cells than the first line, which has {width}")
    return cells.iloc[:, :width]


def _settle_decimal_marks(
    cells: pandas.DataFrame, names: pandas.Series, *, commas_are_usual: bool
) -> None:
    """Refuse a number such as 1.200, unless its column or else the table shows what it means."""
    stripped = {name: cells[name].str.strip() for name in cells}
    numbers = {
        name: one for name, one in stripped.items() if one.str.fullmatch(f"({_NUMBER})?").all()
    }
    doubtful = {name: one.str.fullmatch(_MAYBE_THOUSANDS) for name, one in numbers.items()}
    shown = {name: _marks_in(one[~doubtful[name]]) for name, one in numbers.items()}
    in_table = set().union(*shown.values())
    if any(one.str.fullmatch(_WITH_BOTH_MARKS).any() for one in stripped.values()):
        in_table.add(",")
    for name, column in numbers.items():
        marks = shown[name] or in_table or {"," if commas_are_usual else "."}
        if not commas_are_usual and "," not in marks:
            continue
        for row, cell in column[doubtful[name]].items():
            if marks != {cell[-4]}:
                whole = cell[:-4] + cell[-3:]
                raise ValueError(
                    f"row {row}, column {names[name]!r}: {cell} may mean {whole} or "
                    f"{int(whole) / 1000:g}. Save the table with one decimal mark, and no "
                    "thousands separator"
                )
        if commas_are_usual:
            cells[name] = column.str.replace(",", ".")


def _marks_in(column: pandas.Series) -> set[str]:
    return {mark for mark in ",." if column.str.contains(mark, regex=False).any()}
