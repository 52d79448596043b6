"""Turns rows of cells into records, whether they come from a sheet or from delimited text."""

import re
from collections.abc import Collection, Iterator
from itertools import chain, compress, islice
from typing import NamedTuple

from app.errors import BadInput
from app.records.columns import plain_name
from app.records.readers.header import is_lower_tier, is_upper_tier, join_tiers, name_columns
from app.records.readers.labels import all_labels, filled, holds_npi, identifies
from app.records.readers.lines import cut_short
from app.records.readers.rows import NOT_A_RECORD, Feed, Row, take_sample

ALIASES = "a.k.a."
# Aka is also a name.
_ALIAS = re.compile(r"(?:(?i:[afn][./] ?k[./] ?a|d[./] ?b[./] ?a)[./]?|[afn]ka|[AFN]KA|dba|DBA)[:\s]+(\S.*)", re.DOTALL)
_COUNTED = r"(?:row|record|provider|practitioner|result)s?"
_FOOTER = re.compile(
    rf"\W{{0,5}}(?:(?:(?:grand |sub-?)?totals?(?: {_COUNTED}| count)?|(?:{_COUNTED} )?count|sum)[\W\d]*$"
    rf"|(?:total:? )?\d[\d,]* {_COUNTED}\b|page \d|end of \w|confidential\b|(?:source|note)s?:"
    r"|(?:report |last )?(?:generated|printed|exported|created|updated|revised|run)(?::| on\b| by\b| at\b| \d))",
    re.IGNORECASE,
)
# Alone in a row: the letter that heads a section, a footnote, or a sentence.
_REMARK = re.compile(r"\w$|[*†]+\s*\S+(?:\s+\S+){3}|(?:\S+\s+){11}")
_COUNTER = re.compile(r"(?:column\d+|no|num|number|row|line|item|count|seq|index)?")
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")


class Cells(NamedTuple):
    position: int
    texts: list[str]
    fault: str = ""
    # False for a last line that has no line end.
    ended: bool = True


def read_table(above: list[list[str]], body: Iterator[Cells]) -> Feed:
    """The body starts with the header."""
    position, first, *_ = next(body)
    header = first
    below = list(islice(body, 1))
    tiers = [first]
    if below and is_lower_tier(below[0].texts, first):
        tiers = [first, below.pop().texts]
    elif above and is_upper_tier(above[-1], first):
        tiers, above = [above[-1], first], above[:-1]
    if len(tiers) > 1:
        header = join_tiers(*tiers)
    if any(holds_npi(cells) and len(filled(cells)) > max(2, len(filled(header)) // 2) for cells in above):
        raise BadInput(f"There are records above the header at line {position}: move it to the top, or give them one")
    title = tuple(text for cells in above if (text := _as_line(cells)))
    columns = name_columns(header)
    layout = _Layout(header, tuple(columns), [_plain(tier) for tier in tiers], title)
    rows = _fold_aliases(_rows(chain(below, body), layout), columns)
    sample = take_sample(rows)
    return Feed(columns, sample, chain(sample, rows), title=title, has_header=True)


class _Layout(NamedTuple):
    header: list[str]
    columns: tuple[str, ...]
    # Each row of the header, in plain names.
    tiers: list[list[str]]
    title: tuple[str, ...]


def _as_line(cells: Collection[str]) -> str:
    return " ".join(" ".join(cells).split())


def _plain(cells: list[str]) -> list[str]:
    names = [plain_name(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _rows(body: Iterator[Cells], layout: _Layout) -> Iterator[Row]:
    header, columns, tiers, title = layout
    width = len(columns)
    named = max((index for index, cell in enumerate(header, 1) if cell.strip()), default=0)
    names = {cell.strip().lower() for cell in header} - {""}
    most = len(names) // 2 + 1
    for number, cells, fault, ended in body:
        # In a wide file most cells are empty, and `compress` passes over them at no cost.
        pairs = zip(compress(columns, cells), filter(None, cells), strict=False)
        raw = {column: cell for column, cell in pairs if not cell.isspace()}
        extra = {f"column {index}": cell for index, cell in enumerate(cells[width:], width + 1) if cell.strip()}
        texts = raw.values()
        if not raw and not extra:
            continue
        if len(names.intersection(map(str.lower, texts))) >= most or not any(map(_DIGIT.search, texts)):
            if _plain(cells) in tiers:
                continue
            _check_not_header(number, filled(cells), names)
        if len(raw) <= 2 and not extra and (_as_line(texts) in title or _is_counter(raw, columns)):
            continue
        if _is_footer(texts, width):
            fault = NOT_A_RECORD
        elif not fault and (extra or (len(cells) < named and not alias_in(texts))):
            fault = f"The row has {len(cells)} cells, and the header has {width}"
            if not extra and not ended:
                raise cut_short(number, fault)
        yield Row(number, raw | extra if extra else raw, fault)


def _check_not_header(number: int, texts: list[str], names: set[str]) -> None:
    repeats = len(names.intersection(map(str.lower, texts))) > len(names) // 2
    if repeats or (len(texts) > 2 and any(map(identifies, texts)) and all_labels(texts)):
        raise BadInput(f"Line {number} is a second header, with other columns: load each table as its own file")


def _is_counter(raw: dict[str, str], columns: tuple[str, ...]) -> bool:
    """A row that was numbered, and never filled in."""
    number = raw.get(columns[0], "").strip()
    alone = len(raw) == 1 < len(columns)
    return alone and number.isdigit() and len(number) < 8 and bool(_COUNTER.fullmatch(plain_name(columns[0])))


def _is_footer(texts: Collection[str], width: int) -> bool:
    """A label such as "Total" with nothing but numbers beside it, or a remark."""
    rest = iter(texts)
    first = next(rest, "").strip()
    if len(texts) == 1 and width > 2 and _REMARK.match(first) and not alias_in(texts):
        return True
    return bool(_FOOTER.match(first)) and not any(map(_LETTER.search, rest))


def alias_in(texts: Collection[str]) -> str:
    """The name, if a row's filled cells say nothing but "a.k.a." and a name."""
    alias = len(texts) == 1 and _ALIAS.fullmatch(next(iter(texts)).strip())
    return alias[1] if alias else ""


def _fold_aliases(rows: Iterator[Row], columns: list[str]) -> Iterator[Row]:
    """Adds their column to `columns` on meeting the first."""
    held = None
    for row in rows:
        if held and not held.fault and not row.fault and (alias := alias_in(row.raw.values())):
            held.raw[ALIASES] = f"{held.raw[ALIASES]}; {alias}" if ALIASES in held.raw else alias
            if ALIASES not in columns:
                columns.append(ALIASES)
            continue
        if held:
            yield held
        held = row
    if held:
        yield held
