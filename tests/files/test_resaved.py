"""The sample feeds give the same records however Excel and Windows save them."""

import csv
import gzip
import io
import re
from datetime import date

import pytest

from app.demo.feeds import write_feeds
from app.records.standardize.profile import Unusable, standardize
from tests.files.support import records, xls, xlsx, zipped
from tests.records.support import ACCEPTED


def typed(cell):
    """As Excel takes it on opening the file."""
    if re.fullmatch(r"\d{1,15}", cell):
        return int(cell)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return date.fromisoformat(cell)
    if numeric := re.fullmatch(r"(\d\d?)/(\d\d?)/(\d{4})", cell):
        return date(int(numeric[3]), int(numeric[1]), int(numeric[2]))
    return cell or None


def sheet(rows):
    # Excel would drop a licence's leading zeros for good, so that column is text.
    kept = ["lic" in name.lower() and "exp" not in name.lower() for name in rows[0]]
    return [[cell if text else typed(cell) for cell, text in zip(row, kept, strict=True)] for row in rows]


def text(rows, separator=",", encoding="utf-8"):
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator="\r\n").writerows(rows)
    return written.getvalue().encode(encoding)


SAVED = {
    "xlsx": lambda rows: xlsx(Roster=[["Roster"], [], *sheet(rows)]),
    "xls": lambda rows: xls(Roster=sheet(rows)),
    "semicolons": lambda rows: text(rows, ";"),
    "cp1252": lambda rows: text(rows, encoding="cp1252"),
    "unicode text": lambda rows: text(rows, "\t", "utf-16"),
    "byte-order mark": lambda rows: text(rows, encoding="utf-8-sig"),
    "zip": lambda rows: zipped({"Roster.csv": text(rows)}),
    "gzip": lambda rows: gzip.compress(text(rows)),
}


def profile(raw):
    try:
        return standardize(raw, ACCEPTED)
    except Unusable as reason:
        return str(reason)


def profiles(content):
    return list(map(profile, records(content)))


@pytest.fixture(scope="module")
def feeds(tmp_path_factory):
    texts = [path.read_text("utf-8") for path in write_feeds(tmp_path_factory.mktemp("feeds"), 200, 1).values()]
    return [(list(csv.reader(io.StringIO(text))), profiles(text)) for text in texts]


@pytest.mark.parametrize("how", SAVED)
def test_the_same_records(feeds, how):
    for rows, expected in feeds:
        assert len(expected) == len(rows) - 1
        assert profiles(SAVED[how](rows)) == expected
