"""Findings by route and by command."""

import pytest

from tests.checks.support import day
from tests.rest.conftest import client_as  # noqa: F401
from tests.rest.support import refusal
from tests.support import NPIS

SECRETS = {"birth_date": "1971-03-09", "dea_number": "AQ1234563", "national_id": "483920175"}


@pytest.fixture
def steward(client_as, masterfile):  # noqa: F811
    rita = SECRETS | {"record_id": "1", "full_name": "Rita Ashgrove", "npi": NPIS[0], "dea_expires": day(-9)}
    masterfile.push("a", rita, SECRETS | {"record_id": "2", "full_name": "Ben Harrowgate", "npi": NPIS[1]})
    masterfile.push("b", rita | {"birth_date": "1971-09-03"})
    return client_as("steward")


@pytest.mark.both_back_ends
def test_route_and_command_give_the_same_findings_and_quote_no_secret(steward, cli):
    found, query = [], {"limit": 2}
    while query.get("cursor", True):
        response = steward.get("/v1/findings", params=query)
        assert not any(secret in response.text for secret in (*SECRETS.values(), "1971"))
        found += response.json()["results"]
        query["cursor"] = response.json()["next_cursor"]
    assert [one["check"] for one in found] == ["shared_identifier"] * 4 + ["conflicting_birth_dates", "expired_dea"]
    assert cli.json("findings") == found
    table = cli.run("findings", "--practitioner", NPIS[0], "--check", "expired_dea")
    assert f"The DEA registration expired on {day(-9)}" in table.stdout and "1 open finding\n" in table.stderr


def test_filters_and_refusals(steward):
    def get(**query):
        return steward.get("/v1/findings", params=query)

    assert [one["name"] for one in get(practitioner=NPIS[1]).json()["results"]] == ["Ben Harrowgate"] * 2
    assert len(get(check="expired_dea").json()["results"]) == 1
    assert get(source="a").json() == {"results": [], "next_cursor": None}
    assert "expired_dea" in refusal(get(check="expired"))
    assert "cursor" in refusal(get(cursor="7"))
    refusal(get(source="a", practitioner=NPIS[0]))
    refusal(get(source="nobody"), 404)
    refusal(get(practitioner="P00000099"), 404)
