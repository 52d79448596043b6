import pytest

from app.records.columns import Dialect
from app.records.standardize.dates import read_moment
from app.records.standardize.profile import standardize
from tests.records.support import ACCEPTED, findings, person


@pytest.mark.parametrize(
    "text", ["1965-01-02", "1/2/1965", "1/2/65", "02-JAN-65", "January 2nd, 1965", 19650102, "23744", "1/2/1965 0:00"]
)
def test_a_birth_date_as_it_gets_written(text):
    assert person(birth_date=text).birth_date == "1965-01-02"


@pytest.mark.parametrize(
    "text", ["1965", "Jan 1965", "1965-02-30", "25/01/1965", "1965-25-01", "1/2/2090", "60000.0", "1900-01-01", "soon"]
)
def test_a_date_is_never_guessed(text):
    profile = person(birth_date=text)
    assert (profile.birth_date, findings(profile)) == ("", ["birth_date:invalid"])


@pytest.mark.parametrize(("text", "date"), [("1.2.1965", "1965-02-01"), ("1/2/65", "1965-02-01"), ("1965-01-02",) * 2])
def test_day_first(text, date):
    assert standardize({"name": "Odile Ma", "dob": text}, ACCEPTED, Dialect(date_order="dmy")).birth_date == date


@pytest.mark.parametrize(
    "text",
    ["2024-01-02T15:30:00Z", "1/2/2024 10:30 AM EST", "Jan 2 2024 16:30 +0100", "20240102153000", "1704209400000"],
)
def test_moments(text):
    assert read_moment(text).timestamp() == 1704209400


@pytest.mark.parametrize(("text", "code"), [("2030-01-01", "future"), ("2024-01-02T10:00+99:00", "invalid")])
def test_a_bad_update_time_leaves_a_finding(text, code):
    assert findings(person(updated_at=text)) == [f"updated_at:{code}"]


def test_a_licence_that_never_expires():
    assert person(license_number="12", license_expires="12/31/9999") == person(license_number="12")
