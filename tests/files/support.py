import io
import zipfile
from datetime import date

import openpyxl
import xlwt

from app.records.readers.files import read_tables

CSV = "first_name,last_name,zip\nZoë,Ulvane,02110\nOdile,Ma,01970\n"
TABLE = [line.split(",") for line in CSV.splitlines()]
RECORDS = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]


def tables(content, name="file", encoding=None, notes=None, **options):
    """With their rows as lists."""
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    feeds = read_tables(stream, name, encoding, ([] if notes is None else notes).append, **options)
    return [feed._replace(rows=list(feed.rows)) for feed in feeds]


def records(content, *arguments, **options):
    return [row.fault or row.raw for feed in tables(content, *arguments, **options) for row in feed.rows]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def xlsx(edit=lambda book: None, **sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(content)
    return content.getvalue()


def xls(**sheets):
    book, content = xlwt.Workbook(), io.BytesIO()
    dated, plain = xlwt.easyxf(num_format_str="M/D/YY"), xlwt.easyxf()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                sheet.write(down, across, cell, dated if isinstance(cell, date) else plain)
    book.save(content)
    return content.getvalue()
