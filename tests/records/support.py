import io
from datetime import UTC, datetime

from app.records.columns import Dialect, plain_name
from app.records.readers.feed import read_feed
from app.records.readers.files import read_tables
from app.records.recognition.table import recognise
from app.records.standardize.profile import standardize
from app.records.versions import to_micros

ACCEPTED = to_micros(datetime(2025, 6, 1, tzinfo=UTC))


def read(**raw):
    return standardize(raw, ACCEPTED)


def person(**raw):
    """For tests of other fields than the name."""
    return read(last_name="Ulvane", **raw)


def name_of(profile):
    parts = profile.first_name, profile.middle_name, profile.last_name, profile.suffix, " ".join(profile.credentials)
    return "|".join(parts).rstrip("|")


def findings(profile):
    return [f"{finding.field}:{finding.code}" for finding in profile.findings]


def rows_of(text, form="delimited", encoding="utf-8", **options):
    content = text if isinstance(text, bytes) else text.encode(encoding)
    return list(read_feed(io.BytesIO(content), form, encoding, **options).rows)


def recognised(columns, rows, title=(), exclusions=False):
    """What was recognised, and the profiles as they are then read."""
    found = recognise(columns, rows[:1000], title, exclusions, {})
    dialect = Dialect({plain_name(column): spec for column, spec in found.specs.items()}, None, found.exclusions)
    return found, [standardize(raw, ACCEPTED, dialect) for raw in rows]


def tables_of(path):
    """Each table of a file, with its rows."""
    with path.open("rb") as stream:
        return [(feed, list(feed.rows)) for feed in read_tables(stream, path.name, None, lambda _: None)]
