import pytest

from app.golden.model import Member, Practitioner, format_id
from app.records.model import Address, OtherName, Specialty
from app.search.document import document_of
from app.search.query import parse

pytestmark = pytest.mark.both_back_ends


def document(number, first, last, revision=10, city="BOSTON", state="MA", **more):
    fields = {"addresses": (Address(city=city, state=state),), "records": (Member("feed", str(number)),), **more}
    return document_of(number, revision, Practitioner(format_id(number), first_name=first, last_name=last, **fields))


@pytest.fixture
def index(backend):
    backend.index.put(
        [
            document(1, "Robert", "Smith", specialties=(Specialty("Cardiology"),), npi="2013579135"),
            document(2, "Roberta", "Smyth", city="DENVER", state="CO", specialties=(Specialty("Cardiology"),)),
            document(3, "Rita", "Quillfeather", other_names=(OtherName("Rita", "", "Ashgrove"),)),
            document(4, "Omar", "Smithson", phones=("+16175550101",)),
        ],
        {},
    )
    return backend.index


def found(index, text, **filters):
    return index.search(parse(text, filters), 10).ids


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("smith", 1),
        ("smyth", 2),
        ("cardiology smith boston", 1),
        ("bob smith", 1),
        ("quilfeather", 3),
        ("qiullfaether rita", 3),
        ("quill", 3),
        ("ashgrove", 3),
        ("2013579135", 1),
        ("(617) 555-0101", 4),
    ],
)
def test_each_way_of_matching_finds_its_person_first(index, text, best):
    assert found(index, text)[0] == best


def test_every_word_is_required_unless_the_query_says_fewer(index):
    query = parse("rita quillfeather denver", {})
    assert index.search(query, 10).ids == []
    assert index.search(query._replace(required=2), 10).ids == [3]


def test_query_syntax_is_only_text(index):
    assert [found(index, text) for text in ("*", "last:smith*", '"" OR 1', "/.*/")] == [[]] * 4


def test_filters_and_facets(index):
    assert found(index, "cardiology", state="CO") == [2]
    hits = index.search(parse("", {"kind": "person"}), 1, facets=["state", "specialty"])
    assert (hits.total, hits.facets) == (4, {"state": [("MA", 3), ("CO", 1)], "specialty": [("Cardiology", 2)]})


def test_pages_of_equal_scores_neither_repeat_nor_skip(index):
    index.put([document(number, "Ann", "Fenwick") for number in range(10, 1510)], {})
    pages = [index.search(parse("fenwick", {}), 200, offset) for offset in range(0, 1600, 200)]
    assert sorted(number for page in pages for number in page.ids) == list(range(10, 1510))
    assert pages[0].total == 1500


def test_a_typo_matches_however_many_terms_are_near(index):
    names = [f"Fenwic{letter}{other}" for letter in "abcdefghij" for other in "lmnopqrstu"]
    index.put([document(number, "Ann", name) for number, name in enumerate(names, 10)], {})
    assert index.search(parse("fenwiczz", {}), 1).total == 100


def test_a_document_is_replaced_and_removed(index):
    index.put([document(3, "Rita", "Tellwright", revision=11)], {4: 11, 99: 11})
    assert (found(index, "quillfeather"), found(index, "tellwright"), found(index, "omar")) == ([], [3], [])
    assert (index.count(), index.revisions([1, 3, 4, 99])) == (3, {1: 10, 3: 11})


def test_searches_use_the_old_index_until_a_rebuild_is_whole(index):
    def documents():
        yield document(7, "Omar", "Tellwright")
        assert found(index, "omar") == [4]

    index.rebuild(documents)
    assert (found(index, "omar"), index.count()) == ([7], 1)


def test_a_rebuild_that_fails_leaves_the_old_index_and_can_be_done_again(index):
    def documents():
        yield document(7, "Omar", "Tellwright")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.rebuild(documents)
    assert (index.exists(), index.count()) == (True, 4)
    index.rebuild(list)
    assert index.count() == 0
