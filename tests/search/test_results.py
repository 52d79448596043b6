"""Filters, facets and pages, on any index."""

from app.services.practitioners import FacetCount, search
from tests.support import CLINIC, NPIS


def okafors(masterfile):
    rows = [
        {"first_name": "Ada", "specialty": "Cardiology", "credential": "MD", **CLINIC},
        {"first_name": "Ben", "specialty": "Dermatology", "credential": "DO", **CLINIC},
        {"first_name": "Cy", "specialty": "Cardiology", "credential": "MD", "city": "New York", "state": "NY"},
    ]
    masterfile.push(
        "clinic", *({"last_name": "Okafor", "npi": npi} | row for row, npi in zip(rows, NPIS, strict=False))
    )
    masterfile.push("Board-2", {"organization_name": "Okafor Imaging"})


def test_filters(masterfile):
    okafors(masterfile)

    def found(text="", **filters):
        return sorted(one.name.split()[0] for one in masterfile.search(text, **filters))

    assert found(state="ma") == found("okafor", state="Massachusetts") == ["Ada", "Ben"]
    assert found(specialty="cardiologist") == found(credential="M.D.") == ["Ada", "Cy"]
    assert found("okafr", city="new york", specialty="Cardiology") == ["Cy"]
    assert found(kind="organization") == found(source="Board-2") == ["Okafor"]
    assert found(city="York") == found("ada", state="NY") == []


def test_facets_count_every_match_and_not_only_the_page(masterfile):
    okafors(masterfile)
    page = search(masterfile.backend, "okafor", {"kind": "person"}, limit=1, facets=True)
    assert (len(page.results), page.total) == (1, 3)
    assert page.facets["specialty"] == [FacetCount("Cardiology", 2), FacetCount("Dermatology", 1)]
    assert page.facets["source"] == [FacetCount("clinic", 3)]


def test_one_word_is_let_go_only_when_nobody_has_them_all(masterfile):
    okafors(masterfile)

    def outcome(text):
        page = search(masterfile.backend, text)
        return [one.first_name for one in page.results], page.partial

    assert outcome("okafor dermatology boston") == (["Ben"], False)
    assert outcome("okafor dermatology seattle") == (["Ben"], True)
    assert outcome("okafor seattle") == outcome("dr okafor in seattle") == ([], False)


def test_pages_of_equal_scores_have_no_repeats_or_gaps(masterfile):
    for start in range(0, 45, 15):
        masterfile.push("clinic", *({"last_name": "Okafor", "npi": npi} for npi in NPIS[start : start + 15]))
    for text in ("", "okafor", "okafro"):
        seen, cursor = [], ""
        while cursor is not None:
            page = search(masterfile.backend, text, limit=7, cursor=cursor)
            seen, cursor = seen + [one.npi for one in page.results], page.next_cursor
        assert sorted(seen) == sorted(NPIS[:45])


def test_search_follows_corrections_and_deletions(masterfile):
    masterfile.push("clinic", {"record_id": "1", "last_name": "Okafor"})
    masterfile.push("clinic", {"record_id": "1", "last_name": "Larkspur"})
    assert (len(masterfile.search("okafor")), len(masterfile.search("larkspur"))) == (0, 1)
    masterfile.delete("clinic", "1")
    assert search(masterfile.backend, "").total == 0
