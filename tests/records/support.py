import io
from datetime import UTC, datetime

from app.records.readers.feed import read_feed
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
