import pytest

from app.records.model import Address
from tests.records.support import findings, person


@pytest.mark.parametrize(
    ("first", "second", "street", "unit", "extra"),
    [
        ("12 North Harbour Street, Ste. #200", "", "12 N HARBOUR ST", "STE 200", ""),
        ("12 Harbour St 3rd Floor Suite 300", "", "12 HARBOUR ST", "3RD FL STE 300", ""),
        ("12 Harbour St Ste 200 Ste 200", "Suite 200", "12 HARBOUR ST", "STE 200", ""),
        ("12 Harbour St #200", "Suite 200", "12 HARBOUR ST", "STE 200", ""),
        ("3rd Floor", "12 Harbour St N.W.", "12 HARBOUR ST NW", "3RD FL", ""),
        ("Dr. Jane Smith 12 Harbour St", "", "12 HARBOUR ST", "", "DR JANE SMITH"),
        ("c/o Jane Smith", "12 Harbour St", "12 HARBOUR ST", "", "C/O JANE SMITH"),
        ("12 Harbour St", "Department of Cardiology", "12 HARBOUR ST", "", "DEPARTMENT OF CARDIOLOGY"),
        ("12 Harbour St", "P.O. Box 488", "12 HARBOUR ST", "", "PO BOX 488"),
        ("P. O. Box 40,000", "", "PO BOX 40000", "", ""),
        ("Mercy Hospital", "Harbour Street", "HARBOUR STREET", "", "MERCY HOSPITAL"),
        ("One Harbour Plaza", "", "1 HARBOUR PLZ", "", ""),
        ("12½ Elm St", "", "12 1/2 ELM ST", "", ""),
        ("Route 9W", "", "ROUTE 9W", "", ""),
        ("File 55555", "", "FILE 55555", "", ""),
        ("12 N Grand Ave Unit #10555", "", "12 N GRAND AVE", "UNIT 10555", ""),
        ("**12 Harbour Street**", "", "12 HARBOUR ST", "", ""),
        ("PSC 80 Box 12", "", "PSC 80 BOX 12", "", ""),
        ("北京路1号", "", "北京路1号", "", ""),
        ("", "Suite 4", "", "STE 4", ""),
    ],
)
def test_address_lines(first, second, street, unit, extra):
    profile = person(address=first, address_2=second)
    assert (profile.addresses, findings(profile)) == ((Address(street, unit, extra=extra),), [])


def test_a_whole_address_in_one_line():
    line = "12 Harbour St, Suite 4, St. Louis, Missouri 63101-1234"
    assert person(address=line).addresses == (Address("12 HARBOUR ST", "STE 4", "SAINT LOUIS", "MO", "63101", "1234"),)
    assert person(address="12 Harbour St 02110").addresses == (Address("12 HARBOUR ST", zip="02110"),)
    contradicted = person(address=line, zip="63102")
    assert (contradicted.addresses[0].zip, findings(contradicted)) == ("63102", ["zip:conflict"])


@pytest.mark.parametrize(
    ("code", "state", "expected"),
    [
        ("2110", "MA", ("02110", "")),
        ("21101234.0", "Massachusetts", ("02110", "1234")),
        ("901", "PR", ("00901", "")),
        ("02110-0000", "", ("02110", "")),
        ("02110-12", "", ("02110", "")),
        ("2110", "TX", None),
        ("2110", "", None),
        ("00000", "MA", None),
    ],
)
def test_zip_codes(code, state, expected):
    profile = person(city="Anytown", state=state, zip=code)
    assert (profile.addresses[0].zip, profile.addresses[0].zip4) == (expected or ("", ""))
    assert findings(profile) == ([] if expected else ["zip:invalid"])


def test_a_foreign_address_is_left_as_written():
    profile = person(address="1 High Street", zip="sw1a 1aa", country="GB", phone="020 7946 0958")
    assert profile.addresses == (Address("1 HIGH STREET", zip="SW1A 1AA", country="GB"),)
    assert profile.phones == ("+442079460958",)


@pytest.mark.parametrize(
    "text", ["(617) 555-0142 ext. 9", "1-617-555-0142", "6175550142.0", "6,175,550,142", "617/555-0142", 6175550142]
)
def test_phones(text):
    assert person(phone=text).phones == ("+16175550142",)


@pytest.mark.parametrize("between", ["; ", ", ", " / ", " or ", "\n"])
def test_two_phones_in_a_cell(between):
    assert person(fax=f"617-555-0142{between}(617) 555-0143").faxes == ("+16175550142", "+16175550143")


@pytest.mark.parametrize(
    "text", ["555-0142", "999-999-9999", "1617555014", "000-000-0000", "6.17555E+09", "call the desk"]
)
def test_bad_phones(text):
    profile = person(phone=text)
    assert (profile.phones, findings(profile)) == ((), ["phone:invalid"])


def test_a_foreign_number_without_its_country_is_not_taken_for_an_american_one():
    assert person(phone="041-234-5987; 020 7946 0958").phones == ("0412345987", "02079460958")


def test_emails():
    profile = person(email="YT@Example.org, Izzy <iq@example.org>; nobody")
    assert (profile.emails, findings(profile)) == (("yt@example.org", "iq@example.org"), ["email:invalid"])
