"""A program that turns the workbook on its standard input into a line of JSON for each filled row.

Calamine allocates a sheet's whole rectangle before it can be asked its size, and aborts the process if that fails. So
it runs apart from its caller, under a limit on memory. It imports nothing of Masterfile, and so starts quickly.
"""

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time

TOO_LARGE = 10


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return "" if cell.isspace() else cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        # A spreadsheet shows fifteen digits. Beyond them the exponent must stay, as the sign of a rounded identifier.
        return f"{cell:.15G}"
    if isinstance(cell, datetime) and cell.time() == time.min:
        return cell.date().isoformat()
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(getattr(cell, "value", cell))


def _lines(cells_left: int) -> Iterator[object]:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = workbook.get_sheet_by_name(about.name, load_merged_cells=False), []
        if not sheet.start:
            continue
        if (cells_left := cells_left - sheet.height * sheet.width) < 0:
            sys.exit(TOO_LARGE)
        left = sheet.start[1]
        # The cells that are merged downwards, by their first row: their column and last row.
        spans: dict[int, list[tuple[int, int]]] = {}
        for (first, column), (last, _) in merged:
            if last > first and 0 <= column - left < sheet.width:
                spans.setdefault(first, []).append((column - left, last + 1))
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        for index, row in enumerate(rows):
            if any(texts := [_text(cell) for cell in row]):
                yield about.name, about.visible != SheetVisibleEnum.Visible, index + 1, texts, spans.get(index, [])


def _main(cells: int, memory: int) -> int:
    # Not every system has these limits.
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        for line in _lines(cells):
            # Many cells can share one long text.
            if (memory := memory - sys.stdout.write(json.dumps(line) + "\n")) < 0:
                return TOO_LARGE
    except MemoryError:
        return TOO_LARGE
    return 0


if __name__ == "__main__":
    sys.exit(_main(*map(int, sys.argv[1:])))
