"""Which parts of a workbook or archive are not lists of practitioners."""

import re
from pathlib import PurePosixPath

from app.records.columns import target_of
from app.records.readers.labels import LABEL_LENGTH, holds_npi, identifies
from app.records.readers.rows import Feed

_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\._|~\$|(?:\.DS_Store|Thumbs\.db|desktop\.ini)$)")
_DOCUMENTS = frozenset({".pdf", ".doc", ".docx", ".rtf", ".ppt", ".pptx", ".md", ".png", ".jpg", ".jpeg", ".gif"})
_README = re.compile(r"read[ _-]?me(?:\.txt)?", re.IGNORECASE)
_NPPES_SIDE_FILE = re.compile(r"(?:pl|othername|endpoint)_pfile_.*", re.IGNORECASE)
_ABOUT_CODES = re.compile(
    r"(?<!zip )(?<!postal )\b(?:code|description|definition|meaning|abbreviation|count|total)s?\b", re.IGNORECASE
)
_WIDEST_CODE_LIST = 4
_SENTENCE = 8


def is_litter(name: str) -> bool:
    """A system put it in the archive unasked."""
    return bool(_LITTER.search(name))


def why_not_member(name: str) -> str:
    """Nothing if it should be read."""
    path = PurePosixPath(name)
    if path.suffix.lower() in _DOCUMENTS or _README.fullmatch(path.name):
        return "it is a document, not a table"
    if _NPPES_SIDE_FILE.fullmatch(path.name):
        return "it is a side file of NPPES, whose practitioners are all in the main file"
    return ""


def why_not_table(feed: Feed) -> str:
    """Nothing if it may hold practitioners."""
    rows = [list(row.raw.values()) for row in feed.sample if feed.has_header and row.raw]
    if not rows or any(map(holds_npi, rows)):
        return ""
    firsts = {row[0] for row in rows}
    if len(firsts) > 1 and 2 * sum(map(_names_field, firsts)) > len(firsts):
        return "it describes columns"
    if 2 * sum(len(row) == 1 and len(row[0].split()) >= _SENTENCE for row in rows) > len(rows):
        return "it holds remarks"
    narrow = len(feed.columns) <= _WIDEST_CODE_LIST
    if narrow and not any(map(identifies, feed.columns)) and any(map(_ABOUT_CODES.search, feed.columns)):
        return "it is a list of codes or totals, and no column names a practitioner"
    return ""


def _names_field(cell: str) -> bool:
    """MI and ID are states too."""
    return len(cell) > 2 and target_of(cell[:LABEL_LENGTH]) is not None
