from operator import attrgetter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.matching.columns import Records, distinct
from app.matching.sketches import FIELDS, TAG, code_of, pack_keys, unpack_keys
from app.matching.traits import Place, Traits

WORD = st.text("ab:é", min_size=1, max_size=3)
TEXT, WORDS = WORD | st.just(""), st.lists(WORD, max_size=3).map(tuple)
NAME = st.text("abc", max_size=3)
PLACES = st.builds(Place, TEXT, TEXT, TEXT, TEXT)
TRAITS = st.builds(Traits, first=NAME, last=NAME, licenses=WORDS, phones=WORDS, place=PLACES, second_place=PLACES)


@given(TEXT | WORDS, TEXT | WORDS)
def test_codes_are_equal_just_where_values_are(one, other):
    assert (code_of(one) == code_of(other)) == (one == other or not (one or other))
    assert bool(code_of(one)) == bool(one)
    assert isinstance(one, str) or code_of(one) & TAG == len(one)


def test_codes_are_a_stored_format():
    assert [code_of(value) for value in ("quill", ("ma:1", "ny:2"), -7105)] == [
        4296621730562899057,
        2556234623668486658,
        -7105,
    ]


@given(st.lists(TRAITS, min_size=1, max_size=5))
def test_columns_give_back_each_records_values(traits):
    records, places = Records.of(traits, ["a"] * len(traits), {}, ()), np.arange(len(traits))[::-1]
    for field in {*FIELDS, "last_initial"} - {"place.north", "place.east"}:
        column, value_of = (
            records.column(field),
            (lambda one: one.last[:1]) if "initial" in field else attrgetter(field),
        )
        expected = [*map(value_of, reversed(traits))]
        assert column.weights(column.numbers[places[:1]], len).tolist() == [len(expected[0])]
        assert column.values(column.numbers[places]).tolist() == expected
        assert column.weights(column.numbers[places], len).tolist() == [*map(len, expected)]


@given(st.lists(st.integers(-3, 3) | st.integers(0, 2**63 - 1)))
def test_distinct_numbers_and_packed_keys_lose_nothing(numbers):
    column = np.array(numbers, np.int64)
    first, inverse = distinct(column)
    assert column[first].tolist() == sorted(set(numbers))
    assert column[first][inverse].tolist() == numbers == list(unpack_keys(pack_keys(numbers)))
